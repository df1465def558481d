"""Runs a whole merge list, and keeps only the ids. Its twin is `core.plain.encode`.

Each join waits for the pair table, which is too large for the processor's nearer caches. So short pieces are
run side by side, a join of each in turn, and wait together.

A long piece is run a window at a time, which is exact. A row of tokens is a text's encoding if
every two neighbours in it, run by themselves, stay those two. Neighbours in any window's encoding do. So each
window starts at one of the last tokens of the window before, and must make that same token again.
"""

import cython
import numpy as np

from bpe_explorer.core.kernels.buffers import table_size, view, zeros

if cython.compiled:
    from cython.cimports.bpe_explorer.core.kernels.machine import copy, ints_of, least, longs_of, prefetch
else:
    from bpe_explorer.core.kernels.machine import copy, ints_of, least, longs_of, prefetch

NO_MERGE = cython.declare(cython.const[cython.longlong], 0x7FFFFFFF00000000)
LOW_32 = cython.declare(cython.const[cython.longlong], 0xFFFFFFFF)
WINDOW = cython.declare(cython.const[cython.int], 128)  # symbols; wider if two windows disagree
SCATTER = cython.declare(cython.const[cython.ulonglong], 0x9E3779B97F4A7C15)
PASSED = cython.declare(cython.const[cython.longlong], 0x80000000)

LANES = cython.declare(cython.const[cython.int], 96)  # short pieces that are run side by side
SHORT = cython.declare(cython.const[cython.int], 255)  # symbols
EDGE = cython.declare(cython.const[cython.int], 0x7FFFFFFE)  # a token that joins nothing
LAST_PRIORITY = cython.declare(cython.const[cython.int], 0x3FFFFF)  # that a bid has room for
LEAST_BID = cython.declare(cython.const[cython.int], 0x800000)  # keeps bids in the range of `least`
NO_BID = cython.declare(cython.const[cython.int], 0x800000 + (0x3FFFFF << 8))


@cython.final
@cython.cclass
class PairTable:
    """Open-addressed. A slot is two words: left + 1 above right, then the priority above the result.

    The first also has the bit `PASSED` if some pair found the slot taken. Few have, so a search seldom goes
    on. `small` repeats the second word for the pairs of ids under 256, with which most pieces start.
    """

    kept: object  # what the pointers point into
    slots: cython.p_longlong
    mask: cython.Py_ssize_t
    small: cython.p_longlong
    fits_bids: cython.bint

    def __init__(self, merges: int) -> None:
        size = table_size(merges)
        self.kept = slots, small = zeros(2 * size + 2, np.int64), zeros(1 << 16, np.int64)
        self.slots, self.small = longs_of(slots), longs_of(small)
        self.mask, self.fits_bids = 2 * size - 2, True

    def add(
        self,
        pairs: cython.const[cython.int][::1],
        results: cython.const[cython.int][::1],
        priorities: cython.const[cython.int][::1],
    ) -> None:
        """Of two merges with the same pair, the one added last counts."""
        at: cython.Py_ssize_t
        with cython.nogil:
            for at in range(len(results)):
                if at + 16 < len(results):
                    prefetch(self.slots[_home(_key(pairs[2 * at + 32], pairs[2 * at + 33]), self.mask)])
                key: cython.longlong = _key(pairs[2 * at], pairs[2 * at + 1])
                priority: cython.longlong = priorities[at]
                slot: cython.Py_ssize_t = _home(key, self.mask)
                while self.slots[slot] and self.slots[slot] & ~PASSED != key:
                    self.slots[slot] |= PASSED
                    slot = (slot + 2) & self.mask
                self.slots[slot] |= key
                self.slots[slot + 1] = (priority << 32 | results[at]) ^ NO_MERGE
                if pairs[2 * at] | pairs[2 * at + 1] < 256:
                    self.small[pairs[2 * at] << 8 | pairs[2 * at + 1]] = self.slots[slot + 1]
                self.fits_bids &= 0 <= priority < LAST_PRIORITY

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def merge_of(self, left: cython.int, right: cython.int) -> cython.longlong:
        return _merge_from(self.slots, self.mask, _key(left, right), _home(_key(left, right), self.mask))


