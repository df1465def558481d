"""The histogram of documents' lengths. No bar holds both documents that fit the context and longer ones."""

import math
from itertools import pairwise

import numpy as np

from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.figures.plots import Axis, Box, Plot

_MOST_BARS = 40
_HEADROOM = 1.1
_LONG_TAIL = 20  # If the longest is this many times the median, the lengths go on a log scale.
_FITTING_COLOUR = 0  # These are numbers among the palette's series.
_LONGER_COLOUR = 1


def length_plot(rising_lengths: Ints, context: int | None) -> Plot:
    """Return the histogram. A bar holds each length for which `left <= length < right`."""
    shortest = int(rising_lengths[0])
    median = int(rising_lengths[len(rising_lengths) // 2])
    longest = int(rising_lengths[-1])
    is_log = longest + 1 > _LONG_TAIL * (median + 1)
    edges = _growing_edges(shortest, longest) if is_log else _even_edges(longest, context)
    if context is not None and shortest <= context < longest:
        edges.add(context + 1)

    boxes = []
    for left, right in pairwise(sorted(edges)):
        count = int(np.searchsorted(rising_lengths, right) - np.searchsorted(rising_lengths, left))
        if count:
            boxes.append(_bar(left, right, count, context))
    x_axis = Axis("Tokens", min(edges), max(edges), is_log=is_log, is_whole=True)
    y_axis = Axis("Documents", 0, _HEADROOM * max(box.height for box in boxes), is_whole=True)
    return Plot(x_axis, y_axis, boxes=boxes)


def _growing_edges(shortest: int, longest: int) -> set[int]:
    """Return edges that are evenly spaced on a log scale. Zero has no log, so 1 is added to each length."""
    on_scale = np.geomspace(shortest + 1, longest + 2, _MOST_BARS + 1)
    return {round(edge) - 1 for edge in on_scale.tolist()}


def _even_edges(longest: int, context: int | None) -> set[int]:
    """Return edges that are evenly spaced from zero, but shifted so that a bar ends with the context."""
    width = math.ceil((longest + 1) / _MOST_BARS)
    start = 0 if context is None else (context + 1) % width - width
    return {max(0, edge) for edge in range(start, longest + 1 + width, width)}


def _bar(left: int, right: int, count: int, context: int | None) -> Box:
    if context is None:
        name, colour = "Documents", _FITTING_COLOUR
    elif left <= context:
        name, colour = "Fit the context", _FITTING_COLOUR
    else:
        name, colour = "Longer than the context", _LONGER_COLOUR
    span = counted(left, "token") if right == left + 1 else f"{left:,} to {right - 1:,} tokens"
    description = f"{span}: {counted(count, 'document')}"
    return Box(left, right, count, name, colour, caption="", description=description)
