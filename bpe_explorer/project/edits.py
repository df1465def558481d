"""The changes that make a fork. Each holds all that it needs, so a fork is just a list of them."""

from dataclasses import dataclass

from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.display import counted, quoted_rule
from bpe_explorer.core.tokens.forms import Rule
from bpe_explorer.corpus.corpus import Corpus


@dataclass(frozen=True, eq=False)
class CountedCorpus:
    """A corpus as some tokenizer cuts it."""

    corpus: Corpus
    pieces: PieceCounts
    added: int  # the added tokens in it, which are not among its pieces
    size: int  # the bytes that its tokens stand for


@dataclass(frozen=True)
class Ban:
    rule: Rule
    step: int  # that it had

    def __str__(self) -> str:
        return f"Ban {quoted_rule(self.rule)}"


@dataclass(frozen=True)
class Lift:
    """As if the rule had never been banned."""

    rule: Rule

    def __str__(self) -> str:
        return f"Lift the ban on {quoted_rule(self.rule)}"


@dataclass(frozen=True)
class Force:
    rule: Rule
    step: int
    old_step: int = 0  # if it was a merge already

    def __str__(self) -> str:
        if self.old_step:
            return f"Move {quoted_rule(self.rule)} from step {self.old_step:,} to {self.step:,}"
        return f"Force {quoted_rule(self.rule)} at step {self.step:,}"


@dataclass(frozen=True)
class Fix:
    """Bans, and new last merges. The other merges stay as they are, even in a trained tokenizer."""

    bans: tuple[Ban, ...]
    added: tuple[Rule, ...]

    def __str__(self) -> str:
        parts = [f"ban {quoted_rule(ban.rule)}" for ban in self.bans]
        parts += [f"add {quoted_rule(rule)}" for rule in self.added]
        return "Without retraining, " + ", ".join(parts)


@dataclass(frozen=True)
class ByHand:
    """The alphabet, and these merges alone."""

    rules: tuple[Rule, ...] = ()

    def __str__(self) -> str:
        return f"By hand: {counted(len(self.rules), 'rule')}" if self.rules else "Start from the alphabet"


@dataclass(frozen=True)
class Retrain:
    settings: Settings
    title: str
    counted: CountedCorpus | None = None  # if the settings cut the corpus another way

    def __str__(self) -> str:
        return self.title


@dataclass(frozen=True)
class Recut:
    """Another pattern, and the same merges."""

    pattern: str
    counted: CountedCorpus | None = None

    def __str__(self) -> str:
        return f"Cut by the pattern {self.pattern[:60]}"


@dataclass(frozen=True)
class Extend:
    rules: tuple[Rule, ...]
    counted: CountedCorpus

    def __str__(self) -> str:
        return f"Extend by {counted(len(self.rules), 'merge')} from {self.counted.corpus.name}"


@dataclass(frozen=True)
class Attach:
    counted: CountedCorpus

    def __str__(self) -> str:
        return f"Attach {self.counted.corpus.name}"


Edit = Ban | Lift | Force | Fix | ByHand | Retrain | Recut | Extend | Attach
