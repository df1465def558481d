"""Encode once, scrub for free: when each gap closes is enough to give the tokens at every step."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.packed import Ints

NEVER = np.iinfo(np.int32).max - 1
PIECE_EDGE = NEVER + 1  # a gap that no merge may even try to close


@dataclass(frozen=True, eq=False)
class Replay:
    """Base symbols, and for each the step at which the gap before it closes. Gap i is before symbol i."""

    symbols: NDArray[np.int32]
    closes: NDArray[np.int32]
    first_merged: int  # the id that step 1 makes

    def tokens_at(self, step: int, first: int = 0, stop: int | None = None) -> tuple[Ints, Ints]:
        """The first symbol and the id of each token between two gaps that are open at `step`."""
        closes = self.closes[first:stop]
        is_open = closes > step
        firsts = np.flatnonzero(is_open)
        if not len(firsts):
            return firsts, np.zeros(0, np.int32)
        # The last merge to fire inside a token is the one that made it.
        made_at = np.maximum.reduceat(closes * ~is_open, firsts)
        firsts += first
        return firsts, np.where(made_at, made_at + np.int32(self.first_merged - 1), self.symbols[firsts])

    def id_of(self, first: int, stop: int) -> int:
        """The token that covers exactly these symbols at some step."""
        if stop - first == 1:
            return int(self.symbols[first])
        return self.first_merged + int(self.closes[first + 1 : stop].max()) - 1

    def token_around(self, symbol: int, step: int) -> tuple[int, int]:
        """The first symbol, and the one past the last, of the token that holds `symbol` at `step`."""
        first = symbol - _first_above(self.closes[symbol::-1], step)
        return first, symbol + 1 + _first_above(self.closes[symbol + 1 :], step)

    def final_token_around(self, symbol: int) -> tuple[int, int]:
        return self.token_around(symbol, NEVER - 1)

    def piece_around(self, symbol: int) -> tuple[int, int]:
        return self.token_around(symbol, NEVER)

    def token_at(self, symbol: int, step: int) -> int:
        return self.id_of(*self.token_around(symbol, step))

    def joined_at(self, gap: int) -> tuple[int, int]:
        """The symbols of the token made when `gap` closes."""
        return self.token_around(gap, int(self.closes[gap]))


@dataclass(frozen=True, eq=False)
class Trace(Replay):
    """The replay of a text. Symbol i stands for `text[starts[i]:ends[i]]`."""

    text: bytes
    starts: Ints
    ends: Ints

    def spans_at(self, step: int) -> tuple[Ints, Ints, Ints]:
        """Each token's id, first byte, and the byte past its last."""
        firsts, ids = self.tokens_at(step)
        stops = np.append(firsts, len(self.symbols))[1:]
        return ids, self.starts[firsts], self.ends[stops - 1]

    def symbol_at(self, offset: int) -> int:
        """The symbol that holds this byte, or else the nearest before it. The trace must not be empty."""
        return max(0, int(np.searchsorted(self.starts, offset, "right")) - 1)

    def token_counts(self, steps: Ints | int) -> Ints:
        counts: Ints = len(self.symbols) - np.searchsorted(self.joins, np.asarray(steps, np.int32), "right")
        return counts

    def next_change(self, step: int) -> int | None:
        later = np.searchsorted(self.joins, np.int32(step), "right")
        return int(self.joins[later]) if later < len(self.joins) else None

    def previous_change(self, step: int) -> int | None:
        earlier = np.searchsorted(self.joins, np.int32(step))
        return int(self.joins[earlier - 1]) if earlier else None

    @cached_property
    def joins(self) -> Ints:
        """The step of every join in the text, in ascending order."""
        return np.sort(self.closes[self.closes < NEVER])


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
