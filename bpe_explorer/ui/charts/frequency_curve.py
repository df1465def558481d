"""How often a token occurs in the corpus at each step, as later merges eat it."""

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


class FrequencyCurve(QWidget):
    """Its cursor is one more handle on the step."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(accessibleName="The token's frequency at each step")
        self._workspace = workspace
        self.life = Lifespan(np.zeros(1, np.int64), 0)
        self.setFixedHeight(88)
        self.setMinimumWidth(220)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        workspace.step_changed.connect(self.update)

    @property
    def reading(self) -> str:
        return self.life.reading(self._workspace.step)

    def show_frequencies(self, frequencies: Ints, born: int) -> None:
        self.life = Lifespan(frequencies, born)
        self.update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        colours, area, life = theme.current(), self._area, self.life
        plot = life.plot("", max(2, round(area.width()) + 1))
        xs = area.left() + area.width() * plot.curves[0].xs
        ys = area.bottom() - area.height() * plot.curves[0].ys / plot.y.high
        points = list(map(QPointF, xs.tolist(), ys.tolist()))
        with QPainter(self) as painter:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colours.tokens[1])
            painter.drawPolygon(QPolygonF([area.bottomLeft(), *points, area.bottomRight()]))
            painter.setPen(colours.ink)
            painter.drawPolyline(points)
            painter.setFont(theme.small_font())
            painter.drawText(QPointF(area.left(), 14), self.reading)
            painter.setPen(colours.muted)
            box = QRectF(area.left(), area.bottom() + 2, area.width(), 14)
            painter.drawText(box, Qt.AlignmentFlag.AlignLeft, f"step {life.born:,}")
            painter.drawText(box, Qt.AlignmentFlag.AlignRight, f"{life.last:,}")
            painter.setPen(QPen(colours.accent, 2))
            x = round(area.left() + area.width() * life.along(self._workspace.step))
            painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
            if self.hasFocus():
                draw_outline(painter, QRectF(self.rect()).adjusted(4, 0, -4, 0), colours.ink)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            along = (round(event.position().x()) - self._area.left()) / max(1, self._area.width())
            self._workspace.set_step(int(self.life.steps_at(np.array([along]))[0]))

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (step := place_after(event, self._workspace.step, self.life.born, self.life.last)) is None:
            super().keyPressEvent(event)
        else:
            self._workspace.set_step(step)
            self.setAccessibleDescription(self.reading)

    @property
    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(12, 22, -14, -20)
