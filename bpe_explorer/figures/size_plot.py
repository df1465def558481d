"""This file plots each text's bytes per token against the vocabulary's size, which is on a log scale.

One tokenizer gives every size: its first k merges, called step k, are a smaller tokenizer.
"""

import math

import numpy as np

from bpe_explorer.compare.sizes import Sizes
from bpe_explorer.figures.plots import Axis, Curve, Plot, Tick, short_number

X_TITLE = "Vocabulary size"
Y_TITLE = "Bytes per token"
_POINTS = 300  # at most, on each curve
_ROUND_SIZES = [factor * 10**power for power in range(7) for factor in (1, 2, 5)]  # 1, 2, 5, 10, … 5M
_SIZE_SLACK = 0.1  # The x axis goes this far past the largest size, so that it has a length even for one.
_HEADROOM = 1.06  # The y axis is this many times as high as the highest point.
_MOST_Y_TICKS = 7


def along(size: float) -> float:
    """Return the x of a vocabulary size."""
    return math.log10(max(1, size))


def size_plot(sizes: Sizes) -> Plot:
    """Return a curve for each text, and the axes."""
    curves = _curves(sizes)
    x_axis = Axis(
        X_TITLE, low=along(sizes.smallest), high=along(sizes.largest + _SIZE_SLACK), ticks=_size_ticks(sizes)
    )
    highest = max((float(curve.ys.max()) for curve in curves), default=0)
    if highest == 0:
        highest = 1
    return Plot(x_axis, Axis.from_zero(Y_TITLE, _HEADROOM * highest, _MOST_Y_TICKS), curves)


def _curves(sizes: Sizes) -> list[Curve]:
    """Return the corpus's curve dashed and in the colour of text, and each file's in a colour of its own."""
    evenly_spread_sizes = np.geomspace(max(1, sizes.smallest), sizes.largest, _POINTS)
    steps = np.unique([sizes.step_for(round(size)) for size in evenly_spread_sizes])
    xs = np.log10(sizes.by_step[steps].clip(min=1))
    curves = []
    next_colour = 0
    for text in sizes.curves:
        ys = text.bytes_per_token(steps)
        if text.is_corpus:
            curves.append(Curve(xs, ys, text.name, colour=None, is_dashed=True))
        else:
            curves.append(Curve(xs, ys, text.name, colour=next_colour))
            next_colour += 1
    return curves


def _size_ticks(sizes: Sizes) -> list[Tick]:
    """Mark the round sizes, or the two ends if there are not two round sizes between them."""
    round_sizes = [size for size in _ROUND_SIZES if sizes.smallest <= size <= sizes.largest]
    if len(round_sizes) >= 2:
        return [Tick(along(size), short_number(size)) for size in round_sizes]
    return [Tick(along(size), f"{size:,}") for size in (sizes.smallest, sizes.largest)]
