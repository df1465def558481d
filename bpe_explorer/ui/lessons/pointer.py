"""A ring around the panel that a lesson is speaking of."""

from PySide6.QtCore import QPoint, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QRegion
from PySide6.QtWidgets import QWidget

from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.widgets import theme

_WIDTH = 3
_OUTSIDE = 4
_FOLLOW_MILLISECONDS = 50


class Pointer(QWidget):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.target: QWidget | None = None
        # A panel is not told when one of its ancestors moves.
        timer = QTimer(self, interval=_FOLLOW_MILLISECONDS)
        timer.timeout.connect(self._follow)
        timer.start()
        self.hide()

    def point_at(self, target: QWidget | None) -> None:
        self.target = target
        self._follow()
        self.raise_()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme.current().selected, _WIDTH))
            inset = _WIDTH / 2
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(inset, inset, -inset, -inset), 5, 5)

    def _follow(self) -> None:
        target = self.target
        if not target or not target.isVisible() or target.window() is not self.window():
            self.hide()
            return
        place = QRect(target.mapTo(self.window(), QPoint()), target.size())
        place = place.adjusted(-_OUTSIDE, -_OUTSIDE, _OUTSIDE, _OUTSIDE) & self.window().rect()
        if place != self.geometry():
            self.setGeometry(place)
            # So that it is not painted again with everything that it surrounds.
            inside = self.rect().adjusted(2 * _WIDTH, 2 * _WIDTH, -2 * _WIDTH, -2 * _WIDTH)
            self.setMask(QRegion(self.rect()) - QRegion(inside))
        self.show()
