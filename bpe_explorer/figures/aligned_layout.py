"""Where each row's tokens stand, so that boundaries at the same place in the text are under each other."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bpe_explorer.compare.alignment import Alignment
from bpe_explorer.compare.rows import TokenizerRow

# An offset, and then a count for the tokens that start there too: an added space has no text of its own.
Edge = tuple[int, int]

_LEAST_ADVANCE = 3


@dataclass(frozen=True)
class Box:
    row: int
    index: int  # of the token
    left: Edge
    right: Edge
    label: str


@dataclass(frozen=True)
class Layout:
    """As one long line, which `lines` then breaks."""

    boxes: list[Box]
    x_of: dict[Edge, int]  # in ascending order
    crossed: set[Edge]  # by some token

    def lines(self, text: bytes, room: int) -> list[tuple[int, int]]:
        """Their first and last x. They end with the text's lines, or if they can where no token is cut."""
        edges, xs = list(self.x_of), list(self.x_of.values())
        lines, first = [], 0
        while first < len(edges) - 1:
            fitting = range(first + 1, max(first + 2, bisect_right(xs, xs[first] + room)))
            ends = (
                at for at in fitting if not edges[at][1] and text[edges[at][0] - 1 : edges[at][0]] == b"\n"
            )
            clean = (
                at
                for at in reversed(fitting)
                if edges[at] not in self.crossed and 2 * (xs[at] - xs[first]) > room
            )
            last = next(ends, None) or (
                next(clean, fitting[-1]) if fitting.stop < len(edges) else fitting[-1]
            )
            lines.append((xs[first], xs[last]))
            first = last
        return lines


def lay_out(alignment: Alignment, start: int, stop: int, width_of: Callable[[str], int]) -> Layout:
    boxes = [box for row in range(len(alignment.splits)) for box in _boxes(alignment, row, start, stop)]
    ending_at: defaultdict[Edge, list[Box]] = defaultdict(list)
    for box in boxes:
        ending_at[box.right].append(box)
    x_of: dict[Edge, int] = {}
    x = -_LEAST_ADVANCE
    for edge in sorted({*ending_at, *(box.left for box in boxes)}):
        x_of[edge] = x = max(
            [x + _LEAST_ADVANCE, *(x_of[box.left] + width_of(box.label) for box in ending_at[edge])]
        )
    order = {edge: at for at, edge in enumerate(x_of)}
    edges = list(x_of)
    return Layout(
        boxes, x_of, {edge for box in boxes for edge in edges[order[box.left] + 1 : order[box.right]]}
    )


def is_unknown(alignment: Alignment, box: Box) -> bool:
    split = alignment.splits[box.row]
    unknown = split.row.tokenizer.model.unknown if isinstance(split.row, TokenizerRow) else None
    return bool(split.tokens.ids[box.index] == unknown)


def _boxes(alignment: Alignment, row: int, start: int, stop: int) -> list[Box]:
    split = alignment.splits[row]
    tokens = split.tokens
    first = int(min(np.searchsorted(tokens.starts, start), tokens.firsts_from(np.array([start]))[0]))
    last = len(tokens) if stop == len(alignment.text) else int(np.searchsorted(tokens.starts, stop))
    last = min(last, first + 4 * (stop - start) + 8)  # a normaliser may make dozens of one character
    lefts: list[Edge] = []
    for offset in tokens.starts[first:last].clip(start).tolist():
        lefts.append((offset, 0) if not lefts or offset > lefts[-1][0] else (lefts[-1][0], lefts[-1][1] + 1))
    boxes = []
    for at, (left, end) in enumerate(zip(lefts, tokens.ends[first:last].clip(0, stop).tolist(), strict=True)):
        right = min([max((end, 0), (left[0], left[1] + 1)), *lefts[at + 1 : at + 2]])
        boxes.append(Box(row, first + at, left, right, split.label(first + at)))
    return boxes
