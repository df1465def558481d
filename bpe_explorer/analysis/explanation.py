"""The merges and boundaries of a stretch of text, and the stretch that counts as the word at a place."""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.analysis.boundaries import Boundary, Explainer
from bpe_explorer.core.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import NEVER, Trace

WORD_SYMBOLS = 40  # beyond this a word is explained in part, around the cursor
_WHITESPACE = b" \t\r\n"


@dataclass(frozen=True)
class Join:
    """One firing of a merge: it closed `gap`, making a token of the symbols from `first` to `stop`."""

    step: int
    gap: int
    first: int
    stop: int


@dataclass(frozen=True, eq=False)
class Explanation:
    tokenizer: Tokenizer
    trace: Trace
    first: int
    stop: int
    joins: tuple[Join, ...]  # in firing order
    boundaries: tuple[Boundary, ...]

    def boundaries_at(self, step: int) -> list[Boundary]:
        return [boundary for boundary in self.boundaries if self.trace.closes[boundary.gap] > step]


def explain(explainer: Explainer, first: int, stop: int, from_step: int) -> Job[Explanation]:
    """Explain the symbols between two final boundaries, for every step from `from_step` on."""
    trace = explainer.trace
    boundaries = []
    for gap in range(first + 1, stop):
        if trace.closes[gap] > from_step:
            boundaries.append(explainer.boundary(gap))
            yield None
    return Explanation(
        explainer.tokenizer, trace, first, stop, joins_of(trace, first, stop), tuple(boundaries)
    )


def joins_of(trace: Trace, first: int, stop: int) -> tuple[Join, ...]:
    closes = trace.closes[first:stop]
    order = np.argsort(closes, kind="stable")[: np.count_nonzero(closes < NEVER)] + first
    return tuple(Join(int(trace.closes[gap]), gap, *trace.joined_at(gap)) for gap in order.tolist())


def word_at(trace: Trace, offset: int) -> tuple[int, int]:
    """The symbols of the word at a cursor: whole final tokens, out to the whitespace on each side.

    A cursor just after a word is still in it.
    """
    text = trace.text

    def is_blank(at: int) -> bool:
        return not 0 <= at < len(text) or text[at] in _WHITESPACE

    def joins_a_word(gap: int) -> bool:
        start = int(trace.starts[gap])
        if trace.ends[gap] == start:  # an end-of-word marker
            return True
        return not is_blank(start) and trace.ends[gap - 1] == start and text[start - 1] not in b"\r\n"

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
