"""A plot is some curves and their two axes. The window and the SVG charts both draw from it.

Its numbers are the coordinates in which it is drawn. On a log scale, those are the logarithms.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Values = TypeVar("Values", float, NDArray[np.float64])

_ROUND_FACTORS = (1, 2, 5, 10, 20)
_SUFFIXES = (("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3))


class Tick(NamedTuple):
    """A labelled mark on an axis."""

    value: float
    text: str


@dataclass(frozen=True)
class Axis:
    """The range of values from `low` to `high`, with its marks."""

    title: str
    low: float
    high: float
    ticks: list[Tick]

    def share(self, value: Values) -> Values:
        """Return how far along the axis a value lies, from 0 to 1."""
        return (value - self.low) / (self.high - self.low)

    @classmethod
    def from_zero(cls, title: str, high: float, most_ticks: int) -> "Axis":
        return cls(title, low=0, high=high, ticks=round_ticks(high, most_ticks))


@dataclass(frozen=True, eq=False)
class Curve:
    """A line through the points (xs[i], ys[i])."""

    xs: NDArray[np.float64]
    ys: NDArray[np.float64]
    name: str = ""
    colour: int | None = None  # its number among the palette's series, or None for the colour of text
    is_dashed: bool = False


@dataclass(frozen=True, eq=False)
class Plot:
    """Some curves that share two axes."""

    x: Axis
    y: Axis
    curves: list[Curve]


def round_ticks(high: float, most: int) -> list[Tick]:
    return [Tick(value, short_number(value)) for value in round_numbers(high, most)]


def round_numbers(high: float, most: int) -> list[float]:
    """Return up to `most` evenly spaced numbers from 0 to `high`: 0, 200, 400 for a high of 530 and 3.

    The space between them is 1, 2 or 5 times a power of ten, and is the smallest that gives few enough.
    """
    rough_stride = (high or 1) / most  # Zero has no logarithm.
    power_of_ten = 10.0 ** math.floor(math.log10(rough_stride))
    for factor in _ROUND_FACTORS:
        stride = power_of_ten * factor
        count = int(high // stride) + 1
        if count <= most:
            break
    return [stride * number for number in range(count)]


def short_number(number: float) -> str:
    """Write a number for a tick: 2500 is "2.5k"."""
    for suffix, scale in _SUFFIXES:
        if number >= scale:
            return f"{number / scale:g}{suffix}"
    return f"{number:g}"
