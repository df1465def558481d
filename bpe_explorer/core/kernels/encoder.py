"""Runs a merge list on pieces of text, and records every join, so that the result can be shown at any step.

Step s is the s-th merge of the list. A *join* is one use of a merge, which closes the gap between two tokens.
Joins take *turns*, counted from 1. The record is the arrays of a `core.trace.Replay`. `id_encoder.py` is the
faster way, which keeps only the ids.

`core.models.merge_list` and `core.trace` call this. Its twin is `plain_bpe.encode`.
"""

import cython
import numpy as np

from bpe_explorer.core.kernels.buffers import table_size, zeros

NO_STEP = cython.declare(cython.const[cython.int], 0)
LOW_32 = cython.declare(cython.const[cython.longlong], 0xFFFFFFFF)
# Any large odd numbers would do to scatter pairs over a hash table.
LEFT_FACTOR = cython.declare(cython.const[cython.longlong], 0x4F1BBCDD)
RIGHT_FACTOR = cython.declare(cython.const[cython.longlong], 0x2545F491)
# Park and Miller's random numbers: each is the one before times the multiplier, modulo the modulus.
RANDOM_MULTIPLIER = cython.declare(cython.const[cython.longlong], 48271)
RANDOM_MODULUS = cython.declare(cython.const[cython.longlong], 0x7FFFFFFF)


@cython.final
@cython.cclass
class MergeIndex:
    """Finds the step that merges a pair of tokens, among the steps that were added.

    Merge i, which is step i + 1, joins `pairs[2 * i]` and `pairs[2 * i + 1]` into `results[i]`.
    """

    pairs: cython.const[cython.int][::1]
    results: cython.const[cython.int][::1]
    priorities: cython.const[cython.int][::1]  # by merge; a lower one goes first
    slots: cython.int[::1]  # an open-addressed hash table of steps, with NO_STEP in an empty slot

    def __init__(self, pairs: object, results: object, priorities: object) -> None:
        self.pairs = pairs
        self.results = results
        self.priorities = priorities
        self.slots = zeros(table_size(len(self.results)), np.int32)

    def add(self, steps: cython.const[cython.int][::1]) -> None:
        """Let these steps be found. Of two steps with the same pair, the one added last counts."""
        at: cython.Py_ssize_t
        with cython.nogil:
            for at in range(len(steps)):
                merge: cython.Py_ssize_t = steps[at] - 1
                self.slots[self.slot_of(self.pairs[2 * merge], self.pairs[2 * merge + 1])] = steps[at]

    def step_of(self, left: int, right: int) -> int:
        """Return the step that joins these two tokens, or 0 if none does."""
        return self.slots[self.slot_of(left, right)]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def slot_of(self, left: cython.longlong, right: cython.longlong) -> cython.Py_ssize_t:
        """Return the slot that holds this pair's step, or the empty slot where it belongs."""
        slot_mask: cython.Py_ssize_t = len(self.slots) - 1
        slot: cython.Py_ssize_t = ((left * LEFT_FACTOR + right * RIGHT_FACTOR) >> 11) & slot_mask
        while self.slots[slot] != NO_STEP:
            merge: cython.Py_ssize_t = self.slots[slot] - 1
            if self.pairs[2 * merge] == left and self.pairs[2 * merge + 1] == right:
                break
            slot = (slot + 1) & slot_mask
        return slot


