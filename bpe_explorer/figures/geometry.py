"""A layout is made of these shapes, whether it is then painted in the window or written as SVG.

All lengths are in the window's pixels. x grows to the right, and y downwards.
"""

from collections.abc import Callable
from typing import NamedTuple

Point = tuple[float, float]  # x and y


class Rect(NamedTuple):
    """A rectangle, given by its top left corner and its size."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def centre_x(self) -> float:
        return self.left + self.width / 2

    @property
    def centre_y(self) -> float:
        return self.top + self.height / 2

    @property
    def centre(self) -> Point:
        return self.centre_x, self.centre_y


class Metrics(NamedTuple):
    """All that a layout needs to know of a font."""

    width_of: Callable[[str], float]
    height: int  # of a line
