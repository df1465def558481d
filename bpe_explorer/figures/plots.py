"""A plot is two axes, with curves or boxes between them. The window and the SVG charts both draw from it.

All its numbers are real values, such as steps and counts. Only an `Axis` knows whether its scale is log.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bpe_explorer.figures.ticks import Tick, log_numbers, round_numbers, ticks_at

Numbers = NDArray[Any]

_HEADROOM = 1.06  # A value axis is this many times as long as its curves need.
_MOST_DOTS = 40
_LEAST_GAP_AFTER_ZERO = 0.3  # as a share of the usual room for a tick
_MOST_SWINGS = 15  # A curve is jagged if its rises and falls add up to this many times its height.


@dataclass(frozen=True)
class Axis:
    """The range of values from `low` to `high`."""

    name: str
    low: float
    high: float
    is_log: bool = False
    is_whole: bool = False  # whether it counts something, so that its ticks are whole numbers
    names: tuple[Tick, ...] | None = None  # the ticks of an axis that has names in place of numbers

    @property
    def title(self) -> str:
        return f"{self.name} (log scale)" if self.is_log else self.name

    def place_of(self, values: ArrayLike) -> Any:
        """Return the coordinate at which a value is drawn, or those of an array of values."""
        if self.is_log:
            return np.log10(np.add(values, self._log_shift))
        return np.asarray(values, float)

    def value_at(self, places: ArrayLike) -> Any:
        """Return the value that is drawn at a coordinate. This is the inverse of `place_of`."""
        if self.is_log:
            return np.power(10.0, places) - self._log_shift
        return np.asarray(places, float)

    def share(self, value: float) -> float:
        """Return how far along the axis a value lies, from 0 to 1."""
        start, end = self.place_of([self.low, self.high])
        return float((self.place_of(value) - start) / (end - start))

    def at_share(self, shares: ArrayLike) -> Any:
        """Return the value that lies this far along the axis. This is the inverse of `share`."""
        start, end = self.place_of([self.low, self.high])
        return self.value_at(start + np.multiply(shares, end - start))

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high

    def ticks(self, most: int) -> list[Tick]:
        """Return up to `most` ticks at round numbers, or else all the names that are in range."""
        if self.names is not None:
            return [tick for tick in self.names if self.holds(tick.value)]
        numbers = log_numbers(self.low, self.high, most) if self.is_log else []
        if numbers[:2] == [0, 1] and self.share(1) * most < _LEAST_GAP_AFTER_ZERO:
            numbers.remove(1)  # The two labels would overlap.
        return ticks_at(numbers or round_numbers(self.low, self.high, most, self.is_whole))

    @property
    def _log_shift(self) -> int:
        """A count can be zero, which has no logarithm. So 1 is added to every count first."""
        return 1 if self.is_whole else 0


@dataclass(frozen=True, eq=False)
class Curve:
    """A line through the points (xs[i], ys[i]). The xs are whole numbers, and rise."""

    xs: Numbers
    ys: Numbers
    name: str = ""
    colour: int | None = None  # its number among the palette's series, or None for the colour of text
    is_dashed: bool = False
    is_bold: bool = False
    is_filled: bool = False  # whether the room under it is tinted
    tells_end: bool = False  # whether the legend gives its last value too

    @property
    def is_jagged(self) -> bool:
        """Whether it leaps up and down so often that a thick line would fill the chart."""
        if len(self.ys) == 0:
            return False
        rises_and_falls = np.abs(np.diff(self.ys)).sum()
        return bool(rises_and_falls > _MOST_SWINGS * np.ptp(self.ys))

    def y_at(self, x: float) -> float | None:
        """Return the y of the last point that is not right of `x`, or None if `x` is beyond either end."""
        if len(self.xs) == 0 or not self.xs[0] <= x <= self.xs[-1]:
            return None
        y: float = self.ys[np.searchsorted(self.xs, int(x), side="right") - 1].item()
        return y

    def only(self, points: slice | Numbers) -> "Curve":
        """Return the curve with only the points that have these indexes."""
        return replace(self, xs=self.xs[points], ys=self.ys[points])


class Box(NamedTuple):
    """A bar that stands on the x axis."""

    left: float
    right: float
    height: float
    name: str  # in the legend
    colour: int  # its number among the palette's series
    caption: str  # above it, if there is room
    description: str  # in the readout
    is_hollow: bool = False

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2


class Divider(NamedTuple):
    """An upright line that says where something begins."""

    x: float
    name: str


@dataclass(frozen=True, eq=False)
class Plot:
    """Some curves, or some boxes, that share two axes."""

    x: Axis
    y: Axis
    curves: Sequence[Curve] = ()
    boxes: Sequence[Box] = ()
    spelling: str = ",d"  # the format in which people read a curve's values
    divider: Divider | None = None

    @property
    def has_dots(self) -> bool:
        """Whether the x axis is so short that each point of a curve is drawn as a dot."""
        return self.x.high - self.x.low <= _MOST_DOTS

    def reading(self, curve: Curve, x: float) -> str:
        """Return a curve's value at `x` as people read it, or a dash if it has none there."""
        y = curve.y_at(x)
        return "–" if y is None else format(y, self.spelling)

    def legend_value(self, curve: Curve, x: float) -> str:
        """Return what the legend says of a curve at `x`."""
        if not curve.tells_end or not len(curve.xs):
            return self.reading(curve, x)
        at_end = f"{self.reading(curve, curve.xs[-1])} at its end"
        if x >= curve.xs[-1]:
            return at_end
        return f"{at_end}, {self.reading(curve, x)} at this step"


def extremes_of(curves: Sequence[Curve]) -> tuple[float, float]:
    """Return the lowest and the highest y of all the curves, or two zeros if they have no points."""
    with_points = [curve.ys for curve in curves if len(curve.ys)]
    lowest = min((float(ys.min()) for ys in with_points), default=0)
    highest = max((float(ys.max()) for ys in with_points), default=0)
    return lowest, highest


def value_axis(name: str, curves: Sequence[Curve], *, is_whole: bool, is_log: bool = False) -> Axis:
    """Return a y axis that holds the curves. It starts at zero, so that twice as high means twice as much.

    It is on a log scale only if that is asked for, and every value has a place on one.
    """
    lowest, highest = extremes_of(curves)
    if is_log and lowest > 0 and not is_whole:
        axis = Axis(name, low=lowest / 2, high=highest, is_log=True)
    else:
        is_log = is_log and is_whole and lowest >= 0
        high = highest if highest > 0 else 1
        axis = Axis(name, low=min(0, lowest), high=high, is_log=is_log, is_whole=is_whole)
    return replace(axis, high=float(axis.at_share(_HEADROOM)))
