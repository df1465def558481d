"""All that training needs of a corpus: its distinct pieces, and how often each occurs."""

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
    pieces: Packed  # in the order they were first seen
    counts: NDArray[np.int64]
    # If it was asked for: the corpus as its pieces' numbers, in batches with their weights. -1 ends a text.
    order: tuple[tuple[Ints, int], ...] | None = None

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def total_bytes(self) -> int:
        return int(self.counts @ self.pieces.lengths)


class PieceCounter:
    def __init__(self, expected: int = 0) -> None:
        self._tally = Tally()
        self._tally.reserve(expected)

    def add(
        self, data: bytes | NDArray[np.uint8], starts: Ints, ends: Ints, weights: Ints | None = None
    ) -> None:
        weighed = view([] if weights is None else weights, np.int64)
        self._tally.look_up(*spans_view(data, starts, ends), True, weighed, nothing(np.int32))

    def number(
        self, data: bytes | NDArray[np.uint8], starts: Ints, ends: Ints, weights: Ints | None = None
    ) -> NDArray[np.int32]:
        """Add these pieces, and give the place of each in the result."""
        numbers = np.empty(len(starts), np.int32)
        self._tally.look_up(
            *spans_view(data, starts, ends),
            True,
            view([] if weights is None else weights, np.int64),
            numbers.data,
        )
        return numbers

    def find(self, data: bytes | NDArray[np.uint8], starts: Ints, ends: Ints) -> NDArray[np.int32]:
        """The place of each in the result, or -1."""
        numbers = np.empty(len(starts), np.int32)
        self._tally.look_up(*spans_view(data, starts, ends), False, nothing(np.int64), numbers.data)
        return numbers

    def __len__(self) -> int:
        return int(self._tally.size)

    @property
    def size(self) -> int:
        """The bytes of the distinct pieces."""
        return int(self._tally.stored_bytes())

    def result(self) -> PieceCounts:
        arena, bounds, counts = self._tally.arrays()
        return PieceCounts(Packed(arena, bounds), counts)
