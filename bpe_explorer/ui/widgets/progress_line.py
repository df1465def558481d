"""Panels show the progress of a job with this bar. Qt's own repaints the whole window at each new value."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import draw_box

# These are in pixels.
_HEIGHT = 5
_SHORTEST_BAR = 3


class ProgressLine(QWidget):
    """A thin progress bar, which keeps its room in the layout even while it shows nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(_HEIGHT)
        self._fraction: float | None = None

    def show_fraction(self, fraction: float | None) -> None:
        """Show how much is done, from 0 to 1, or show nothing if `fraction` is None."""
        self._fraction = fraction
        self.update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        if self._fraction is None:
            return
        colours = theme.current()
        done_width = max(_SHORTEST_BAR, self.width() * self._fraction)
        with QPainter(self) as painter:
            draw_box(painter, QRectF(self.rect()), colours.line)
            draw_box(painter, QRectF(0, 0, done_width, self.height()), colours.accent)
