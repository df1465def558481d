"""The alphabet: the tokens that exist before training starts, and their ids."""

import sys
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.byte_spelling import BYTE_ORDER
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Packed, strides
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.core.tokens.speller import Speller
from bpe_explorer.core.tokens.units import Units
from bpe_explorer.core.tokens.vocabulary import TokenKind, Vocabulary

_BYTE_VALUES = 256
_STRAY_BYTE = 0xFF  # UTF-8 never uses it


@dataclass(frozen=True)
class Alphabet:
    """The tokens of step 0. They get their ids in this order:

    1. the special tokens;
    2. the unknown token, if the model needs one;
    3. the 256 bytes, if characters fall back to bytes;
    4. the symbols: each character, or each byte;
    5. the end-of-word marker `</w>`, or each symbol again with that marker or with WordPiece's `##`.

    The first three groups are reserved: no merge may join them.
    """

    model: ModelKind
    units: Units
    characters: str = ""  # in ascending order; empty if the units are bytes
    specials: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.vocabulary)

    @property
    def first_mergeable(self) -> int:
        """The id of the first symbol, which is also the number of reserved tokens."""
        return len(self._reserved)

    @property
    def unknown(self) -> int | None:
        """The id of the unknown token, if there is one."""
        if self.units in self.model.units_without_unknown:
            return None
        return self._reserved.index(self.model.unknown_name.encode())

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Each token's bytes, kind and markers, by id."""
        if self.units is Units.BYTES:
            symbols = [bytes([byte]) for byte in BYTE_ORDER]
        else:
            symbols = [character.encode() for character in self.characters]
        tokens = self._reserved + symbols
        first_marked = len(tokens)
        if self.units is Units.SEPARATE_MARKER:
            tokens.append(b"")  # the marker is a flag, and has no bytes of its own
        elif self.units is Units.JOINED_MARKER or self.model.marks_inner_symbols:
            tokens += symbols
        is_marked = np.arange(len(tokens)) >= first_marked
        return Vocabulary(
            Packed.of(tokens),
            self._token_kinds(len(tokens)),
            ends_word=is_marked & self.units.marks_word_ends,
            continues_word=is_marked & self.model.marks_inner_symbols,
        )

    @cached_property
    def speller(self) -> Speller:
        """What turns a piece of text into the ids of its symbols."""
        by_bytes = self.units is Units.BYTES
        codes = np.array(BYTE_ORDER) if by_bytes else utf8.code_points(self.characters)
        plain_ids = self.first_mergeable + np.arange(len(codes))
        marked_ids = plain_ids + len(codes)
        # The speller finds an id by [follows another symbol, ends the piece, code].
        # An axis has length 1 where it makes no difference.
        width = codes.max(initial=0) + 1
        if self.model.marks_inner_symbols:
            ids = np.full((2, 1, width), MISSING, np.int32)
            ids[1, 0, codes] = marked_ids
        elif self.units is Units.JOINED_MARKER:
            ids = np.full((1, 2, width), MISSING, np.int32)
            ids[0, 1, codes] = marked_ids
        else:
            ids = np.full((1, 1, width), MISSING, np.int32)
        ids[0, 0, codes] = plain_ids

        speller = Speller(ids, by_bytes=by_bytes, unknown=self.unknown)
        if self.units is Units.SEPARATE_MARKER:
            return replace(speller, marker=len(self) - 1)
        if self.units is Units.BYTE_FALLBACK:
            byte_ids = np.arange(self.first_mergeable - _BYTE_VALUES, self.first_mergeable, dtype=np.int32)
            return replace(speller, byte_ids=byte_ids)
        return speller

    def with_tokens(self, tokens: Packed) -> tuple[Vocabulary, Lexicon]:
        """Return the vocabulary in which these tokens follow the alphabet, for a model without merges.

        With it comes the lexicon that finds its tokens in a text, which leaves out the reserved ones.
        """
        kinds = np.pad(self.vocabulary.kinds, (0, len(tokens)), constant_values=TokenKind.ORDINARY)
        vocabulary = Vocabulary.of(Packed.joined([self.vocabulary.tokens, tokens]), kinds)
        return vocabulary, Lexicon(vocabulary.tokens.only(kinds == TokenKind.ORDINARY))

    @cached_property
    def _reserved(self) -> list[bytes]:
        """The tokens that come before the symbols. A special token may also serve as the unknown token."""
        names = list(self.specials)
        if self.units not in self.model.units_without_unknown and self.model.unknown_name not in names:
            names.append(self.model.unknown_name)
        reserved = [name.encode() for name in names]
        if self.units is Units.BYTE_FALLBACK:
            reserved += [bytes([byte]) for byte in range(_BYTE_VALUES)]
        return reserved

    def _token_kinds(self, size: int) -> NDArray[np.uint8]:
        kinds = np.full(size, TokenKind.ORDINARY, np.uint8)
        if self.units is Units.BYTE_FALLBACK:
            kinds[self.first_mergeable - _BYTE_VALUES : self.first_mergeable] = TokenKind.BYTE
        if self.unknown is not None:
            kinds[self.unknown] = TokenKind.UNKNOWN
        kinds[: len(self.specials)] = TokenKind.SPECIAL
        return kinds


def alphabet_for(pieces: Packed, model: ModelKind, units: Units, specials: tuple[str, ...]) -> Job[Alphabet]:
    """Return the alphabet that spells a corpus's pieces: all the bytes, or the characters that occur."""
    if units is Units.BYTES:
        return Alphabet(model, units, "", specials)
    is_seen = np.zeros(sys.maxunicode + 1, np.bool_)
    is_seen[utf8.code_points(model.required_characters)] = True
    if units is Units.BYTE_FALLBACK:
        is_seen[ord(" ")] = True
    for first, stop in strides(pieces.bounds):
        part = pieces.part(first, stop)
        # A stray byte after each piece keeps the bytes of two neighbours from reading as one character.
        separated = np.insert(part.data, part.bounds[1:], _STRAY_BYTE)
        for codes in utf8.code_points_in_slices(separated):
            is_seen[codes[~utf8.is_stray_byte(codes)]] = True
            yield None
    characters = "".join(chr(code) for code in np.flatnonzero(is_seen).tolist())
    return Alphabet(model, units, characters, specials)
