"""Finding a token by its bytes."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.trie import Trie

MISSING = -1


class Lexicon:
    """Key i belongs to token i. An empty key matches nothing, and of two equal keys the later counts."""

    def __init__(self, keys: Packed) -> None:
        self.keys = keys

    def find(self, data: bytes | NDArray[np.uint8], starts: Ints, ends: Ints) -> NDArray[np.int32]:
        counter, ids = self._table
        return ids[counter.find(data, starts, ends)]

    def id_of(self, key: bytes) -> int | None:
        found = int(self.find(*Packed.of([key]).spans)[0])
        return None if found == MISSING else found

    @cached_property
    def trie(self) -> Trie:
        return Trie(self.keys.data.data, self.keys.bounds.data, view(np.arange(len(self.keys)), np.int32))

    @cached_property
    def _table(self) -> tuple[PieceCounter, NDArray[np.int32]]:
        used = np.flatnonzero(self.keys.lengths)
        counter = PieceCounter(len(used))
        numbers = counter.number(self.keys.data, self.keys.bounds[used], self.keys.bounds[used + 1])
        ids = np.full(len(used) + 1, MISSING, np.int32)
        ids[numbers] = used
        return counter, ids
