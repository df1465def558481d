"""How often a token occurs in the corpus at each step, as later merges eat it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.packed import Ints
from bpe_explorer.figures.plots import Axis, Curve, Plot


@dataclass(frozen=True, eq=False)
class Lifespan:
    """The steps run from its birth, on a log scale from 0 to 1."""

    frequencies: Ints  # at each step
    born: int

    @property
    def last(self) -> int:
        return len(self.frequencies) - 1

    def reading(self, step: int) -> str:
        step = min(step, self.last)
        return f"{self.frequencies[step]:,} at step {step:,}, of {self.frequencies.max():,} at most"

    def along(self, step: int) -> float:
        age = min(max(step, self.born), self.last) - self.born
        return math.log(age + 1) / math.log(self.last - self.born + 2)

    def steps_at(self, along: NDArray[np.float64]) -> Ints:
        ages = ((self.last - self.born + 2) ** along.clip(0, 1) + 1e-9).astype(np.int64) - 1
        steps: Ints = np.minimum(self.last, self.born + ages)
        return steps

    def plot(self, title: str, points: int) -> Plot:
        along = np.linspace(0, 1, points)
        # Each point shows the highest of its steps, so that a short life is not missed.
        values = np.maximum.reduceat(self.frequencies, self.steps_at(along)).astype(float)
        marked = np.unique(self.steps_at(np.linspace(0, 1, 6))).tolist()
        x = Axis(
            "Step, on a log scale from its birth", 0, 1, [(self.along(step), f"{step:,}") for step in marked]
        )
        return Plot(
            x, Axis.from_zero(title, max(1, float(self.frequencies.max())), 5), [Curve(along, values)]
        )
