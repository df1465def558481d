"""The editor's text as one tokenizer encodes it, and the jobs that work that out.

A trace records, for each gap between two symbols of a text, the step at which a merge closes it. So one trace
gives the tokens at every step. WordPiece is the exception: its trace is of one step only.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import Trace
from bpe_explorer.core.training.corpus_stats import add_word_counts


class CountHistory(NamedTuple):
    """What WordPiece's trace cannot say about the other steps."""

    token_counts: Ints  # This is the text's number of tokens at each step.
    changing_steps: Ints  # These steps change the text's tokens.


@dataclass(frozen=True, eq=False)
class Encoding:
    """A trace with the tokenizer that made it, which may lag behind the workspace's."""

    tokenizer: Tokenizer
    trace: Trace
    unknown_count: int
    history: CountHistory | None = None  # It is None where the trace covers every step.

    def token_counts(self, steps: Ints | int) -> Ints:
        """Return the text's number of tokens at each of these steps."""
        if self.history:
            return self.history.token_counts.take(steps, mode="clip")
        return self.trace.token_counts(steps)

    def next_change(self, step: int) -> int | None:
        """Return the first later step that changes the text's tokens, or None if there is none."""
        place = np.searchsorted(self._changing_steps, np.int32(step), side="right")
        return int(self._changing_steps[place]) if place < len(self._changing_steps) else None

    def previous_change(self, step: int) -> int | None:
        """Return the last earlier step that changed the text's tokens, or None if there is none."""
        place = np.searchsorted(self._changing_steps, np.int32(step), side="left")
        return int(self._changing_steps[place - 1]) if place > 0 else None

    @property
    def _changing_steps(self) -> Ints:
        if self.history:
            return self.history.changing_steps
        steps, _ = self.trace.changes
        return steps


def encode_afresh(
    tokenizer: Tokenizer, data: bytes, *, specials: bool, step: int, history: CountHistory | None
) -> Job[Encoding]:
    """Encode the whole text. Pass `history` if it is known from encoding the same text at another step."""
    trace = yield from tokenizer.trace(data, specials, step)
    model = tokenizer.model
    if not model.traces_every_step and not history:
        counter = PieceCounter()
        yield from add_word_counts(model, trace.pieces, counter)
        ordinary_tokens, changes = yield from model.history(counter.result())
        # Any other piece, such as a special token, is one token at every step.
        other_pieces = len(trace.pieces) - len(trace.pieces.ordinary)
        history = CountHistory(ordinary_tokens + other_pieces, changing_steps=np.flatnonzero(changes))
    return _encoding_with(tokenizer, trace, history)


def encoding_from(tokenizer: Tokenizer, tracing: Job[Trace]) -> Job[Encoding]:
    """Run a job that traces every step of a text, and return its trace as an encoding."""
    trace = yield from tracing
    yield None
    return _encoding_with(tokenizer, trace, history=None)


def _encoding_with(tokenizer: Tokenizer, trace: Trace, history: CountHistory | None) -> Encoding:
    _ = trace.changes  # The trace caches this, so it is counted here and not on the window's thread.
    unknown_count = int(tokenizer.model.is_unknown(trace.symbols).sum())
    return Encoding(tokenizer, trace, unknown_count, history)
