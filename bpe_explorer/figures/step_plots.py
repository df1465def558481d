"""This file plots the main chart's three measures against the step. Step k is the state after k merges.

The window and the SVG chart both draw these plots.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.training.corpus_stats import CorpusStats
from bpe_explorer.figures.plots import Axis, Curve, Plot, Tick, round_numbers, round_ticks, short_number

# A curve is drawn through a sample of the steps, spread in two ways.
_LOG_SPREAD_POINTS = 240
_EVEN_SPREAD_POINTS = 80
# A curve that should fall, but rises more often than this, is jagged. Only some of its points are kept.
_MOST_RISES = 12
_JAGGED_STRIDE = 8
_MOST_STEP_TICKS = 5
_HEADROOM = 1.04  # The y axis is this many times as high as the highest point.


@dataclass(frozen=True)
class Series:
    """One measure, which has a value at each step from `first_step` on."""

    title: str
    first_step: int
    # This gives the values at some steps. It is None if there is nothing to measure, such as no corpus.
    values: Callable[[Ints], NDArray[np.generic]] | None
    spelling: str = ",d"  # the format of a value
    spans_magnitudes: bool = False  # whether it runs over many powers of ten, and so suits a log scale

    def reading(self, step: int) -> str:
        """Return the value at a step as people read it, or a dash if there is none."""
        if self.values is None or step < self.first_step:
            return "–"
        value = self.values(np.array([step])).item()
        return format(value, self.spelling)


@dataclass(frozen=True)
class StepScale:
    """The x axis, from step 0 to the `last`. On a log scale, x is the logarithm of step + 1."""

    last: int
    is_logarithmic: bool

    def along(self, step: int) -> float:
        """Return the x of a step."""
        return math.log10(step + 1) if self.is_logarithmic else step

    def step_at(self, along: float) -> int:
        """Return the step that is nearest to an x."""
        return round(10**along - 1 if self.is_logarithmic else along)

    @property
    def axis(self) -> Axis:
        if self.is_logarithmic and self.last >= 10:
            digits = len(str(self.last))
            marked = [0] + [10**power for power in range(digits)]
        else:
            numbers = round_numbers(self.last, _MOST_STEP_TICKS)
            marked = [round(number) for number in numbers if number == round(number)]  # Steps are whole.
        ticks = [Tick(self.along(step), short_number(step)) for step in marked]
        return Axis("Step", low=0, high=self.along(max(1, self.last)), ticks=ticks)


def measures_of(stats: CorpusStats | None, text_tokens: Callable[[Ints], Ints] | None) -> list[Series]:
    """Return the three measures: two of the corpus, and the tokens of the user's text at given steps."""

    def bytes_per_token(steps: Ints) -> NDArray[np.float64]:
        assert stats
        ratios: NDArray[np.float64] = stats.cut.size / np.maximum(1, stats.totals[steps])
        return ratios

    def pair_counts(steps: Ints) -> Ints:
        assert stats
        return stats.counts[steps - 1]  # The first count is that of step 1.

    return [
        Series(
            "Corpus: bytes per token", first_step=0, values=bytes_per_token if stats else None, spelling=".2f"
        ),
        Series(
            "Count of the merged pair",
            first_step=1,
            values=pair_counts if stats else None,
            spans_magnitudes=True,
        ),
        Series("Your text: tokens", first_step=0, values=text_tokens),
    ]


def step_plot(series: Series, scale: StepScale, most_ticks: int = 3) -> Plot:
    """Return the curve of one measure, and its axes. The y axis has at most `most_ticks` ticks."""
    steps, values = _sample(series, scale)
    xs = np.log10(steps + 1) if scale.is_logarithmic else steps.astype(float)
    if len(values) == 0:
        return Plot(scale.axis, _y_axis(series, low=0, high=0, ticks=[]), [Curve(xs, values)])

    lowest = values.min()
    highest = values.max()
    spans_a_power_of_ten = lowest > 0 and highest >= 10 * lowest
    if scale.is_logarithmic and series.spans_magnitudes and spans_a_power_of_ten:
        low = math.floor(math.log10(lowest))
        high = math.log10(highest)
        y_axis = _y_axis(series, low, high, _power_ticks(low, int(high), most_ticks))
        return Plot(scale.axis, y_axis, [Curve(xs, np.log10(values))])
    y_axis = _y_axis(series, low=0, high=highest, ticks=round_ticks(highest, most_ticks))
    return Plot(scale.axis, y_axis, [Curve(xs, values)])


def _y_axis(series: Series, low: float, high: float, ticks: list[Tick]) -> Axis:
    """Return an axis with some room above `high`. It is at least one unit long."""
    return Axis(series.title, low, max(high * _HEADROOM, low + 1), ticks)


def _power_ticks(lowest_power: int, highest_power: int, most: int) -> list[Tick]:
    """Mark the powers of ten on a log scale, and skip some if there would be more than `most`."""
    powers = range(lowest_power, highest_power + 1)
    stride = math.ceil(len(powers) / most)
    return [Tick(power, short_number(10**power)) for power in powers[::stride]]


def _sample(series: Series, scale: StepScale) -> tuple[Ints, NDArray[np.float64]]:
    """Return the steps through which a curve is drawn, and its values there."""
    steps = _spread_steps(scale.last)
    steps = steps[steps >= series.first_step]
    if series.values is None or len(steps) == 0:
        return np.zeros(0, np.int64), np.zeros(0)
    values = series.values(steps).astype(float)
    if not series.spans_magnitudes:
        return steps, values

    # The counts of a corpus that the tokenizer was not trained on leap about. So each point shows the
    # highest value from its step up to the next point.
    rises = np.count_nonzero(np.diff(values) > 0)
    if rises > _MOST_RISES:
        steps = steps[::_JAGGED_STRIDE]
    first = steps[0]
    all_values = series.values(np.arange(first, scale.last + 1))
    peaks = np.maximum.reduceat(all_values, steps - first).astype(float)
    least = 1 if scale.is_logarithmic else 0  # Zero has no logarithm.
    return steps, peaks.clip(min=least)


def _spread_steps(last: int) -> Ints:
    """Return some steps from 0 to `last`, in order.

    Both spreads are used on either scale, as the curves turn sharply in the first few steps.
    """
    log_spread = np.geomspace(1, last + 1, _LOG_SPREAD_POINTS) - 1
    even_spread = np.linspace(0, last, _EVEN_SPREAD_POINTS)
    rounded = np.append(log_spread, even_spread).round().astype(np.int64)
    # np.unique would do this, but its first call imports a module, which would delay the launch.
    return np.array(sorted(set(rounded.tolist())))
