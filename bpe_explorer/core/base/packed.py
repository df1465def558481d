"""Many byte strings in two arrays, so that millions of them cost no Python objects."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.job import STRIDE
from bpe_explorer.core.kernels.buffers import spans_view
from bpe_explorer.core.kernels.vocabulary import concatenate

Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]


def bounds_of(lengths: Ints | Flags | Sequence[int]) -> NDArray[np.int64]:
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:], dtype=np.int64)
    return bounds


def concatenated(parts: Iterable[Ints]) -> Ints:
    """There may be none."""
    return np.concatenate([np.zeros(0, np.int32), *parts])


def strides(bounds: Ints) -> Iterator[tuple[int, int]]:
    """Ranges of consecutive items, each about a job's stride long."""
    first = 0
    while first < len(bounds) - 1:
        stop = max(first + 1, int(np.searchsorted(bounds, bounds[first] + STRIDE, "right")) - 1)
        yield first, stop
        first = stop


@dataclass(frozen=True, eq=False)
class Packed:
    """String i is `data[bounds[i]:bounds[i + 1]]`."""

    data: NDArray[np.uint8]
    bounds: NDArray[np.int64]

    @classmethod
    def of(cls, strings: Sequence[bytes]) -> Self:
        return cls(np.frombuffer(b"".join(strings), np.uint8), bounds_of(list(map(len, strings))))

    @classmethod
    def joined(cls, parts: Sequence["Packed"]) -> Self:
        data = np.concatenate([np.zeros(0, np.uint8), *(part.data for part in parts)])
        return cls(data, bounds_of(concatenated(part.lengths for part in parts)))

    @classmethod
    def cut_from(cls, data: bytes | NDArray[np.uint8], starts: Ints, ends: Ints) -> Self:
        bounds = bounds_of(ends - starts)
        target = np.empty(bounds[-1], np.uint8)
        concatenate(*spans_view(data, starts, ends), target.data)
        return cls(target, bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: int) -> bytes:
        return self.data[self.bounds[index] : self.bounds[index + 1]].tobytes()

    def __iter__(self) -> Iterator[bytes]:
        data, bounds = self.data.tobytes(), self.bounds.tolist()
        return map(data.__getitem__, map(slice, bounds, bounds[1:]))

    @property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    @property
    def offsets_within(self) -> Ints:
        """Of each byte, in its own string."""
        offsets: Ints = np.arange(len(self.data)) - np.repeat(self.bounds[:-1], self.lengths)
        return offsets

    @property
    def spans(self) -> tuple[NDArray[np.uint8], Ints, Ints]:
        return self.data, self.bounds[:-1], self.bounds[1:]

    def part(self, first: int, stop: int) -> "Packed":
        bounds = self.bounds[first : stop + 1]
        return Packed(self.data[bounds[0] : bounds[-1]], bounds - bounds[0])

    def take(self, indices: Ints) -> "Packed":
        return Packed.cut_from(self.data, self.bounds[indices], self.bounds[indices + 1])

    def only(self, kept: Flags) -> "Packed":
        """The others become empty."""
        return Packed.cut_from(self.data, self.bounds[:-1], np.where(kept, self.bounds[1:], self.bounds[:-1]))

    def led_by(self, prefix: bytes, chosen: Flags) -> "Packed":
        """The chosen ones get the prefix."""
        parts = Packed.joined([self, Packed.of([b"", prefix])])
        both = parts.take(np.column_stack([len(self) + chosen, np.arange(len(self))]).ravel())
        return Packed(both.data, both.bounds[::2].copy())

    def containing(self, needle: bytes) -> Flags:
        if not needle:
            return np.ones(len(self), np.bool_)
        places = np.flatnonzero(self.data[: max(0, len(self.data) - len(needle) + 1)] == needle[0])
        for offset, byte in enumerate(needle):
            places = places[self.data[places + offset] == byte]
        owners = np.searchsorted(self.bounds, places, "right") - 1
        found = np.zeros(len(self), np.bool_)
        found[owners[places + len(needle) <= self.bounds[owners + 1]]] = True
        return found
