"""This file ranks the pairs that training could merge next, as training itself would rank them.

The window's list of next pairs, a token's story and the lessons' questions all show that ranking.
"""

import heapq
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.analysis.corpus_replay import CorpusReplay, PairCounts
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.settings import Ties
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.forms import Rule
from bpe_explorer.core.training.corpus_stats import CorpusStats
from bpe_explorer.core.training.loop_setup import tie_spelling
from bpe_explorer.core.training.result import Training

_PAIRS_PER_PAUSE = 2000


@dataclass(frozen=True)
class Candidate:
    """A pair of tokens that could be merged, and how often the corpus has it."""

    left: int
    right: int
    count: int
    is_held: bool = False  # the user banned it, or forced it at another step, so training passes it over
    score: float | None = None  # only if merges are chosen by score, as WordPiece's are


def next_pairs(corpus: CorpusReplay, step: int, most: int) -> Job[list[Candidate]]:
    """Return the `most` best pairs after `step` merges, the best first, and any held ones among them."""
    found = yield from corpus.count_pairs(step)
    if corpus.stats.tokenizer.model.kind.merges_by_score:
        return (yield from _best_by_score(corpus, found, step, most))
    return (yield from _best_by_count(corpus, found, step, most))


def _best_by_count(corpus: CorpusReplay, found: PairCounts, step: int, most: int) -> Job[list[Candidate]]:
    tokenizer = corpus.stats.tokenizer
    held = _held_rules(corpus.stats)
    rows = yield from _best_rows(corpus, found, merits=found.counts, most=most + len(held))
    if step < tokenizer.last_step:
        held -= {tokenizer.rule_at(step + 1)}  # a forced merge is not passed over at its own step

    candidates = []
    for row in rows:
        left, right = found.pairs[row].tolist()
        is_held = tokenizer.rule_for(left, right) in held
        candidates.append(Candidate(left, right, int(found.counts[row]), is_held))
    held_count = sum(candidate.is_held for candidate in candidates)
    return candidates[: most + held_count]


def _best_by_score(corpus: CorpusReplay, found: PairCounts, step: int, most: int) -> Job[list[Candidate]]:
    """Rank by count(ab) / (count(a) · count(b)), leaving out the pairs that are too rare to be merged."""
    stats = corpus.stats
    min_count = stats.settings.min_count if isinstance(stats, Training) else 1
    token_counts = yield from corpus.token_counts(step)
    products = token_counts.astype(float)[found.pairs].prod(axis=1)
    scores = np.where(found.counts >= min_count, found.counts / products, 0)

    candidates = []
    for row in (yield from _best_rows(corpus, found, merits=scores, most=most)):
        left, right = found.pairs[row].tolist()
        candidates.append(Candidate(left, right, int(found.counts[row]), score=float(scores[row])))
    return candidates


def _held_rules(stats: CorpusStats) -> frozenset[Rule]:
    if isinstance(stats, Training):
        return stats.constraints.held
    return frozenset(stats.tokenizer.banned)


def _best_rows(
    corpus: CorpusReplay, found: PairCounts, merits: Ints | NDArray[np.float64], most: int
) -> Job[list[int]]:
    """Return the rows of `found` with the highest merits, with ties broken by the corpus's rule."""
    if len(merits) == 0:
        return []
    # Only the best, and those that tie with the last of them, have to be put in order.
    least_merit = np.sort(merits)[-most:].min()
    rows = np.flatnonzero((merits >= least_merit) & (merits > 0))
    if corpus.ties is Ties.FIRST_SEEN:
        rows = rows[np.argsort(-merits[rows], kind="stable")]  # `found` is in that order already
    else:
        lefts, rights = found.pairs[rows].T
        rows = rows[np.lexsort((rights, lefts, -merits[rows]))]  # the last key counts most
    if corpus.ties is Ties.LEXICOGRAPHIC:
        return (yield from _best_by_spelling(corpus.stats.tokenizer, found, rows, most))
    best: list[int] = rows[:most].tolist()
    return best


def _best_by_spelling(tokenizer: Tokenizer, found: PairCounts, rows: Ints, most: int) -> Job[list[int]]:
    """Return the best of these rows by count, where the pair that is spelled last wins a tie."""

    def rank(row: int) -> tuple[int, bytes, bytes]:
        left, right = map(tokenizer.token, found.pairs[row].tolist())
        return (
            int(found.counts[row]),
            tie_spelling(left.data, left.ends_word),
            tie_spelling(right.data, right.ends_word),
        )

    best: list[int] = []
    for first in range(0, len(rows), _PAIRS_PER_PAUSE):
        more_rows = rows[first : first + _PAIRS_PER_PAUSE].tolist()
        best = heapq.nlargest(most, best + more_rows, key=rank)
        yield None
    return best
