"""This file lays out a token's family tree, for the window and for tree.py.

    low
  ┌──┴──┐       A branch is a token that a merge made. It stands above its two parts.
 lo     │
┌─┴─┐   │
l   o   w       The leaves are base symbols. They stand along the bottom, each in its own column.
"""

from dataclasses import dataclass
from itertools import accumulate

from bpe_explorer.analysis.tokens.family import Tree
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label, visible
from bpe_explorer.figures.direction import runs_leftward
from bpe_explorer.figures.geometry import Metrics, Point, Rect

_TOKEN_PADDING = 8  # beside a token's label, both sides together
_HEIGHT_PADDING = 1  # above and below it, together
_TOKEN_GAP = 2  # the least room between two tokens
_COLUMN_PADDING = 12  # A leaf's column is this much wider than its label,
_NARROWEST_COLUMN_PADDING = 7  # and at least this much wider than the font is high.
_LINES_PER_LEVEL = 2  # A level has a line of text for its tokens, and as much room again for their forks.
_LEVEL_GAP = 3
_FORK_DROP = 0.78  # from a token's box down to its fork, as a share of the box's height


@dataclass(frozen=True)
class Node:
    """One token of the tree, in its place. A leaf has no step and no parts."""

    token: int  # its id
    text: str
    box: Rect
    step: int = 0  # the number of the merge that made it
    parts: tuple["Node", ...] = ()  # the two tokens that the merge joined

    @property
    def fork(self) -> Point:
        """The point where its stem meets the bar between its parts."""
        return round(self.box.centre_x), round(self.box.bottom + _FORK_DROP * self.box.height)

    @property
    def lines(self) -> list[list[Point]]:
        """The lines that lead from it to its parts, each as a list of points."""
        if not self.parts:
            return []
        first, second = self.parts
        first_x = round(first.box.centre_x)
        second_x = round(second.box.centre_x)
        fork_x, fork_y = self.fork
        bar: list[Point] = [
            (first_x, first.box.top),
            (first_x, fork_y),
            (second_x, fork_y),
            (second_x, second.box.top),
        ]
        stem = [(fork_x, self.box.bottom), (fork_x, fork_y)]
        return [bar, stem]


@dataclass(frozen=True)
class _TreeGrid:
    """The columns and levels in which the tokens stand. The leaves are at level 0."""

    column_edges: list[float]  # Leaf i stands between edge i and edge i + 1.
    root_level: int
    font: Metrics
    is_mirrored: bool

    def box_for(self, text: str, first: int, stop: int, level: int) -> Rect:
        """Return the box of a token, centred over the leaves from `first` up to `stop`."""
        edges = self.column_edges
        room = edges[stop] - edges[first] - _TOKEN_GAP
        width = round(min(room, self.font.width_of(text) + _TOKEN_PADDING))
        centre = (edges[first] + edges[stop]) / 2
        if self.is_mirrored:
            centre = edges[-1] - centre
        level_height = _LINES_PER_LEVEL * self.font.height + _LEVEL_GAP
        top = (self.root_level - level) * level_height
        return Rect(round(centre - width / 2), top, width, self.font.height + _HEIGHT_PADDING)


def lay_out_tree(tokenizer: Tokenizer, tree: Tree, font: Metrics) -> list[Node]:
    """Return a node for each token, with the root last. The tree of a right-to-left token is mirrored."""
    leaf_texts = [label(tokenizer.token(leaf)) for leaf in tree.leaves]
    narrowest_column = font.height + _NARROWEST_COLUMN_PADDING
    column_widths = [max(narrowest_column, font.width_of(text) + _COLUMN_PADDING) for text in leaf_texts]
    levels = _levels_of_branches(tree)
    root = tree.branches[-1].token if tree.branches else tree.leaves[0]
    grid = _TreeGrid(
        column_edges=list(accumulate(column_widths, initial=0.0)),
        root_level=max(levels, default=0),
        font=font,
        is_mirrored=runs_leftward(visible(tokenizer.token(root).data)),
    )

    nodes = []
    for index, (leaf, text) in enumerate(zip(tree.leaves, leaf_texts, strict=True)):
        nodes.append(Node(leaf, text, grid.box_for(text, first=index, stop=index + 1, level=0)))

    # A branch joins the token that starts at leaf `first` to the one that starts at leaf `middle`.
    highest_from_leaf = list(nodes)
    for branch, level in zip(tree.branches, levels, strict=True):
        text = label(tokenizer.token(branch.token))
        box = grid.box_for(text, branch.first, branch.stop, level)
        parts = (highest_from_leaf[branch.first], highest_from_leaf[branch.middle])
        node = Node(branch.token, text, box, branch.step, parts)
        highest_from_leaf[branch.first] = node
        nodes.append(node)
    return nodes


def _levels_of_branches(tree: Tree) -> list[int]:
    """Put each branch one level above the higher of its parts. A tree lists each branch after its parts."""
    highest_from_leaf = [0] * len(tree.leaves)
    levels = []
    for branch in tree.branches:
        level = 1 + max(highest_from_leaf[branch.first], highest_from_leaf[branch.middle])
        highest_from_leaf[branch.first] = level
        levels.append(level)
    return levels
