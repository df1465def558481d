"""This file has a list for answers that may be very long, and of which mostly just the start is shown."""

from collections.abc import Callable, Sequence
from typing import TypeVar, overload

Item = TypeVar("Item")


class LazyList(Sequence[Item]):
    """A list whose items are made only when they are asked for.

    >>> squares = LazyList(1_000_000, lambda index: index * index)
    >>> len(squares), squares[:4]
    (1000000, [0, 1, 4, 9])
    """

    def __init__(self, length: int, item_at: Callable[[int], Item]) -> None:
        self._indexes = range(length)
        self._item_at = item_at

    def __len__(self) -> int:
        return len(self._indexes)

    @overload
    def __getitem__(self, index: int) -> Item: ...

    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...

    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        if isinstance(index, slice):
            return [self._item_at(each) for each in self._indexes[index]]
        return self._item_at(self._indexes[index])
