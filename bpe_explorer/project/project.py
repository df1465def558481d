"""What the user has open, as one immutable value, and the job that trains a new one."""

from dataclasses import dataclass, replace
from pathlib import Path

import regex

from bpe_explorer.core.alphabet import Alphabet, Units
from bpe_explorer.core.errors import UserError
from bpe_explorer.core.job import Job, Progress
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.survey import Survey
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.training import Training, merges_wanted, train
from bpe_explorer.corpus.corpus import STANDARD_INPUT, Corpus, count_pieces
from bpe_explorer.formats.gathering import files_of_model
from bpe_explorer.formats.source import Source


@dataclass(frozen=True, eq=False)
class Project:
    """A tokenizer trained on its corpus; or one opened from its files, perhaps with a corpus attached."""

    name: str
    tokenizer: Tokenizer
    corpus: Corpus | None = None
    survey: Survey | None = None  # of the corpus
    text: str = ""
    step: int = 0
    origin: Path | None = None  # the project file it was read from
    source: Source | None = None  # of an opened tokenizer
    files: tuple[Path, ...] = ()  # that the source was read from

    @property
    def training(self) -> Training | None:
        return self.survey if isinstance(self.survey, Training) else None

    @property
    def file_stem(self) -> str:
        """For a file that is named after it."""
        return regex.sub(r"\.[a-zA-Z]+$", "", self.name).replace("/", "-")

    @property
    def inputs(self) -> tuple[Path, ...]:
        """What must never be written over."""
        beside = files_of_model(self.files[0]) if self.files else []
        return *self.files, *beside, *(self.corpus.paths if self.corpus else ())


def train_project(corpus: Corpus, settings: Settings, previous: Project | None = None) -> Job[Project]:
    """Partial results are projects too. `previous` lends its piece counts if they still hold."""
    pre_tokenizer = settings.pre_tokenizer
    if settings.units is Units.BYTES:  # this alphabet is known without reading anything
        merges_wanted(settings, Alphabet(Units.BYTES, "", settings.specials))
    counted = previous.training if previous and previous.corpus == corpus else None
    if counted and counted.recipe.pre_tokenizer == pre_tokenizer and not corpus.has_changed():
        pieces = counted.pieces
    elif counted and (gone := [path for path in corpus.paths if path == STANDARD_INPUT or not path.exists()]):
        why = "it came from standard input" if gone[0] == STANDARD_INPUT else f"{gone[0]} does not exist"
        raise UserError(f"To cut the corpus another way it must be read again, but {why}.")
    else:
        corpus, pieces = yield from count_pieces(corpus, pre_tokenizer)

    def project_of(training: Training) -> Project:
        return Project(corpus.name, training.tokenizer, corpus, training, step=training.tokenizer.last_step)

    job = train(pieces, settings)
    while True:
        try:
            progress: Progress | None = next(job)
        except StopIteration as stop:
            return project_of(stop.value)
        yield (
            replace(progress, partial=project_of(progress.partial))
            if progress and progress.partial
            else progress
        )
