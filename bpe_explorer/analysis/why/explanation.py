"""Gathers the whole explanation of a word: the merges that fire in it, and why each boundary stays.

A word is a range of symbols in a trace, which records the step at which each gap between two symbols closes.
Gap i is just before symbol i.
"""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from bpe_explorer.analysis.why.explainer import Explainer
from bpe_explorer.analysis.why.reasons import ExplainedBoundary, Remark
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import LOOKUP, NEVER, Trace


@dataclass(frozen=True)
class Join:
    """One firing of a merge.

    It closed `gaps` at `step`, and made a token of the symbols `first` to `stop`.
    """

    step: int
    merge: int  # the step of the merge that fired; or LOOKUP, for a piece that was looked up whole
    gaps: tuple[int, ...]  # a merge closes one, and a lookup may close several
    first: int
    stop: int


@dataclass(frozen=True, eq=False)
class WordExplanation:
    """All that can be said of the symbols from `first` to `stop`. Its methods pick what holds at a step."""

    explainer: Explainer
    first: int
    stop: int
    joins: tuple[Join, ...]  # in firing order
    boundaries: tuple[ExplainedBoundary, ...]
    remarks: tuple[Remark, ...]

    @property
    def tokenizer(self) -> Tokenizer:
        return self.explainer.tokenizer

    @property
    def trace(self) -> Trace:
        return self.explainer.trace

    def boundaries_at(self, step: int) -> list[ExplainedBoundary]:
        return [boundary for boundary in self.boundaries if self.trace.closes[boundary.gap] > step]

    def merges_by(self, step: int) -> list[Join]:
        """Return the joins that merges have made by this step. Lookups are left out."""
        return [join for join in self.joins if join.step <= step and join.merge != LOOKUP]

    def remarks_at(self, step: int) -> list[Remark]:
        """Return the remarks that hold at this step. A word that is one token by then has one at least."""
        remarks = [remark for remark in self.remarks if remark.from_step <= step]
        if remarks or self.boundaries_at(step) or self.first == self.stop:
            return remarks
        return [Remark("", self.explainer.about_whole_word(self.first, self.stop))]


def explain(explainer: Explainer, first: int, stop: int, from_step: int) -> Job[WordExplanation]:
    """Explain the symbols between two boundaries of the last step, for every step from `from_step` on."""
    trace = explainer.trace
    boundaries = []
    for gap in range(first + 1, stop):
        if trace.closes[gap] > from_step:
            boundaries.append(explainer.boundary(gap))
            yield None
    remarks = []
    for remark in explainer.remarks(first, stop):
        remarks.append(remark)
        yield None
    joins = joins_of(trace, first, stop)
    return WordExplanation(explainer, first, stop, joins, tuple(boundaries), tuple(remarks))


def joins_of(trace: Trace, first: int, stop: int) -> tuple[Join, ...]:
    """Return the joins among these symbols, by step, and within a step in the order of their turns."""
    closes = trace.closes[first:stop]
    turns = trace.turns[first:stop]
    closed_gaps = first + np.lexsort((turns, closes))[: np.count_nonzero(closes < NEVER)]
    joins = []
    for _, group in groupby(closed_gaps.tolist(), key=lambda gap: trace.turns[gap]):
        gaps = tuple(group)
        gap = gaps[0]
        token_first, token_stop = trace.joined_at(gap)
        joins.append(Join(int(trace.closes[gap]), trace.step_fired_at(gap), gaps, token_first, token_stop))
    return tuple(joins)
