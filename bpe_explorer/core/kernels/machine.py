"""This file gives the kernels what Python lacks: pointers, reading eight bytes at once, vector instructions.

Compiled kernels get these functions from `machine.pxd`, where they are written in C. Interpreted kernels get
the ones here, which give the same results. Both files must be changed together.
"""

from functools import cache
from typing import Any


def bytes_of(view: Any) -> Any:
    """Return a pointer to the view's first item. It is good only while the view is kept alive.

    Interpreted, the view itself serves. So a pointer may be indexed, but nothing may be added to it.
    """
    return view


# These do the same for views of 32-bit integers, of 64-bit ones, and of 64-bit ones that have no sign.
ints_of = bytes_of
longs_of = bytes_of
words_of = bytes_of


def word_at(data: Any, at: int) -> int:
    """Return the eight bytes from `at` on as one number, the first of them lowest."""
    return int.from_bytes(data[at : at + 8], "little")


def lowest_bit(word: int) -> int:
    """Return the place of the lowest bit that is set, in a word that is not 0. For 0b1100 it is 2."""
    only_lowest = word & -word
    return only_lowest.bit_length() - 1


def matches(data: Any, at: int, bits: int, value: int) -> int:
    """Test 64 bytes at once. Bit i of the result is set if `data[at + i] & bits == value`."""
    binary_digits = bytes(data[at : at + 64]).translate(_digit_for_each_byte(bits, value))
    return int(binary_digits[::-1], 2)


@cache
def _digit_for_each_byte(bits: int, value: int) -> bytes:
    """Return a table for `bytes.translate` that turns a byte into "1" if it matches, and "0" if not."""
    return bytes(ord("1") if byte & bits == value else ord("0") for byte in range(256))


def least(numbers: Any, at: int, count: int) -> int:
    """Return the least of `count` numbers from `at` on.

    For the C form, `count` must be a multiple of 16, and each number from 2 ** 23 to 2 ** 31 - 2 ** 24.
    """
    return min(numbers[at : at + count])


def same_bytes(data: Any, one: int, other: int, count: int) -> bool:
    """Return whether `data` has the same `count` bytes from `one` on as from `other` on."""
    return data[one : one + count] == data[other : other + count]


def copy(target: Any, to: int, source: Any, at: int, count: int) -> None:
    """Copy `count` items between two arrays of one type. The two stretches must not overlap."""
    target[to : to + count] = source[at : at + count]


def prefetch(item: object) -> None:
    """Start fetching this item of an array from memory, without waiting for it. Python cannot."""
