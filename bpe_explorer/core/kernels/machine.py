"""What Python cannot say to a processor. Compiled kernels get these from `machine.pxd` instead."""

from functools import cache
from typing import Any


def bytes_of(view: Any) -> Any:
    """A pointer, which is good while the view is kept."""
    return view


ints_of = longs_of = words_of = bytes_of


def word_at(data: Any, at: int) -> int:
    """Eight bytes as one number, the first of them lowest."""
    return int.from_bytes(data[at : at + 8], "little")


def lowest_bit(word: int) -> int:
    """The place of the lowest bit that is set, in a word that is not 0."""
    return (word & -word).bit_length() - 1


def matches(data: Any, at: int, bits: int, value: int) -> int:
    """A bit for each of 64 bytes, the first lowest: whether these bits of it have this value."""
    return int(bytes(data[at : at + 64]).translate(_digits(bits, value))[::-1], 2)


@cache
def _digits(bits: int, value: int) -> bytes:
    return bytes(b"01"[byte & bits == value] for byte in range(256))


def least(numbers: Any, at: int, count: int) -> int:
    """Of a multiple of 16 numbers, each from 2 ** 23 to 2 ** 31 - 2 ** 24."""
    return min(numbers[at : at + count])


def same_bytes(data: Any, one: int, other: int, count: int) -> bool:
    return data[one : one + count] == data[other : other + count]


def copy(target: Any, to: int, source: Any, at: int, count: int) -> None:
    """Items, between two arrays of one type."""
    target[to : to + count] = source[at : at + count]


def prefetch(item: object) -> None:
    """Start fetching this item of an array from memory, without waiting for it."""
