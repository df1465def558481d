"""Where the tokens of a family tree stand: the token on top, and its base symbols along the bottom."""

from dataclasses import dataclass
from itertools import accumulate

from bpe_explorer.analysis.tokens.family import Tree
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label, visible
from bpe_explorer.figures.direction import visual_order
from bpe_explorer.figures.geometry import Metrics, Point, Rect

_PADDING = 8  # of a token, both sides together


@dataclass(frozen=True)
class Node:
    token: int
    text: str
    box: Rect
    step: int = 0
    parts: tuple["Node", ...] = ()

    @property
    def fork(self) -> Point:
        """Where its stem meets the bar between its parts."""
        return round(self.box.centre[0]), round(self.box.bottom + 0.78 * self.box.height)

    @property
    def lines(self) -> list[list[Point]]:
        if not self.parts:
            return []
        (x, y), (one, other) = self.fork, ((round(part.box.centre[0]), part.box.top) for part in self.parts)
        return [[one, (one[0], y), (other[0], y), other], [(x, self.box.bottom), (x, y)]]


def lay_out_tree(tokenizer: Tokenizer, tree: Tree, font: Metrics) -> list[Node]:
    """The root is last. A right-to-left token is mirrored."""
    root = tree.branches[-1].token if tree.branches else tree.leaves[0]
    ((_, leftward),) = visual_order([visible(tokenizer.token(root).data)])
    widths = [max(font.height + 7, font.width_of(label(tokenizer.token(leaf))) + 12) for leaf in tree.leaves]
    edges, row = list(accumulate(widths, initial=0.0)), 2 * font.height + 3
    levels, heights = [], [0] * len(tree.leaves)
    for branch in tree.branches:
        heights[branch.first] = 1 + max(heights[branch.first], heights[branch.middle])
        levels.append(heights[branch.first])
    nodes: list[Node] = []

    def add(token: int, first: int, stop: int, level: int, step: int = 0, *parts: Node) -> Node:
        text, middle = label(tokenizer.token(token)), (edges[first] + edges[stop]) / 2
        width = round(min(edges[stop] - edges[first] - 2, font.width_of(text) + _PADDING))
        left = round((edges[-1] - middle if leftward else middle) - width / 2)
        nodes.append(
            Node(token, text, Rect(left, (heights[0] - level) * row, width, font.height + 1), step, parts)
        )
        return nodes[-1]

    tops = [add(leaf, at, at + 1, 0) for at, leaf in enumerate(tree.leaves)]
    for branch, level in zip(tree.branches, levels, strict=True):
        parts = tops[branch.first], tops[branch.middle]
        tops[branch.first] = add(branch.token, branch.first, branch.stop, level, branch.step, *parts)
    return nodes
