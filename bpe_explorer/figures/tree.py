"""This file draws a token's family tree: the token on top, and under each token the two that made it.

tree_layout.py says where the nodes stand.
"""

from bpe_explorer.analysis.tokens.family import Tree
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.figures.canvas import Canvas
from bpe_explorer.figures.figure import Figure
from bpe_explorer.figures.fonts import Font
from bpe_explorer.figures.tree_layout import Node, lay_out_tree

_TOKEN_FONT = Font(16, is_fixed=True)
_STEP_FONT = Font(10.5)
# The step of a merge is written to the right of its fork, and above it.
_STEP_SHIFT = 4
_STEP_RISE = 8
_LEAST_PADDING = 2  # of a token's label, both sides together
# These are indexes among the palette's colours for tokens.
_MERGED_COLOUR = 0
_ROOT_COLOUR = 1


def tree_figure(name: str, tokenizer: Tokenizer, tree: Tree) -> Figure:
    """Return the figure of a family tree. `name` is that of the tokenizer."""
    nodes = lay_out_tree(tokenizer, tree, _TOKEN_FONT.metrics)
    root = nodes[-1]
    made = f"made at step {root.step:,}" if root.parts else "made by no merge"
    return Figure(
        title=f"The family tree of “{root.text}”",
        draw=lambda canvas: _draw(canvas, nodes, root),
        caption=f"Token {root.token}, {made} · {name}",
    )


def _draw(canvas: Canvas, nodes: list[Node], root: Node) -> None:
    """Draw all the lines and steps first, so that the tokens lie over them."""
    colours = canvas.colours
    for node in nodes:
        for points in node.lines:
            canvas.line(points, colours.muted)
        if node.parts:
            fork_x, fork_y = node.fork
            place = (fork_x + _STEP_SHIFT, fork_y - _STEP_RISE)
            canvas.text(place, f"{node.step:,}", _STEP_FONT, colours.muted, anchor="start")

    for node in nodes:
        if node is root:
            fill = colours.tokens[_ROOT_COLOUR]
        elif node.parts:
            fill = colours.tokens[_MERGED_COLOUR]
        else:
            fill = colours.chip
        canvas.box(node.box, fill)
        label = _TOKEN_FONT.elided(node.text, node.box.width - _LEAST_PADDING)
        canvas.text(node.box.centre, label, _TOKEN_FONT)
