"""Counts byte strings, such as the pieces of a corpus, and numbers them in the order they are first seen.

`core.base.piece_counts` calls it. Its twin is `collections.Counter`. `tally.pxd` has the C types.
"""

from typing import Any

import cython
import numpy as np

from bpe_explorer.core.kernels.buffers import first_bytes_masks, grown, zeros

if cython.compiled:
    from cython.cimports.bpe_explorer.core.kernels.machine import bytes_of, prefetch, word_at, words_of
else:
    from bpe_explorer.core.kernels.machine import bytes_of, prefetch, word_at, words_of

# A string's *key* is a head of 8 bytes and a tail of 4. A short string is its own key: its bytes, and in the
# tail's last byte its length. A longer string's head is a hash, and its tail is HASHED.
SHORT = cython.declare(cython.const[cython.int], 11)  # bytes
HASHED = cython.declare(cython.const[cython.ulonglong], 0xFFFFFFFF)
_HEAD_MASKS, _TAIL_MASKS = first_bytes_masks(SHORT)

# A slot of the hash table is two words, and is known by the index of the first.
HEAD = cython.declare(cython.const[cython.int], 0)
TAIL_AND_INDEX = cython.declare(cython.const[cython.int], 1)  # `tail << 32 | (index + 1)`; 0 if it is empty
SLOT_SIZE = cython.declare(cython.const[cython.int], 2)
_FIRST_BITS = 4  # the table starts with 2 ** 4 slots
_SMALL_BITS = 18  # a table with fewer than 2 ** 18 slots grows fourfold, and a larger one twofold

# While a string is looked up, it has three words in `keys`: the HEAD, and then these.
TAIL = cython.declare(cython.const[cython.int], 1)
HOME = cython.declare(cython.const[cython.int], 2)  # the slot at which its search starts
KEY_SIZE = cython.declare(cython.const[cython.int], 3)
GROUP = cython.declare(cython.const[cython.int], 128)  # strings whose slots come from memory together

LEAST_GROWTH = cython.declare(cython.const[cython.int], 1024)  # of the arena and of the counts
SCATTER = cython.declare(cython.const[cython.ulonglong], 0x9E3779B97F4A7C15)  # 2 ** 64 / the golden ratio
ALL_64 = cython.declare(cython.const[cython.ulonglong], 0xFFFFFFFFFFFFFFFF)  # cuts a Python int as C does
LOW_32 = cython.declare(cython.const[cython.ulonglong], 0xFFFFFFFF)


