"""The base of the Compare tab's two charts: a pyqtgraph plot that follows the theme, and does not zoom."""

from PySide6.QtCore import QPointF
from PySide6.QtGui import QWheelEvent

from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.plotting import pg

_LEAST_HEIGHT = 140
_Y_AXIS_WIDTH = 58


class CompareChart(pg.PlotWidget):  # type: ignore[misc]
    """An empty plot with two axes. A subclass writes `_draw`, and calls `redraw` when its data changes."""

    def __init__(self, accessible_name: str) -> None:
        super().__init__(enableMenu=False)
        self.setAccessibleName(accessible_name)
        self.setProperty("card", True)
        self.setMinimumHeight(_LEAST_HEIGHT)
        self.plotItem.hideButtons()
        self.plotItem.setMouseEnabled(x=False, y=False)
        self.plotItem.disableAutoRange()
        self.plotItem.layout.setContentsMargins(4, 10, 14, 2)
        self.plotItem.showGrid(y=True, alpha=0.35)

        self._x_axis = self.plotItem.getAxis("bottom")
        self._y_axis = self.plotItem.getAxis("left")
        self._y_axis.setStyle(tickFont=theme.small_font(), maxTickLevel=0)
        self._y_axis.setWidth(_Y_AXIS_WIDTH)
        self._y_axis.enableAutoSIPrefix(False)
        self._x_axis.setStyle(tickFont=theme.small_font(), tickLength=3)
        theme.on_change(self.redraw)

    def redraw(self) -> None:
        colours = theme.current()
        self.plotItem.clear()
        self.setBackground(colours.surface)
        for axis in (self._y_axis, self._x_axis):
            axis.setPen(colours.line)
            axis.setTextPen(colours.muted)
        self._draw(colours)

    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _draw(self, colours: theme.Theme) -> None:
        """Fill the plot, which has just been cleared, and set the ranges of its axes."""
        raise NotImplementedError

    def _x_at(self, pixel: QPointF) -> float:
        """Return the value of the x axis at a pixel of the widget."""
        in_scene = self.mapToScene(pixel.toPoint())
        return float(self.plotItem.vb.mapSceneToView(in_scene).x())
