"""This file picks the pairs that a question offers beside the winner, so that a reader can find the winner.

If the counts can be added up by hand, they are the next best pairs. If not, they are pairs far behind it.
"""

from dataclasses import replace
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.analysis.next_pairs import Candidate
from bpe_explorer.analysis.piece_replay import PairCounts
from bpe_explorer.analysis.step.report import StepReport
from bpe_explorer.core.base.job import Job

RIVALS = 5
_MOST_TERMS_TO_ADD = 40
_WORDS_AT_A_GLANCE = 3
_LOWER_SCORE = 10  # Scores are harder to estimate than counts, so a rival's is this many times lower.


class Method(Enum):
    """How a reader can find the winner among the choices."""

    ADD_UP = auto()
    ESTIMATE = auto()  # The words are too many to add up, but the winner is far ahead.
    GUESS = auto()  # The words are too many, and no pair of the corpus is far behind the winner.


def pick_rivals(report: StepReport) -> Job[tuple[list[Candidate], Method]]:
    next_best = [pair for pair in report.candidates[1:] if not pair.is_held][:RIVALS]
    if (yield from _can_be_added_up(report, next_best)):
        return next_best, Method.ADD_UP
    far_behind = yield from _pairs_far_behind(report)
    if far_behind:
        return far_behind, Method.ESTIMATE
    return next_best, Method.GUESS


def _can_be_added_up(report: StepReport, rivals: list[Candidate]) -> Job[bool]:
    """Return whether these pairs and the winner stand at few enough places in the distinct words."""
    corpus = report.corpus
    if report.candidates[0].score is not None and len(corpus.weights) > _MOST_TERMS_TO_ADD:
        return False  # A score also needs the counts of its two tokens, which may stand in any word.
    places = int(report.words.occurrences.sum())
    for pair in rivals:
        if places > _MOST_TERMS_TO_ADD:
            break
        gaps = yield from corpus.gaps_in_pair(pair.left, pair.right, report.step - 1)
        places += len(gaps)
    return places <= _MOST_TERMS_TO_ADD


def _pairs_far_behind(report: StepReport) -> Job[list[Candidate]]:
    """Return pairs with at most half of the winner's count, or a tenth of its score."""
    counts = report.counts
    winner = report.candidates[0]
    if winner.score is None:
        # The winner may owe its count to many rare words, so its first few must outweigh a rival too.
        at_a_glance = sum(word.share for word in report.words.first(_WORDS_AT_A_GLANCE))
        rows = _rows_below(counts.counts.astype(float), min(winner.count / 2, at_a_glance * 3 / 4))
        return [_candidate_at(counts, row) for row in rows]

    token_counts = yield from report.corpus.token_counts(report.step - 1)
    scores = counts.scores(token_counts)
    rivals = []
    for row in _rows_below(scores, winner.score / _LOWER_SCORE):
        pair = _candidate_at(counts, row)
        part_counts = (int(token_counts[pair.left]), int(token_counts[pair.right]))
        rivals.append(replace(pair, part_counts=part_counts))
    return rivals


def _candidate_at(counts: PairCounts, row: int) -> Candidate:
    left, right = counts.pairs[row].tolist()
    return Candidate(left, right, int(counts.counts[row]))


def _rows_below(merits: NDArray[np.float64], ceiling: float) -> list[int]:
    """Return a row for each rival, so that their merits are spread out below the ceiling.

    The first has the best merit up to the ceiling, the second the best up to four fifths of it, and so on.
    """
    rows = []
    is_free = (merits > 0) & (merits <= ceiling)
    for fifths in range(RIVALS, 0, -1):
        is_low_enough = is_free & (merits <= ceiling * fifths / RIVALS)
        if not is_low_enough.any():
            is_low_enough = is_free
        if is_low_enough.any():
            row = int(np.argmax(merits * is_low_enough))
            rows.append(row)
            is_free[row] = False
    return rows
