"""A token's family tree as a figure."""

from functools import partial

from bpe_explorer.analysis.tokens.family import Tree
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.figures.canvas import Canvas
from bpe_explorer.figures.figure import Figure
from bpe_explorer.figures.fonts import Font
from bpe_explorer.figures.tree_layout import Node, lay_out_tree

_TOKENS, _STEPS = Font(16, is_fixed=True), Font(10.5)


def tree_figure(name: str, tokenizer: Tokenizer, tree: Tree) -> Figure:
    nodes = lay_out_tree(tokenizer, tree, _TOKENS.metrics)
    root = nodes[-1]
    made = f"made at step {root.step:,}" if root.parts else "made by no merge"
    return Figure(
        f"The family tree of “{root.text}”", partial(_draw, nodes), f"Token {root.token}, {made} · {name}"
    )


def _draw(nodes: list[Node], canvas: Canvas) -> None:
    colours = canvas.colours
    for node in nodes:
        for points in node.lines:
            canvas.line(points, colours.muted)
        if node.parts:
            canvas.text(
                (node.fork[0] + 4, node.fork[1] - 8), f"{node.step:,}", _STEPS, colours.muted, "start"
            )
    for node in nodes:
        fill = colours.tokens[1] if node is nodes[-1] else colours.tokens[0] if node.parts else colours.chip
        canvas.box(node.box, fill)
        canvas.text(node.box.centre, _TOKENS.elided(node.text, node.box.width - 2), _TOKENS)
