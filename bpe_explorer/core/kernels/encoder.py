"""Replays a merge list on pieces. Its twin is `core.plain.encode`.

A piece of n symbols in which d different merges come due costs O(n + d log d).
"""

import cython
import numpy as np

from bpe_explorer.core.kernels.buffers import table_size, zeros


@cython.final
@cython.cclass
class MergeIndex:
    """Finds the step that merges a pair: an open-addressed table of steps, with 0 for an empty slot."""

    merges: cython.const[cython.int][::1]  # left and right of step s at 2s - 2 and 2s - 1
    slots: cython.int[::1]

    def __init__(self, merges: object) -> None:
        self.merges = merges
        self.slots = zeros(table_size(len(self.merges)), np.int32)
        step: cython.int
        with cython.nogil:
            for step in range(len(self.merges) // 2, 0, -1):
                self.slots[self._slot(self.merges[2 * step - 2], self.merges[2 * step - 1])] = step

    def step_of(self, left: int, right: int) -> int:
        """0 if no merge joins the two."""
        return self.slots[self._slot(left, right)]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _slot(self, left: cython.longlong, right: cython.longlong) -> cython.Py_ssize_t:
        slot: cython.Py_ssize_t = (left * 0x4F1BBCDD + right * 0x2545F491) >> 11 & (len(self.slots) - 1)
        while self.slots[slot]:
            step: cython.int = self.slots[slot]
            if self.merges[2 * step - 2] == left and self.merges[2 * step - 1] == right:
                break
            slot = (slot + 1) & (len(self.slots) - 1)
        return slot


@cython.final
@cython.cclass
class Encoder:
    """Writes to `closes[i]` the step at which the gap before symbol i closes; others are left as they are.

    For the piece in hand, `tokens` is a list linked by `following` and `previous`, and `due` is the
    step that would join each token to the next. Each step has a queue of the places where it came due,
    linked by `next_entry` from `head` to `tail`; a place is stale if `due` no longer agrees. The heap holds
    the steps whose queues are not empty. A pair only arises as its newer token is made, from left to
    right, so each queue is in that order too.
    """

    index: MergeIndex
    first_merged: cython.int
    symbols: cython.const[cython.int][::1]
    bounds: cython.const[cython.longlong][::1]
    closes: cython.int[::1]
    tokens: cython.int[::1]
    following: cython.int[::1]
    previous: cython.int[::1]
    due: cython.int[::1]
    head: cython.int[::1]
    tail: cython.int[::1]
    place: cython.int[::1]
    next_entry: cython.int[::1]
    entries: cython.int  # entry 0 is never used, and ends a queue
    heap: cython.int[::1]
    heap_size: cython.Py_ssize_t
    next_piece: cython.Py_ssize_t
    offset: cython.Py_ssize_t
    length: cython.int

    def __init__(
        self, index: MergeIndex, first_merged: int, symbols: object, bounds: object, closes: object
    ) -> None:
        self.index = index
        self.first_merged = first_merged
        self.symbols = symbols
        self.bounds = bounds
        self.closes = closes
        longest = int(np.diff(np.asarray(self.bounds)).max(initial=1))
        self.tokens = zeros(longest, np.int32)
        self.following = zeros(longest, np.int32)
        self.previous = zeros(longest, np.int32)
        self.due = zeros(longest, np.int32)
        steps = len(index.merges) // 2 + 1
        self.head = zeros(steps, np.int32)
        self.tail = zeros(steps, np.int32)
        self.heap = zeros(steps, np.int32)
        self.place = zeros(3 * longest, np.int32)  # each join brings at most two more
        self.next_entry = zeros(3 * longest, np.int32)
        self.entries = self.heap_size = self.next_piece = self.offset = self.length = 0

    def run(self, effort: cython.longlong) -> bool:
        """Do about `effort` joins, stopping inside a piece if need be. True when all pieces are done."""
        with cython.nogil:
            while effort > 0:
                if self.heap_size:
                    self._fire(self.heap[0])
                elif self.next_piece + 1 < len(self.bounds):
                    self._take_next_piece()
                else:
                    break
                effort -= 1
        return effort > 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _take_next_piece(self) -> cython.void:
        self.offset = self.bounds[self.next_piece]
        self.next_piece += 1
        self.length = self.bounds[self.next_piece] - self.offset
        self.entries = 0
        at: cython.int
        for at in range(self.length):
            self.tokens[at] = self.symbols[self.offset + at]
            self.following[at] = at + 1
            self.previous[at] = at - 1
        for at in range(self.length):
            self._offer(at)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _fire(self, step: cython.int) -> cython.void:
        at: cython.int = self.place[self.head[step]]
        self.head[step] = self.next_entry[self.head[step]]
        if not self.head[step]:
            self._pop()
        if self.due[at] != step:
            return
        joined: cython.int = self.following[at]
        self.closes[self.offset + joined] = step
        self.due[joined] = 0
        self.tokens[at] = self.first_merged + step - 1
        self.following[at] = self.following[joined]
        if self.following[at] < self.length:
            self.previous[self.following[at]] = at
        self._offer(at)
        if at:
            self._offer(self.previous[at])

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _offer(self, at: cython.int) -> cython.void:
        step: cython.int = 0
        if self.following[at] < self.length:
            step = self.index.slots[self.index._slot(self.tokens[at], self.tokens[self.following[at]])]
        self.due[at] = step
        if not step:
            return
        self.entries += 1
        self.place[self.entries] = at
        self.next_entry[self.entries] = 0
        if self.head[step]:
            self.next_entry[self.tail[step]] = self.entries
        else:
            self.head[step] = self.entries
            self._push(step)
        self.tail[step] = self.entries

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _push(self, step: cython.int) -> cython.void:
        hole: cython.Py_ssize_t = self.heap_size
        self.heap_size += 1
        while hole and step < self.heap[(hole - 1) >> 1]:
            self.heap[hole] = self.heap[(hole - 1) >> 1]
            hole = (hole - 1) >> 1
        self.heap[hole] = step

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _pop(self) -> cython.void:
        self.heap_size -= 1
        last: cython.int = self.heap[self.heap_size]
        hole: cython.Py_ssize_t = 0
        child: cython.Py_ssize_t = 1
        while child < self.heap_size:
            # The slot past the end still holds `last`, so a missing sibling needs no test.
            child += self.heap[child + 1] < self.heap[child]
            if last <= self.heap[child]:
                break
            self.heap[hole] = self.heap[child]
            hole = child
            child = 2 * hole + 1
        self.heap[hole] = last
