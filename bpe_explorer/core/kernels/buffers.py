"""Makes the memoryviews that kernels work on, from numpy arrays. The kernels and their callers both use it.

This file is not compiled. Its types are `Any` because mypy cannot read Cython's, such as `cython.int[::1]`.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

_CACHE_LINE = 64  # bytes
_WORD = 8  # bytes


def view(array: Any, dtype: DTypeLike) -> Any:
    """Return an array or list as a memoryview of this type. It is copied only if it must be."""
    return np.ascontiguousarray(array, dtype).data


def spans_view(data: Any, starts: Any, ends: Any) -> tuple[Any, Any, Any]:
    """Return the three arguments by which a kernel is given each `data[starts[i]:ends[i]]`."""
    return memoryview(data), view(starts, np.int64), view(ends, np.int64)


def zeros(shape: int | tuple[int, int], dtype: DTypeLike) -> Any:
    """Return a memoryview of zeros. Pages cost no memory until they are written, so a large one is cheap."""
    return np.zeros(shape, dtype).data


def aligned_zeros(size: int) -> Any:
    """Return an array of bytes that starts a line of the processor's cache, so no entry lies across two."""
    room = np.zeros(size + _CACHE_LINE, np.uint8)
    to_next_line = -room.ctypes.data % _CACHE_LINE
    return room[to_next_line : to_next_line + size]


def nothing(dtype: DTypeLike) -> Any:
    """Return an empty memoryview, to pass in place of an array that a kernel can do without."""
    return zeros(0, dtype)


def grown(buffer: Any, rows: int) -> Any:
    """Return `buffer`, or a copy with room for `rows` rows. That at least doubles, so appending is linear."""
    if rows <= len(buffer):
        return buffer
    old = np.asarray(buffer)
    new = np.zeros((max(rows, 2 * len(old)), *old.shape[1:]), old.dtype)
    new[: len(old)] = old
    return new.data


def table_size(entries: int) -> int:
    """Return a power of two, 16 or more, at which a hash table of so many entries is at most half full."""
    return 1 << max(4, (2 * entries).bit_length())


def first_bytes_masks(longest: int) -> tuple[Any, Any]:
    """Return two tables of masks, by length, that keep only a string's own bytes of two 8-byte words.

    For a string of 10 bytes, the first table has a mask of all 8 bytes, and the second has 0xFFFF.
    """
    lengths = range(longest + 1)
    first_word = [256 ** min(length, _WORD) - 1 for length in lengths]
    second_word = [256 ** max(length - _WORD, 0) - 1 for length in lengths]
    return view(first_word, np.uint64), view(second_word, np.uint64)
