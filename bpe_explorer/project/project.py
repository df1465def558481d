"""What the user has open, as one immutable value, and the job that trains a new one."""

from dataclasses import dataclass, replace
from pathlib import Path

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, with_progress
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.alphabet import Alphabet, Units
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.core.training.any_model import train_model
from bpe_explorer.core.training.bpe import Training, merges_wanted
from bpe_explorer.core.training.corpus_stats import CorpusStats
from bpe_explorer.corpus.corpus import STANDARD_INPUT, Corpus
from bpe_explorer.corpus.listing import has_changed
from bpe_explorer.formats.gathering import files_of_model
from bpe_explorer.formats.source import TokenizerSource
from bpe_explorer.project.forks import Fork, Forks, Snapshot

PROJECT_SUFFIX = ".bpex"
MANIFEST = "manifest.json"  # the first member of a project file


@dataclass(frozen=True, eq=False)
class Project:
    """A tokenizer trained on its corpus; or one opened from its files, perhaps with a corpus attached."""

    name: str
    tokenizer: Tokenizer
    corpus: Corpus | None = None
    stats: CorpusStats | None = None  # of the corpus
    text: str = ""
    step: int = 0
    origin: Path | None = None  # the project file it was read from
    source: TokenizerSource | None = None  # of an opened tokenizer
    files: tuple[Path, ...] = ()  # that the source was read from
    forks: Forks | None = None  # if there are any; the tokenizer, corpus and survey are those on show

    @property
    def family(self) -> Forks:
        return self.forks or Forks(Snapshot(self.tokenizer, self.corpus, self.stats, self.training))

    @property
    def fork(self) -> Fork | None:
        """The one on show."""
        return self.forks.current if self.forks else None

    @property
    def original(self) -> "Project":
        return self.showing(Forks(self.family.original))

    def showing(self, forks: Forks) -> "Project":
        """The step stays, or else is still the last."""
        state = forks.current.state if forks.current else forks.original
        assert state
        last = state.tokenizer.last_step
        return replace(
            self,
            tokenizer=state.tokenizer,
            corpus=state.corpus,
            stats=state.stats,
            step=last if self.step >= self.tokenizer.last_step else min(self.step, last),
            forks=forks if forks.each else None,
        )

    def with_forks_of(self, earlier: "Project | None") -> "Project":
        """For a project that takes the place of the earlier one's original."""
        if not earlier or not earlier.forks:
            return self
        return replace(self, forks=earlier.forks.based_on(replace(self, forks=None).family.original))

    @property
    def training(self) -> Training | None:
        return self.stats if isinstance(self.stats, Training) else None

    @property
    def file_stem(self) -> str:
        """For a file that is named after it."""
        return regex.sub(r"\.[a-zA-Z]+$", "", self.name).replace("/", "-")

    @property
    def inputs(self) -> tuple[Path, ...]:
        """What must never be written over."""
        beside = files_of_model(self.files[0]) if self.files else []
        edits = (edit for fork in self.family.each for edit in fork.edits + fork.undone)
        brought = (counted.corpus for edit in edits if (counted := getattr(edit, "counted", None)))
        corpora = filter(None, (self.corpus, self.family.original.corpus, *brought))
        return *self.files, *beside, *(path for corpus in corpora for path in corpus.paths + corpus.files)


def pieces_for(
    corpus: Corpus, settings: Settings, previous: Project | None
) -> Job[tuple[Corpus, PieceCounts]]:
    """`previous` lends its piece counts if they still hold."""
    from bpe_explorer.corpus.counting import count_pieces

    pre_tokenizer = settings.pre_tokenizer
    # This alphabet is known without reading anything.
    if settings.units is Units.BYTES and settings.model is not ModelKind.BYTE:
        merges_wanted(settings, Alphabet(Units.BYTES, "", settings.specials, settings.model))
    in_order = settings.model is ModelKind.BOUNDLESS  # a project keeps only the counts
    counted = previous.training if previous and previous.corpus == corpus else None
    gone = next((path for path in corpus.files if path == STANDARD_INPUT or not path.exists()), None)
    why = "it came from standard input" if gone == STANDARD_INPUT else f"{gone} does not exist"
    if counted and counted.recipe.pre_tokenizer == pre_tokenizer and not in_order:
        # The counts of a file that is gone are in the project alone, and must not be lost.
        if gone:
            note = f"The corpus was not read again, as {why}: its counts were kept. Sources can change that."
            return replace(corpus, notes=tuple(dict.fromkeys((*corpus.notes, note)))), counted.pieces
        if not (yield from has_changed(corpus)):
            return corpus, counted.pieces
    elif counted and gone:
        purpose = (
            "To see which words stand together, the corpus"
            if in_order
            else "To cut the corpus another way it"
        )
        raise UserError(f"{purpose} must be read again, but {why}. Sources takes its new place.")
    return (yield from count_pieces(corpus, pre_tokenizer, in_order))


def train_beside(project: Project, settings: Settings, corpus: Corpus) -> Job[Project]:
    """A project of its own, which only borrows the counts."""
    return train_project(corpus, settings, replace(project, forks=None))


def train_project(
    corpus: Corpus, settings: Settings, previous: Project | None = None, is_watched: bool = True
) -> Job[Project]:
    """Partial results are projects too. It takes the place of `previous`, and keeps its forks."""
    corpus, pieces = yield from pieces_for(corpus, settings, previous)

    def project_of(training: Training) -> Project:
        tokenizer = training.tokenizer
        return Project(corpus.name, tokenizer, corpus, training, step=tokenizer.last_step).with_forks_of(
            previous
        )

    job = with_progress(
        train_model(pieces, settings, is_watched),
        lambda so_far: replace(so_far, partial=so_far.partial and project_of(so_far.partial)),
    )
    return project_of((yield from job))
