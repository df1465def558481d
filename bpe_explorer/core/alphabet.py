"""The tokens that training starts from, and their ids."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from bpe_explorer.core import utf8
from bpe_explorer.core.byte_spelling import BYTE_ORDER
from bpe_explorer.core.job import Job
from bpe_explorer.core.lexicon import MISSING
from bpe_explorer.core.packed import Packed, strides
from bpe_explorer.core.speller import Speller
from bpe_explorer.core.vocabulary import Kind, Vocabulary

UNKNOWN = "<unk>"


class Units(StrEnum):
    BYTES = "bytes"
    CHARACTERS = "characters"
    BYTE_FALLBACK = "characters-with-byte-fallback"
    SEPARATE_MARKER = "characters-with-separate-marker"
    JOINED_MARKER = "characters-with-joined-marker"

    @property
    def marks_word_ends(self) -> bool:
        return self in (Units.SEPARATE_MARKER, Units.JOINED_MARKER)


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
    def vocabulary(self) -> Vocabulary:
        letters = [character.encode() for character in self.characters]
        if self.units is Units.BYTES:
            letters = [bytes([byte]) for byte in BYTE_ORDER]
        marked = {Units.SEPARATE_MARKER: [b""], Units.JOINED_MARKER: letters}.get(self.units, [])
        tokens = Packed.of(self._reserved + letters + marked)
        kinds = np.full(len(tokens), Kind.ORDINARY)
        kinds[: self.first_mergeable] = Kind.BYTE if self.units is Units.BYTE_FALLBACK else Kind.UNKNOWN
        kinds[: len(self.specials)] = Kind.SPECIAL
        ends_word = np.arange(len(tokens)) >= len(tokens) - len(marked)
        return replace(Vocabulary.of(tokens, kinds), ends_word=ends_word)

    def __len__(self) -> int:
        return len(self.vocabulary)

    @cached_property
    def speller(self) -> Speller:
        codes = np.array(BYTE_ORDER) if self.units is Units.BYTES else utf8.code_points(self.characters)
        endings = 2 if self.units is Units.JOINED_MARKER else 1
        ids = np.full((1, endings, codes.max(initial=0) + 1), MISSING, np.int32)
        ids[0][:, codes] = self.first_mergeable + np.arange(endings * len(codes)).reshape(endings, -1)
        marker = len(self) - 1 if self.units is Units.SEPARATE_MARKER else None
        speller = Speller(ids, self.units is Units.BYTES, unknown=self.unknown, marker=marker)
        if self.units is Units.BYTE_FALLBACK:
            return replace(speller, byte_ids=np.arange(256, dtype=np.int32) + len(self.specials))
        return speller


def alphabet_for(pieces: Packed, units: Units, specials: tuple[str, ...]) -> Job[Alphabet]:
    if units is Units.BYTES:
        return Alphabet(units, "", specials)
    seen = np.zeros(0x110000, np.bool_)
    seen[ord(" ")] = units is Units.BYTE_FALLBACK
    for first, stop in strides(pieces.bounds):
        part = pieces.part(first, stop)
        # A stray byte after each piece keeps those of its neighbours from reading as one character.
        for codes in utf8.code_points_in_slices(np.insert(part.data, part.bounds[1:], 0xFF)):
            seen[codes[~utf8.is_stray_byte(codes)]] = True
            yield None
    return Alphabet(units, "".join(map(chr, np.flatnonzero(seen).tolist())), specials)
