"""Curves and their axes, in the coordinates in which they are drawn: on a log scale, the logarithms."""

import math
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Values = TypeVar("Values", float, NDArray[np.float64])
Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Ticks

    def share(self, value: Values) -> Values:
        """How far along it lies, from 0 to 1."""
        return (value - self.low) / (self.high - self.low)

    @classmethod
    def from_zero(cls, title: str, high: float, most_ticks: int) -> "Axis":
        return cls(
            title, 0, high, [(value, short_number(value)) for value in round_numbers(high, most_ticks)]
        )


@dataclass(frozen=True, eq=False)
class Curve:
    xs: NDArray[np.float64]
    ys: NDArray[np.float64]
    name: str = ""
    colour: int | None = None  # among the series; without one, the ink's
    is_dashed: bool = False


@dataclass(frozen=True, eq=False)
class Plot:
    x: Axis
    y: Axis
    curves: list[Curve]


def round_numbers(high: float, most: int) -> list[float]:
    """At most so many multiples of 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10((high or 1) / most))
    stride = next(power * factor for factor in (1, 2, 5, 10, 20) if high // (power * factor) < most)
    return [stride * number for number in range(int(high // stride) + 1)]


def short_number(number: float) -> str:
    for suffix, scale in (("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if number >= scale:
            return f"{number / scale:g}{suffix}"
    return f"{number:g}"
