"""How often a token occurs in the corpus at each step, as later merges eat it."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from bpe_explorer.core.packed import Ints
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme


class FrequencyCurve(QWidget):
    """The steps run from its birth, on a log scale. Its cursor is one more handle on the step."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(accessibleName="The token's frequency at each step")
        self._workspace = workspace
        self._frequencies: Ints = np.zeros(1, np.int64)
        self._born = 0
        self.setFixedHeight(88)
        self.setMinimumWidth(220)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        workspace.step_changed.connect(self.update)

    @property
    def reading(self) -> str:
        step = min(self._workspace.step, self._last)
        return f"{self._frequencies[step]:,} at step {step:,}, of {self._frequencies.max():,} at most"

    def show_frequencies(self, frequencies: Ints, born: int) -> None:
        self._frequencies, self._born = frequencies, born
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, area = theme.current(), self._area
        xs = np.arange(round(area.left()), round(area.right()) + 1)
        # Each pixel shows the highest of its steps, so that a short life is not missed.
        values = np.maximum.reduceat(self._frequencies, self._steps_at(xs))
        ys = area.bottom() - area.height() * values / max(1, self._frequencies.max())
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
            painter.drawText(box, Qt.AlignmentFlag.AlignLeft, f"step {self._born:,}")
            painter.drawText(box, Qt.AlignmentFlag.AlignRight, f"{self._last:,}")
            painter.setPen(QPen(colours.accent, 2))
            x = self._x_of(min(max(self._workspace.step, self._born), self._last))
            painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._workspace.set_step(int(self._steps_at(np.array([round(event.position().x())]))[0]))

    @property
    def _last(self) -> int:
        return len(self._frequencies) - 1

    @property
    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(12, 22, -14, -20)

    def _x_of(self, step: int) -> int:
        along = math.log(step - self._born + 1) / math.log(self._last - self._born + 2)
        return round(self._area.left() + self._area.width() * along)

    def _steps_at(self, xs: Ints) -> Ints:
        along = ((xs - self._area.left()) / max(1, self._area.width())).clip(0, 1)
        since_birth = ((self._last - self._born + 2) ** along + 1e-9).astype(np.int64) - 1
        steps: Ints = np.minimum(self._last, self._born + since_birth)
        return steps
