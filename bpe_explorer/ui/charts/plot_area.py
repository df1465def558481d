"""The part of a chart that pyqtgraph draws: two axes, the curves or boxes, and some upright lines.

It only draws. The `ChartView` that holds it takes the mouse and the keys, and says what is in view. Importing
this file imports pyqtgraph, which is slow, so only that view does so, and late.
"""

import html
from typing import Any

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QSizePolicy

from bpe_explorer.figures.plots import Axis, Box, Plot
from bpe_explorer.figures.ticks import Tick
from bpe_explorer.ui.charts.plot_items import BoxItems, CurveItems, cache_afresh
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.plotting import pg

_X_PADDING = 0.02  # This share of the x axis is added at each end, so that a dot there is drawn whole.
_TICK_ALPHA = 150  # out of 255
_TICK_LENGTH = 3  # pixels
_ABOVE_THE_CURVES = 10  # a z value
# These are in lines of the small font.
_ROOM_FOR_X_TICK = 3.6
_ROOM_FOR_Y_TICK = 1.9
_FEWEST_TICKS = 3
_MOST_TICKS = 11


class PlotArea(pg.GraphicsView):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(background=None)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.plot: Plot | None = None  # what is drawn

        # pyqtgraph's PlotItem has the same parts, but also builds a large menu that would never be shown.
        self._box = pg.ViewBox(enableMenu=False, enableMouse=False)
        self._box.disableAutoRange()
        self._x_axis = pg.AxisItem("bottom", linkView=self._box)
        self._y_axis = pg.AxisItem("left", linkView=self._box)
        self._grid = pg.GraphicsLayout()
        self._grid.setSpacing(0)
        self._grid.addItem(self._y_axis, row=0, col=0)
        self._grid.addItem(self._box, row=0, col=1)
        self._grid.addItem(self._x_axis, row=1, col=1)
        self.setCentralItem(self._grid)
        for axis in (self._x_axis, self._y_axis):
            axis.enableAutoSIPrefix(False)
            axis.setStyle(tickLength=_TICK_LENGTH, tickAlpha=_TICK_ALPHA, hideOverlappingLabels=False)
        self._box.setZValue(1)  # The curves cover the grid.

        self._curves = CurveItems(self._box)
        self._boxes = BoxItems(self._box)
        self._divider = self._add_line()
        # The name changes sides by itself, to whichever has more room.
        self._divider_name = pg.InfLineLabel(self._divider, position=1, anchors=[(0, 0), (1, 0)])
        self._mark = self._add_line()
        self._pointer = self._add_line()
        self._cursor = self._add_line()

    def draw(self, plot: Plot, outlined: Box | None) -> None:
        """Draw the plot afresh, in the theme that is in force and for the widget's present size."""
        self.plot = plot
        colours = theme.current()
        line = QFontMetrics(theme.small_font()).height()
        self.setBackground(colours.surface)
        self._grid.setContentsMargins(0, line // 2, line, line // 5)
        self._draw_y_axis(plot.y)
        width = max(1, self.width() - round(self._y_axis.maximumWidth()) - line)
        self._draw_x_axis(plot.x, width)
        # The y ticks reach across the plot, as a grid. pyqtgraph's own grid would hide the label of zero.
        self._y_axis.setStyle(tickLength=-width)

        x_low, x_high = plot.x.place_of([plot.x.low, plot.x.high])
        padding = _X_PADDING * (x_high - x_low) if plot.curves else 0
        y_range = plot.y.place_of([plot.y.low, plot.y.high]).tolist()
        self._box.setRange(xRange=(x_low - padding, x_high + padding), yRange=y_range, padding=0)
        self._curves.draw(plot)
        self._boxes.draw(plot, outlined, pixels_per_unit=width / (x_high - x_low))

        self._draw_divider(plot)
        self._mark.setPen(colours.selected, style=Qt.PenStyle.DashLine)
        self._pointer.setPen(colours.muted, style=Qt.PenStyle.DotLine)
        self._cursor.setPen(colours.accent, width=2 * theme.zoom())
        self._cursor.clearMarkers()
        self._cursor.addMarker("v", position=1, size=line)  # This is a handle, which invites a drag.
        self._grid.layout.activate()  # Then the pixels below are right even before the next paint.
        for axis in (self._x_axis, self._y_axis):
            cache_afresh(axis)

    def move_lines(self, cursor: float | None, mark: float | None, pointer: float | None) -> None:
        """Put each upright line at an x, or hide it. The curves are cached, and are not drawn again."""
        assert self.plot
        for line, x in ((self._cursor, cursor), (self._mark, mark), (self._pointer, pointer)):
            if x is not None and self.plot.x.holds(x):
                line.setPos(float(self.plot.x.place_of(x)))
                line.show()
            else:
                line.hide()

    def pixel_of(self, x: float) -> float:
        """Return how many pixels from the left edge an x is drawn."""
        assert self.plot
        return float(self._box.mapViewToScene(QPointF(float(self.plot.x.place_of(x)), 0)).x())

    def x_at(self, pixel: float) -> float:
        """Return the x that is drawn at this many pixels from the left edge, or else the nearest one."""
        assert self.plot
        axis = self.plot.x
        start, end = axis.place_of([axis.low, axis.high])
        place = self._box.mapSceneToView(QPointF(pixel, 0)).x()
        return float(axis.value_at(min(max(place, start), end)))

    def _add_line(self) -> Any:
        line = pg.InfiniteLine()
        line.setZValue(_ABOVE_THE_CURVES)
        self._box.addItem(line, ignoreBounds=True)
        return line

    def _draw_divider(self, plot: Plot) -> None:
        if not plot.divider or not plot.x.holds(plot.divider.x):
            self._divider.hide()
            return
        colour = theme.current().muted
        self._divider.show()
        self._divider.setPen(colour)
        self._divider.setPos(float(plot.x.place_of(plot.divider.x)))
        self._divider_name.setFont(theme.small_font())
        self._divider_name.setColor(colour)
        self._divider_name.setFormat(plot.divider.name)

    def _draw_y_axis(self, axis: Axis) -> None:
        metrics = QFontMetrics(theme.small_font())
        line = metrics.height()
        ticks = axis.ticks(_ticks_that_fit(self.height() - 2 * line, _ROOM_FOR_Y_TICK * line))
        _style_axis(self._y_axis, axis, ticks)
        widest = max((metrics.horizontalAdvance(tick.text) for tick in ticks), default=0)
        self._y_axis.setWidth(widest + 2 * line if axis.name else line)

    def _draw_x_axis(self, axis: Axis, width: int) -> None:
        metrics = QFontMetrics(theme.small_font())
        line = metrics.height()
        ticks = axis.ticks(_ticks_that_fit(width, _ROOM_FOR_X_TICK * line))
        if axis.names:  # Names are one unit apart, and each must fit in its unit.
            room = int(width / (axis.high - axis.low)) - line // 2
            middle = Qt.TextElideMode.ElideMiddle
            ticks = [Tick(tick.value, metrics.elidedText(tick.text, middle, room)) for tick in ticks]
        _style_axis(self._x_axis, axis, ticks)
        height = line // 3
        if ticks:
            height += line
        if axis.name:
            height += line
        self._x_axis.setHeight(height)


def _ticks_that_fit(pixels: float, pixels_for_each: float) -> int:
    return min(max(int(pixels / pixels_for_each) + 1, _FEWEST_TICKS), _MOST_TICKS)


def _style_axis(item: Any, axis: Axis, ticks: list[Tick]) -> None:
    """Give one of pyqtgraph's axes its colours, its title and its ticks."""
    colours = theme.current()
    is_bare = axis.names == ()  # Such an axis has no ticks, so its line is not shown either.
    item.setPen(colours.surface if is_bare else colours.line)
    item.setTextPen(colours.muted)
    item.setStyle(tickFont=theme.small_font())
    item.label.setFont(theme.small_font())
    item.setLabel(html.escape(axis.title), color=colours.muted.name())  # pyqtgraph reads a title as HTML.
    item.setTicks([[(float(axis.place_of(tick.value)), tick.text) for tick in ticks]])
