"""The main chart's three measures against the step."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.training.corpus_stats import CorpusStats
from bpe_explorer.figures.plots import Axis, Curve, Plot, round_numbers, short_number

_POINTS = 240
_COARSER = 8


@dataclass(frozen=True)
class Series:
    title: str
    first_step: int
    values: (
        Callable[[Ints], NDArray[np.generic]] | None
    )  # at these steps; None if there is nothing to measure
    spelling: str = ",d"
    spans_magnitudes: bool = False

    def reading(self, step: int) -> str:
        if not self.values or step < self.first_step:
            return "–"
        return format(self.values(np.array([step]))[0].item(), self.spelling)


@dataclass(frozen=True)
class StepScale:
    last: int
    is_logarithmic: bool

    def along(self, step: int) -> float:
        return math.log10(step + 1) if self.is_logarithmic else step

    def step_at(self, along: float) -> int:
        return round(10**along - 1 if self.is_logarithmic else along)

    @property
    def axis(self) -> Axis:
        powers = [0, *(10**power for power in range(len(str(self.last))))]
        marked = powers if self.is_logarithmic and self.last >= 10 else round_numbers(self.last, 5)
        ticks = [(self.along(round(step)), short_number(step)) for step in marked if step == round(step)]
        return Axis("Step", 0, self.along(max(1, self.last)), ticks)


def measures_of(stats: CorpusStats | None, text_tokens: Callable[[Ints], Ints] | None) -> list[Series]:
    return [
        Series(
            "Corpus: bytes per token",
            0,
            (lambda steps: stats.size / np.maximum(1, stats.totals[steps])) if stats else None,
            ".2f",
        ),
        Series(
            "Count of the merged pair",
            1,
            (lambda steps: stats.counts[steps - 1]) if stats else None,
            spans_magnitudes=True,
        ),
        Series("Your text: tokens", 0, text_tokens),
    ]


def step_plot(series: Series, scale: StepScale, most_ticks: int = 3) -> Plot:
    steps, values = _sampled(series, scale)
    low, high = (values.min(), values.max()) if len(values) else (0, 0)
    ticks: list[tuple[float, str]]
    if scale.is_logarithmic and series.spans_magnitudes and high >= 10 * low > 0:
        values, low, high = np.log10(values), math.floor(math.log10(low)), math.log10(high)
        stride = math.ceil((int(high) - low + 1) / most_ticks)
        ticks = [(power, short_number(10**power)) for power in range(low, int(high) + 1, stride)]
    else:
        low, ticks = 0, Axis.from_zero("", high, most_ticks).ticks * bool(len(values))
    curve = Curve(np.log10(steps + 1) if scale.is_logarithmic else steps.astype(float), values)
    return Plot(scale.axis, Axis(series.title, low, max(high * 1.04, low + 1), ticks), [curve])


def _sampled(series: Series, scale: StepScale) -> tuple[Ints, NDArray[np.float64]]:
    # Both spreads on either scale: the curves turn sharply in the first few steps.
    spread = np.append(np.geomspace(1, scale.last + 1, _POINTS) - 1, np.linspace(0, scale.last, _POINTS // 3))
    steps = np.array(
        sorted(set(map(round, spread.tolist())))
    )  # np.unique would delay the launch by an import
    steps = steps[steps >= series.first_step]
    if not series.values or not len(steps):
        return steps[:0], np.zeros(0)
    values = series.values(steps).astype(float)
    if series.spans_magnitudes:
        # An attached corpus's counts leap about, so each point is the highest until the next.
        steps = steps[::_COARSER] if (np.diff(values) > 0).sum() > _POINTS // 20 else steps
        every = series.values(np.arange(steps[0], scale.last + 1))
        values = np.maximum.reduceat(every, steps - steps[0]).astype(float).clip(scale.is_logarithmic)
    return steps, values
