"""A token's family tree: the token on top, and its base symbols along the bottom."""

from dataclasses import dataclass
from itertools import accumulate

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from bpe_explorer.analysis.family import Tree
from bpe_explorer.core.display import label
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import PADDING, draw_box, draw_centred, fitted
from bpe_explorer.ui.widgets.labels import show_token_tip

_MARGIN = 10
_CHIP = 18
_ROW = 37
_LEAST_COLUMN = 24


@dataclass(frozen=True)
class Node:
    token: int
    text: str
    box: QRectF
    level: int = 0
    step: int = 0
    parts: tuple["Node", ...] = ()


class TokenTree(QWidget):
    token_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__(accessibleName="The token's family tree", mouseTracking=True)
        self.nodes: list[Node] = []  # the root is last
        self._tokenizer: Tokenizer | None = None

    def show_tree(self, tokenizer: Tokenizer | None, tree: Tree | None) -> None:
        self._tokenizer, self.nodes = tokenizer, []
        if not tokenizer or not tree:
            self.setFixedSize(0, 0)
            return

        def node(token: int, x: float, room: float, step: int = 0, *parts: Node) -> Node:
            text, level = label(tokenizer.token(token)), max((part.level + 1 for part in parts), default=0)
            width = min(room, fitted(text)[1] + 2 * PADDING + 2)
            self.nodes.append(
                Node(
                    token, text, QRectF(round(x - width / 2), -level * _ROW, width, _CHIP), level, step, parts
                )
            )
            return self.nodes[-1]

        widths = (max(_LEAST_COLUMN, fitted(label(tokenizer.token(leaf)))[1] + 12) for leaf in tree.leaves)
        edges = list(accumulate(widths, initial=_MARGIN))
        tops = [
            node(leaf, (edges[at] + edges[at + 1]) / 2, edges[at + 1] - edges[at])
            for at, leaf in enumerate(tree.leaves)
        ]
        for branch in tree.branches:
            low, high = edges[branch.first], edges[branch.stop]
            parts = tops[branch.first], tops[branch.middle]
            tops[branch.first] = node(branch.token, (low + high) / 2, high - low - 2, branch.step, *parts)
        depth = self.nodes[-1].level * _ROW
        for each in self.nodes:
            each.box.translate(0, depth + _MARGIN)
        self.setFixedSize(edges[-1] + 2 * _MARGIN, depth + _CHIP + 2 * _MARGIN)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            for each in self.nodes:
                if each.parts:
                    self._paint_join(painter, each, colours)
            painter.setFont(theme.token_font())
            for each in self.nodes:
                draw_box(
                    painter, each.box, colours.chip, colours.selected if each is self.nodes[-1] else None
                )
                painter.setPen(colours.ink)
                draw_centred(painter, each.box, each.text)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        is_over = self._token_at(event.position()) is not None
        self.setCursor(Qt.CursorShape.PointingHandCursor if is_over else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (token := self._token_at(event.position())) is not None:
            self.token_clicked.emit(token)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        show_token_tip(event, self, self._tokenizer, self._token_at(QPointF(event.pos())))
        return True

    def _paint_join(self, painter: QPainter, node: Node, colours: theme.Theme) -> None:
        x, y = round(node.box.center().x()), round(node.box.bottom()) + 14
        left, right = (QPointF(round(part.box.center().x()), part.box.top()) for part in node.parts)
        painter.setPen(colours.muted)
        painter.setFont(theme.small_font())
        painter.drawPolyline([left, QPointF(left.x(), y), QPointF(right.x(), y), right])
        painter.drawLine(x, round(node.box.bottom()), x, y)
        painter.drawText(x + 3, y - 3, f"{node.step:,}")

    def _token_at(self, point: QPointF) -> int | None:
        return next((each.token for each in self.nodes if each.box.contains(point)), None)
