"""A ring around the panel that a lesson is speaking of."""

from PySide6.QtCore import QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QRegion
from PySide6.QtWidgets import QWidget

from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.widgets import theme

_LINE_WIDTH = 3
_CORNER_RADIUS = 5
_OVERHANG = 4  # The ring reaches this many pixels beyond its panel.
_FOLLOW_MILLISECONDS = 50


class PanelRing(QWidget):
    """The ring lies on top of the window's other widgets, and lets the mouse through."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.target: QWidget | None = None
        # A panel is not told when one of its ancestors moves, so the ring has to keep looking.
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
        inset = _LINE_WIDTH / 2
        ring = QRectF(self.rect()).adjusted(inset, inset, -inset, -inset)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme.current().selected, _LINE_WIDTH))
            painter.drawRoundedRect(ring, _CORNER_RADIUS, _CORNER_RADIUS)

    def _follow(self) -> None:
        """Move to the target, or hide while that is out of sight or in a floating dock."""
        target = self.target
        if not target or not target.isVisible() or target.window() is not self.window():
            self.hide()
            return
        panel = _part_in_view(target)
        place = panel.adjusted(-_OVERHANG, -_OVERHANG, _OVERHANG, _OVERHANG).intersected(self.window().rect())
        if place != self.geometry():
            self.setGeometry(place)
            # The middle is cut out, so that the ring is not painted again with everything that it surrounds.
            band = 2 * _LINE_WIDTH
            middle = self.rect().adjusted(band, band, -band, -band)
            self.setMask(QRegion(self.rect()) - QRegion(middle))
        self.show()


def _part_in_view(widget: QWidget) -> QRect:
    """Return the widget's place in its window, without any part that is scrolled out of sight."""
    part = widget.rect()
    while not widget.isWindow():
        parent = widget.parentWidget()
        assert parent
        part = part.translated(widget.pos()).intersected(parent.rect())
        widget = parent
    return part
