"""A project's forks: other tokenizers, each a list of edits away from the original."""

from dataclasses import dataclass, replace

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.training.bpe import Training
from bpe_explorer.core.training.corpus_stats import CorpusStats
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.edits import ByHand, Edit


@dataclass(frozen=True, eq=False)
class Snapshot:
    """What a project shows."""

    tokenizer: Tokenizer
    corpus: Corpus | None
    stats: CorpusStats | None
    basis: Training | None = None  # the training whose list it is, or was before that was edited


@dataclass(frozen=True, eq=False)
class Fork:
    number: int
    edits: tuple[Edit, ...] = ()
    undone: tuple[Edit, ...] = ()  # the next to be redone comes first
    state: Snapshot | None = None  # None until it is shown

    @property
    def name(self) -> str:
        return f"Fork {self.number}"

    @property
    def is_by_hand(self) -> bool:
        return any(isinstance(edit, ByHand) for edit in self.edits)


@dataclass(frozen=True, eq=False)
class Forks:
    original: Snapshot
    each: tuple[Fork, ...] = ()
    shown: int = 0  # a fork's number, or 0 for the original

    @property
    def current(self) -> Fork | None:
        return self.numbered(self.shown)

    @property
    def next_number(self) -> int:
        return max((fork.number for fork in self.each), default=0) + 1

    def numbered(self, number: int) -> Fork | None:
        return next((fork for fork in self.each if fork.number == number), None)

    def showing(self, fork: Fork) -> "Forks":
        others = (each for each in self.each if each.number != fork.number)
        return replace(
            self, each=tuple(sorted((*others, fork), key=lambda each: each.number)), shown=fork.number
        )

    def based_on(self, original: Snapshot) -> "Forks":
        """The same edits, of another original, which is shown."""
        return Forks(original, tuple(replace(fork, state=None) for fork in self.each))
