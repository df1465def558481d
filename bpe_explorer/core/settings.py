"""What a person chooses before training."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

from bpe_explorer.core.alphabet import Units
from bpe_explorer.core.errors import UserError
from bpe_explorer.core.patterns import name_of
from bpe_explorer.core.pre_tokenizer import PreTokenizer
from bpe_explorer.core.vocabulary import MAX_VOCABULARY_SIZE

DEFAULT_PRESET = "gpt4o"
DEFAULT_VOCABULARY_SIZE = 8192
MAX_COUNT = 2**63 - 1


class Ties(StrEnum):
    LOWEST_ID = "lowest-id"
    FIRST_SEEN = "first-seen"
    LEXICOGRAPHIC = "lexicographic"


@dataclass(frozen=True)
class Preset:
    units: Units
    pattern: str
    ties: Ties
    summary: str


PRESETS = {
    "gpt4o": Preset(Units.BYTES, "gpt4o", Ties.LOWEST_ID, "Bytes, cut as GPT-4o cuts them"),
    "gpt4": Preset(Units.BYTES, "gpt4", Ties.LOWEST_ID, "Bytes, cut as GPT-4 cuts them"),
    "gpt2": Preset(Units.BYTES, "gpt2", Ties.LOWEST_ID, "Bytes, cut as GPT-2 cuts them"),
    "classic": Preset(
        Units.SEPARATE_MARKER,
        "whitespace",
        Ties.FIRST_SEEN,
        "Characters, and </w> after each word",
    ),
    "subword-nmt": Preset(
        Units.JOINED_MARKER, "spaces", Ties.LEXICOGRAPHIC, "Characters, </w> joined to the last"
    ),
    "sentencepiece": Preset(
        Units.BYTE_FALLBACK, "sentencepiece", Ties.LOWEST_ID, "Characters, with byte fallback"
    ),
    "raw": Preset(Units.CHARACTERS, "none", Ties.FIRST_SEEN, "Characters, not cut into words"),
    "bytes": Preset(Units.BYTES, "none", Ties.FIRST_SEEN, "Bytes, not cut into words"),
}


@dataclass(frozen=True)
class Settings:
    preset: str
    pattern: str
    ties: Ties
    vocabulary_size: int = DEFAULT_VOCABULARY_SIZE
    merges: int | None = None  # when given, it is the goal in place of the vocabulary size
    min_count: int = 2
    specials: tuple[str, ...] = ()
    normalisers: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, preset: str = DEFAULT_PRESET, pattern: str | None = None, ties: str | None = None, **rest: Any
    ) -> Self:
        """A preset's settings, with the given ones in place of its own."""
        if preset not in PRESETS:
            raise UserError(f"There is no preset {preset!r}. The presets are {', '.join(PRESETS)}.")
        if ties is not None and ties not in list(Ties):
            raise UserError(f"There is no tie rule {ties!r}. The rules are {', '.join(Ties)}.")
        defaults = PRESETS[preset]
        pattern = defaults.pattern if pattern is None else name_of(pattern)
        return cls(preset, pattern, Ties(ties or defaults.ties), **rest)

    def __post_init__(self) -> None:
        if not 1 <= self.vocabulary_size <= MAX_VOCABULARY_SIZE:
            raise UserError(f"The vocabulary size must be from 1 to {MAX_VOCABULARY_SIZE:,}.")
        if not 0 <= (self.merges or 0) <= MAX_VOCABULARY_SIZE:
            raise UserError(f"The number of merges must be from 0 to {MAX_VOCABULARY_SIZE:,}.")
        if not 1 <= self.min_count <= MAX_COUNT:
            raise UserError("The minimum count must be at least 1, and fit in 64 bits.")

    def by_size(self, alphabet_size: int) -> Self:
        """The same goal, as a vocabulary size."""
        if self.merges is None:
            return self
        return replace(
            self, vocabulary_size=min(MAX_VOCABULARY_SIZE, alphabet_size + self.merges), merges=None
        )

    @property
    def units(self) -> Units:
        return PRESETS[self.preset].units

    @property
    def pre_tokenizer(self) -> PreTokenizer:
        return PreTokenizer(self.pattern, self.units.marks_word_ends, self.specials, self.normalisers)
