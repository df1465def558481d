"""Encode once, scrub for free: when each gap closes is enough to give the tokens at every step."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bpe_explorer.core.base.packed import Ints, bounds_of, concatenated
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.encoder import read_tokens
from bpe_explorer.core.pipeline.pieces import Pieces, Stage

NEVER = np.iinfo(np.int32).max - 1
PIECE_EDGE = NEVER + 1  # a gap that no merge may even try to close
LOOKUP = 0  # in place of a step, for a join that no merge made: its piece was a token, and was taken whole


@dataclass(frozen=True, eq=False)
class Replay:
    """Base symbols, and what became of the gap before each. Gap i is before symbol i.

    Joins take turns, counted from 1. A join's gap closes at the latest step that has fired in its piece by
    then, which is later than its own where a file lists a merge before those that it needs.
    """

    symbols: Ints
    closes: Ints  # the step, by gap
    turns: Ints  # by gap; NEVER for one that stays open
    fired: Ints  # the merge's own step, by turn
    made: Ints  # the token, by turn

    @classmethod
    def unjoined(cls, symbols: Ints, bounds: Ints) -> "Replay":
        closes = np.full(len(symbols) + 1, NEVER, np.int32)
        closes[bounds] = PIECE_EDGE
        none = np.zeros(1, np.int32)
        return cls(symbols, closes[:-1], np.full(len(symbols), NEVER, np.int32), none, none)

    @classmethod
    def joined(cls, parts: Sequence["Replay"]) -> "Replay":
        parts = parts or [cls.unjoined(np.zeros(0, np.int32), np.zeros(1, np.int64))]
        earlier = bounds_of([len(part.made) for part in parts]).tolist()
        return cls(
            concatenated(part.symbols for part in parts),
            concatenated(part.closes for part in parts),
            concatenated(
                part.turns + (part.turns < NEVER) * np.int32(turns)
                for part, turns in zip(parts, earlier, strict=False)
            ),
            concatenated(part.fired for part in parts),
            concatenated(part.made for part in parts),
        )

    def part(self, first: int, stop: int) -> "Replay":
        """Between two piece edges."""
        turns = self.turns[first:stop]
        is_joined = turns < NEVER
        high = int((turns * is_joined).max(initial=0))
        low = min(high, int(turns.min(initial=NEVER)) - 1)
        kept = slice(low, high + 1)
        turns = turns - is_joined * np.int32(low)
        return Replay(
            self.symbols[first:stop], self.closes[first:stop], turns, self.fired[kept], self.made[kept]
        )

    def tokens_at(self, step: int, first: int = 0, stop: int | None = None) -> tuple[Ints, Ints]:
        """The first symbol and the id of each token between two gaps that are open at `step`."""
        firsts = np.flatnonzero(self.closes[first:stop] > step)
        ids = np.empty(len(firsts), np.int32)
        symbols, turns = (view(column[first:stop], np.int32) for column in (self.symbols, self.turns))
        read_tokens(symbols, turns, view(self.made, np.int32), view(firsts, np.int64), ids.data)
        firsts += first
        return firsts, ids

    def id_of(self, first: int, stop: int) -> int:
        """The token that covers exactly these symbols at some turn."""
        if stop - first == 1:
            return int(self.symbols[first])
        return int(self.made[self.turns[first + 1 : stop].max()])

    def token_around(self, symbol: int, step: int) -> tuple[int, int]:
        """The first symbol, and the one past the last, of the token that holds `symbol` at `step`."""
        return _between_higher(self.closes, symbol, step)

    def final_token_around(self, symbol: int) -> tuple[int, int]:
        return self.token_around(symbol, NEVER - 1)

    def piece_around(self, symbol: int) -> tuple[int, int]:
        return self.token_around(symbol, NEVER)

    def token_at(self, symbol: int, step: int) -> int:
        return self.id_of(*self.token_around(symbol, step))

    def joined_at(self, gap: int) -> tuple[int, int]:
        """The symbols of the token made when `gap` closes."""
        return _between_higher(self.turns, gap, int(self.turns[gap]))

    def step_fired_at(self, gap: int) -> int:
        return int(self.fired[self.turns[gap]])


@dataclass(frozen=True, eq=False)
class Trace(Replay):
    """The replay of a text. Symbol i stands for `text[starts[i]:ends[i]]`.

    Several stand for the same bytes where a normaliser made many characters of one, and for none where
    it added them.
    """

    text: bytes
    starts: Ints
    ends: Ints
    history: tuple[tuple[Stage, Pieces], ...]  # each stage, and the text as it left it
    pieces: Pieces  # what the model was given
    places: Ints  # a row of start and end for each symbol, in the data of `pieces`

    def spans_at(self, step: int) -> tuple[Ints, Ints, Ints]:
        """Each token's id, first byte, and the byte past its last."""
        firsts, ids = self.tokens_at(step)
        stops = np.append(firsts, len(self.symbols))[1:]
        return ids, self.starts[firsts], self.ends[stops - 1]

    def symbol_at(self, offset: int) -> int:
        """The symbol that holds this byte, or else the nearest before it. The trace must not be empty."""
        return max(0, int(np.searchsorted(self.starts, offset, "right")) - 1)

    def prepared(self, first: int, stop: int) -> bytes:
        """The text of these symbols as the model saw it."""
        return self.pieces.data[self.places[first, 0] : self.places[stop - 1, 1]]

    def is_added(self, symbol: int) -> bool:
        """An id alone would not tell: a special token may double as the unknown token."""
        start, end = self.places[symbol]
        return bool(start < end and not self.pieces.is_ordinary[self.pieces.index_at(start)])

    def token_counts(self, steps: Ints | int) -> Ints:
        changing, joined_by = self.changes
        counts: Ints = len(self.symbols) - joined_by[np.searchsorted(changing, steps, "right")]
        return counts

    @cached_property
    def changes(self) -> tuple[Ints, Ints]:
        """The steps that join something in the text, and the number of joins before each, then in all."""
        # By counting, as a key would wait for a long text's sort.
        counts = np.bincount((self.closes < NEVER) * (self.closes.astype(np.int64) + 1), minlength=1)[1:]
        steps = np.flatnonzero(counts)
        return steps, np.append(0, np.cumsum(counts[steps]))


def _between_higher(values: Ints, symbol: int, limit: int) -> tuple[int, int]:
    first = symbol - _first_above(values[symbol::-1], limit)
    return first, symbol + 1 + _first_above(values[symbol + 1 :], limit)


def _first_above(values: Ints, limit: int) -> int:
    """Looks in growing windows, so that the cost follows the answer and not the text."""
    window = 32
    while True:
        above = np.flatnonzero(values[:window] > limit)
        if len(above):
            return int(above[0])
        if window >= len(values):
            return len(values)
        window *= 8
