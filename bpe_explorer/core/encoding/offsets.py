"""Tokens with their places in the text, at the speed of plain encoding: each distinct piece is run once."""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Ints, Packed, bounds_of, concatenated, strides
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.encoding.sections import numbered_sections
from bpe_explorer.core.models.boundless import Boundless
from bpe_explorer.core.models.model import Model, ModelRun
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.trace import Replay


@dataclass(frozen=True, eq=False)
class PlacedTokens:
    ids: Ints
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, outcome: ModelRun, step: int) -> tuple["PlacedTokens", Ints]:
        """With the bounds of each piece's tokens. The places are in the pieces' data."""
        symbols = cls(outcome.replay.symbols, *outcome.places.T)
        firsts = np.flatnonzero(outcome.replay.closes > step)
        return symbols.joined_as(outcome.replay, step), np.searchsorted(firsts, outcome.bounds)

    def __len__(self) -> int:
        return len(self.ids)

    def joined_as(self, replay: Replay, step: int) -> "PlacedTokens":
        """The replay's symbols are these tokens."""
        firsts, ids = replay.tokens_at(step)
        return PlacedTokens(ids, self.starts[firsts], self.ends[np.append(firsts, len(self))[1:] - 1])

    def with_added(self, pieces: Pieces) -> "PlacedTokens":
        added = np.flatnonzero(~pieces.is_ordinary)
        if not len(added):
            return self
        places = self.firsts_from(pieces.starts[added])
        columns = (self.ids, pieces.tokens), (self.starts, pieces.starts), (self.ends, pieces.ends)
        return PlacedTokens(*(np.insert(own, places, theirs[added]) for own, theirs in columns))

    def in_original(self, pieces: Pieces) -> "PlacedTokens":
        return PlacedTokens(self.ids, *pieces.spans_in(None, self.starts, self.ends))

    def supermerged(self, model: Boundless, pieces: Pieces, text_starts: Ints) -> Job[Replay]:
        opens_text = self.in_original(pieces).firsts_from(text_starts)
        return model.join_pieces(self.ids, self.opening(pieces.starts), opens_text)

    def firsts_from(self, offsets: Ints) -> Ints:
        """The first token that reaches past each."""
        return np.searchsorted(self.ends, offsets, "right")

    def opening(self, offsets: Ints) -> Flags:
        """Which tokens are the first from one of these offsets."""
        opens = np.zeros(len(self) + 1, np.bool_)
        opens[self.firsts_from(offsets)] = True
        return opens[:-1]


def place_tokens(model: Model, pieces: Pieces, step: int, text_starts: Ints) -> Job[PlacedTokens]:
    """The places are in the data of `pieces`. `text_starts` are original offsets that no token spans."""
    counter = PieceCounter()
    starts, numbers = yield from numbered_sections(model, pieces, counter)
    distinct, parts, counts = counter.result().pieces, [], []
    for first, stop in strides(distinct.bounds):
        some = distinct.part(first, stop)
        tokens, bounds = PlacedTokens.of((yield from model.run(some, placed=True)), step)
        offsets = np.repeat(some.bounds[:-1], np.diff(bounds))
        parts.append(np.column_stack([tokens.ids, tokens.starts - offsets, tokens.ends - offsets]).ravel())
        counts.append(np.diff(bounds))
        yield None
    # A piece's rows, twelve bytes each, can be gathered like any string.
    known = Packed(concatenated(parts).astype(np.int32).view(np.uint8), 12 * bounds_of(concatenated(counts)))
    gathered = known.take(numbers)
    yield None
    rows, offsets = gathered.data.view(np.int32).reshape(-1, 3), np.repeat(starts, gathered.lengths // 12)
    placed = PlacedTokens(rows[:, 0].copy(), rows[:, 1] + offsets, rows[:, 2] + offsets).with_added(pieces)
    if isinstance(model, Boundless):
        return placed.joined_as((yield from placed.supermerged(model, pieces, text_starts)), step)
    return placed
