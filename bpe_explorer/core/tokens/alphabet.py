"""The tokens that training starts from, and their ids."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.byte_spelling import BYTE_ORDER
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Packed, strides
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.core.tokens.speller import Speller
from bpe_explorer.core.tokens.vocabulary import TokenKind, Vocabulary

UNKNOWN, WORDPIECE_UNKNOWN = "<unk>", "[UNK]"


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
    model: ModelKind = ModelKind.BPE  # WordPiece has each symbol twice: first in a word, and inside one

    @cached_property
    def _unknown_name(self) -> str | None:
        """Hugging Face's WordPiece and Unigram must have one, even where bytes stand in for all else."""
        if self.model is ModelKind.WORDPIECE:
            return WORDPIECE_UNKNOWN
        falls_back = self.units is Units.BYTE_FALLBACK and self.model is not ModelKind.UNIGRAM
        return None if self.units is Units.BYTES or falls_back else UNKNOWN

    @cached_property
    def _reserved(self) -> list[bytes]:
        named = [name.encode() for name in dict.fromkeys((*self.specials, self._unknown_name)) if name]
        return named + [bytes([byte]) for byte in range(256)] * (self.units is Units.BYTE_FALLBACK)

    @property
    def first_mergeable(self) -> int:
        return len(self._reserved)

    @property
    def unknown(self) -> int | None:
        return self._reserved.index(self._unknown_name.encode()) if self._unknown_name else None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        letters = [character.encode() for character in self.characters]
        if self.units is Units.BYTES:
            letters = [bytes([byte]) for byte in BYTE_ORDER]
        marked = {Units.SEPARATE_MARKER: [b""], Units.JOINED_MARKER: letters}.get(self.units, [])
        inner = letters * (self.model is ModelKind.WORDPIECE)
        tokens = Packed.of(self._reserved + letters + marked + inner)
        kinds = np.full(len(tokens), TokenKind.ORDINARY)
        kinds[: self.first_mergeable] = (
            TokenKind.BYTE if self.units is Units.BYTE_FALLBACK else TokenKind.UNKNOWN
        )
        kinds[[] if self.unknown is None else self.unknown] = TokenKind.UNKNOWN
        kinds[: len(self.specials)] = TokenKind.SPECIAL
        from_end = np.arange(len(tokens))[::-1]
        return Vocabulary(tokens, kinds.astype(np.uint8), from_end < len(marked), from_end < len(inner))

    def __len__(self) -> int:
        return len(self.vocabulary)

    @cached_property
    def speller(self) -> Speller:
        codes = np.array(BYTE_ORDER) if self.units is Units.BYTES else utf8.code_points(self.characters)
        places = 1 + (self.model is ModelKind.WORDPIECE), 1 + (self.units is Units.JOINED_MARKER)
        ids = np.full((*places, codes.max(initial=0) + 1), MISSING, np.int32)
        ids[:, :, codes] = self.first_mergeable + np.arange(max(places) * len(codes)).reshape(*places, -1)
        marker = len(self) - 1 if self.units is Units.SEPARATE_MARKER else None
        speller = Speller(ids, self.units is Units.BYTES, unknown=self.unknown, marker=marker)
        if self.units is Units.BYTE_FALLBACK:
            return replace(speller, byte_ids=np.arange(256, dtype=np.int32) + self.first_mergeable - 256)
        return speller


def alphabet_for(
    pieces: Packed, units: Units, specials: tuple[str, ...], model: ModelKind = ModelKind.BPE
) -> Job[Alphabet]:
    if units is Units.BYTES:
        return Alphabet(units, "", specials, model)
    seen = np.zeros(0x110000, np.bool_)
    seen[ord(" ")] = units is Units.BYTE_FALLBACK
    # Hugging Face would sooner read these as the unknown token than as unknown characters.
    seen[list(map(ord, UNKNOWN))] = model is ModelKind.UNIGRAM
    for first, stop in strides(pieces.bounds):
        part = pieces.part(first, stop)
        # A stray byte after each piece keeps those of its neighbours from reading as one character.
        for codes in utf8.code_points_in_slices(np.insert(part.data, part.bounds[1:], 0xFF)):
            seen[codes[~utf8.is_stray_byte(codes)]] = True
            yield None
    return Alphabet(units, "".join(map(chr, np.flatnonzero(seen).tolist())), specials, model)
