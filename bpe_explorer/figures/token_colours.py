"""A colour for each symbol, which is also the colour of every token that starts with it.

So a merge keeps its left part's colour and changes nothing else, and neighbours differ at every step:
going back through the steps, each gap that opens takes a colour unlike those on its two sides.
"""

from bisect import bisect

import numpy as np

from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.trace import NEVER, Replay

COLOURS = 6


def colours_of(replay: Replay, first: int, stop: int, tokens_before: int = 0) -> Ints:
    start = replay.final_token_around(first)[0]
    closes = replay.closes[start : replay.final_token_around(stop - 1)[1]]
    opened = [*np.flatnonzero(closes >= NEVER).tolist(), len(closes)]
    colours = [0] * (len(closes) + 1)
    for number, gap in enumerate(
        opened, tokens_before + int(np.count_nonzero(replay.closes[:start] >= NEVER))
    ):
        colours[gap] = number % COLOURS
    for gap in np.argsort(closes, kind="stable")[: len(closes) + 1 - len(opened)][::-1].tolist():
        place = bisect(opened, gap)
        left, right = opened[place - 1], opened[place]
        colour = (colours[left] + gap - left + 1) % COLOURS
        while colour in (colours[left], colours[right]):
            colour = (colour + 1) % COLOURS
        colours[gap] = colour
        opened.insert(place, gap)
    return np.array(colours[first - start : stop - start])
