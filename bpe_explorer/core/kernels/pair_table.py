"""A hash table that says, for two neighbouring tokens, whether a merge joins them, how soon, and into what.

Its answer, a *merge*, is one number: `priority << 32 | result`. The result is the token that the merge makes.
A lower priority goes first, so the least such number is the next merge. NO_MERGE is greater than them all.

`core.models` fills the table, and `lanes.py` and `windows.py` read it as they encode. Its twin is the dict
that `plain_bpe.encode_by_priority` takes. `pair_table.pxd` has the C types.
"""

import cython
import numpy as np

from bpe_explorer.core.kernels.buffers import table_size, zeros

if cython.compiled:
    from cython.cimports.bpe_explorer.core.kernels.machine import longs_of, prefetch
else:
    from bpe_explorer.core.kernels.machine import longs_of, prefetch

NO_MERGE = cython.declare(cython.const[cython.longlong], 0x7FFFFFFF00000000)

# A slot is two numbers, and is known by the index of the first.
KEY = cython.declare(cython.const[cython.int], 0)  # the pair, as `_key` packs it; 0 in an empty slot
MERGE = cython.declare(cython.const[cython.int], 1)  # stored as `merge ^ NO_MERGE`, so that 0 means none
SLOT_SIZE = cython.declare(cython.const[cython.int], 2)
PASSED = cython.declare(cython.const[cython.longlong], 0x80000000)  # a bit that no key uses

SMALL = cython.declare(cython.const[cython.int], 256)  # the pairs of ids below this are in `small` too
AHEAD = cython.declare(cython.const[cython.int], 16)  # merges; far enough for memory to answer in time
SCATTER = cython.declare(cython.const[cython.ulonglong], 0x9E3779B97F4A7C15)  # 2 ** 64 / the golden ratio


class PairTable:
    """An open-addressed table with room for this many merges. A look-up nearly always reads one slot.

    A pair whose home slot is taken goes to the next free one, and sets the bit PASSED in the key of each slot
    that it passes. A search goes on only from such a slot, and few slots are passed.

    Most pieces start as bytes, so `small[left * 256 + right]` repeats the merges of the ids below 256.
    """

    def __init__(self, merges: int) -> None:
        slot_count = table_size(merges)
        slots = zeros(SLOT_SIZE * slot_count, np.int64)
        small = np.full(SMALL * SMALL, NO_MERGE, np.int64).data
        self.kept_alive = (slots, small)  # the pointers below point into these
        self.slots = longs_of(slots)
        self.small = longs_of(small)
        self.slot_mask = SLOT_SIZE * (slot_count - 1)  # turns any number into a slot
        # Every priority in the table lies between these two.
        self.lowest_priority = 0
        self.highest_priority = 0

    def add(
        self,
        pairs: cython.const[cython.int][::1],
        results: cython.const[cython.int][::1],
        priorities: cython.const[cython.int][::1],
    ) -> None:
        """Add merges. `pairs` has each one's left and right token. Of two with one pair, the later counts."""
        at: cython.Py_ssize_t
        with cython.nogil:
            for at in range(len(results)):
                later: cython.Py_ssize_t = at + AHEAD
                if later < len(results):
                    prefetch(self.slots[_home(_key(pairs[2 * later], pairs[2 * later + 1]), self.slot_mask)])
                left: cython.int = pairs[2 * at]
                right: cython.int = pairs[2 * at + 1]
                key: cython.longlong = _key(left, right)
                priority: cython.longlong = priorities[at]
                merge: cython.longlong = (priority << 32) | results[at]

                slot: cython.Py_ssize_t = _home(key, self.slot_mask)
                while self.slots[slot + KEY] and (self.slots[slot + KEY] & ~PASSED) != key:
                    self.slots[slot + KEY] |= PASSED
                    slot = (slot + SLOT_SIZE) & self.slot_mask
                self.slots[slot + KEY] |= key
                self.slots[slot + MERGE] = merge ^ NO_MERGE

                if left < SMALL and right < SMALL:
                    self.small[left * SMALL + right] = merge
                self.lowest_priority = min(self.lowest_priority, priorities[at])
                self.highest_priority = max(self.highest_priority, priorities[at])

    def merge_of(self, left: cython.int, right: cython.int) -> cython.longlong:
        """Return the merge that joins these two tokens, or NO_MERGE."""
        key: cython.longlong = _key(left, right)
        return _search(self.slots, self.slot_mask, key, _home(key, self.slot_mask))

    def look_up(
        self, lefts: cython.p_int, rights: cython.p_int, count: cython.Py_ssize_t, merges: cython.p_longlong
    ) -> cython.void:
        """Write the `merge_of` each of `count` pairs to `merges`. They all wait for memory together."""
        slots: cython.p_longlong = self.slots
        slot_mask: cython.Py_ssize_t = self.slot_mask
        at: cython.Py_ssize_t
        for at in range(count):
            merges[at] = _key(lefts[at], rights[at])  # until the next loop needs it
            prefetch(slots[_home(merges[at], slot_mask)])
        for at in range(count):
            key: cython.longlong = merges[at]
            merges[at] = _search(slots, slot_mask, key, _home(key, slot_mask))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _key(left: cython.longlong, right: cython.longlong) -> cython.longlong:
    """Pack a pair into one number, which is never 0."""
    return ((left + 1) << 32) | right


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _home(key: cython.ulonglong, slot_mask: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Return the slot at which the search for this key starts. A product's high bits are the best mixed."""
    return ((key * SCATTER) >> 36) & slot_mask


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _search(
    slots: cython.p_longlong, slot_mask: cython.Py_ssize_t, key: cython.longlong, slot: cython.Py_ssize_t
) -> cython.longlong:
    """Return the merge with this key, or NO_MERGE.

    Whether a pair has a merge is as good as random. The processor could not predict a branch on it, so there
    is none: `min` stands for "or", and a mask of all ones or all zeros stands for an `if`.
    """
    while True:
        was_passed: cython.longlong = slots[slot + KEY] & PASSED
        difference: cython.longlong = (slots[slot + KEY] & ~PASSED) ^ key
        if min(was_passed, difference) == 0:
            break
        slot = (slot + SLOT_SIZE) & slot_mask
    if_found: cython.longlong = -1 if difference == 0 else 0
    return (slots[slot + MERGE] & if_found) ^ NO_MERGE