@cython.final
@cython.cclass
class Encoder:
    """In each piece `symbols[bounds[i]:bounds[i + 1]]`, joins the pair of best priority until none is left.

    The leftmost pair wins a tie. A piece of n symbols costs O(n log n).
    """

    index: MergeIndex
    symbols: cython.const[cython.int][::1]
    bounds: cython.const[cython.longlong][::1]

    # The record. Gap i is the one before symbol i.
    closes: cython.int[::1]  # by gap: the latest step that had fired in its piece when it closed
    turns: cython.int[::1]  # by gap: the turn of the join that closed it
    fired: cython.int[::1]  # by turn: the step whose merge it used
    joins = cython.declare(cython.int, visibility="readonly")  # how many there have been

    # The piece in hand. A token stays at the place of its first symbol.
    next_piece: cython.Py_ssize_t
    offset: cython.Py_ssize_t  # of the piece in `symbols`
    length: cython.int
    latest_step: cython.int  # that has fired in it
    tokens: cython.int[::1]  # a list, linked by `following` and `previous`
    following: cython.int[::1]
    previous: cython.int[::1]
    due: cython.int[::1]  # the step that would join each token to the next, or NO_STEP

    # A binary heap of `priority << 32 | place`, least first. An entry is stale if `due` no longer agrees.
    heap: cython.longlong[::1]
    heap_size: cython.Py_ssize_t

    # BPE-dropout; see `drop`.
    dropout: cython.longlong  # a random number up to this drops a pair; 0 if none is dropped
    random_number: cython.longlong
    dropped: cython.int[::1]  # the places that have lost their turn since the last join
    dropped_count: cython.Py_ssize_t

    def __init__(
        self, index: MergeIndex, symbols: object, bounds: object, closes: object, turns: object, fired: object
    ) -> None:
        self.index = index
        self.symbols = symbols
        self.bounds = bounds
        self.closes = closes
        self.turns = turns
        self.fired = fired
        self.joins = 0
        self.next_piece = 0
        longest = int(np.diff(np.asarray(self.bounds)).max(initial=1))
        self.tokens = zeros(longest, np.int32)
        self.following = zeros(longest, np.int32)
        self.previous = zeros(longest, np.int32)
        self.due = zeros(longest, np.int32)
        self.heap = zeros(2 * longest + 1, np.int64)  # each join takes one entry and brings at most two
        self.heap_size = 0
        self.dropout = 0

    def drop(self, chance: float, seed: int) -> None:
        """Use BPE-dropout: before each join, each pair that could be joined is left out with this chance.

        If all of a piece's pairs are left out, that piece is done.
        """
        self.dropped = zeros(len(self.tokens), np.int32)
        self.dropout = int(chance * RANDOM_MODULUS)
        self.random_number = int(np.random.default_rng(seed).integers(1, RANDOM_MODULUS))

    def run(self, effort: cython.longlong) -> bool:
        """Do about `effort` joins, stopping inside a piece if need be. Return True once all are done."""
        with cython.nogil:
            while effort > 0:
                if self.heap_size > 0:
                    self._try_entry(self._pop())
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
        """Make the next piece the one in hand, with each symbol a token, and offer all its pairs."""
        self.offset = self.bounds[self.next_piece]
        self.next_piece += 1
        self.length = self.bounds[self.next_piece] - self.offset
        self.latest_step = 0
        self.dropped_count = 0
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
    def _try_entry(self, entry: cython.longlong) -> cython.void:
        """Make the join that this entry of the heap stands for, unless it is stale or is dropped."""
        at: cython.int = entry & LOW_32
        step: cython.int = self.due[at]
        if step == NO_STEP or self.index.priorities[step - 1] != entry >> 32:
            return
        if self.dropout:
            self.random_number = self.random_number * RANDOM_MULTIPLIER % RANDOM_MODULUS
            if self.random_number <= self.dropout:
                self.due[at] = NO_STEP
                self.dropped[self.dropped_count] = at
                self.dropped_count += 1
                return
        joined: cython.int = self.following[at]
        self._join(at, joined, step)
        # After a join, the pairs that were dropped get another chance.
        while self.dropped_count > 0:
            self.dropped_count -= 1
            place: cython.int = self.dropped[self.dropped_count]
            if place != joined and self.due[place] == NO_STEP:
                self._offer(place)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _join(self, at: cython.int, joined: cython.int, step: cython.int) -> cython.void:
        """Join the token at `at` with the next, at `joined`. Record that, and offer the two new pairs."""
        self.latest_step = max(self.latest_step, step)
        self.joins += 1
        self.closes[self.offset + joined] = self.latest_step
        self.turns[self.offset + joined] = self.joins
        self.fired[self.joins] = step

        self.due[joined] = NO_STEP
        self.tokens[at] = self.index.results[step - 1]
        after: cython.int = self.following[joined]
        self.following[at] = after
        if after < self.length:
            self.previous[after] = at
        self._offer(at)
        if at > 0:
            self._offer(self.previous[at])

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _offer(self, at: cython.int) -> cython.void:
        """Look up the pair that starts at `at`, and put it on the heap if a merge joins it."""
        step: cython.int = NO_STEP
        if self.following[at] < self.length:
            step = self.index.slots[self.index.slot_of(self.tokens[at], self.tokens[self.following[at]])]
        self.due[at] = step
        if step == NO_STEP:
            return
        priority: cython.longlong = self.index.priorities[step - 1]
        entry: cython.longlong = (priority << 32) | at
        hole: cython.Py_ssize_t = self.heap_size
        self.heap_size += 1
        while hole > 0:
            parent: cython.Py_ssize_t = (hole - 1) >> 1
            if self.heap[parent] <= entry:
                break
            self.heap[hole] = self.heap[parent]
            hole = parent
        self.heap[hole] = entry

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _pop(self) -> cython.longlong:
        """Remove and return the heap's least entry. Its hole moves down until the last entry can fill it."""
        best: cython.longlong = self.heap[0]
        self.heap_size -= 1
        last: cython.longlong = self.heap[self.heap_size]
        hole: cython.Py_ssize_t = 0
        child: cython.Py_ssize_t = 1
        while child < self.heap_size:
            # The place past the end still holds `last`, so a missing sibling needs no test.
            child += 1 if self.heap[child + 1] < self.heap[child] else 0
            if last <= self.heap[child]:
                break
            self.heap[hole] = self.heap[child]
            hole = child
            child = 2 * hole + 1
        self.heap[hole] = last
        return best


def read_tokens(
    symbols: cython.const[cython.int][::1],
    turns: cython.const[cython.int][::1],
    made: cython.const[cython.int][::1],
    firsts: cython.const[cython.longlong][::1],
    ids: cython.int[::1],
) -> None:
    """Write to `ids` the token that covers the symbols from each of `firsts` up to the next.

    The last join inside a token made it, and `made` has what each turn made. A lone symbol is its own token.
    """
    token: cython.Py_ssize_t
    gap: cython.Py_ssize_t
    with cython.nogil:
        for token in range(len(firsts)):
            stop: cython.Py_ssize_t = firsts[token + 1] if token + 1 < len(firsts) else len(turns)
            last_turn: cython.int = 0
            for gap in range(firsts[token] + 1, stop):
                last_turn = max(last_turn, turns[gap])
            ids[token] = made[last_turn] if last_turn else symbols[firsts[token]]