class Tally:
    """Distinct strings, each with a 64-bit count. String i is `arena[bounds[i]:bounds[i + 1]]`.

    They are found by an open-addressed hash table that is at most half full. To find a short string
    nearly always takes one read from memory, that of its slot. Only a long one is compared with the arena.
    """

    def __init__(self) -> None:
        self.arena = zeros(8, np.uint8)
        self.arena_bytes = bytes_of(self.arena)  # the same, as a pointer
        self.bounds = zeros(1, np.int64)
        self.counts = zeros(1, np.int64)
        self.slots = zeros(SLOT_SIZE * 2**_FIRST_BITS, np.uint64)
        self.shift = 64 - _FIRST_BITS  # leaves as many bits of a hash as number the slots
        self.head_masks = _HEAD_MASKS  # by length, the bytes of a word that a short string has
        self.tail_masks = _TAIL_MASKS
        self.size = 0  # the number of distinct strings

    def stored_bytes(self) -> int:
        """Return the length of all the distinct strings together."""
        return self.bounds[self.size]

    def arrays(self) -> tuple[Any, Any, Any]:
        """Return copies of the arena, the bounds and the counts."""
        return (
            np.array(self.arena[: self.bounds[self.size]]),
            np.array(self.bounds[: self.size + 1]),
            np.asarray(self.counts)[: self.size].copy(),
        )

    def reserve(self, strings: cython.Py_ssize_t) -> None:
        """Make room in the hash table for this many strings in all."""
        if self._has_room_for(strings):
            return
        old: cython.ulonglong[::1] = self.slots
        bits = int(2 * strings - 1).bit_length()
        if bits < _SMALL_BITS:
            bits += 1
        self.slots = zeros(SLOT_SIZE * 2**bits, np.uint64)
        self.shift = 64 - bits
        source: cython.Py_ssize_t = 0
        with cython.nogil:
            while source < len(old):
                if old[source + TAIL_AND_INDEX]:
                    tail: cython.ulonglong = old[source + TAIL_AND_INDEX] >> 32
                    slot: cython.Py_ssize_t = self._home(old[source + HEAD], tail)
                    while self.slots[slot + TAIL_AND_INDEX]:
                        slot = (slot + SLOT_SIZE) & (len(self.slots) - 1)
                    self.slots[slot + HEAD] = old[source + HEAD]
                    self.slots[slot + TAIL_AND_INDEX] = old[source + TAIL_AND_INDEX]
                source += SLOT_SIZE

    def look_up(
        self,
        text: cython.const[cython.uchar][::1],
        starts: cython.const[cython.longlong][::1],
        ends: cython.const[cython.longlong][::1],
        adds: cython.bint,
        weights: cython.const[cython.longlong][::1],
        indices: cython.int[::1],
    ) -> None:
        """Write the index of each `text[starts[i]:ends[i]]` to `indices`, or -1 if it is not there.

        With `adds`, a new string is added, and each string's count rises by its weight. If `weights` is
        empty, each weight is 1. `indices` may be empty too.

        A group of strings takes three passes: for their keys, their slots and their counts. Each pass
        prefetches what the next will need, so that it seldom waits for memory.
        """
        data: cython.p_uchar = bytes_of(text)
        # These are not a field, since several threads may look strings up at once.
        keys_view: cython.ulonglong[::1] = zeros(KEY_SIZE * GROUP, np.uint64)
        keys: cython.p_ulonglong = words_of(keys_view)
        found: cython.int[::1] = zeros(GROUP, np.int32)  # the indices of the group's strings
        first: cython.Py_ssize_t = 0
        item: cython.Py_ssize_t
        with cython.nogil:
            while first < len(starts):
                stop: cython.Py_ssize_t = min(first + GROUP, len(starts))
                if adds and not self._has_room_for(self.size + stop - first):
                    with cython.gil:
                        self.reserve(self.size + stop - first)
                for item in range(first, stop):
                    self._make_key(data, len(text), starts[item], ends[item], keys, KEY_SIZE * (item - first))
                for item in range(first, stop):
                    key: cython.Py_ssize_t = KEY_SIZE * (item - first)
                    head: cython.ulonglong = keys[key + HEAD]
                    tail: cython.ulonglong = keys[key + TAIL]
                    slot: cython.Py_ssize_t = keys[key + HOME]
                    # Nearly always, the string is short and is in its home slot. A tail of 0 is the empty
                    # string's, whose key looks like an empty slot.
                    head_differs: cython.ulonglong = self.slots[slot + HEAD] ^ head
                    tail_differs: cython.ulonglong = (self.slots[slot + TAIL_AND_INDEX] >> 32) ^ tail
                    if (head_differs | tail_differs) != 0 or tail == HASHED or tail == 0:
                        slot = self._seek(data, starts[item], ends[item], head, tail, slot, adds)
                    index: cython.int = (self.slots[slot + TAIL_AND_INDEX] & LOW_32) - 1
                    found[item - first] = index
                    if adds:
                        prefetch(self.counts[index])
                    if len(indices):
                        indices[item] = index
                if adds:
                    for item in range(first, stop):
                        self.counts[found[item - first]] += weights[item] if len(weights) else 1
                first = stop

    def index_of(
        self,
        data: cython.p_uchar,
        data_size: cython.Py_ssize_t,
        start: cython.Py_ssize_t,
        end: cython.Py_ssize_t,
        key: cython.p_ulonglong,
    ) -> cython.int:
        """Return the index of `data[start:end]`, or -1 if it is not there. `key` is room for three words."""
        self._make_key(data, data_size, start, end, key, 0)
        slot: cython.Py_ssize_t = self._seek(data, start, end, key[HEAD], key[TAIL], key[HOME], False)
        return (self.slots[slot + TAIL_AND_INDEX] & LOW_32) - 1

    def _has_room_for(self, strings: cython.Py_ssize_t) -> cython.bint:
        return 2 * strings * SLOT_SIZE <= len(self.slots)

    def _make_key(
        self,
        data: cython.p_uchar,
        data_size: cython.Py_ssize_t,
        start: cython.Py_ssize_t,
        end: cython.Py_ssize_t,
        keys: cython.p_ulonglong,
        key: cython.Py_ssize_t,
    ) -> cython.void:
        """Write the key and the home of `data[start:end]` from `keys[key]` on, and prefetch that slot."""
        length: cython.Py_ssize_t = end - start
        head: cython.ulonglong
        tail: cython.ulonglong
        if length > SHORT:
            head = _digest(data, start, length)
            tail = HASHED
        elif start + 16 <= data_size:  # two whole words can be read
            head = word_at(data, start) & self.head_masks[length]
            tail = (word_at(data, start + 8) & self.tail_masks[length]) | (length << 24)
        else:
            head = _bytes_as_word(data, start, min(8, length))
            tail = _bytes_as_word(data, start + 8, length - 8) | (length << 24)
        home: cython.Py_ssize_t = self._home(head, tail)
        prefetch(self.slots[home])
        keys[key + HEAD] = head
        keys[key + TAIL] = tail
        keys[key + HOME] = home

    def _home(self, head: cython.ulonglong, tail: cython.ulonglong) -> cython.Py_ssize_t:
        """Return the slot at which the search for this key starts. Any thorough mixing would do."""
        mixed: cython.ulonglong = (head ^ (head >> 29)) + (tail << 21)
        return SLOT_SIZE * (((mixed * SCATTER) & ALL_64) >> self.shift)

    def _seek(
        self,
        data: cython.p_uchar,
        start: cython.Py_ssize_t,
        end: cython.Py_ssize_t,
        head: cython.ulonglong,
        tail: cython.ulonglong,
        slot: cython.Py_ssize_t,
        adds: cython.bint,
    ) -> cython.Py_ssize_t:
        """Return the slot that holds `data[start:end]`, searching from `slot` on.

        If the string is new, that is an empty slot. With `adds`, the string is then put there.
        """
        while self.slots[slot + TAIL_AND_INDEX]:
            if self.slots[slot + HEAD] == head and self.slots[slot + TAIL_AND_INDEX] >> 32 == tail:
                index: cython.Py_ssize_t = (self.slots[slot + TAIL_AND_INDEX] & LOW_32) - 1
                if tail != HASHED or self._equals(index, data, start, end):
                    return slot
            slot = (slot + SLOT_SIZE) & (len(self.slots) - 1)
        if adds:
            new_index: cython.Py_ssize_t = self._store(data, start, end)
            self.slots[slot + HEAD] = head
            self.slots[slot + TAIL_AND_INDEX] = (tail << 32) | (new_index + 1)
        return slot

    def _store(
        self, data: cython.p_uchar, start: cython.Py_ssize_t, end: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """Add `data[start:end]` to the arena, and return its index."""
        index: cython.Py_ssize_t = self.size
        used: cython.Py_ssize_t = self.bounds[index]
        length: cython.Py_ssize_t = end - start
        if used + length > len(self.arena) or index + 2 > len(self.bounds):
            with cython.gil:
                self.arena = grown(self.arena, used + length + LEAST_GROWTH)
                self.arena_bytes = bytes_of(self.arena)
                self.bounds = grown(self.bounds, index + LEAST_GROWTH)
                self.counts = grown(self.counts, len(self.bounds))
        arena: cython.p_uchar = self.arena_bytes
        at: cython.Py_ssize_t
        for at in range(length):
            arena[used + at] = data[start + at]
        self.bounds[index + 1] = used + length
        self.size += 1
        return index

    def _equals(
        self, index: cython.Py_ssize_t, data: cython.p_uchar, start: cython.Py_ssize_t, end: cython.Py_ssize_t
    ) -> cython.bint:
        """Return whether string `index` is `data[start:end]`, which is at least one word long."""
        stored: cython.Py_ssize_t = self.bounds[index]
        length: cython.Py_ssize_t = end - start
        if self.bounds[index + 1] - stored != length:
            return False
        arena: cython.p_uchar = self.arena_bytes
        last: cython.Py_ssize_t = length - 8  # the last word may overlap the one before
        differences: cython.ulonglong = word_at(arena, stored + last) ^ word_at(data, start + last)
        at: cython.Py_ssize_t = 0
        while at < last:
            differences |= word_at(arena, stored + at) ^ word_at(data, start + at)
            at += 8
        return not differences


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _digest(data: cython.p_uchar, start: cython.Py_ssize_t, length: cython.Py_ssize_t) -> cython.ulonglong:
    """Return a hash of eight bytes or more, which are read a word at a time."""
    last: cython.Py_ssize_t = start + length - 8
    digest: cython.ulonglong = (word_at(data, last) * SCATTER + length) & ALL_64
    while start < last:
        digest = ((digest ^ (digest >> 31) ^ word_at(data, start)) * SCATTER) & ALL_64
        start += 8
    return digest


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _bytes_as_word(
    data: cython.p_uchar, start: cython.Py_ssize_t, length: cython.Py_ssize_t
) -> cython.ulonglong:
    """Return up to eight bytes as one number, the first lowest. Unlike `word_at`, it reads no others."""
    word: cython.ulonglong = 0
    while length > 0:
        length -= 1
        word = (word << 8) | data[start + length]
    return word
