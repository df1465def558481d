"""This file ranks the pairs that training could merge next, as training itself would rank them.

The Step panel, a token's story and the lessons' questions all show that ranking.
"""

import heapq
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.analysis.corpus_replay import CorpusReplay
from bpe_explorer.analysis.piece_replay import PairCounts
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Ints
from bpe_explorer.core.settings import Ties
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.training.loop_setup import tie_spelling
from bpe_explorer.core.training.result import Training

_PAIRS_PER_PAUSE = 2000
_FORBIDDEN_LISTED = 3  # Thousands of them may be ahead of the winner, and they would hide its rivals.


@dataclass(frozen=True)
class Candidate:
    """A pair of tokens that could be merged, and how often the corpus has it."""

    left: int
    right: int
    count: int
    is_held: bool = False  # training passes it over: it is banned, forced at another step, or forbidden
    # Only if merges are chosen by score, as WordPiece's are: how often each of its two tokens occurs.
    part_counts: tuple[int, int] | None = None
    is_forbidden: bool = False  # its token would break one of the limits, such as a longest token

    @property
    def score(self) -> float | None:
        """WordPiece's count(ab) / (count(a) · count(b)), or None if merges are chosen by count."""
        if self.part_counts is None:
            return None
        left_count, right_count = self.part_counts
        return self.count / (float(left_count) * right_count)

    @property
    def merit(self) -> float:
        """What training compares: the score if there is one, or else the count."""
        return self.score or self.count


@dataclass(frozen=True, eq=False)
class Ranking:
    """The best pairs at one step, the best first, with any held ones among them."""

    best: list[Candidate]
    leader_count: int  # how many of the pairs that are not held share the first place
    passed_over: int = 0  # how many forbidden pairs are at least as frequent as those

    def candidate_for(self, left: int, right: int, count: int) -> Candidate:
        """Return this pair as it is ranked, or just with its count if it is not among the best."""
        for candidate in self.best:
            if (candidate.left, candidate.right) == (left, right):
                return candidate
        return Candidate(left, right, count)


def next_pairs(corpus: CorpusReplay, step: int, most: int) -> Job[list[Candidate]]:
    """Return the `most` best pairs after `step` merges, the best first, and any held ones among them."""
    corpus = yield from corpus.deciding(step + 1)
    found = yield from corpus.count_pairs(step)
    ranking = yield from rank_pairs(corpus, found, most)
    return ranking.best


def rank_pairs(corpus: CorpusReplay, found: PairCounts, most: int) -> Job[Ranking]:
    """Do what `next_pairs` does, with pairs that have been counted already."""
    if corpus.tokenizer.model.kind.merges_by_score:
        return (yield from _rank_by_score(corpus, found, most))
    return (yield from _rank_by_count(corpus, found, most))


def _rank_by_count(corpus: CorpusReplay, found: PairCounts, most: int) -> Job[Ranking]:
    is_forbidden = _which_are_forbidden(corpus, found)
    is_held = _which_are_held(corpus, found) | is_forbidden

    # The commonest forbidden pairs are listed, and more of them only if the other pairs leave room.
    room = max(_FORBIDDEN_LISTED, most - int(np.count_nonzero(~is_forbidden)))
    is_listed = ~is_forbidden
    if is_forbidden.any():
        commonest_forbidden = yield from _best_rows(corpus, found, found.counts * is_forbidden, room)
        is_listed[commonest_forbidden] = True
    held_listed = int(np.count_nonzero(is_held & is_listed))
    rows = yield from _best_rows(corpus, found, merits=found.counts * is_listed, most=most + held_listed)
    candidates = []
    for row in rows:
        left, right = found.pairs[row].tolist()
        count = int(found.counts[row])
        candidates.append(
            Candidate(left, right, count, bool(is_held[row]), is_forbidden=bool(is_forbidden[row]))
        )
    held_count = sum(candidate.is_held for candidate in candidates)

    free_counts = found.counts[~is_held]
    passed_over = int(np.count_nonzero(found.counts[is_forbidden] >= free_counts.max(initial=0)))
    return Ranking(candidates[: most + held_count], _leader_count(free_counts), passed_over)


def _rank_by_score(corpus: CorpusReplay, found: PairCounts, most: int) -> Job[Ranking]:
    """Rank by count(ab) / (count(a) · count(b)), leaving out the pairs that are too rare to be merged."""
    stats = corpus.stats
    min_count = stats.settings.min_count if isinstance(stats, Training) else 1
    token_counts = yield from corpus.token_counts(found.step)
    scores = np.where(found.counts >= min_count, found.scores(token_counts), 0)

    rows = yield from _best_rows(corpus, found, merits=scores, most=most)
    candidates = []
    for row in rows:
        left, right = found.pairs[row].tolist()
        part_counts = (int(token_counts[left]), int(token_counts[right]))
        candidates.append(Candidate(left, right, int(found.counts[row]), part_counts=part_counts))
    return Ranking(candidates, _leader_count(scores))


def _leader_count(merits: Ints | NDArray[np.float64]) -> int:
    return int(np.count_nonzero(merits == merits.max(initial=0)))


def _which_are_held(corpus: CorpusReplay, found: PairCounts) -> Flags:
    """Return, for each pair, whether a fork keeps training from picking it at the next step."""
    tokenizer = corpus.tokenizer
    stats = corpus.stats
    held = stats.constraints.held if isinstance(stats, Training) else frozenset(tokenizer.banned)
    if found.step < tokenizer.last_step:
        held -= {tokenizer.rule_at(found.step + 1)}  # a forced merge is not passed over at its own step
    is_held = np.zeros(len(found.counts), np.bool_)
    for rule in held:
        left = tokenizer.forms.id_of(rule.left)
        right = tokenizer.forms.id_of(rule.right)
        if left is not None and right is not None:
            is_held |= found.is_pair(left, right)
    return is_held


def _which_are_forbidden(corpus: CorpusReplay, found: PairCounts) -> Flags:
    """Return, for each pair, whether a limit keeps it from being picked at the next step."""
    tokenizer = corpus.tokenizer
    lefts, rights = found.pairs.T
    limits = corpus.stats.limits_at(found.step + 1)
    is_forbidden = ~limits.allow_pairs(tokenizer.vocabulary.tokens, lefts, rights)
    if found.step < tokenizer.last_step and is_forbidden.any():
        is_forbidden &= ~found.is_pair(*tokenizer.merges[found.step].tolist())  # the user may have forced it
    return is_forbidden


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
