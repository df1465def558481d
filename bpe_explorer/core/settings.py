"""What a person chooses before training."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.pipeline.patterns import name_of
from bpe_explorer.core.pipeline.pre_tokenizer import PreTokenizer
from bpe_explorer.core.tokens.alphabet import Units
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.core.tokens.vocabulary import MAX_VOCABULARY_SIZE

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
    drops_whitespace: bool = False

    def for_model(self, model: ModelKind) -> "Preset":
        """As near as that model can come. Only BPE has an end-of-word marker, and words need cutting."""
        if model is ModelKind.BPE:
            return self
        units = Units.CHARACTERS if self.units.marks_word_ends else self.units
        if model is ModelKind.BYTE:
            units = Units.BYTES
        elif model in (ModelKind.WORD, ModelKind.CHARACTER) or (
            model is ModelKind.WORDPIECE and units is not Units.BYTES
        ):
            units = Units.CHARACTERS
        drops = self.drops_whitespace and model in (ModelKind.WORD, ModelKind.WORDPIECE)
        is_uncut = self.pattern == "none" and model in (ModelKind.WORD, ModelKind.BOUNDLESS)
        pattern = "sentencepiece" if is_uncut or drops != self.drops_whitespace else self.pattern
        ties = (
            Ties.LOWEST_ID if (model, self.ties) == (ModelKind.WORDPIECE, Ties.LEXICOGRAPHIC) else self.ties
        )
        if (units, pattern) == (self.units, self.pattern):
            return replace(self, ties=ties)
        start = (
            "Whole pieces" if model is ModelKind.WORD else "Bytes" if units is Units.BYTES else "Characters"
        )
        cut = "not cut into words" if pattern == "none" else f"cut by the {pattern} pattern"
        return Preset(units, pattern, ties, f"{start}, {cut}", drops)


PRESETS = {
    "gpt4o": Preset(Units.BYTES, "gpt4o", Ties.LOWEST_ID, "Bytes, cut as GPT-4o cuts them"),
    "gpt4": Preset(Units.BYTES, "gpt4", Ties.LOWEST_ID, "Bytes, cut as GPT-4 cuts them"),
    "gpt2": Preset(Units.BYTES, "gpt2", Ties.LOWEST_ID, "Bytes, cut as GPT-2 cuts them"),
    "classic": Preset(
        Units.SEPARATE_MARKER,
        "whitespace",
        Ties.FIRST_SEEN,
        "Characters, and </w> after each word",
        drops_whitespace=True,
    ),
    "subword-nmt": Preset(
        Units.JOINED_MARKER,
        "spaces",
        Ties.LEXICOGRAPHIC,
        "Characters, </w> joined to the last",
        drops_whitespace=True,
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
    model: ModelKind = ModelKind.BPE

    @classmethod
    def of(
        cls,
        preset: str = DEFAULT_PRESET,
        pattern: str | None = None,
        ties: str | None = None,
        *,
        model: str = ModelKind.BPE,
        **rest: Any,
    ) -> Self:
        """A preset's settings, with the given ones in place of its own."""
        if preset not in PRESETS:
            raise UserError(f"There is no preset {preset!r}. The presets are {', '.join(PRESETS)}.")
        if ties is not None and ties not in list(Ties):
            raise UserError(f"There is no tie rule {ties!r}. The rules are {', '.join(Ties)}.")
        if model not in list(ModelKind):
            raise UserError(f"There is no model {model!r}. The models are {', '.join(ModelKind)}.")
        defaults = PRESETS[preset].for_model(ModelKind(model))
        pattern = defaults.pattern if pattern is None else name_of(pattern)
        return cls(preset, pattern, Ties(ties or defaults.ties), model=ModelKind(model), **rest)

    def __post_init__(self) -> None:
        if not 1 <= self.vocabulary_size <= MAX_VOCABULARY_SIZE:
            raise UserError(f"The vocabulary size must be from 1 to {MAX_VOCABULARY_SIZE:,}.")
        if not 0 <= (self.merges or 0) <= MAX_VOCABULARY_SIZE:
            raise UserError(f"The number of merges must be from 0 to {MAX_VOCABULARY_SIZE:,}.")
        if not 1 <= self.min_count <= MAX_COUNT:
            raise UserError("The minimum count must be at least 1, and fit in 64 bits.")
        if (self.model, self.ties) == (ModelKind.WORDPIECE, Ties.LEXICOGRAPHIC):
            raise UserError(
                f"WordPiece breaks ties by {Ties.LOWEST_ID} or {Ties.FIRST_SEEN}, not by spelling."
            )

    def with_model(self, model: ModelKind) -> Self:
        """What the user chose stays, and what came from the preset follows the model."""
        old, new = self.defaults, PRESETS[self.preset].for_model(model)
        is_usual = self.ties in (old.ties, Ties.LEXICOGRAPHIC if model is ModelKind.WORDPIECE else None)
        pattern = new.pattern if self.pattern == old.pattern else self.pattern
        return replace(self, model=model, pattern=pattern, ties=new.ties if is_usual else self.ties)

    def by_size(self, alphabet_size: int) -> Self:
        """The same goal, as a vocabulary size."""
        if self.merges is None:
            return self
        return replace(
            self, vocabulary_size=min(MAX_VOCABULARY_SIZE, alphabet_size + self.merges), merges=None
        )

    @property
    def defaults(self) -> Preset:
        return PRESETS[self.preset].for_model(self.model)

    @property
    def units(self) -> Units:
        return self.defaults.units

    @property
    def pre_tokenizer(self) -> PreTokenizer:
        return PreTokenizer(
            self.pattern,
            self.defaults.drops_whitespace,
            self.specials,
            self.normalisers,
            self.model is ModelKind.WORDPIECE,
        )