@cython.final
@cython.cclass
class Lanes:
    """Runs short pieces side by side. Each has a lane of `width` cells, a multiple of 16.

    A lane's `tokens` are a ring, linked by `following` and `previous`, and closed by an `EDGE`. A cell's bid
    is the priority of joining it to the next, above its place in the lane, so that a lane's least bid is its
    next join. `results` has what each cell's join would make.
    """

    table: PairTable
    tokens: cython.int[::1]
    following: cython.int[::1]
    previous: cython.int[::1]
    bids: cython.int[::1]
    results: cython.int[::1]
    busy: cython.int[::1]  # the first cell of each lane that may have a join left
    joining: cython.int[::1]  # the cell of each one's next
    asked: cython.longlong[::1]  # for each new pair: its cell, its lane's first, its key and its home
    width: cython.int
    count: cython.int

    def __init__(self, table: PairTable, longest: int) -> None:
        self.table = table
        cells = np.empty((5, LANES * (min(longest, SHORT) + 16) + 16), np.int32)
        self.tokens, self.following, self.previous, self.bids, self.results = (row.data for row in cells)
        self.busy, self.joining = zeros(LANES, np.int32), zeros(LANES, np.int32)
        self.asked = zeros(8 * LANES, np.int64)
        self.width = self.count = 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add(self, symbols: cython.p_int, first: cython.Py_ssize_t, length: cython.int) -> cython.void:
        """A piece that is not empty, and is shorter than `width`."""
        small: cython.p_longlong = self.table.small
        base: cython.int = self.count * self.width
        self.busy[self.count] = base
        self.count += 1
        at: cython.Py_ssize_t
        for at in range(base, base + self.width):
            self.following[at], self.previous[at], self.bids[at] = at + 1, at - 1, NO_BID
        for at in range(length - 1):
            left: cython.int = symbols[first + at]
            right: cython.int = symbols[first + at + 1]
            merge: cython.longlong = (
                small[left << 8 | right] ^ NO_MERGE
                if left | right < 256
                else self.table.merge_of(left, right)
            )
            self.tokens[base + at] = left
            self.bids[base + at], self.results[base + at] = _bid(merge, at), merge & LOW_32
        self.tokens[base + length - 1], self.tokens[base + length] = symbols[first + length - 1], EDGE
        self.previous[base] = base + length

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def run(self) -> cython.void:
        """No loop here has a branch that is hard to foresee, nor a turn that waits for the turn before."""
        slots: cython.p_longlong = self.table.slots
        mask: cython.Py_ssize_t = self.table.mask
        tokens: cython.p_int = ints_of(self.tokens)
        bids: cython.p_int = ints_of(self.bids)
        asked: cython.p_longlong = longs_of(self.asked)
        width: cython.Py_ssize_t = self.width
        count: cython.Py_ssize_t = self.count
        lane: cython.Py_ssize_t
        at: cython.Py_ssize_t
        while count:
            left: cython.Py_ssize_t = 0
            for lane in range(count):
                base: cython.int = self.busy[lane]
                bid: cython.int = least(bids, base, width)
                self.busy[left], self.joining[left] = base, base + (bid & 255)
                left += bid < NO_BID
            count = left
            for lane in range(count):
                at = self.joining[lane]
                joined: cython.Py_ssize_t = self.following[at]
                after: cython.Py_ssize_t = self.following[joined]
                before: cython.Py_ssize_t = self.previous[at]
                token: cython.int = self.results[at]
                tokens[at], self.following[at], self.previous[after], bids[joined] = token, after, at, NO_BID
                _ask(slots, mask, asked, 8 * lane, before, self.busy[lane], _key(tokens[before], token))
                _ask(slots, mask, asked, 8 * lane + 4, at, self.busy[lane], _key(token, tokens[after]))
            for lane in range(2 * count):
                merge: cython.longlong = _merge_from(slots, mask, asked[4 * lane + 2], asked[4 * lane + 3])
                at = asked[4 * lane]
                bids[at], self.results[at] = _bid(merge, at - asked[4 * lane + 1]), merge & LOW_32
        self.count = 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def read(self, lane: cython.int, ids: cython.p_int, first: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Writes its tokens from `ids[first]` on, and says how many."""
        at: cython.Py_ssize_t = lane * self.width
        written: cython.Py_ssize_t = first
        while self.tokens[at] != EDGE:
            ids[written] = self.tokens[at]
            written += 1
            at = self.following[at]
        return written - first


@cython.final
@cython.cclass
class IdEncoder:
    """For the window in hand, `tokens` is a list linked by `following` and `previous`.

    `tree` is a knock-out tournament of the places: each leaf is a priority above a place, each other node the
    lower of its two children, and `tree[1]` the next join. `results` has what each place's join would make.
    """

    table: PairTable
    lanes: Lanes
    tokens: cython.int[::1]
    following: cython.int[::1]
    previous: cython.int[::1]
    results: cython.int[::1]
    tree: cython.longlong[::1]
    leaves: cython.Py_ssize_t

    def __init__(self, table: PairTable, longest: int) -> None:
        self.table, self.lanes = table, Lanes(table, longest)
        self.tokens, self.following = zeros(longest + 1, np.int32), zeros(longest + 1, np.int32)
        self.previous, self.results = zeros(longest + 1, np.int32), zeros(longest + 1, np.int32)
        self.tree = zeros(table_size(longest), np.int64)

    def encode(
        self,
        symbols: cython.const[cython.int][::1],
        bounds: cython.const[cython.longlong][::1],
        wholes: cython.const[cython.int][::1],
        ids: cython.int[::1],
        id_bounds: cython.longlong[::1],
    ) -> None:
        """A piece whose entry in `wholes` is not negative is that token. `wholes` may be empty."""
        lengths = np.diff(np.asarray(bounds))
        # Pieces of one length fill lanes of one width, and make loops end where the last one did.
        order: cython.longlong[::1] = view(
            np.argsort(lengths.clip(0, SHORT).astype(np.uint8), kind="stable"), np.int64
        )
        # Until all are known, each piece's ids lie where its symbols do, and `id_bounds` has their number.
        apart: cython.int[::1] = np.empty(len(symbols) + 1, np.int32).data
        waiting: cython.longlong[::1] = zeros(LANES, np.int64)
        lanes: Lanes = self.lanes
        item: cython.Py_ssize_t
        piece: cython.Py_ssize_t
        with cython.nogil:
            for item in range(len(order)):
                piece = order[item]
                first: cython.Py_ssize_t = bounds[piece]
                length: cython.Py_ssize_t = bounds[piece + 1] - first
                if not length:
                    id_bounds[piece + 1] = 0
                elif len(wholes) and wholes[piece] >= 0:
                    apart[first], id_bounds[piece + 1] = wholes[piece], 1
                elif length < SHORT and self.table.fits_bids:
                    if lanes.count == LANES or length >= lanes.width:
                        self._empty_lanes(waiting, bounds, apart, id_bounds)
                        lanes.width = (length | 15) + 1
                    waiting[lanes.count] = piece
                    lanes.add(ints_of(symbols), first, length)
                else:
                    window: cython.Py_ssize_t = WINDOW
                    reached: cython.Py_ssize_t = -1
                    while reached < 0:
                        reached = self._by_windows(symbols, first, first + length, window, apart, first)
                        window *= 8
                    id_bounds[piece + 1] = reached - first
            self._empty_lanes(waiting, bounds, apart, id_bounds)
            for piece in range(len(order)):
                copy(ints_of(ids), id_bounds[piece], ints_of(apart), bounds[piece], id_bounds[piece + 1])
                id_bounds[piece + 1] += id_bounds[piece]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _empty_lanes(
        self,
        pieces: cython.longlong[::1],
        bounds: cython.const[cython.longlong][::1],
        ids: cython.int[::1],
        counts: cython.longlong[::1],
    ) -> cython.void:
        count: cython.int = self.lanes.count
        self.lanes.run()
        lane: cython.int
        for lane in range(count):
            counts[pieces[lane] + 1] = self.lanes.read(lane, ints_of(ids), bounds[pieces[lane]])

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _by_windows(
        self,
        symbols: cython.const[cython.int][::1],
        first: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
        window: cython.Py_ssize_t,
        ids: cython.int[::1],
        written: cython.Py_ssize_t,
    ) -> cython.Py_ssize_t:
        """How many ids are then written, or -1 if the window is too narrow."""
        expected: cython.int = 0  # the length of this window's first token, as the last window made it
        at: cython.int
        while first < stop:
            length: cython.int = min(window, stop - first)
            for at in range(length):
                self.tokens[at] = symbols[first + at]
            self._run(length)
            if expected and self.following[0] != expected:
                return -1
            certain: cython.Py_ssize_t = length if first + length == stop else length - (length >> 2)
            at = 0
            while at < length and self.following[at] <= certain:
                ids[written] = self.tokens[at]
                written += 1
                at = self.following[at]
            if not at:
                return -1
            if first + length < stop:
                expected = at - self.previous[at]
                at, written = self.previous[at], written - 1
                if not at:
                    return -1
            first += at
        return written

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _run(self, length: cython.int) -> cython.void:
        leaves: cython.Py_ssize_t = 1
        while leaves < length:
            leaves *= 2
        self.leaves = leaves
        at: cython.Py_ssize_t
        for at in range(length - 1):
            self.following[at], self.previous[at + 1] = at + 1, at
            self._note(at, self.table.merge_of(self.tokens[at], self.tokens[at + 1]))
        self.following[length - 1] = length
        for at in range(length - 1, leaves):
            self.tree[leaves + at] = NO_MERGE
        for at in range(leaves - 1, 0, -1):
            self.tree[at] = min(self.tree[2 * at], self.tree[2 * at + 1])
        while self.tree[1] < NO_MERGE:
            at = self.tree[1] & LOW_32
            joined: cython.int = self.following[at]
            after: cython.int = self.following[joined]
            before: cython.int = self.previous[at]
            token: cython.int = self.results[at]
            self.tokens[at], self.following[at], self.previous[after] = token, after, at
            prefetch(self.table.slots[_home(_key(self.tokens[before], token), self.table.mask)])
            self._note(at, self.table.merge_of(token, self.tokens[after]) if after < length else NO_MERGE)
            if at:
                self._note(before, self.table.merge_of(self.tokens[before], token))
            self.tree[leaves + joined] = NO_MERGE
            self._replay(leaves + before, leaves + at, leaves + joined)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _note(self, at: cython.Py_ssize_t, merge: cython.longlong) -> cython.void:
        self.results[at] = merge & LOW_32
        self.tree[self.leaves + at] = merge & ~LOW_32 | at

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _replay(
        self, one: cython.Py_ssize_t, two: cython.Py_ssize_t, three: cython.Py_ssize_t
    ) -> cython.void:
        """The matches above three leaves."""
        while one > 1:
            one, two, three = one >> 1, two >> 1, three >> 1
            self.tree[one] = min(self.tree[2 * one], self.tree[2 * one + 1])
            self.tree[two] = min(self.tree[2 * two], self.tree[2 * two + 1])
            self.tree[three] = min(self.tree[2 * three], self.tree[2 * three + 1])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _key(left: cython.longlong, right: cython.longlong) -> cython.longlong:
    return (left + 1) << 32 | right


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _home(key: cython.ulonglong, mask: cython.Py_ssize_t) -> cython.Py_ssize_t:
    return key * SCATTER >> 36 & mask


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _merge_from(
    slots: cython.p_longlong, mask: cython.Py_ssize_t, key: cython.longlong, slot: cython.Py_ssize_t
) -> cython.longlong:
    """The priority above the result, or `NO_MERGE`."""
    while min(slots[slot] & PASSED, slots[slot] & ~PASSED ^ key):  # one branch, for "passed, and not it"
        slot = (slot + 2) & mask
    is_it: cython.longlong = slots[slot] & ~PASSED == key
    return slots[slot + 1] & -is_it ^ NO_MERGE


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _ask(
    slots: cython.p_longlong,
    mask: cython.Py_ssize_t,
    asked: cython.p_longlong,
    at: cython.Py_ssize_t,
    cell: cython.Py_ssize_t,
    base: cython.Py_ssize_t,
    key: cython.longlong,
) -> cython.void:
    slot: cython.Py_ssize_t = _home(key, mask)
    asked[at], asked[at + 1], asked[at + 2], asked[at + 3] = cell, base, key, slot
    prefetch(slots[slot])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _bid(merge: cython.longlong, place: cython.int) -> cython.int:
    return LEAST_BID + ((merge >> 32 & LAST_PRIORITY) << 8) + place
