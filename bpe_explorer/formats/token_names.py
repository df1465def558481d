"""Works out what tokens stand for from their names. The readers of most formats use this.

A token's *name* is how its file spells it, such as "Ġthe", "▁the", "##ing", "ing</w>" or "<0x0A>". Its *text*
is the bytes that it stands for, with real spaces and without markers: " the", "ing", or a line feed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.byte_spelling import unspelled
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Flags, Packed
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.pipeline.decoders import BYTE_NAMES
from bpe_explorer.core.pipeline.finders import Literal
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.tokens.vocabulary import TokenKind, Vocabulary
from bpe_explorer.formats.token_ids import with_texts

# In UTF-8, a character whose first byte reaches these values has two, three and four bytes.
_FIRST_BYTE_THRESHOLDS = (0xC0, 0xE0, 0xF0)


@dataclass(frozen=True)
class Conventions:
    """How a file spells its tokens."""

    spells_bytes: bool = False  # each byte is written as a visible character, as GPT-2 writes Ġ for a space
    prefix: bytes = b""  # marks a token inside a word, such as ##
    suffix: bytes = b""  # marks a token that ends a word, such as </w>
    space: str = ""  # stands for a space, such as ▁


def vocabulary_of(
    names: Packed, kinds: NDArray[np.uint8], conventions: Conventions, added: Sequence[AddedToken]
) -> Vocabulary:
    """Build a vocabulary from the name and kind of each id, and the added tokens, whose ids may be new."""
    texts = names
    if conventions.spells_bytes:
        texts, _ = unspelled(names)
    texts, continues_word, ends_word = _without_markers(texts, conventions.prefix, conventions.suffix)
    if conventions.space:
        texts = _with_real_spaces(texts, conventions.space)

    byte_texts = {}
    for token in np.flatnonzero(kinds == TokenKind.BYTE).tolist():
        byte_texts[token] = BYTE_NAMES.get(names[token], names[token])
    added_texts = {}
    for added_token in added:
        content = added_token.content.encode()
        if added_token.id >= len(names) or names[added_token.id] != content:
            added_texts[added_token.id] = content
    names = with_texts(names, added_texts)
    texts = with_texts(texts, byte_texts | added_texts)

    room_at_end = (0, len(names) - len(kinds))
    kinds = np.pad(kinds, room_at_end)
    mark_added(kinds, added)
    return Vocabulary(
        texts, kinds, np.pad(ends_word, room_at_end), np.pad(continues_word, room_at_end), names
    )


def mark_added(kinds: NDArray[np.uint8], added: Sequence[AddedToken]) -> None:
    """Set the kind of each added token, in place."""
    for token in added:
        kinds[token.id] = TokenKind.SPECIAL if token.special else TokenKind.ADDED


def byte_ids_in(names: Lexicon) -> NDArray[np.int32]:
    """Return the ids of the 256 tokens from <0x00> to <0xFF>, with MISSING for any that is not there."""
    return names.find(*Packed.of(list(BYTE_NAMES)).spans)


def symbol_ids(keys: Packed, by_bytes: bool, prefix: bytes = b"", suffix: bytes = b"") -> NDArray[np.int32]:
    """Find the tokens of a single byte or character, which encoding starts from. A `Speller` needs these.

    The result is indexed as `ids[has_prefix, has_suffix, code]`, where the code is the byte's value or the
    character's code point. The first two axes have only the index 0 if there is no prefix, or no suffix.
    """
    prefixes = [b"", prefix] if prefix else [b""]
    suffixes = [b"", suffix] if suffix else [b""]
    id_at = {}
    for has_prefix, before in enumerate(prefixes):
        for has_suffix, after in enumerate(suffixes):
            for code, token in _single_symbols(keys, by_bytes, before, after).items():
                id_at[has_prefix, has_suffix, code] = token
    highest_code = max((code for _, _, code in id_at), default=0)
    ids = np.full((len(prefixes), len(suffixes), highest_code + 1), MISSING, np.int32)
    for place, token in id_at.items():
        ids[place] = token
    return ids


def _single_symbols(keys: Packed, by_bytes: bool, prefix: bytes, suffix: bytes) -> dict[int, int]:
    """Return the id of each key that is one byte or character between this prefix and suffix, by its code."""
    if len(keys.data) == 0:
        return {}
    symbol_lengths = np.ones(len(keys), np.int64)
    if not by_bytes:
        first_bytes = keys.data.take(keys.bounds[:-1] + len(prefix), mode="clip")
        symbol_lengths += np.searchsorted(_FIRST_BYTE_THRESHOLDS, first_bytes, "right")
    has_right_length = keys.lengths == len(prefix) + symbol_lengths + len(suffix)
    tokens = np.flatnonzero(has_right_length & _have_affixes(keys, prefix, suffix))

    encoding = "latin-1" if by_bytes else "utf-8"  # Latin-1 gives each byte its own value as a code point
    id_of_code = {}
    for token, key in zip(tokens.tolist(), keys.take(tokens), strict=True):
        symbol = key[len(prefix) : len(key) - len(suffix)].decode(encoding, "ignore")
        if len(symbol) == 1:
            id_of_code[ord(symbol)] = token
    return id_of_code


def _without_markers(texts: Packed, prefix: bytes, suffix: bytes) -> tuple[Packed, Flags, Flags]:
    """Return the texts without their markers, which of them had the prefix, and which had the suffix."""
    starts = texts.bounds[:-1].copy()
    ends = texts.bounds[1:].copy()
    had_prefix = np.zeros(len(texts), np.bool_)
    had_suffix = np.zeros(len(texts), np.bool_)
    if prefix:
        # The token ## by itself is those two characters, and not a marker.
        had_prefix = _have_affixes(texts, prefix, b"") & (texts.lengths > len(prefix))
        starts[had_prefix] += len(prefix)
    if suffix:
        had_suffix = _have_affixes(texts, b"", suffix) & (ends - starts >= len(suffix))
        ends[had_suffix] -= len(suffix)
    return Packed.cut_from(texts.data, starts, ends), had_prefix, had_suffix


def _have_affixes(texts: Packed, prefix: bytes, suffix: bytes) -> Flags:
    """Return which texts start with the prefix and end with the suffix."""
    matches = texts.lengths >= len(prefix) + len(suffix)
    prefix_starts = texts.bounds[:-1]
    suffix_starts = texts.bounds[1:] - len(suffix)
    for starts, affix in ((prefix_starts, prefix), (suffix_starts, suffix)):
        for offset, byte in enumerate(affix):
            # Only the texts that have matched so far are tested again.
            matches[matches] = texts.data[starts[matches] + offset] == byte
    return matches


def _with_real_spaces(texts: Packed, marker: str) -> Packed:
    """Put a space in place of each marker, in all the texts at once."""
    pieces = Pieces.of(texts)
    markers = finish(Literal(marker).find(pieces))
    data = np.frombuffer(pieces.rewritten(markers, Packed.of([b" "])).data, np.uint8)
    markers_before_each_bound = np.searchsorted(markers.starts, texts.bounds)
    bytes_saved_by_each = len(marker.encode()) - 1
    return Packed(data, texts.bounds - markers_before_each_bound * bytes_saved_by_each)
