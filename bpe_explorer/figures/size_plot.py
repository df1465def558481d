"""This file plots each text's bytes per token against the vocabulary's size.

One tokenizer gives every size: its first k merges, called step k, are a smaller tokenizer.
"""

import numpy as np

from bpe_explorer.compare.sizes import Sizes
from bpe_explorer.figures.plots import Axis, Curve, Plot, value_axis


def size_plot(sizes: Sizes, is_log: bool, bold_curve: int | None = None) -> Plot:
    """Return a curve for each text, and the axes. The curve whose index is `bold_curve` is thicker.

    The corpus's curve is dashed and in the colour of text, and each file's has a colour of its own.
    """
    # A merge may add no token, so several steps can have one size. The last of them stands for it.
    is_last_of_its_size = np.append(np.diff(sizes.by_step) != 0, True)
    steps = np.flatnonzero(is_last_of_its_size)
    xs = sizes.by_step[steps]

    curves = []
    next_colour = 0
    for index, text in enumerate(sizes.curves):
        ys = text.bytes_per_token(steps)
        is_bold = index == bold_curve
        if text.is_corpus:
            curves.append(Curve(xs, ys, text.name, is_dashed=True, is_bold=is_bold))
        else:
            curves.append(Curve(xs, ys, text.name, colour=next_colour, is_bold=is_bold))
            next_colour += 1

    largest = max(sizes.largest, sizes.smallest + 1)  # The axis needs a length even for one size.
    x_axis = Axis("Vocabulary size", sizes.smallest, largest, is_log=is_log, is_whole=True)
    return Plot(x_axis, value_axis("Bytes per token", curves, is_whole=False), curves, spelling=".2f")
