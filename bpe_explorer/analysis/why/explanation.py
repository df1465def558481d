"""The merges and boundaries of a stretch of text, and the stretch that counts as the word at a place."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from bpe_explorer.analysis.why.boundaries import ExplainedBoundary, Explainer
from bpe_explorer.analysis.why.remarks import Remark, about_whole, remarks_on
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.core.trace import LOOKUP, NEVER, Trace

WORD_SYMBOLS = 40  # beyond this a word is explained in part, around the cursor
_WHITESPACE = b" \t\r\n"


@dataclass(frozen=True)
class Join:
    """It closed `gaps` at `step`, making a token of the symbols from `first` to `stop`."""

    step: int
    merge: int  # the step of the merge that fired, or LOOKUP, which may close several gaps
    gaps: tuple[int, ...]
    first: int
    stop: int


@dataclass(frozen=True, eq=False)
class WordExplanation:
    tokenizer: Tokenizer
    trace: Trace
    first: int
    stop: int
    joins: tuple[Join, ...]  # in firing order
    boundaries: tuple[ExplainedBoundary, ...]
    remarks: tuple[Remark, ...]

    def boundaries_at(self, step: int) -> list[ExplainedBoundary]:
        return [boundary for boundary in self.boundaries if self.trace.closes[boundary.gap] > step]

    def merges_by(self, step: int) -> list[Join]:
        """The joins up to then that a merge made, and not lookup."""
        return [join for join in self.joins if join.step <= step and join.merge != LOOKUP]

    def remarks_at(self, step: int) -> list[Remark]:
        """A word that is one token has one at least."""
        remarks = [remark for remark in self.remarks if remark.from_step <= step]
        if remarks or self.boundaries_at(step) or self.first == self.stop:
            return remarks
        return [Remark("", about_whole(self.tokenizer, self.trace, self.first, self.stop))]


@dataclass(frozen=True)
class WordSpan:
    """The symbols between two final boundaries."""

    tokenizer: Tokenizer
    trace: Trace
    first: int
    stop: int

    @property
    def text(self) -> bytes:
        return self.trace.text[self.trace.starts[self.first] : self.trace.ends[self.stop - 1]]


@dataclass(frozen=True)
class Letter:
    """A character, made visible, and the symbols that spell it."""

    text: str
    data: bytes
    first: int
    stop: int


def letters_of(tokenizer: Tokenizer, trace: Trace, first: int, stop: int) -> list[Letter]:
    letters = []
    while first < stop:
        (start, end), token = trace.places[first], tokenizer.token(trace.symbols[first])
        character = utf8.to_bytes(utf8.to_text(trace.pieces.data[start : start + 4])[:1])
        count = len(character) if 0 < end - start < len(character) <= stop - first else 1
        is_own = count == 1 and token.id != tokenizer.model.unknown
        data = token.data if is_own else trace.prepared(first, first + count)
        letters.append(Letter(token.marked(visible(data, 16)), data, first, first + count))
        first += count
    return letters


def explain(explainer: Explainer, first: int, stop: int, from_step: int) -> Job[WordExplanation]:
    """Explain the symbols between two final boundaries, for every step from `from_step` on."""
    trace = explainer.trace
    boundaries = []
    for gap in range(first + 1, stop):
        if trace.closes[gap] > from_step:
            boundaries.append(explainer.boundary(gap))
            yield None
    remarks = []
    for remark in remarks_on(explainer.tokenizer, trace, first, stop):
        remarks.append(remark)
        yield None
    joins = joins_of(trace, first, stop)
    return WordExplanation(explainer.tokenizer, trace, first, stop, joins, tuple(boundaries), tuple(remarks))


def joins_of(trace: Trace, first: int, stop: int) -> tuple[Join, ...]:
    closes, turns = trace.closes[first:stop], trace.turns[first:stop]
    order = np.lexsort((turns, closes))[: np.count_nonzero(closes < NEVER)] + first
    by_turn = (tuple(gaps) for _, gaps in groupby(order.tolist(), trace.turns.__getitem__))
    return tuple(
        Join(int(trace.closes[gaps[0]]), trace.step_fired_at(gaps[0]), gaps, *trace.joined_at(gaps[0]))
        for gaps in by_turn
    )


def word_at(trace: Trace, offset: int) -> tuple[int, int]:
    """The symbols of the word at a cursor: whole final tokens, out to the whitespace on each side.

    A cursor just after a word is still in it.
    """
    text = trace.text

    def is_blank(at: int) -> bool:
        return not 0 <= at < len(text) or text[at] in _WHITESPACE

    def joins_a_word(gap: int) -> bool:
        start = int(trace.starts[gap])
        if trace.places[gap, 0] == trace.places[gap, 1]:  # an end-of-word marker
            return True
        is_apart = any(map(is_blank, range(trace.ends[gap - 1], start))) or text[start - 1 : start] in (
            b"\r",
            b"\n",
        )
        return not is_blank(start) and not is_apart

    if is_blank(offset) and (not is_blank(offset - 1) or offset >= len(text)):
        offset -= 1
    first, stop = trace.final_token_around(trace.symbol_at(offset))
    while stop - first < WORD_SYMBOLS:
        grown = (first, stop)
        if first > 0 and joins_a_word(first) and not _is_indent(trace, first):
            first = trace.final_token_around(first - 1)[0]
        if stop < len(trace.symbols) and joins_a_word(stop):
            stop = trace.final_token_around(stop)[1]
        if grown == (first, stop):
            break
    return first, stop


def _is_indent(trace: Trace, gap: int) -> bool:
    """Whether the token before a gap is more whitespace than the one space that may lead a word."""
    before = trace.text[trace.starts[trace.final_token_around(gap - 1)[0]] : trace.starts[gap]]
    return len(before) > 1 and not before.strip()
