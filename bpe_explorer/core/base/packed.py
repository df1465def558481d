"""Many byte strings in two numpy arrays, so that millions of them cost no Python objects.

The strings lie end to end in one array, and a second array holds the *bounds* between them:

    data      t  h  e  c  a  t  s
    offset    0  1  2  3  4  5  6  7
    bounds    0        3        6  7     the strings are "the", "cat" and "s"

So n strings have n + 1 bounds. The whole program uses bounds in this way for any list of lists, such as
the symbols of each piece. The functions before `Packed` work on all such bounds.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.job import STRIDE
from bpe_explorer.core.kernels.buffers import spans_view
from bpe_explorer.core.kernels.vocabulary import concatenate

Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]


def bounds_of(lengths: Ints | Flags | Sequence[int]) -> NDArray[np.int64]:
    """Return the bounds of items of these lengths: 0, and then the running total.

    >>> bounds_of([3, 3, 1]).tolist()
    [0, 3, 6, 7]

    A flag counts as 0 or 1, so `bounds_of(flags)[i]` is the number of true flags before index i.
    """
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:], dtype=np.int64)
    return bounds


def sums_between(values: Ints | Flags, bounds: Ints) -> NDArray[np.int64]:
    """Return the sum of the values between each two bounds. For flags, that is how many are true.

    >>> words = Packed.of([b"that", b"", b"cat"])
    >>> sums_between(words.data == ord("t"), words.bounds).tolist()
    [2, 0, 1]
    """
    total_before_each_bound = bounds_of(values)[bounds]
    return np.diff(total_before_each_bound)


def owners_of(offsets: Ints, starts: Ints) -> Ints:
    """Return which item holds each offset: the last that starts at or before it, or -1 if none does.

    `starts` are the items' starts or bounds, in ascending order.

    >>> owners_of(np.array([0, 2, 3, 6]), starts=np.array([0, 3, 6])).tolist()
    [0, 0, 1, 2]
    """
    return starts.searchsorted(offsets, "right") - 1


def concatenated(parts: Iterable[Ints]) -> Ints:
    """Join arrays end to end. Unlike `np.concatenate`, this also works when there are none."""
    return np.concatenate([np.zeros(0, np.int32), *parts])


def strides(bounds: Ints) -> Iterator[tuple[int, int]]:
    """Divide the items into ranges `(first, stop)`, so that a long loop can pause after each range.

    A range holds as many items as fit in the length `STRIDE`, but always at least one.
    """
    first = 0
    while first < len(bounds) - 1:
        last_bound_in_reach = int(np.searchsorted(bounds, bounds[first] + STRIDE, "right")) - 1
        stop = max(first + 1, last_bound_in_reach)
        yield first, stop
        first = stop


@dataclass(frozen=True, eq=False)
class Packed:
    """An immutable list of byte strings. String i is `data[bounds[i]:bounds[i + 1]]`.

    >>> words = Packed.of([b"the", b"cat", b"s"])
    >>> words.data.tobytes(), words.bounds.tolist()
    (b'thecats', [0, 3, 6, 7])
    >>> words[1]
    b'cat'
    """

    data: NDArray[np.uint8]
    bounds: NDArray[np.int64]

    @classmethod
    def of(cls, strings: Sequence[bytes]) -> Self:
        data = np.frombuffer(b"".join(strings), np.uint8)
        lengths = list(map(len, strings))
        return cls(data, bounds_of(lengths))

    @classmethod
    def joined(cls, parts: Sequence["Packed"]) -> Self:
        """Return the strings of all the parts, in order, as one list."""
        no_bytes = np.zeros(0, np.uint8)  # in case there are no parts
        data = np.concatenate([no_bytes] + [part.data for part in parts])
        lengths = concatenated(part.lengths for part in parts)
        return cls(data, bounds_of(lengths))

    @classmethod
    def cut_from(cls, data: bytes | NDArray[np.uint8], starts: Ints, ends: Ints) -> Self:
        """Copy out each `data[start:end]`. The spans may overlap, and come in any order.

        >>> list(Packed.cut_from(b"the cat", starts=np.array([4, 0]), ends=np.array([7, 3])))
        [b'cat', b'the']
        """
        bounds = bounds_of(ends - starts)
        target = np.empty(bounds[-1], np.uint8)
        concatenate(*spans_view(data, starts, ends), target.data)
        return cls(target, bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: int) -> bytes:
        return self.data[self.bounds[index] : self.bounds[index + 1]].tobytes()

    def __iter__(self) -> Iterator[bytes]:
        data = self.data.tobytes()
        return (data[start:end] for start, end in pairwise(self.bounds.tolist()))

    @property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    @property
    def offsets_within(self) -> Ints:
        """The offset of each byte within its own string.

        >>> Packed.of([b"the", b"ox"]).offsets_within.tolist()
        [0, 1, 2, 0, 1]
        """
        start_of_own_string = np.repeat(self.bounds[:-1], self.lengths)
        offsets: Ints = np.arange(len(self.data)) - start_of_own_string
        return offsets

    @property
    def spans(self) -> tuple[NDArray[np.uint8], Ints, Ints]:
        """The strings as `(data, starts, ends)`, which are the three arguments that many functions take."""
        return self.data, self.bounds[:-1], self.bounds[1:]

    def part(self, first: int, stop: int) -> "Packed":
        """Return the strings from `first` up to but not including `stop`. Their bytes are not copied."""
        bounds = self.bounds[first : stop + 1]
        return Packed(self.data[bounds[0] : bounds[-1]], bounds - bounds[0])

    def take(self, indices: Ints) -> "Packed":
        """Return the strings at these indices, in this order."""
        return Packed.cut_from(self.data, self.bounds[indices], self.bounds[indices + 1])

    def only(self, kept: Flags) -> "Packed":
        """Return a copy in which all but the kept strings are empty, so that each keeps its index.

        >>> list(Packed.of([b"the", b"cat"]).only(np.array([False, True])))
        [b'', b'cat']
        """
        data, starts, ends = self.spans
        return Packed.cut_from(data, starts, np.where(kept, ends, starts))

    def led_by(self, prefix: bytes, chosen: Flags) -> "Packed":
        """Return a copy in which the chosen strings have this prefix.

        >>> list(Packed.of([b"cat", b"s"]).led_by(b"##", np.array([False, True])))
        [b'cat', b'##s']
        """
        return self._with_inserted(prefix, chosen, offsets=self.bounds[:-1])

    def followed_by(self, suffix: bytes, chosen: Flags) -> "Packed":
        """Return a copy in which the chosen strings have this suffix."""
        return self._with_inserted(suffix, chosen, offsets=self.bounds[1:])

    def _with_inserted(self, text: bytes, chosen: Flags, offsets: Ints) -> "Packed":
        """Insert the text into each chosen string i, at `offsets[i]` in `data`."""
        offsets = offsets[chosen]
        new_bytes = np.frombuffer(text * len(offsets), np.uint8)
        data = np.insert(self.data, np.repeat(offsets, len(text)), new_bytes)
        chosen_before_each_bound = bounds_of(chosen)
        return Packed(data, self.bounds + len(text) * chosen_before_each_bound)

    def containing(self, needle: bytes) -> Flags:
        """Return which strings contain the needle.

        >>> Packed.of([b"that", b"a", b"t"]).containing(b"at").tolist()
        [True, False, False]
        """
        if not needle:
            return np.ones(len(self), np.bool_)
        found = np.zeros(len(self), np.bool_)
        found[self.holders_of(needle)] = True
        return found

    def holders_of(self, needle: bytes) -> Ints:
        """Return the index of a string once for each time that it holds the needle, which is not empty.

        >>> Packed.of([b"atat", b"a", b"t", b"at"]).holders_of(b"at").tolist()
        [0, 0, 3]
        """
        # Search all the data at once: find the needle's first byte, and then rule places out byte by byte.
        possible_starts = max(0, len(self.data) - len(needle) + 1)
        places = np.flatnonzero(self.data[:possible_starts] == needle[0])
        for offset, byte in enumerate(needle):
            places = places[self.data[places + offset] == byte]
        # A match does not count if it runs on from one string into the next.
        owners = owners_of(places, starts=self.bounds)
        holders: Ints = owners[places + len(needle) <= self.bounds[owners + 1]]
        return holders

    def equal_to(self, text: bytes) -> Ints:
        """Return the indexes of the strings that are exactly this text.

        >>> Packed.of([b"that", b"at", b"an"]).equal_to(b"at").tolist()
        [1]
        """
        indexes = np.flatnonzero(self.lengths == len(text))
        for offset, byte in enumerate(text):
            indexes = indexes[self.data[self.bounds[indexes] + offset] == byte]
        return indexes
