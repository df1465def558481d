"""This file gives each symbol of a text a colour, which is also that of every token that starts with it.

So a merge keeps its left part's colour and changes nothing else, and neighbours differ at every step:
going back through the steps, each gap that opens takes a colour unlike those on its two sides.

Symbols are what a text is spelled in before any merge, and gap i is before symbol i. A replay records the
step at which each gap closes. The final tokens are those between the gaps that never close.
"""

from bisect import bisect

import numpy as np

from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.trace import NEVER, Replay

COLOURS = 6  # A palette has this many colours for tokens.


def colours_of(replay: Replay, first: int, stop: int, tokens_before: int = 0) -> Ints:
    """Return a number below COLOURS for each symbol from `first` up to `stop`.

    If the replay is of a part of some longer text, `tokens_before` counts the final tokens before it.
    """
    # A colour depends on the whole final token around it. Gaps are counted from `start` below.
    start, _ = replay.final_token_around(first)
    _, end = replay.final_token_around(stop - 1)
    closes = replay.closes[start:end]
    tokens_before += int(np.count_nonzero(replay.closes[:start] >= NEVER))

    # The final tokens take the colours in turn. So does the one after them, which is a neighbour too.
    never_closed = np.flatnonzero(closes >= NEVER).tolist()
    open_gaps = [*never_closed, len(closes)]
    colours = [0] * (len(closes) + 1)
    for number, gap in enumerate(open_gaps, start=tokens_before):
        colours[gap] = number % COLOURS

    closed_count = len(closes) - len(never_closed)
    in_closing_order = np.argsort(closes, kind="stable")[:closed_count].tolist()
    for gap in reversed(in_closing_order):
        position = bisect(open_gaps, gap)
        left = open_gaps[position - 1]
        right = open_gaps[position]
        # The first try depends on the length of the left token, so that all the colours get used.
        colour = (colours[left] + gap - left + 1) % COLOURS
        while colour in (colours[left], colours[right]):
            colour = (colour + 1) % COLOURS
        colours[gap] = colour
        open_gaps.insert(position, gap)
    return np.array(colours[first - start : stop - start])
