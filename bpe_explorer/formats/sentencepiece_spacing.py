"""SentencePiece's normaliser, which mostly deals with spaces. GGUF files can have it too."""

from dataclasses import dataclass

from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.pipeline.character_map import CharacterMap, MapLongest
from bpe_explorer.core.pipeline.finders import Literal, Pattern
from bpe_explorer.core.pipeline.pieces import Stage
from bpe_explorer.core.pipeline.rewriters import Insert, Replace, Where
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.formats.hugging_face.components import replace_regex, replace_string, sequence
from bpe_explorer.formats.json_fields import Json
from bpe_explorer.formats.scored_tokens import ScoredTokens

SPACE_MARKER = "▁"
_RUN_OF_SPACES = " {2,}"


@dataclass(frozen=True)
class Spacing:
    """The options of the normaliser."""

    character_map: bytes = b""  # compiled rules that replace characters, such as those of NFKC
    adds_space: bool = True  # a space is put before the text
    collapses: bool = False  # a run of spaces becomes one, and those at the ends of the text are removed
    escapes: bool = True  # each space is written as ▁
    as_suffix: bool = False  # the added space goes after the text instead

    def stages(self, tokens: ScoredTokens) -> tuple[Stage, ...]:
        """Return the normaliser as stages of our pipeline."""
        stages = list(self.stages_for_spaces())
        if self.character_map:
            protected = Lexicon(tokens.names_of(TokenKind.ADDED))
            # The space goes in first, so that a text that the character map empties still gets it.
            adds_space_first = self.adds_space and not self.as_suffix and not self.collapses
            place = 1 if adds_space_first else 0
            stages.insert(place, MapLongest(CharacterMap(self.character_map), protected))
        return tuple(stages)

    def stages_for_spaces(self) -> tuple[Stage, ...]:
        """Return all the stages but the character map."""
        stages: list[Stage] = []
        if self.collapses:
            stages.append(Replace(Pattern(_RUN_OF_SPACES, "a run of spaces"), " "))
            stages.append(Replace(Pattern(self._outer_spaces(end=r"\Z"), "a space at either end"), ""))
        if self.adds_space:
            stages.append(Insert(" ", Where.END if self.as_suffix else Where.START))
        if self.escapes:
            stages.append(Replace(Literal(" "), SPACE_MARKER))
        return tuple(stages)

    @property
    def has_sections(self) -> bool:
        """Whether a tokenizer.json can say the same. It cannot add a space after a text."""
        return not (self.adds_space and self.as_suffix)

    def sections(self) -> Json:
        """Return the normaliser and its decoder as a tokenizer.json has them, but for the character map."""
        normalizers: list[Json] = []
        decoders: list[Json] = [replace_string(SPACE_MARKER, " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
        if self.collapses:
            normalizers.append(replace_regex(_RUN_OF_SPACES, " "))
            normalizers.append(replace_regex(self._outer_spaces(end=r"\z"), ""))
        if self.adds_space:
            normalizers.append({"type": "Prepend", "prepend": self._written_space})
            decoders.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
        if self.escapes:
            normalizers.append(replace_string(" ", SPACE_MARKER))
        return {
            "normalizer": sequence("normalizers", normalizers),
            "pre_tokenizer": None,
            "post_processor": None,
            "decoder": sequence("decoders", decoders),
        }

    @property
    def _written_space(self) -> str:
        return SPACE_MARKER if self.escapes else " "

    def _outer_spaces(self, end: str) -> str:
        """Return a regular expression for the blanks that end a text, and for a space that starts it.

        `end` matches the end of the text. Our engine and Hugging Face's spell that differently.
        """
        blank = f"[ {self._written_space}]"
        return rf"(?<!{blank}){blank}++{end}|\A "
