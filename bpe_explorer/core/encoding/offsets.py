"""Encodes a text to tokens with their byte offsets, nearly as fast as to ids alone.

The model runs once on each distinct piece, and that piece's tokens are then copied to each place where it
occurs. Unlike a trace, the result holds for one step only.
"""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Ints, Packed, bounds_of, concatenated, strides
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.encoding.sections import numbered_sections
from bpe_explorer.core.models.model import Model, ModelRun, SecondPass
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.trace import Replay

_TOKEN_BYTES = 12  # a token's id, start and end, as three 32-bit numbers


@dataclass(frozen=True, eq=False)
class PlacedTokens:
    """Token i has the id `ids[i]`, and stands for the bytes from `starts[i]` to `ends[i]`."""

    ids: Ints
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, run: ModelRun, step: int) -> tuple["PlacedTokens", Ints]:
        """Return the tokens of a model's run at this step, and the bounds of each piece's among them."""
        symbol_starts, symbol_ends = run.places.T
        symbols = cls(run.replay.symbols, symbol_starts, symbol_ends)
        first_symbols = np.flatnonzero(run.replay.closes > step)
        return symbols.joined_as(run.replay, step), np.searchsorted(first_symbols, run.bounds)

    def __len__(self) -> int:
        return len(self.ids)

    def joined_as(self, replay: Replay, step: int) -> "PlacedTokens":
        """Return the tokens at this step of a replay that has these tokens as its symbols."""
        firsts, ids = replay.tokens_at(step)
        lasts = np.append(firsts, len(self))[1:] - 1
        return PlacedTokens(ids, self.starts[firsts], self.ends[lasts])

    def with_added(self, pieces: Pieces) -> "PlacedTokens":
        """Return these tokens with the pieces' added tokens, which the model never saw, put among them."""
        added = np.flatnonzero(~pieces.is_ordinary)
        if not len(added):
            return self
        before = self.firsts_from(pieces.starts[added])
        return PlacedTokens(
            np.insert(self.ids, before, pieces.tokens[added]),
            np.insert(self.starts, before, pieces.starts[added]),
            np.insert(self.ends, before, pieces.ends[added]),
        )

    def with_original_offsets(self, pieces: Pieces) -> "PlacedTokens":
        """Return the same tokens with their offsets in the original text, before any normaliser."""
        starts, ends = pieces.spans_in(None, self.starts, self.ends)
        return PlacedTokens(self.ids, starts, ends)

    def supermerged(self, second_pass: SecondPass, pieces: Pieces, text_starts: Ints) -> Job[Replay]:
        """Return the replay of a second pass over these tokens. It joins nothing across `text_starts`."""
        opens_text = self.with_original_offsets(pieces).firsts_from(text_starts)
        return second_pass.join_pieces(self.ids, self.opening(pieces.starts), opens_text)

    def firsts_from(self, offsets: Ints) -> Ints:
        """Return, for each offset, the number of the first token that reaches past it."""
        return np.searchsorted(self.ends, offsets, "right")

    def opening(self, offsets: Ints) -> Flags:
        """Return, for each token, whether it is the first to reach past one of these offsets."""
        opens = np.zeros(len(self) + 1, np.bool_)
        opens[self.firsts_from(offsets)] = True
        return opens[:-1]


def place_tokens(model: Model, pieces: Pieces, step: int, text_starts: Ints) -> Job[PlacedTokens]:
    """Return the tokens after `step` merges, with their offsets in `pieces.data`.

    The pieces may come from several texts, which start at the original offsets `text_starts`.
    """
    placed = yield from place_inside_pieces(model, pieces, step)
    if not model.second_pass:
        return placed
    replay = yield from placed.supermerged(model.second_pass, pieces, text_starts)
    return placed.joined_as(replay, step)


def place_inside_pieces(model: Model, pieces: Pieces, step: int) -> Job[PlacedTokens]:
    """Return the tokens as they are before any second pass."""
    counter = PieceCounter()
    section_starts, numbers = yield from numbered_sections(model, pieces, counter)
    known = yield from _packed_tokens(model, counter.result().pieces, step)
    repeated = known.take(numbers)
    yield None
    ids, starts, ends = repeated.data.view(np.int32).reshape(-1, 3).T
    shifts = np.repeat(section_starts, repeated.lengths // _TOKEN_BYTES)
    return PlacedTokens(ids.copy(), starts + shifts, ends + shifts).with_added(pieces)


def _packed_tokens(model: Model, pieces: Packed, step: int) -> Job[Packed]:
    """Return each piece's tokens as one byte string, so that `Packed.take` can copy them in bulk.

    A token is its id, and its start and end within its piece.
    """
    rows = []
    token_counts = []
    for first, stop in strides(pieces.bounds):
        some = pieces.part(first, stop)
        run = yield from model.run(some, placed=True)
        tokens, bounds = PlacedTokens.of(run, step)
        counts = np.diff(bounds)
        piece_starts = np.repeat(some.bounds[:-1], counts)
        columns = [tokens.ids, tokens.starts - piece_starts, tokens.ends - piece_starts]
        rows.append(np.column_stack(columns).ravel())
        token_counts.append(counts)
        yield None
    data = concatenated(rows).astype(np.int32).view(np.uint8)
    return Packed(data, _TOKEN_BYTES * bounds_of(concatenated(token_counts)))
