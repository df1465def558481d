"""Counts the pairs of neighbouring tokens in a corpus, as it stands at some step of training.

`analysis.corpus_replay` calls it, to show which pairs could be next. Its twin is `plain_bpe.count_pairs`.
"""

from typing import Any

import cython
import numpy as np

from bpe_explorer.core.kernels.buffers import grown, table_size, zeros

# The columns of `slots`.
KEY = cython.declare(cython.const[cython.int], 0)  # the pair, as `left << 32 | right`
COUNT = cython.declare(cython.const[cython.int], 1)  # 0 in an empty slot
COLUMNS = 2

GROWTH = 4  # the factor by which the table grows
LOW_31 = cython.declare(cython.const[cython.longlong], 0x7FFFFFFF)
# Any large odd numbers would do to scatter pairs over a hash table.
LEFT_FACTOR = cython.declare(cython.const[cython.longlong], 0x4F1BBCDD)
RIGHT_FACTOR = cython.declare(cython.const[cython.longlong], 0x2545F491)


@cython.final
@cython.cclass
class PairTally:
    """Call `add` for each part of the corpus, and then `arrays`. The cost is linear in the tokens."""

    slots: cython.longlong[:, ::1]  # an open-addressed hash table, at most half full
    keys: cython.longlong[::1]  # the distinct pairs, in the order they were first seen
    size: cython.Py_ssize_t  # how many those are

    def __init__(self) -> None:
        self.slots = zeros((table_size(0), COLUMNS), np.int64)
        self.keys = zeros(1, np.int64)
        self.size = 0

    def add(
        self,
        firsts: cython.const[cython.longlong][::1],
        ids: cython.const[cython.int][::1],
        joinable: cython.const[cython.uchar][::1],
        bounds: cython.const[cython.longlong][::1],
        weights: cython.const[cython.longlong][::1],
    ) -> None:
        """Count the pairs among the tokens `ids`, of which the i-th starts at symbol `firsts[i]`.

        Piece p has the symbols from `bounds[p]` to `bounds[p + 1]`, and occurs `weights[p]` times. Two tokens
        are a pair if they are in one piece and both are `joinable`.
        """
        self.keys = grown(self.keys, self.size + len(ids))
        piece: cython.Py_ssize_t = np.searchsorted(bounds, firsts[0], "right") - 1
        at: cython.Py_ssize_t
        with cython.nogil:
            for at in range(1, len(ids)):
                if firsts[at] >= bounds[piece + 1]:  # this token starts a later piece
                    while firsts[at] >= bounds[piece + 1]:
                        piece += 1
                elif joinable[ids[at - 1]] and joinable[ids[at]]:
                    if 2 * self.size >= len(self.slots):
                        with cython.gil:
                            self._grow_table()
                    left: cython.longlong = ids[at - 1]
                    key: cython.longlong = (left << 32) | ids[at]
                    slot: cython.Py_ssize_t = self._slot_of(key)
                    if self.slots[slot, COUNT] == 0:
                        self.slots[slot, KEY] = key
                        self.keys[self.size] = key
                        self.size += 1
                    self.slots[slot, COUNT] += weights[piece]

    def arrays(self) -> tuple[Any, Any]:
        """Return a table with each pair's left and right token in a row, and the pairs' counts."""
        counts: cython.longlong[::1] = zeros(self.size + 1, np.int64)
        pair: cython.Py_ssize_t
        with cython.nogil:
            for pair in range(self.size):
                counts[pair] = self.slots[self._slot_of(self.keys[pair]), COUNT]
        keys = np.asarray(self.keys)[: self.size]
        return np.column_stack([keys >> 32, keys & LOW_31]), np.asarray(counts)[: self.size]

    def _grow_table(self) -> None:
        old: cython.longlong[:, ::1] = self.slots
        self.slots = zeros((GROWTH * len(old), COLUMNS), np.int64)
        row: cython.Py_ssize_t
        with cython.nogil:
            for row in range(len(old)):
                if old[row, COUNT] != 0:
                    slot: cython.Py_ssize_t = self._slot_of(old[row, KEY])
                    self.slots[slot, KEY] = old[row, KEY]
                    self.slots[slot, COUNT] = old[row, COUNT]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _slot_of(self, key: cython.longlong) -> cython.Py_ssize_t:
        """Return the slot that holds this key, or the empty slot where it belongs."""
        slot_mask: cython.Py_ssize_t = len(self.slots) - 1
        mixed: cython.longlong = (key >> 32) * LEFT_FACTOR + (key & LOW_31) * RIGHT_FACTOR
        slot: cython.Py_ssize_t = (mixed >> 11) & slot_mask
        while self.slots[slot, COUNT] != 0 and self.slots[slot, KEY] != key:
            slot = (slot + 1) & slot_mask
        return slot
