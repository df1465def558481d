"""What the user has put in the list of rows, and the numbers that each kind takes."""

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
    TOKENIZER = "tokenizer"
    STEP = "step"
    ORIGINAL = "original"
    DROPOUT = "dropout"
    DYNAMIC = "dynamic"
    FIXED = "fixed"
    SPACES = "spaces"
    ENTROPY = "entropy"


class Parameter(NamedTuple):
    title: str
    tip: str
    lowest: float
    highest: float
    usual: float
    stride: float = 1


PARAMETERS: dict[RowKind, tuple[Parameter, ...]] = {
    RowKind.STEP: (Parameter("Step", "Only so many of its merges are used", 0, 4 * MAX_VOCABULARY_SIZE, 0),),
    RowKind.DROPOUT: (
        Parameter("Chance", "Of each merge being left out, each time that it could fire", 0, 1, 0.1, 0.05),
        Parameter("Seed", "The same seed gives the same split of the same text", 0, MAX_SEED, 0),
    ),
    RowKind.DYNAMIC: (
        Parameter("Merges", "To learn from each text, inside its words", 0, MAX_VOCABULARY_SIZE, 10),
    ),
    RowKind.FIXED: (Parameter("Bytes", "In each patch", 1, LONGEST_PATCH, DEFAULT_PATCH),),
    RowKind.ENTROPY: (
        Parameter(
            "Threshold",
            "A byte with more bits of entropy than this starts a patch",
            0,
            8,
            DEFAULT_THRESHOLD,
            0.1,
        ),
        Parameter(
            "Order", "The bytes of context, from which the next is guessed", 1, HIGHEST_ORDER, DEFAULT_ORDER
        ),
    ),
}


@dataclass(eq=False)
class RowChoice:
    kind: RowKind
    opened: OpenTokenizer | None  # that it is made from
    values: list[float] = field(default_factory=list)
    is_shown: bool = True
    colour: int | None = None  # its number in the series, once it has been ticked
    row: Row | None = None  # None while its project is on its way, or if it cannot be made
    problem: str = ""
    _model: NextByteModel | None = None

    def __post_init__(self) -> None:
        parameters = PARAMETERS.get(self.kind, ())
        given = self.values if len(self.values) == len(parameters) else [each.usual for each in parameters]
        self.values = [
            max(each.lowest, min(float(value), each.highest))
            for each, value in zip(parameters, given, strict=True)
        ]

    def make_row(self, title: str, project: Project | None) -> None:
        self.row, self.problem = None, ""
        try:
            self.row = self._row_for(title, project)
        except UserError as error:
            self.problem = str(error)

    def _row_for(self, title: str, project: Project | None) -> Row | None:
        values = self.values
        if not self.opened:
            return variants.fixed_patches(int(values[0])) if values else variants.space_patches()
        if not project:
            return None
        tokenizer, step = project.tokenizer, min(self.opened.step, project.tokenizer.last_step)
        match self.kind:
            case RowKind.STEP:
                return variants.tokenizer_row(title, tokenizer, min(int(values[0]), tokenizer.last_step))
            case RowKind.ORIGINAL:
                original = project.family.original.tokenizer
                return variants.tokenizer_row(f"{project.name} · original", original, original.last_step)
            case RowKind.DROPOUT:
                return variants.dropout_row(title, tokenizer, step, values[0], int(values[1]))
            case RowKind.DYNAMIC:
                return variants.dynamic_row(title, tokenizer, step, int(values[0]))
            case RowKind.ENTROPY:
                if not project.corpus:
                    raise UserError(f"Entropy patches need a corpus, and {title} has none.")
                model = NextByteModel(project.corpus, int(values[1]))
                self._model = self._model if self._model and model == self._model else model
                return variants.entropy_patches(self._model, values[0])
        return variants.tokenizer_row(title, tokenizer, step)
