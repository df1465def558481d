"""Storage for the kernels."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike


def view(array: Any, dtype: DTypeLike) -> Any:
    return np.ascontiguousarray(array, dtype).data


def spans_view(data: Any, starts: Any, ends: Any) -> tuple[Any, Any, Any]:
    """The three arguments by which a kernel is given each `data[start:end]`."""
    return memoryview(data), view(starts, np.int64), view(ends, np.int64)


def zeros(shape: int | tuple[int, int], dtype: DTypeLike) -> Any:
    """Pages cost no memory until they are written, so an upper bound is a cheap size to ask for."""
    return np.zeros(shape, dtype).data


def aligned_zeros(size: int) -> Any:
    """Bytes that start a line of the processor's cache, so that no slot of a table lies across two."""
    room = np.zeros(size + 64, np.uint8)
    return room[-room.ctypes.data % 64 :][:size]


def nothing(dtype: DTypeLike) -> Any:
    """In place of an array that a kernel can do without."""
    return zeros(0, dtype)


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
