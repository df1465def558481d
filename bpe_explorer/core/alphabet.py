"""The tokens of step 0, and how a piece is spelled in them."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core import utf8
from bpe_explorer.core.job import Job
from bpe_explorer.core.packed import Flags, Ints, Packed, bounds_of, strides

UNKNOWN = "<unk>"
END_OF_WORD = "</w>"  # how the marker is written; in a token it is a flag, never these characters

# GPT-2's numbering, which tiktoken and Hugging Face share: the printable bytes, then the rest.
PRINTABLE_BYTES = (*range(33, 127), *range(161, 173), *range(174, 256))
BYTE_ORDER = (*PRINTABLE_BYTES, *sorted(set(range(256)) - set(PRINTABLE_BYTES)))
_BYTE_RANKS = np.argsort(BYTE_ORDER).astype(np.int32)


class Units(StrEnum):
    BYTES = "bytes"
    CHARACTERS = "characters"
    BYTE_FALLBACK = "characters-with-byte-fallback"
    SEPARATE_MARKER = "characters-with-separate-marker"
    JOINED_MARKER = "characters-with-joined-marker"

    @property
    def marks_word_ends(self) -> bool:
        return self in (Units.SEPARATE_MARKER, Units.JOINED_MARKER)


@dataclass(frozen=True, eq=False)
class Spelling:
    """Piece i is `symbols[bounds[i]:bounds[i + 1]]`. Each symbol stands for `widths` bytes of its piece."""

    symbols: NDArray[np.int32]
    bounds: Ints
    widths: NDArray[np.uint8]


@dataclass(frozen=True)
class Alphabet:
    """Ids go to the special tokens, then to what stands in for unknown characters, then to the symbols."""

    units: Units
    characters: str = ""  # in ascending order
    specials: tuple[str, ...] = ()

    @cached_property
    def _reserved(self) -> list[bytes]:
        reserved = [special.encode() for special in self.specials]
        if self.units is Units.BYTE_FALLBACK:
            return reserved + [bytes([byte]) for byte in range(256)]
        if self.units is Units.BYTES or UNKNOWN in self.specials:
            return reserved
        return [*reserved, UNKNOWN.encode()]

    @property
    def first_mergeable(self) -> int:
        return len(self._reserved)

    @property
    def unknown(self) -> int | None:
        if self.units in (Units.BYTES, Units.BYTE_FALLBACK):
            return None
        return self._reserved.index(UNKNOWN.encode())

    @cached_property
    def tokens(self) -> Packed:
        if self.units is Units.BYTES:
            return Packed.of(self._reserved + [bytes([byte]) for byte in BYTE_ORDER])
        letters = [character.encode() for character in self.characters]
        marked = {Units.SEPARATE_MARKER: [b""], Units.JOINED_MARKER: letters}.get(self.units, [])
        return Packed.of(self._reserved + letters + marked)

    @cached_property
    def ends_word(self) -> Flags:
        first_marked = (
            self.first_mergeable + len(self.characters) if self.units.marks_word_ends else len(self)
        )
        return np.arange(len(self)) >= first_marked

    def __len__(self) -> int:
        return len(self.tokens)

    def spell(self, pieces: Packed) -> Spelling:
        if self.units is Units.BYTES:
            symbols = (_BYTE_RANKS + np.int32(self.first_mergeable))[pieces.data]
            return Spelling(symbols, pieces.bounds, np.ones(len(symbols), np.uint8))
        codes, widths, after_piece = _characters_of(pieces)
        symbols = self._ids.take(codes, mode="clip")
        copies = (~after_piece).astype(np.uint8)
        if self.units is Units.SEPARATE_MARKER:
            symbols[after_piece], widths[after_piece], copies[after_piece] = len(self) - 1, 0, 1
        elif self.units is Units.JOINED_MARKER:
            symbols[np.roll(after_piece, -1) & (symbols >= 0)] += len(self.characters)
        elif self.units is Units.BYTE_FALLBACK:
            unknown = (symbols < 0) & ~after_piece
            copies[unknown], widths[unknown] = widths[unknown], 1
        bounds = np.concatenate([[0], np.cumsum(copies, dtype=np.int64)[after_piece]])
        # `repeat` holds the GIL, so it is kept for byte fallback, which needs it.
        kept = np.repeat(np.arange(len(copies)), copies) if copies.max(initial=0) > 1 else copies > 0
        symbols, widths = symbols[kept], widths[kept]
        missing = np.flatnonzero(symbols < 0)
        if self.unknown is not None:
            symbols[missing] = self.unknown
        elif len(missing):
            symbols[missing] = pieces.data[bounds_of(widths)[missing]].astype(np.int32) + len(self.specials)
        return Spelling(symbols, bounds, widths)

    @cached_property
    def _ids(self) -> NDArray[np.int32]:
        """By code point; -1 for unknown ones, the last entry among them."""
        codes = utf8.code_points(self.characters)
        ids = np.full(codes.max(initial=0) + 2, -1, np.int32)
        ids[codes] = self.first_mergeable + np.arange(len(codes))
        return ids


def alphabet_for(pieces: Packed, units: Units, specials: tuple[str, ...]) -> Job[Alphabet]:
    if units is Units.BYTES:
        return Alphabet(units, "", specials)
    seen = np.zeros(0x110000, np.bool_)
    seen[ord(" ")] = units is Units.BYTE_FALLBACK
    for first, stop in strides(pieces.bounds):
        codes, _, after_piece = _characters_of(pieces.part(first, stop))
        seen[codes[~after_piece & ~utf8.is_stray_byte(codes)]] = True
        yield None
    return Alphabet(units, "".join(map(chr, np.flatnonzero(seen).tolist())), specials)


def _characters_of(pieces: Packed) -> tuple[NDArray[np.int32], NDArray[np.uint8], Flags]:
    """Code points and their widths, with a flagged filler after each piece.

    The filler keeps stray bytes of neighbouring pieces from reading as one character.
    """
    codes = utf8.decode_code_points(np.insert(pieces.data, pieces.bounds[1:], ord(" ")))
    widths = utf8.byte_widths(codes)
    after_piece = np.zeros(len(codes), np.bool_)
    after_piece[np.searchsorted(bounds_of(widths), pieces.bounds[1:] + np.arange(len(pieces)))] = True
    return codes, widths, after_piece
