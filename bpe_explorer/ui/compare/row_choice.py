"""A choice is one line in Compare's list of rows: what the user asked for, and the row that is made of it.

A row is one way to cut a text. Most are made from an open tokenizer. The others cut the text into patches,
which are runs of bytes that need no vocabulary.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from bpe_explorer.compare import variants
from bpe_explorer.compare.dropout import MAX_SEED
from bpe_explorer.compare.next_byte import DEFAULT_ORDER, HIGHEST_ORDER, NextByteModel
from bpe_explorer.compare.patches import DEFAULT_PATCH, DEFAULT_THRESHOLD, LONGEST_PATCH
from bpe_explorer.compare.rows import Row
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokens.vocabulary import MAX_VOCABULARY_SIZE
from bpe_explorer.project.project import Project
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer


class RowKind(StrEnum):
    """The values are saved in the user's settings, so they must not change."""

    TOKENIZER = "tokenizer"  # an open tokenizer, at the step that the window has for it
    STEP = "step"  # the same at a step of its own
    ORIGINAL = "original"  # the tokenizer of which it is a fork
    DROPOUT = "dropout"  # the same with merges left out by chance
    DYNAMIC = "dynamic"  # the same with more merges, learned from each text
    FIXED = "fixed"  # patches of one size
    SPACES = "spaces"  # patches that end with whitespace
    ENTROPY = "entropy"  # patches that start where the next byte is hard to guess from a tokenizer's corpus


KINDS_WITHOUT_TOKENIZER = (RowKind.FIXED, RowKind.SPACES)


class Parameter(NamedTuple):
    """A number that the user can set for a row."""

    title: str
    tip: str
    lowest: float
    highest: float
    default: float
    stride: float = 1  # An arrow key adds this much.


_STEP = Parameter(
    "Step",
    "How many of the tokenizer's merges are used",
    lowest=0,
    highest=4 * MAX_VOCABULARY_SIZE,
    default=0,
)
_CHANCE = Parameter(
    "Chance",
    "The chance that a merge is skipped, each time that it could fire",
    lowest=0,
    highest=1,
    default=0.1,
    stride=0.05,
)
_SEED = Parameter(
    "Seed", "The same seed gives the same split of the same text", lowest=0, highest=MAX_SEED, default=0
)
_MERGES = Parameter(
    "Merges",
    "How many more merges to learn from each text, inside its words",
    lowest=0,
    highest=MAX_VOCABULARY_SIZE,
    default=10,
)
_PATCH_SIZE = Parameter(
    "Bytes", "How many bytes each patch has", lowest=1, highest=LONGEST_PATCH, default=DEFAULT_PATCH
)
_THRESHOLD = Parameter(
    "Threshold",
    "A byte with more bits of entropy than this starts a patch",
    lowest=0,
    highest=8,
    default=DEFAULT_THRESHOLD,
    stride=0.1,
)
_ORDER = Parameter(
    "Order",
    "How many of the bytes before it are used to guess the next byte",
    lowest=1,
    highest=HIGHEST_ORDER,
    default=DEFAULT_ORDER,
)
_PARAMETERS: dict[RowKind, tuple[Parameter, ...]] = {
    RowKind.STEP: (_STEP,),
    RowKind.DROPOUT: (_CHANCE, _SEED),
    RowKind.DYNAMIC: (_MERGES,),
    RowKind.FIXED: (_PATCH_SIZE,),
    RowKind.ENTROPY: (_THRESHOLD, _ORDER),
}
MOST_PARAMETERS = max(len(parameters) for parameters in _PARAMETERS.values())


@dataclass(eq=False)
class RowChoice:
    """The choice lasts, while its `row` is made again whenever anything changes."""

    kind: RowKind
    opened: OpenTokenizer | None  # the tokenizer that the row is made from, if it needs one
    values: list[float] = field(default_factory=list)  # one for each of the `parameters`
    is_ticked: bool = True
    colour: int | None = None  # its number among the theme's series; None until it is first ticked
    row: Row | None = None  # None until the tokenizer has been read from disk, or if there is a `problem`
    problem: str = ""  # why the row cannot be made
    _next_byte_model: NextByteModel | None = None

    def __post_init__(self) -> None:
        """Give each parameter a value in its range, as saved values may be missing or damaged."""
        if len(self.values) != len(self.parameters):
            self.values = [parameter.default for parameter in self.parameters]
        self.values = [
            max(parameter.lowest, min(float(value), parameter.highest))
            for parameter, value in zip(self.parameters, self.values, strict=True)
        ]

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return _PARAMETERS.get(self.kind, ())

    def make_row(self, title: str, project: Project | None) -> None:
        """Set `row` and `problem`, given the title and the project of the tokenizer that is `opened`."""
        self.row = None
        self.problem = ""
        try:
            self.row = self._new_row(title, project)
        except UserError as error:
            self.problem = str(error)

    def _value_of(self, parameter: Parameter) -> float:
        return self.values[self.parameters.index(parameter)]

    def _new_row(self, title: str, project: Project | None) -> Row | None:
        if self.kind is RowKind.FIXED:
            return variants.fixed_patches(int(self._value_of(_PATCH_SIZE)))
        if self.kind is RowKind.SPACES:
            return variants.space_patches()
        if not self.opened or not project:
            return None

        tokenizer = project.tokenizer
        step = int(self._value_of(_STEP)) if self.kind is RowKind.STEP else self.opened.step
        step = min(step, tokenizer.last_step)
        match self.kind:
            case RowKind.TOKENIZER | RowKind.STEP:
                return variants.tokenizer_row(title, tokenizer, step)
            case RowKind.ORIGINAL:
                original = project.family.original.tokenizer
                return variants.tokenizer_row(f"{project.name} · original", original, original.last_step)
            case RowKind.DROPOUT:
                seed = int(self._value_of(_SEED))
                return variants.dropout_row(title, tokenizer, step, self._value_of(_CHANCE), seed)
            case RowKind.DYNAMIC:
                return variants.dynamic_row(title, tokenizer, step, int(self._value_of(_MERGES)))
            case RowKind.ENTROPY:
                return self._entropy_row(title, project)

    def _entropy_row(self, title: str, project: Project) -> Row:
        if not project.corpus:
            raise UserError(f"Entropy patches need a corpus, and {title} has none.")
        model = NextByteModel(project.corpus, int(self._value_of(_ORDER)))
        # An equal model from before is kept, as it may have counted the corpus already.
        if self._next_byte_model is None or self._next_byte_model != model:
            self._next_byte_model = model
        return variants.entropy_patches(self._next_byte_model, self._value_of(_THRESHOLD))
