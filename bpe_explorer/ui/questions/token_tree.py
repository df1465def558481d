"""The drawing in the Token tab: a token on top, and under each token the two that were merged to make it.

`figures/tree_layout.py` says where everything goes, and this file paints it.
"""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from bpe_explorer.analysis.tokens.family import Tree
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.figures.geometry import Metrics
from bpe_explorer.figures.tree_layout import Node, lay_out_tree
from bpe_explorer.ui.figures.pickable import Pickable, Spot, draw_lines
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import draw_box, draw_centred, fitted

_ROOM_FOR_STEP = 10  # A step's number may reach this far past the rightmost token.
_STEP_OFFSET = QPointF(3, -3)  # A step's number stands above and to the right of its fork in the lines.


class TokenTree(Pickable):
    """A click on any token of the tree selects that token."""

    def __init__(self) -> None:
        super().__init__("The token's family tree")
        self.nodes: list[Spot] = []  # They go from the root down, row by row.
        self._layout: list[Node] = []  # The root is last.

    def show_tree(self, tokenizer: Tokenizer | None, tree: Tree | None) -> None:
        self._tokenizer = tokenizer
        self._focused = 0
        if not tokenizer or not tree:
            self._layout = []
            self.nodes = []
            self._resize_for(None)
            return
        self._layout = lay_out_tree(tokenizer, tree, _metrics_of_chips())
        in_rows = sorted(self._layout, key=lambda node: (node.box.top, node.box.left))
        self.nodes = [Spot(self._in_pixels(node.box), node.token, node.text) for node in in_rows]
        right = max(node.box.right for node in in_rows)
        bottom = in_rows[-1].box.bottom
        self._resize_for((right + _ROOM_FOR_STEP, bottom))

    def spots(self) -> list[Spot]:
        return self.nodes

    def _paint(self, painter: QPainter, colours: theme.Theme) -> None:
        painter.setPen(colours.muted)
        painter.setFont(theme.small_font(zoomed=False))
        for node in self._layout:
            if node.parts:
                draw_lines(painter, node.lines)
                painter.drawText(QPointF(*node.fork) + _STEP_OFFSET, f"{node.step:,}")
        painter.setPen(colours.ink)
        painter.setFont(theme.token_font(zoomed=False))
        for node in self._layout:
            box = QRectF(*node.box)
            is_root = node is self._layout[-1]
            draw_box(painter, box, colours.chip, outline=colours.selected if is_root else None)
            draw_centred(painter, box, node.text, zoomed=False)


def _metrics_of_chips() -> Metrics:
    """Return the measures of text as `draw_centred` draws it."""

    def width_of(text: str) -> int:
        return fitted(text, zoomed=False).width

    height = fitted("n", zoomed=False).height
    return Metrics(width_of=width_of, height=round(height))
