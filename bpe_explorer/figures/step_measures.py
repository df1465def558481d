"""The main chart can plot these measures against the step. Step k is the state after k merges."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.training.parity_record import ParityRecord
from bpe_explorer.figures.plots import Numbers
from bpe_explorer.project.corpora.text_size import text_bytes, text_tokens
from bpe_explorer.project.forks import Snapshot


@dataclass(frozen=True, eq=False)
class Subject:
    """A tokenizer to measure, with its corpus if it has one."""

    name: str
    snapshot: Snapshot
    # This gives the number of tokens in the user's text at some steps. It is None until that is encoded.
    text_tokens: Callable[[Ints], Ints] | None = None

    @property
    def parity(self) -> ParityRecord | None:
        """The languages' costs at each step, if its training was parity-aware."""
        return self.snapshot.training.parity if self.snapshot.training else None


@dataclass(frozen=True)
class Measure:
    """Something that has a value at each step, with the words in which the chart shows it."""

    key: str  # in the settings and in lessons, so it must never change
    title: str
    unit: str  # on the y axis
    sentence: str  # in the readout, with {} for the value
    about: str  # in a tooltip
    # This gives the value at each step from `first_step` on, or None if the subject has no such measure.
    values_of: Callable[[Subject], Numbers | None]
    first_step: int = 0
    spelling: str = ",d"  # the format of a value
    spans_magnitudes: bool = False  # whether it runs over many powers of ten, and so suits a log scale

    @property
    def is_whole(self) -> bool:
        return self.spelling.endswith("d")


def _corpus_tokens(subject: Subject) -> Numbers | None:
    stats = subject.snapshot.stats
    return stats.totals if stats else None


def _bytes_per_token(subject: Subject) -> Numbers | None:
    stats = subject.snapshot.stats
    corpus = subject.snapshot.corpus
    if not stats or not corpus:
        return None
    ratios: Numbers = text_bytes(corpus, stats) / np.maximum(1, text_tokens(corpus, stats))
    return ratios


def _pair_counts(subject: Subject) -> Numbers | None:
    stats = subject.snapshot.stats
    return stats.counts if stats else None


def _pair_scores(subject: Subject) -> Numbers | None:
    training = subject.snapshot.training
    if not training or training.part_counts is None:
        return None
    scores: Numbers = training.counts / training.part_counts.astype(float).prod(axis=1)
    return scores


def _costliest_cost(subject: Subject) -> Numbers | None:
    return subject.parity.costs.max(axis=1) if subject.parity else None


def _tokens_saved(subject: Subject) -> Numbers | None:
    stats = subject.snapshot.stats
    return -np.diff(stats.totals) if stats else None


def _text_tokens(subject: Subject) -> Numbers | None:
    if not subject.text_tokens:
        return None
    return subject.text_tokens(np.arange(subject.snapshot.tokenizer.last_step + 1))


CORPUS_TOKENS = Measure(
    key="corpus_tokens",
    title="Tokens in the corpus",
    unit="Tokens",
    sentence="the corpus has {} tokens",
    about="How many tokens the whole corpus takes. Merges make it shorter.",
    values_of=_corpus_tokens,
)
BYTES_PER_TOKEN = Measure(
    key="bytes_per_token",
    title="Bytes per token",
    unit="Bytes per token",
    sentence="{} bytes per token",
    about="How many bytes of the corpus one token holds, on average.",
    values_of=_bytes_per_token,
    spelling=".2f",
)
PAIR_COUNT = Measure(
    key="pair_count",
    title="Count of the merged pair",
    unit="Count",
    sentence="the pair's count is {}",
    about="How often each step's pair occurred in the corpus, just before it was merged.",
    values_of=_pair_counts,
    first_step=1,
    spans_magnitudes=True,
)
PAIR_SCORE = Measure(
    key="pair_score",
    title="Score of the merged pair",
    unit="Score",
    sentence="the pair's score is {}",
    about="WordPiece merges the pair with the best score: its count, divided by those of both its parts.",
    values_of=_pair_scores,
    first_step=1,
    spelling=".3g",
    spans_magnitudes=True,
)
TOKENS_SAVED = Measure(
    key="tokens_saved",
    title="Tokens saved by each merge",
    unit="Tokens saved",
    sentence="the merge saves {} tokens",
    about="How many tokens shorter each merge makes the corpus.",
    values_of=_tokens_saved,
    first_step=1,
    spans_magnitudes=True,
)
TEXT_TOKENS = Measure(
    key="text_tokens",
    title="Tokens in your text",
    unit="Tokens",
    sentence="your text has {} tokens",
    about="How many tokens the text in the editor takes.",
    values_of=_text_tokens,
)
# The chart gives this one a curve for each language.
LANGUAGE_COSTS = Measure(
    key="language_costs",
    title="Cost of each language",
    unit="Tokens",
    sentence="{}",
    about="How many tokens each language's parallel text takes. The costliest chooses the next merge.",
    values_of=_costliest_cost,
)
MEASURES = (LANGUAGE_COSTS, CORPUS_TOKENS, BYTES_PER_TOKEN, PAIR_COUNT, PAIR_SCORE, TOKENS_SAVED, TEXT_TOKENS)


def measures_for(snapshot: Snapshot) -> list[Measure]:
    """Return the measures that a tokenizer has. The first is the one to show if the user has chosen none."""
    if not snapshot.stats:
        return [TEXT_TOKENS]
    measures = list(MEASURES)
    if not snapshot.training or snapshot.training.part_counts is None:
        measures.remove(PAIR_SCORE)
    if not snapshot.training or not snapshot.training.parity:
        measures.remove(LANGUAGE_COSTS)
    return measures
