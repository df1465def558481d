"""A lifespan is how often a token occurs in the corpus at each step, as later merges use it up.

Step k is the state after k merges. A token is born at the step that makes it, and its age is the number of
steps since. The chart's x runs from 0 at its birth to 1 just past the last step, as the log of age + 1.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.packed import Ints
from bpe_explorer.figures.plots import Axis, Curve, Plot, Tick

_STEP_TICKS = 6
_MOST_FREQUENCY_TICKS = 5
_ROUNDING_SLACK = 1e-9  # A power that should be 3 may come out as 2.999…, and must not be cut down to 2.


@dataclass(frozen=True, eq=False)
class Lifespan:
    """One token's frequencies, and the scale on which they are drawn."""

    frequencies: Ints  # by step
    born: int  # the step that makes the token

    @property
    def last(self) -> int:
        """The last step."""
        return len(self.frequencies) - 1

    def reading(self, step: int) -> str:
        """Return the words that give the chart's value at a step."""
        step = min(step, self.last)
        return f"{self.frequencies[step]:,} at step {step:,}, of {self.frequencies.max():,} at most"

    def along(self, step: int) -> float:
        """Return the x of a step, from 0 to 1."""
        age = min(max(step, self.born), self.last) - self.born
        return math.log(age + 1) / math.log(self._age_past_the_end + 1)

    def steps_at(self, along: NDArray[np.float64]) -> Ints:
        """Return the step at each x. This is the inverse of `along`."""
        ages_plus_one = (self._age_past_the_end + 1) ** along.clip(0, 1)
        ages = (ages_plus_one + _ROUNDING_SLACK).astype(np.int64) - 1
        steps: Ints = np.minimum(self.last, self.born + ages)
        return steps

    def plot(self, title: str, points: int) -> Plot:
        """Return the curve, with this many points, and its axes."""
        xs = np.linspace(0, 1, points)
        # Each point shows the highest of the steps up to the next, so that a short life is not missed.
        ys = np.maximum.reduceat(self.frequencies, self.steps_at(xs)).astype(float)

        marked_steps = np.unique(self.steps_at(np.linspace(0, 1, _STEP_TICKS))).tolist()
        ticks = [Tick(self.along(step), f"{step:,}") for step in marked_steps]
        x_axis = Axis("Step, on a log scale from its birth", low=0, high=1, ticks=ticks)
        highest = max(1, float(self.frequencies.max()))
        return Plot(x_axis, Axis.from_zero(title, highest, _MOST_FREQUENCY_TICKS), [Curve(xs, ys)])

    @property
    def _age_past_the_end(self) -> int:
        return self.last + 1 - self.born
