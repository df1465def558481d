"""Storage for the kernels."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike


def view(array: Any, dtype: DTypeLike) -> Any:
    return np.ascontiguousarray(array, dtype).data


def byte_view(data: Any) -> memoryview:
    return memoryview(data)


def zeros(shape: int | tuple[int, int], dtype: DTypeLike) -> Any:
    """Pages cost no memory until they are written, so an upper bound is a cheap size to ask for."""
    return np.zeros(shape, dtype).data


def grown(buffer: Any, rows: int) -> Any:
    """`buffer` with room for `rows` rows. It at least doubles, so that appending stays linear."""
    if rows <= len(buffer):
        return buffer
    old = np.asarray(buffer)
    new = np.zeros((max(rows, 2 * len(old)), *old.shape[1:]), old.dtype)
    new[: len(old)] = old
    return new.data


def table_size(entries: int) -> int:
    """A power of two at which a hash table of `entries` is at most half full."""
    return 1 << max(4, (2 * entries).bit_length())
