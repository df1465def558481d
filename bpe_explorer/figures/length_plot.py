"""The histogram of documents' lengths. No bar holds both documents that fit the context and longer ones."""

from itertools import pairwise

import numpy as np

from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.figures.plots import Axis, Box, Plot

_MOST_BARS = 40
_HEADROOM = 1.1
_LONG_TAIL = 20  # If the longest is this many times the median, the lengths go on a log scale.


def length_plot(rising_lengths: Ints, context: int | None) -> Plot:
    """Return the histogram. A bar holds the lengths from its `left` up to, but without, its `right`."""
    shortest = int(rising_lengths[0])
    stop = int(rising_lengths[-1]) + 1
    is_log = stop > _LONG_TAIL * (int(rising_lengths[len(rising_lengths) // 2]) + 1)
    if is_log:
        edges = set(np.geomspace(shortest + 1, stop + 1, _MOST_BARS + 1).round().astype(int) - 1)
    else:
        width = -(-stop // _MOST_BARS)
        start = 0 if context is None else (context + 1) % width - width  # Then the context is at an edge.
        edges = {max(0, edge) for edge in range(start, stop + width, width)}
    if context is not None and shortest <= context < stop - 1:
        edges.add(context + 1)

    boxes = []
    for left, right in pairwise(sorted(map(int, edges))):
        count = int(np.searchsorted(rising_lengths, right) - np.searchsorted(rising_lengths, left))
        if not count:
            continue
        span = counted(left, "token") if right == left + 1 else f"{left:,} to {right - 1:,} tokens"
        is_over = context is not None and left > context
        name = "Longer than the context" if is_over else "Documents" if context is None else "Fit the context"
        boxes.append(Box(left, right, count, name, int(is_over), "", f"{span}: {counted(count, 'document')}"))
    x_axis = Axis("Tokens", int(min(edges)), int(max(edges)), is_log=is_log, is_whole=True)
    y_axis = Axis("Documents", 0, _HEADROOM * max(box.height for box in boxes), is_whole=True)
    return Plot(x_axis, y_axis, boxes=boxes)
