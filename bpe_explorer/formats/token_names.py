"""From tokens as a file spells them to what the encoder matches and what a person reads."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.byte_spelling import unspelled
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Flags, Ints, Packed
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.pipeline.decoders import BYTE_NAMES
from bpe_explorer.core.pipeline.finders import Literal
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.tokens.vocabulary import MAX_VOCABULARY_SIZE, TokenKind, Vocabulary


@dataclass(frozen=True)
class Conventions:
    spells_bytes: bool = False
    prefix: bytes = b""  # of a token inside a word
    suffix: bytes = b""  # of a token that ends one
    space: str = ""  # what stands for a space


def quoted(name: bytes) -> str:
    return repr(name[:60].decode(errors="backslashreplace"))


def checked_ids(ids: list[Any]) -> Ints:
    if set(map(type, ids)) <= {int} and 0 <= min(ids, default=0) <= max(ids, default=0) < MAX_VOCABULARY_SIZE:
        return np.array(ids, np.int32)
    wrong = next(each for each in ids if type(each) is not int or not 0 <= each < MAX_VOCABULARY_SIZE)
    raise UserError(
        f"it has the id {str(wrong)[:40]}, and ids run from 0 to {MAX_VOCABULARY_SIZE - 1:,} at most"
    )


def in_id_order(names: Packed, ids: Ints) -> tuple[Packed, NDArray[np.uint8]]:
    """The names, with an empty one in each gap, and their kinds so far."""
    if not len(ids):
        raise UserError("its vocabulary is empty")
    if (uses := np.bincount(ids)).max() > 1:
        first, second = (quoted(names[row]) for row in np.flatnonzero(ids == uses.argmax())[:2])
        raise UserError(f"it gives the id {uses.argmax()} to both {first} and {second}")
    rows = np.full(len(uses), len(names))
    rows[ids] = np.arange(len(ids))
    kinds = np.where(uses, TokenKind.ORDINARY, TokenKind.GAP).astype(np.uint8)
    return Packed.joined([names, Packed.of([b""])]).take(rows), kinds


def with_texts(texts: Packed, new: dict[int, bytes]) -> Packed:
    """These ids may lie past the end."""
    if not new:
        return texts
    rows = np.minimum(np.arange(max(len(texts), max(new) + 1)), len(texts))
    rows[list(new)] = len(texts) + 1 + np.arange(len(new))
    return Packed.joined([texts, Packed.of([b"", *new.values()])]).take(rows)


def byte_ids_in(names: Lexicon) -> NDArray[np.int32]:
    return names.find(*Packed.of(list(BYTE_NAMES)).spans)


def symbol_ids(keys: Packed, by_bytes: bool, prefix: bytes = b"", suffix: bytes = b"") -> NDArray[np.int32]:
    """A `Speller`'s table: the keys that are one byte or character, with the affixes of each place."""
    prefixes, suffixes = dict.fromkeys([b"", prefix]), dict.fromkeys([b"", suffix])
    found = []
    for (later, before), (last, after) in product(enumerate(prefixes), enumerate(suffixes)):
        leads = keys.data.take(keys.bounds[:-1] + len(before), mode="clip") if len(keys.data) else 0
        widths = 1 if by_bytes else 1 + np.searchsorted([0xC0, 0xE0, 0xF0], leads, "right")
        fits = (keys.lengths == len(before) + widths + len(after)) & _have(keys, before, after)
        for token, key in zip(np.flatnonzero(fits).tolist(), keys.take(np.flatnonzero(fits)), strict=True):
            unit = key[len(before) : len(key) - len(after)].decode(
                "latin-1" if by_bytes else "utf-8", "ignore"
            )
            if len(unit) == 1:
                found.append((later, last, ord(unit), token))
    *places, tokens = np.array(found, np.int32).reshape(-1, 4).T
    ids = np.full((len(prefixes), len(suffixes), places[2].max(initial=0) + 1), MISSING, np.int32)
    ids[tuple(places)] = tokens
    return ids


def vocabulary_of(
    names: Packed, kinds: NDArray[np.uint8], conventions: Conventions, added: Iterable[AddedToken]
) -> Vocabulary:
    texts = unspelled(names)[0] if conventions.spells_bytes else names
    prefix, suffix = conventions.prefix, conventions.suffix
    continues = _have(texts, prefix, b"") & (texts.lengths > len(prefix)) & bool(prefix)
    ends_word = (
        _have(texts, b"", suffix) & (texts.lengths >= len(suffix) + len(prefix) * continues) & bool(suffix)
    )
    starts, ends = texts.bounds[:-1] + len(prefix) * continues, texts.bounds[1:] - len(suffix) * ends_word
    texts = Packed.cut_from(texts.data, starts, ends)
    if conventions.space:
        texts = _with_real_spaces(texts, conventions.space)
    shown = {
        token: BYTE_NAMES.get(names[token], names[token])
        for token in np.flatnonzero(kinds == TokenKind.BYTE).tolist()
    }
    added = list(added)
    new = {
        token.id: token.content.encode()
        for token in added
        if token.id >= len(names) or names[token.id] != token.content.encode()
    }
    names, texts = with_texts(names, new), with_texts(texts, shown | new)
    more = (0, len(names) - len(kinds))
    kinds = np.pad(kinds, more)
    kinds[[token.id for token in added]] = [
        TokenKind.SPECIAL if token.special else TokenKind.ADDED for token in added
    ]
    return Vocabulary(texts, kinds, np.pad(ends_word, more), np.pad(continues, more), names)


def _have(keys: Packed, prefix: bytes, suffix: bytes) -> Flags:
    found = keys.lengths >= len(prefix) + len(suffix)
    for places, affix in ((keys.bounds[:-1], prefix), (keys.bounds[1:] - len(suffix), suffix)):
        for offset, byte in enumerate(affix):
            found[found] = keys.data[places[found] + offset] == byte
    return found


def _with_real_spaces(texts: Packed, marker: str) -> Packed:
    pieces = Pieces.of(texts)
    markers = finish(Literal(marker).find(pieces))
    saved = np.searchsorted(markers.starts, texts.bounds) * (len(marker.encode()) - 1)
    return Packed(
        np.frombuffer(pieces.rewritten(markers, Packed.of([b" "])).data, np.uint8), texts.bounds - saved
    )
