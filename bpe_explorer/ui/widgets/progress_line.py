"""A thin progress bar. Qt's own repaints the whole window on the spot at each new value."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import draw_box


class ProgressLine(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(5)
        self._fraction: float | None = None

    def show_fraction(self, fraction: float | None) -> None:
        """None draws nothing, but keeps the room."""
        self._fraction = fraction
        self.update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        if self._fraction is not None:
            colours = theme.current()
            with QPainter(self) as painter:
                draw_box(painter, QRectF(self.rect()), colours.line)
                draw_box(
                    painter,
                    QRectF(0, 0, max(3, self.width() * self._fraction), self.height()),
                    colours.accent,
                )
