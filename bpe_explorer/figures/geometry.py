"""What a layout is made of, whether it is then painted in the window or written as SVG."""

from collections.abc import Callable
from typing import NamedTuple

Point = tuple[float, float]


class Rect(NamedTuple):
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
    def centre(self) -> Point:
        return self.left + self.width / 2, self.top + self.height / 2


class Metrics(NamedTuple):
    """All that a layout needs to know of a font."""

    width_of: Callable[[str], float]
    height: int
