"""All that training needs of a corpus: its distinct pieces, and how often each occurs.

A piece is a stretch of text, usually a word, that the pre-tokenizer has cut out. Pieces are handed over in
bulk, as three arguments: piece i is `data[starts[i]:ends[i]]`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.kernels.buffers import nothing, spans_view, view
from bpe_explorer.core.kernels.tally import Tally

# A corpus's symbols must add up within 64 bits, end-of-word markers included.
MAX_CORPUS_BYTES = 2**62 - 1


@dataclass(frozen=True, eq=False)
class PieceCounts:
    """The distinct pieces of a corpus, in the order they were first seen. Piece i occurs `counts[i]` times.

    A piece's index in `pieces` is called its *number*.
    """

    pieces: Packed
    counts: NDArray[np.int64]
    # The whole corpus as the numbers of its pieces, kept only if it was asked for. It is in batches of
    # (numbers, weight), where the weight is how many times the batch counts. The number -1 ends a text.
    order: tuple[tuple[Ints, int], ...] | None = None
    # Only for SuperBPE, whose pieces are phrases: the same corpus cut into words, for its first stage.
    words: "PieceCounts | None" = None
    languages: tuple["Language", ...] = ()  # the same corpus by its sources, for parity-aware training only

    @cached_property
    def total(self) -> int:
        """The number of pieces in the corpus, with repeats."""
        return int(self.counts.sum())

    @cached_property
    def total_bytes(self) -> int:
        """The number of bytes in the corpus's pieces, with repeats."""
        return int(np.dot(self.counts, self.pieces.lengths))

    def is_same_as(self, other: "PieceCounts") -> bool:
        """Return whether the two have the same pieces, in the same order, with the same counts."""
        return (
            np.array_equal(self.counts, other.counts)
            and np.array_equal(self.pieces.bounds, other.pieces.bounds)
            and np.array_equal(self.pieces.data, other.pieces.data)
        )


@dataclass(frozen=True, eq=False)
class Language:
    """One source of a corpus, and its parallel text, which says the same as those of the other sources."""

    name: str
    pieces: PieceCounts
    parallel: PieceCounts


class PieceCounter:
    """Counts pieces as `collections.Counter` would, but in a compiled hash table, the `Tally`.

    It numbers the distinct pieces from 0, in the order that it first sees them.

    >>> counter = PieceCounter()
    >>> counter.number(b"to be to", starts=np.array([0, 3, 6]), ends=np.array([2, 5, 8])).tolist()
    [0, 1, 0]
    >>> counted = counter.result()
    >>> list(counted.pieces), counted.counts.tolist()
    ([b'to', b'be'], [2, 1])
    """

    def __init__(self, expected: int = 0) -> None:
        """Make room for the `expected` number of distinct pieces. The table grows if more come."""
        self.tally = Tally()
        self.tally.reserve(expected)

    def add(
        self, data: bytes | NDArray[np.uint8], starts: Ints, ends: Ints, weights: Ints | None = None
    ) -> None:
        """Count each piece once, or `weights[i]` times if there are weights."""
        self._look_up(data, starts, ends, adds=True, weights=weights)

    def number(
        self, data: bytes | NDArray[np.uint8], starts: Ints, ends: Ints, weights: Ints | None = None
    ) -> NDArray[np.int32]:
        """Count the pieces as `add` does, and return the number of each."""
        numbers = np.empty(len(starts), np.int32)
        self._look_up(data, starts, ends, adds=True, weights=weights, numbers=numbers)
        return numbers

    def find(self, data: bytes | NDArray[np.uint8], starts: Ints, ends: Ints) -> NDArray[np.int32]:
        """Return the number of each piece, or -1 if it has not been seen. Nothing is counted."""
        numbers = np.empty(len(starts), np.int32)
        self._look_up(data, starts, ends, adds=False, numbers=numbers)
        return numbers

    def __len__(self) -> int:
        """Return the number of distinct pieces."""
        return int(self.tally.size)

    @property
    def size(self) -> int:
        """The total length of the distinct pieces, in bytes."""
        return int(self.tally.stored_bytes())

    def result(self) -> PieceCounts:
        data, bounds, counts = self.tally.arrays()
        return PieceCounts(Packed(data, bounds), counts)

    def _look_up(
        self,
        data: bytes | NDArray[np.uint8],
        starts: Ints,
        ends: Ints,
        *,
        adds: bool,
        weights: Ints | None = None,
        numbers: NDArray[np.int32] | None = None,
    ) -> None:
        """Look the pieces up, count them if `adds`, and write their numbers to `numbers` if that is given."""
        # The compiled code takes an empty buffer in place of None.
        weights_buffer = nothing(np.int64) if weights is None else view(weights, np.int64)
        numbers_buffer = nothing(np.int32) if numbers is None else numbers.data
        self.tally.look_up(*spans_view(data, starts, ends), adds, weights_buffer, numbers_buffer)
