"""This file works out the part of a plot that is in view, as the user zooms and pans.

The user chooses a span of the x axis, and the y axis follows what is in it. A curve may have 200,000 points,
so it is also thinned to those that can be seen.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bpe_explorer.figures.plots import Axis, Curve, Numbers, Plot, extremes_of

_NARROWEST_SPAN = 2  # on an axis of whole numbers
_NARROWEST_SPAN_OF_NAMES = 0.5  # Names are one unit apart.
_COLUMNS = 400  # A long curve is cut into this many columns, and keeps two points of each.
_MARGIN_SHARE = 0.06  # of the y axis, which stays free above and below the curves


class AxisSpan(NamedTuple):
    """A part of the x axis."""

    low: float
    high: float


@dataclass(frozen=True)
class Zoom:
    """A whole plot, and the span of it that is in view. With no span, all of it is."""

    whole: Plot
    span: AxisSpan | None = None

    def of(self, plot: Plot) -> "Zoom":
        """Return the same zoom on another plot, or all of that plot if it does not have this span."""
        if self.span and plot.x.holds(self.span.low) and plot.x.holds(self.span.high):
            return Zoom(plot, self.span)
        return Zoom(plot)

    def closer(self, factor: float, around: float) -> "Zoom":
        """Magnify by `factor`, while the x `around` keeps its place. A factor below 1 zooms out."""
        start, length = self._shares
        fixed = min(max(self.whole.x.share(around), start), start + length)
        zoom = self._showing(fixed - (fixed - start) / factor, length / factor)
        narrowest = _NARROWEST_SPAN if self.whole.x.is_whole else _NARROWEST_SPAN_OF_NAMES
        if factor > 1 and zoom.span and zoom.span.high - zoom.span.low < narrowest:
            return self
        return zoom

    def panned(self, widths: float) -> "Zoom":
        """Move the view to the right by this share of its own width."""
        start, length = self._shares
        return self._showing(start + widths * length, length)

    def revealing(self, x: float) -> "Zoom":
        """Put `x` in the middle of the view, if it is out of view."""
        if self.x_axis.holds(x):
            return self
        _, length = self._shares
        return self._showing(self.whole.x.share(x) - length / 2, length)

    @property
    def x_axis(self) -> Axis:
        """The part of the x axis that is in view. If it counts something, it ends at whole numbers."""
        axis = self.whole.x
        if not self.span:
            return axis
        if not axis.is_whole:
            return replace(axis, low=self.span.low, high=self.span.high)
        low = round(self.span.low)
        return replace(axis, low=low, high=max(low + 1, round(self.span.high)))

    def in_view(self) -> Plot:
        """Return what must be drawn."""
        x_axis = self.x_axis
        curves = [_thinned(_between(curve, x_axis), x_axis) for curve in self.whole.curves]
        boxes = [box for box in self.whole.boxes if box.right > x_axis.low and box.left < x_axis.high]
        return replace(self.whole, x=x_axis, y=self._y_axis_for(curves), curves=curves, boxes=boxes)

    def _y_axis_for(self, curves: list[Curve]) -> Axis:
        """Fit the y axis to the curves in view. It leaves zero only gradually, as the view narrows."""
        axis = self.whole.y
        if not self.span or not any(len(curve.ys) for curve in curves):
            return axis
        lowest, highest = extremes_of(curves)
        _, length = self._shares
        narrowness = 1 - length**2  # This is 0 when all is in view, and near 1 when very little is.
        bottom = axis.share(lowest) * narrowness
        top = axis.share(highest)
        if top <= bottom:
            return axis
        margin = (top - bottom) * _MARGIN_SHARE
        low, high = axis.at_share([max(0, bottom - margin), top + margin]).tolist()
        return replace(axis, low=low, high=high)

    @property
    def _shares(self) -> tuple[float, float]:
        """Where the view starts and how long it is, as shares of the whole x axis."""
        if not self.span:
            return 0, 1
        start = self.whole.x.share(self.span.low)
        return start, self.whole.x.share(self.span.high) - start

    def _showing(self, start: float, length: float) -> "Zoom":
        """Return the zoom on these shares of the x axis, moved if need be to lie inside it."""
        if round(length, 9) >= 1:
            return Zoom(self.whole)
        axis = self.whole.x
        start = min(max(start, 0), 1 - length)
        low, high = axis.at_share([start, start + length]).clip(axis.low, axis.high).tolist()
        return Zoom(self.whole, AxisSpan(low, high))


def _between(curve: Curve, axis: Axis) -> Curve:
    first = np.searchsorted(curve.xs, axis.low, side="left")
    stop = np.searchsorted(curve.xs, axis.high, side="right")
    return curve.only(slice(first, stop))


def _thinned(curve: Curve, axis: Axis) -> Curve:
    """Keep the curve's two ends, and the highest and the lowest point of each column. So no peak is lost."""
    last = len(curve.xs) - 1
    if last < 2 * _COLUMNS:
        return curve
    left_edges = axis.at_share(np.arange(_COLUMNS) / _COLUMNS)
    starts = np.union1d([0], np.searchsorted(curve.xs, left_edges).clip(max=last))
    peaks = _first_in_each_column(curve.ys, starts, np.maximum.reduceat(curve.ys, starts))
    troughs = _first_in_each_column(curve.ys, starts, np.minimum.reduceat(curve.ys, starts))
    return curve.only(np.unique(np.concatenate([[0, last], peaks, troughs])))


def _first_in_each_column(ys: Numbers, starts: Numbers, wanted: Numbers) -> Numbers:
    """Return, for each column, the index of its first y that equals the column's `wanted` value."""
    lengths = np.diff(starts, append=len(ys))
    matches = np.flatnonzero(ys == np.repeat(wanted, lengths))
    return matches[np.searchsorted(matches, starts)]
