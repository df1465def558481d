"""Bytes per token against the vocabulary's size, which is on a log scale."""

import math

import numpy as np

from bpe_explorer.compare.sizes import Sizes
from bpe_explorer.figures.plots import Axis, Curve, Plot, short_number

X_TITLE, Y_TITLE = "Vocabulary size", "Bytes per token"
_POINTS = 300
_ROUND_SIZES = [factor * 10**power for power in range(7) for factor in (1, 2, 5)]


def along(size: float) -> float:
    return math.log10(max(1, size))


def size_plot(sizes: Sizes) -> Plot:
    low, high = int(sizes.by_step[0]), int(sizes.by_step[-1])
    steps = np.unique([sizes.step_for(round(size)) for size in np.geomspace(max(1, low), high, _POINTS)])
    curves = [
        Curve(
            np.log10(sizes.by_step[steps].clip(1)),
            curve.size / np.maximum(1, curve.tokens[steps]),
            curve.name,
            None if curve.is_corpus else at - sizes.curves[0].is_corpus,
            curve.is_corpus,
        )
        for at, curve in enumerate(sizes.curves)
    ]
    marked = [size for size in _ROUND_SIZES if low <= size <= high]
    ticks = (
        [(along(size), short_number(size)) for size in marked]
        if len(marked) > 1
        else [(along(size), f"{size:,}") for size in (low, high)]
    )
    highest = max((float(curve.ys.max()) for curve in curves), default=0) or 1
    x = Axis(X_TITLE, along(low), along(high + 0.1), ticks)
    return Plot(x, Axis.from_zero(Y_TITLE, 1.06 * highest, 7), curves)
