"""The Story panel's small chart: how often one token occurs in the corpus, at each step since it was made.

The curve falls as later merges take the token into longer ones.
"""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from bpe_explorer.core.base.packed import Ints
from bpe_explorer.figures.lifespan import Lifespan
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.figures.keys import place_after
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import draw_outline

_HEIGHT = 88
_LEAST_WIDTH = 220
_TEXT_HEIGHT = 14


class FrequencyCurve(QWidget):
    """An upright line marks the window's current step. Dragging it, or the keys, change that step."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(accessibleName="The token's frequency at each step")
        self._workspace = workspace
        self.life = Lifespan(np.zeros(1, np.int64), born=0)
        self.setFixedHeight(_HEIGHT)
        self.setMinimumWidth(_LEAST_WIDTH)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        workspace.step_changed.connect(self.update)

    @property
    def reading(self) -> str:
        """The text above the curve, such as "22 at step 2, of 22 at most"."""
        return self.life.reading(self._workspace.step)

    def show_frequencies(self, frequencies: Ints, born: int) -> None:
        """Show a token's count at each step. The curve starts at `born`, the step that made the token."""
        self.life = Lifespan(frequencies, born)
        self.update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            self._paint_curve(painter, colours)
            self._paint_labels(painter, colours)
            self._paint_cursor(painter, colours)
            if self.hasFocus():
                draw_outline(painter, QRectF(self.rect()).adjusted(4, 0, -4, 0), colours.ink)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            area = self._curve_area
            share = (round(event.position().x()) - area.left()) / max(1, area.width())
            (step,) = self.life.steps_at(np.array([share]))
            self._workspace.set_step(int(step))

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = place_after(event, self._workspace.step, self.life.born, self.life.last)
        if step is None:
            super().keyPressEvent(event)
        else:
            self._workspace.set_step(step)
            self.setAccessibleDescription(self.reading)

    @property
    def _curve_area(self) -> QRectF:
        """The widget without its margins, which hold a line of text above the curve and one below it."""
        return QRectF(self.rect()).adjusted(12, 22, -14, -20)

    def _paint_curve(self, painter: QPainter, colours: theme.Theme) -> None:
        area = self._curve_area
        point_count = max(2, round(area.width()) + 1)  # one for each pixel
        plot = self.life.plot("", point_count)
        (curve,) = plot.curves
        xs = area.left() + area.width() * curve.xs
        ys = area.bottom() - area.height() * curve.ys / plot.y.high
        points = [QPointF(x, y) for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colours.tokens[1])
        painter.drawPolygon(QPolygonF([area.bottomLeft(), *points, area.bottomRight()]))
        painter.setPen(colours.ink)
        painter.drawPolyline(points)

    def _paint_labels(self, painter: QPainter, colours: theme.Theme) -> None:
        area = self._curve_area
        painter.setFont(theme.small_font())
        painter.setPen(colours.ink)
        painter.drawText(QPointF(area.left(), _TEXT_HEIGHT), self.reading)
        painter.setPen(colours.muted)
        below = QRectF(area.left(), area.bottom() + 2, area.width(), _TEXT_HEIGHT)
        painter.drawText(below, Qt.AlignmentFlag.AlignLeft, f"step {self.life.born:,}")
        painter.drawText(below, Qt.AlignmentFlag.AlignRight, f"{self.life.last:,}")

    def _paint_cursor(self, painter: QPainter, colours: theme.Theme) -> None:
        area = self._curve_area
        x = round(area.left() + area.width() * self.life.along(self._workspace.step))
        painter.setPen(QPen(colours.accent, 2))
        painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
