"""A lifespan is how often a token occurs in the corpus at each step, as later merges use it up.

Step k is the state after k merges. A token is born at the step that makes it.
"""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.figures.plots import Axis, Curve, Plot, value_axis


@dataclass(frozen=True, eq=False)
class Lifespan:
    frequencies: Ints  # by step
    born: int  # the step that makes the token

    @property
    def last(self) -> int:
        """The last step."""
        return len(self.frequencies) - 1

    def reading(self, step: int) -> str:
        """Return the words that give the chart's value at a step."""
        step = min(step, self.last)
        return f"Step {step:,}: {counted(int(self.frequencies[step]), 'time')}"

    def plot(self, is_log: bool) -> Plot:
        """Return the curve, which starts just before the token is born, and its axes."""
        first = max(0, self.born - 1)
        curve = Curve(np.arange(first, self.last + 1), self.frequencies[first:], is_filled=True)
        x_axis = Axis("Step", low=first, high=max(first + 1, self.last), is_log=is_log, is_whole=True)
        return Plot(x_axis, value_axis("Count", [curve], is_whole=True), [curve])
