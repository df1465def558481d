"""The chart on Compare's Size page: each file's bytes per token, against the size of the vocabulary.

The x axis is the logarithm of the size. An upright line, the cursor, marks the size that is chosen.
"""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from bpe_explorer.compare.sizes import Sizes
from bpe_explorer.figures.size_plot import X_TITLE, Y_TITLE, along, size_plot
from bpe_explorer.ui.charts.compare_chart import CompareChart
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.figures.keys import place_after
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.plotting import pg

_ARROW_KEY_SHARE = 0.05  # An arrow key changes the chosen size by this share of it.
_HIGHEST_X = 8  # A drag can go far past the chart, but the size must fit in a spin box.
_CURVE_WIDTH = 1.5
_BOLD_CURVE_WIDTH = 3.5


class SizeChart(CompareChart):
    """The mouse and the keys only ask for a size. The page then moves the cursor, with `point_at`."""

    size_chosen = Signal(object)  # It carries a number of tokens.

    def __init__(self) -> None:
        self.sizes: Sizes | None = None
        self.chosen = 0  # the size at the cursor
        self._bold_curve: int | None = None
        self._cursor = pg.InfiniteLine()
        super().__init__("Bytes per token, against the vocabulary's size")
        self.setCursor(Qt.CursorShape.SizeHorCursor)

    def show_curves(self, sizes: Sizes | None, bold_curve: int | None) -> None:
        """Show these curves. The one whose index is `bold_curve` is drawn thicker."""
        if sizes != self.sizes or bold_curve != self._bold_curve:
            self.sizes = sizes
            self._bold_curve = bold_curve
            self.redraw()

    def point_at(self, size: int) -> None:
        self.chosen = size
        self._cursor.setPos(along(size))
        self.setAccessibleDescription(f"{size:,} tokens")

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        size = None
        if self.sizes:
            stride = max(1, round(self.chosen * _ARROW_KEY_SHARE))
            size = place_after(event, self.chosen, self.sizes.smallest, self.sizes.largest, stride)
        if size is None:
            event.ignore()
        else:
            self.size_chosen.emit(size)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.sizes and event.buttons() & Qt.MouseButton.LeftButton:
            x = min(_HIGHEST_X, self._x_at(event.position()))
            self.size_chosen.emit(round(10**x))

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()  # pyqtgraph never saw the press, so it must not see the release.

    def _draw(self, colours: theme.Theme) -> None:
        self.plotItem.setLabel("left", Y_TITLE, color=colours.muted.name())
        self.plotItem.setLabel("bottom", X_TITLE, color=colours.muted.name())
        if not self.sizes:
            self._x_axis.setTicks([[]])
            return
        plot = size_plot(self.sizes)
        for index, curve in enumerate(plot.curves):
            colour = colours.ink if curve.colour is None else colours.of_series(curve.colour)
            width = _BOLD_CURVE_WIDTH if index == self._bold_curve else _CURVE_WIDTH
            style = Qt.PenStyle.DashLine if curve.is_dashed else Qt.PenStyle.SolidLine
            pen = pg.mkPen(colour, width=width, style=style)
            self.plotItem.addItem(pg.PlotCurveItem(curve.xs, curve.ys, pen=pen, antialias=True))
        self._cursor.setPen(pg.mkPen(colours.accent, width=2))
        self.plotItem.addItem(self._cursor)
        self._x_axis.setTicks([plot.x.ticks])
        self.plotItem.setRange(xRange=(plot.x.low, plot.x.high), yRange=(0, plot.y.high), padding=0.008)
