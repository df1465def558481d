"""A token's family tree: the token on top, and its base symbols along the bottom."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from bpe_explorer.analysis.tokens.family import Tree
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.figures.geometry import Metrics
from bpe_explorer.figures.tree_layout import Node, lay_out_tree
from bpe_explorer.ui.figures.pickable import Pickable, Spot, draw_lines
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import draw_box, draw_centred, fitted

_ROOM_FOR_STEP = 10  # beside the last stem


class TokenTree(Pickable):
    def __init__(self) -> None:
        super().__init__("The token's family tree")
        self.nodes: list[Spot] = []  # from the root down, row by row
        self._layout: list[Node] = []

    def show_tree(self, tokenizer: Tokenizer | None, tree: Tree | None) -> None:
        font = Metrics(lambda text: fitted(text)[1], round(fitted("n")[2]))
        self._tokenizer, self._focused = tokenizer, 0
        self._layout = lay_out_tree(tokenizer, tree, font) if tokenizer and tree else []
        in_rows = sorted(self._layout, key=lambda node: (node.box.top, node.box.left))
        self.nodes = [Spot(self._in_pixels(node.box), node.token, node.text) for node in in_rows]
        right = max((node.box.right for node in in_rows), default=0)
        self._hold((right + _ROOM_FOR_STEP, in_rows[-1].box.bottom) if in_rows else None)

    def spots(self) -> list[Spot]:
        return self.nodes

    def _paint(self, painter: QPainter, colours: theme.Theme) -> None:
        painter.setPen(colours.muted)
        painter.setFont(theme.small_font())
        for node in self._layout:
            if node.parts:
                draw_lines(painter, node.lines)
                painter.drawText(QPointF(*node.fork) + QPointF(3, -3), f"{node.step:,}")
        painter.setPen(colours.ink)
        painter.setFont(theme.token_font())
        for node in self._layout:
            box = QRectF(*node.box)
            draw_box(painter, box, colours.chip, colours.selected if node is self._layout[-1] else None)
            draw_centred(painter, box, node.text)
