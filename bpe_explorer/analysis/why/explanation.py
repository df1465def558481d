"""Gathers the whole explanation of a word: its main cause, its merges, and why each boundary stays.

A word is a range of symbols in a trace, which records the step at which each gap between two symbols closes.
Gap i is just before symbol i.
"""

from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Aside, Sentence, StepLink
from bpe_explorer.analysis.why.characters import TokenlessCharacter, tokenless_characters
from bpe_explorer.analysis.why.explainer import Explainer
from bpe_explorer.analysis.why.reasons import ExplainedBoundary, Reason, Remark, Summary
from bpe_explorer.analysis.why.summary import not_there_yet, summarise
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import LOOKUP, NEVER, Trace

# These reasons name the two tokens that meet after the last merge. Some also quote counts from then.
_ABOUT_LAST_COUNTS = {Reason.FORBIDDEN, Reason.TOO_RARE, Reason.NOT_CHOSEN, Reason.NEVER_SEEN}
_ABOUT_LAST_TOKENS = _ABOUT_LAST_COUNTS | {Reason.PREEMPTED, Reason.NO_RULE}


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
    characters: tuple[TokenlessCharacter, ...]
    last_summary: Summary  # it holds once the word's last merge has fired

    @property
    def tokenizer(self) -> Tokenizer:
        return self.explainer.tokenizer

    @property
    def trace(self) -> Trace:
        return self.explainer.trace

    def summary_at(self, step: int) -> Summary:
        """Return the main cause of the word's split at this step."""
        if not self.joins or self.joins[-1].step <= step:
            return self.last_summary
        closes = self.trace.closes[self.first : self.stop]
        now = int(np.count_nonzero(closes > step))
        later = int(np.count_nonzero(closes >= NEVER))
        return not_there_yet(self.trace, self.first, self.stop, now, later, self.joins[-1].step)

    def reasons_at(self, step: int) -> list[ExplainedBoundary]:
        """Return `boundaries_at`, each worded for the tokens on show at this step, or as a look ahead."""
        return [
            replace(boundary, sentence=worded_for_step(self.explainer, boundary, step))
            for boundary in self.boundaries_at(step)
        ]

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


def worded_for_step(explainer: Explainer, boundary: ExplainedBoundary, step: int) -> Sentence:
    """Return the boundary's reason in terms of the tokens at this step, or marked as looking ahead."""
    tokenizer = explainer.tokenizer
    trace = explainer.trace
    if step >= tokenizer.last_step:
        return boundary.sentence
    gap = boundary.gap
    on_show = (trace.token_at(gap - 1, step), trace.token_at(gap, step))

    if boundary.reason is Reason.LATER_STEP:
        (closes,) = boundary.steps
        joined = tuple(tokenizer.merges[closes - 1].tolist())
        if trace.step_fired_at(gap) != closes or joined == on_show:
            return boundary.sentence
        return Sentence.of(
            "{on_show} are not joined yet. {step} joins them, once they have become {joined}.",
            on_show=naming.pair(tokenizer, *on_show, "and"),
            step=StepLink(closes, opens_sentence=True),
            joined=naming.merge(tokenizer, closes, "and"),
        )

    names_other_tokens = boundary.reason in _ABOUT_LAST_TOKENS and on_show != explainer.tokens_beside(gap)
    if boundary.reason in _ABOUT_LAST_COUNTS or names_other_tokens:
        return looking_ahead(boundary.sentence)
    return boundary.sentence


def looking_ahead(sentence: Sentence) -> Sentence:
    """Mark a sentence as being about the last step, and not about the tokens on show."""
    return Sentence((Aside("Looking ahead to the last step: "), *sentence.parts))


def explain(explainer: Explainer, first: int, stop: int, from_step: int) -> Job[WordExplanation]:
    """Explain the symbols between two boundaries of the last step, for every step from `from_step` on.

    Where a trace is of one step only, as WordPiece's is, `from_step` must be that step.
    """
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
    characters = yield from tokenless_characters(explainer, first, stop, boundaries)
    summary = yield from summarise(explainer, first, stop, boundaries, characters, from_step)
    return WordExplanation(
        explainer, first, stop, joins, tuple(boundaries), tuple(remarks), characters, summary
    )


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
