"""The bundled corpora, each with a sentence that shows it off."""

from dataclasses import dataclass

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


SAMPLES = (
    Sample(
        "The island library",
        "library.txt",
        "The bookshelf in the lighthouse was empty.\n"
        "Walking home, the keeper counted 1024 unread letters and one strawberry.",
        Settings.of(),
    ),
    Sample("Five words", "five_words.txt", "walking singing salk walz", Settings.of("classic", merges=6)),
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
    if project.forks or not project.corpus or project.corpus.paths or not project.training:
        return None
    for sample in SAMPLES:
        if sample.name == project.name and sample.settings == project.training.settings:
            return sample
    return None


def train_sample(sample: Sample) -> Job[Project]:
    corpus = Corpus(sample.name, text=(RESOURCES / "samples" / sample.file_name).read_bytes())
    return (yield from train_project(corpus, sample.settings))
