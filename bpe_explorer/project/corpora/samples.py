"""The bundled corpora, each with a sentence that shows it off."""

from dataclasses import dataclass, replace

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.project import Project
from bpe_explorer.project.resource_folder import RESOURCES
from bpe_explorer.project.training import train_project


@dataclass(frozen=True)
class Sample:
    """A corpus in `resources/samples/`, the settings to train it with, and a text for the editor."""

    name: str
    file_name: str
    text: str
    settings: Settings
    opens_at_step: int | None = None  # None stands for the last step


FIVE_WORDS = Sample(
    "Five words", "five_words.txt", "walking singing salk walz", Settings.of("classic", merges=6)
)
# The first launch shows this, before any merge. Each of the six merges joins something in its text.
FIRST_SAMPLE = replace(FIVE_WORDS, text="walking singing salt paint", opens_at_step=0)

SAMPLES = (
    Sample(
        "The island library",
        "library.txt",
        "The bookshelf in the lighthouse was empty.\n"
        "Walking home, the keeper counted 1024 unread letters and one strawberry.",
        Settings.of(),
    ),
    FIVE_WORDS,
    Sample(
        "Python code",
        "code.txt",
        "def overdue_titles(self, today):\n    return [loan.book.title for loan in self.loans]\n",
        Settings.of(),
    ),
    Sample(
        "Ten languages",
        "languages.txt",
        "Fresh fish 🐟 at the harbour.\nСвежая рыба в порту.\nسمك طازج في الميناء.\n"
        "बंदरगाह पर ताज़ी मछली।\n港の新鮮な魚。",
        Settings.of(),
    ),
)


def sample_of(project: Project) -> Sample | None:
    """Return the sample that this project is, or None if it is not one just as it comes."""
    if project.forks or project.is_renamed:
        return None
    if not project.corpus or project.corpus.paths or not project.training:
        return None
    for sample in SAMPLES:
        if sample.name == project.name and sample.settings == project.training.settings:
            return sample
    return None


def is_sample_text(text: str) -> bool:
    """Return whether a sample put this text in the editor, so that it is not the user's own."""
    return any(text == sample.text for sample in (FIRST_SAMPLE, *SAMPLES))


def train_sample(sample: Sample) -> Job[Project]:
    corpus = Corpus(sample.name, text=(RESOURCES / "samples" / sample.file_name).read_bytes())
    if sample.opens_at_step is None:
        return (yield from train_project(corpus, sample.settings))
    project = yield from train_project(corpus, sample.settings, is_watched=False)
    return replace(project, step=sample.opens_at_step)
