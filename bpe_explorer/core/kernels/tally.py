"""Counts byte strings. Its twin is `collections.Counter`."""

from typing import Any

import cython
import numpy as np

from bpe_explorer.core.kernels.buffers import grown, table_size, zeros

LOW_32 = cython.declare(cython.ulonglong, 0xFFFFFFFF)


@cython.final
@cython.cclass
class Tally:
    """Distinct strings in the order they were first seen, each with a 64-bit count.

    String i is `arena[bounds[i]:bounds[i + 1]]`. A used slot of the open-addressed table holds
    the string's hash above i + 1, so that growing, and most misses, never read the arena.
    """

    arena: cython.uchar[::1]
    bounds: cython.longlong[::1]
    counts: cython.longlong[::1]
    slots: cython.ulonglong[::1]
    size: cython.Py_ssize_t

    def __init__(self) -> None:
        self.arena = zeros(1, np.uint8)
        self.bounds = zeros(1, np.int64)
        self.counts = zeros(1, np.int64)
        self.slots = zeros(table_size(0), np.uint64)
        self.size = 0

    def stored_bytes(self) -> int:
        return self.bounds[self.size]

    def arrays(self) -> tuple[Any, Any, Any]:
        """Copies of the arena, the bounds and the counts."""
        return (
            np.array(self.arena[: self.bounds[self.size]]),
            np.array(self.bounds[: self.size + 1]),
            np.asarray(self.counts)[: self.size].copy(),
        )

    def add(
        self,
        data: cython.const[cython.uchar][::1],
        starts: cython.const[cython.longlong][::1],
        ends: cython.const[cython.longlong][::1],
        weights: cython.const[cython.longlong][::1],
        indices: cython.int[::1],
    ) -> None:
        """Count each `data[start:end]` by its weight, and note its index. Either array may be empty."""
        self.arena = grown(self.arena, self.bounds[self.size] + int(np.sum(ends) - np.sum(starts)))
        self.bounds = grown(self.bounds, self.size + len(starts) + 1)
        self.counts = grown(self.counts, self.size + len(starts))
        item: cython.Py_ssize_t
        at: cython.Py_ssize_t
        with cython.nogil:
            for item in range(len(starts)):
                if 2 * self.size >= len(self.slots):
                    with cython.gil:
                        self._rehash()
                start: cython.Py_ssize_t = starts[item]
                length: cython.Py_ssize_t = ends[item] - start
                digest: cython.ulonglong = _digest(data, start, length)
                slot: cython.Py_ssize_t = self._slot(data, start, length, digest)
                if not self.slots[slot]:
                    for at in range(length):
                        self.arena[self.bounds[self.size] + at] = data[start + at]
                    self.bounds[self.size + 1] = self.bounds[self.size] + length
                    self.size += 1
                    self.slots[slot] = digest << 32 | self.size
                index: cython.Py_ssize_t = (self.slots[slot] & LOW_32) - 1
                self.counts[index] += weights[item] if len(weights) else 1
                if len(indices):
                    indices[item] = index

    def find(
        self,
        data: cython.const[cython.uchar][::1],
        starts: cython.const[cython.longlong][::1],
        ends: cython.const[cython.longlong][::1],
        indices: cython.int[::1],
    ) -> None:
        """The index of each `data[start:end]`, or -1."""
        item: cython.Py_ssize_t
        with cython.nogil:
            for item in range(len(starts)):
                length: cython.Py_ssize_t = ends[item] - starts[item]
                digest: cython.ulonglong = _digest(data, starts[item], length)
                number: cython.int = self.slots[self._slot(data, starts[item], length, digest)] & LOW_32
                indices[item] = number - 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _slot(
        self,
        data: cython.const[cython.uchar][::1],
        start: cython.Py_ssize_t,
        length: cython.Py_ssize_t,
        digest: cython.ulonglong,
    ) -> cython.Py_ssize_t:
        """Where the string is, or else the empty slot where it belongs."""
        slot: cython.Py_ssize_t = digest & (len(self.slots) - 1)
        while self.slots[slot]:
            if self.slots[slot] >> 32 == digest:
                known: cython.Py_ssize_t = (self.slots[slot] & LOW_32) - 1
                stored: cython.Py_ssize_t = self.bounds[known]
                if self.bounds[known + 1] - stored == length:
                    at: cython.Py_ssize_t = 0
                    while at < length and self.arena[stored + at] == data[start + at]:
                        at += 1
                    if at == length:
                        break
            slot = (slot + 1) & (len(self.slots) - 1)
        return slot

    @cython.cfunc
    def _rehash(self) -> cython.void:
        old: cython.ulonglong[::1] = self.slots
        self.slots = zeros(2 * len(old), np.uint64)
        source: cython.Py_ssize_t
        with cython.nogil:
            for source in range(len(old)):
                if old[source]:
                    slot: cython.Py_ssize_t = (old[source] >> 32) & (len(self.slots) - 1)
                    while self.slots[slot]:
                        slot = (slot + 1) & (len(self.slots) - 1)
                    self.slots[slot] = old[source]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _digest(
    data: cython.const[cython.uchar][::1], start: cython.Py_ssize_t, length: cython.Py_ssize_t
) -> cython.ulonglong:
    digest: cython.ulonglong = 0x811C9DC5  # FNV-1a
    at: cython.Py_ssize_t
    for at in range(start, start + length):
        digest = (digest ^ data[at]) * 0x01000193 & LOW_32
    return digest ^ digest >> 15
