"""An ordered list of merges."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.packed import Flags, Ints
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.encoder import Encoder, MergeIndex
from bpe_explorer.core.kernels.id_encoder import IdEncoder, PairTable
from bpe_explorer.core.tokens.speller import Spelling
from bpe_explorer.core.trace import Replay


@dataclass(frozen=True, eq=False)
class MergeList:
    """Step k joins `pairs[k - 1]` into `results[k - 1]`. Several steps may have the same result."""

    pairs: NDArray[np.int32]
    results: NDArray[np.int32]
    # Rising with the step. Steps that share one are equals, and the leftmost in a piece fires first.
    priorities: NDArray[np.int32]
    crosses: Flags  # a supermerge joins whole pieces, and never fires inside one

    @classmethod
    def of(
        cls, pairs: Ints, results: Ints, priorities: Ints | None = None, crosses: Flags | None = None
    ) -> "MergeList":
        priorities = np.arange(len(results)) if priorities is None else priorities
        pairs, results, priorities = (
            np.ascontiguousarray(each, np.int32) for each in (pairs, results, priorities)
        )
        return cls(
            pairs.reshape(-1, 2),
            results,
            priorities,
            np.zeros(len(results), np.bool_) if crosses is None else crosses,
        )

    def __len__(self) -> int:
        return len(self.results)

    def only(self, kept: Flags | Ints) -> "MergeList":
        return MergeList.of(self.pairs[kept], self.results[kept], self.priorities[kept], self.crosses[kept])

    def with_inserted(self, place: int, pairs: Ints, results: Ints) -> "MergeList":
        """After `place` merges. They are nobody's equals."""
        rises = np.diff(self.priorities, prepend=-1) > 0
        rises[place : place + 1] = True
        return MergeList.of(
            np.insert(self.pairs, place, pairs, axis=0),
            np.insert(self.results, place, results),
            np.cumsum(np.insert(rises, place, np.ones(len(results), np.bool_))),
        )

    def steps_making(self, token: int) -> list[int]:
        steps: list[int] = (np.flatnonzero(self.results == token) + 1).tolist()
        return steps

    def first_steps(self, size: int) -> NDArray[np.int32]:
        """For each id below `size`, the first step that makes it, or 0."""
        steps = np.zeros(size, np.int32)
        steps[self.results[::-1]] = np.arange(len(self), 0, -1)
        return steps

    @cached_property
    def adds_token(self) -> Flags:
        first_steps = self.first_steps(int(self.results.max(initial=0)) + 1)
        adds: Flags = first_steps[self.results] == np.arange(1, len(self) + 1)
        return adds

    def index_of(self, chosen: Flags) -> MergeIndex:
        index = MergeIndex(self.pairs.ravel().data, self.results.data, self.priorities.data)
        index.add(view(np.flatnonzero(chosen) + 1, np.int32))
        return index

    @cached_property
    def index(self) -> MergeIndex:
        return self.index_of(~self.crosses)

    @cached_property
    def _table(self) -> PairTable:
        table, within = PairTable(len(self)), self.only(~self.crosses) if self.crosses.any() else self
        table.add(within.pairs.ravel().data, within.results.data, within.priorities.data)
        return table

    def ids_of(
        self, spelling: Spelling, wholes: Ints | None = None, table: PairTable | None = None
    ) -> tuple[Ints, Ints]:
        """The tokens that all the merges make, or only those in `table`, and the bounds of each piece's."""
        ids, bounds = np.empty(len(spelling.symbols), np.int32), np.zeros(len(spelling.bounds), np.int64)
        IdEncoder(table or self._table, int(np.diff(spelling.bounds).max(initial=1))).encode(
            spelling.symbols.data,
            view(spelling.bounds, np.int64),
            view([] if wholes is None else wholes, np.int32),
            ids.data,
            bounds.data,
        )
        return ids[: bounds[-1]], bounds

    def replay(
        self, symbols: Ints, bounds: Ints, index: MergeIndex | None = None, dropout: float = 0, seed: int = 0
    ) -> Job[Replay]:
        """Run the merges, or only those in `index`, over pieces that are already spelled."""
        replay, fired = Replay.unjoined(symbols, bounds), np.zeros(len(symbols) + 1, np.int32)
        closes, turns = replay.closes, replay.turns
        encoder = Encoder(
            index or self.index, symbols.data, view(bounds, np.int64), closes.data, turns.data, fired.data
        )
        if dropout:
            encoder.drop(dropout, seed)
        while not encoder.run(STRIDE // 4):
            yield None
        fired = fired[: encoder.joins + 1]
        return Replay(symbols, closes, turns, fired, self.results[fired - 1] if len(self) else fired)


NO_MERGES = MergeList.of(np.zeros(0, np.int32), np.zeros(0, np.int32))
