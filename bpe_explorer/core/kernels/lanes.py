"""Encodes many short pieces side by side, one join of each in turn.

After each join, two new pairs must be looked up in the `PairTable`, which is too large for the processor's
nearer caches. One piece alone would wait for memory at every join. Side by side, the pieces wait together.

A piece of n symbols costs O(n²), but with a very small factor, since the next join is found by a plain search
that reads 16 numbers at a time. `id_encoder.py` is the only caller, and the twin is `plain_bpe.encode`.
`lanes.pxd` has the C types.
"""

import cython
import numpy as np

from bpe_explorer.core.kernels.buffers import zeros

if cython.compiled:
    from cython.cimports.bpe_explorer.core.kernels.machine import ints_of, least, longs_of
    from cython.cimports.bpe_explorer.core.kernels.pair_table import PairTable
else:
    from bpe_explorer.core.kernels.machine import ints_of, least, longs_of
    from bpe_explorer.core.kernels.pair_table import PairTable

LANES = cython.declare(cython.const[cython.int], 96)  # pieces that are run side by side
LONGEST = cython.declare(cython.const[cython.int], 254)  # symbols, so that a place in a lane fits in 8 bits
CELLS_AT_ONCE = cython.declare(cython.const[cython.int], 16)  # `least` reads a multiple of this
EDGE = cython.declare(cython.const[cython.int], 0x7FFFFFFE)  # a token that joins nothing
SMALL = cython.declare(cython.const[cython.int], 256)  # the pairs of ids below this are in `table.small`
LOW_32 = cython.declare(cython.const[cython.longlong], 0xFFFFFFFF)

# A cell's *bid* is `LEAST_BID + (priority << 8) + place`: the priority of the merge that would join it to the
# next token, and its place in the lane. So a lane's least bid is its next join, the leftmost on a tie.
LEAST_BID = cython.declare(cython.const[cython.int], 0x800000)  # keeps bids in the range that `least` needs
PLACE_MASK = cython.declare(cython.const[cython.int], 0xFF)
# A bid has room for 22 bits of priority. They are all set if there is no merge.
NO_PRIORITY = cython.declare(cython.const[cython.int], 0x3FFFFF)
NO_BID = cython.declare(cython.const[cython.int], 0x800000 + (0x3FFFFF << 8))  # or any higher bid


class Lanes:
    """Holds up to LANES short pieces, each in a lane of `width` cells.

    A lane has a cell for each symbol, and at least one more. A token stays in the cell of its first symbol.
    `following` and `previous` link a lane's tokens into a ring, which an EDGE closes.

    To use it, `add` pieces while there is room, `run` them, `read` each lane, and set `count` back to 0.
    """

    def __init__(self, table: PairTable, longest: int) -> None:
        """Prepare for pieces of up to `longest` symbols. Only those up to `self.longest` may be added."""
        self.table = table
        priorities_fit = table.lowest_priority >= 0 and table.highest_priority < NO_PRIORITY
        self.longest = LONGEST if priorities_fit else 0
        self.width = 0
        self.count = 0  # of the lanes in use
        self.pieces = zeros(LANES, np.int64)  # the caller's number for the piece in each lane

        cell_count = LANES * (min(longest, LONGEST) + CELLS_AT_ONCE)
        self.tokens: cython.int[::1] = np.empty(cell_count, np.int32).data
        self.following: cython.int[::1] = np.empty(cell_count, np.int32).data  # the next token's cell
        self.previous: cython.int[::1] = np.empty(cell_count, np.int32).data
        self.bids: cython.int[::1] = np.empty(cell_count, np.int32).data
        self.results: cython.int[::1] = np.empty(cell_count, np.int32).data  # what the cell's join would make

        # In one round of `run`, these have an item for each lane that may have a join left.
        self.busy = zeros(LANES, np.int32)  # the lane's first cell
        self.joining = zeros(LANES, np.int32)  # the cell of its next join
        # These have two items: the pairs before and after the token that the join has made.
        self.lefts = zeros(2 * LANES, np.int32)
        self.rights = zeros(2 * LANES, np.int32)
        self.merges = zeros(2 * LANES, np.int64)

    def has_room_for(self, length: cython.int) -> cython.bint:
        """Return whether a piece of this length can be added beside those that are there."""
        return self.count == 0 or (self.count < LANES and length < self.width)

    def add(
        self, piece: cython.Py_ssize_t, symbols: cython.p_int, first: cython.Py_ssize_t, length: cython.int
    ) -> cython.void:
        """Put the `length` symbols from `symbols[first]` on into a lane. The first piece sets the width."""
        if self.count == 0:
            self.width = (length // CELLS_AT_ONCE + 1) * CELLS_AT_ONCE
        start: cython.int = self.count * self.width
        stop: cython.int = start + self.width
        self.pieces[self.count] = piece
        self.busy[self.count] = start
        self.count += 1

        cell: cython.Py_ssize_t
        for cell in range(start, stop):
            self.following[cell] = cell + 1
            self.previous[cell] = cell - 1
            self.bids[cell] = NO_BID
        small: cython.p_longlong = self.table.small
        place: cython.Py_ssize_t
        for place in range(length - 1):
            left: cython.int = symbols[first + place]
            right: cython.int = symbols[first + place + 1]
            self.tokens[start + place] = left
            if (left | right) < SMALL:  # both are small
                self._offer(start + place, place, small[left * SMALL + right])
            else:
                self._offer(start + place, place, self.table.merge_of(left, right))
        edge: cython.int = start + length
        self.tokens[edge - 1] = symbols[first + length - 1]
        self.tokens[edge] = EDGE
        self.previous[start] = edge

    def run(self) -> cython.void:
        """Make every join in every lane.

        No loop of a round has a branch that is hard to predict, nor a turn that waits for the turn before.
        """
        busy_count: cython.Py_ssize_t = self._choose_joins(self.count)
        while busy_count > 0:
            self._join(busy_count)
            self.table.look_up(
                ints_of(self.lefts), ints_of(self.rights), 2 * busy_count, longs_of(self.merges)
            )
            self._bid_anew(busy_count)
            busy_count = self._choose_joins(busy_count)

    def read(self, lane: cython.int, ids: cython.p_int, first: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Write this lane's tokens from `ids[first]` on, and return how many there are."""
        cell: cython.Py_ssize_t = lane * self.width
        written: cython.Py_ssize_t = first
        while self.tokens[cell] != EDGE:
            ids[written] = self.tokens[cell]
            written += 1
            cell = self.following[cell]
        return written - first

    def _choose_joins(self, busy_count: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Find each busy lane's next join, drop the lanes that have none, and return how many are left."""
        bids: cython.p_int = ints_of(self.bids)
        width: cython.Py_ssize_t = self.width
        kept: cython.Py_ssize_t = 0
        item: cython.Py_ssize_t
        for item in range(busy_count):
            start: cython.int = self.busy[item]
            bid: cython.int = least(bids, start, width)
            # A lane that is done is written too, to save a branch. The next lane overwrites it.
            self.busy[kept] = start
            self.joining[kept] = start + (bid & PLACE_MASK)
            kept += 1 if bid < NO_BID else 0
        return kept

    def _join(self, busy_count: cython.Py_ssize_t) -> cython.void:
        """Make the chosen join in each busy lane, and note the two pairs that its token forms."""
        item: cython.Py_ssize_t
        for item in range(busy_count):
            cell: cython.Py_ssize_t = self.joining[item]
            joined: cython.Py_ssize_t = self.following[cell]
            after: cython.Py_ssize_t = self.following[joined]
            token: cython.int = self.results[cell]
            self.tokens[cell] = token
            self.following[cell] = after
            self.previous[after] = cell
            self.bids[joined] = NO_BID
            self.lefts[2 * item] = self.tokens[self.previous[cell]]
            self.rights[2 * item] = token
            self.lefts[2 * item + 1] = token
            self.rights[2 * item + 1] = self.tokens[after]

    def _bid_anew(self, busy_count: cython.Py_ssize_t) -> cython.void:
        """Give each new token, and the token before it, the bids of the merges that were looked up."""
        item: cython.Py_ssize_t
        for item in range(busy_count):
            start: cython.int = self.busy[item]
            cell: cython.int = self.joining[item]
            before: cython.int = self.previous[cell]
            self._offer(before, before - start, self.merges[2 * item])
            self._offer(cell, cell - start, self.merges[2 * item + 1])

    def _offer(self, cell: cython.Py_ssize_t, place: cython.int, merge: cython.longlong) -> cython.void:
        """Note the merge, `priority << 32 | result`, that would join this cell's token to the next."""
        self.bids[cell] = LEAST_BID + (((merge >> 32) & NO_PRIORITY) << 8) + place
        self.results[cell] = merge & LOW_32
