"""These classes put a plot's curves and boxes into one of pyqtgraph's view boxes.

An item that is not needed is hidden and used again later, and never thrown away. Python's collector might
otherwise delete it on the background thread, which can crash Qt.
"""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontMetrics, QPen
from PySide6.QtWidgets import QGraphicsItem

from bpe_explorer.compare.sheet import LOSS_MARK
from bpe_explorer.figures.plots import Box, Curve, Plot
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.plotting import pg

# These are out of 255.
_FILL_ALPHA = 40
_JAGGED_ALPHA = 110
# These are in pixels, before the zoom.
_CURVE_WIDTH = 1.6
_BOLD_CURVE_WIDTH = 3.5
_DOT_SIZE = 6
_OUTLINE_WIDTH = 3
_LOW_BAR = 0.08  # Below this share of the axis, a bar would vanish under the pale line that parts the bars.


class _Pool:
    """Some items of one kind."""

    def __init__(self, view_box: Any, make_item: Callable[[], Any]) -> None:
        self._view_box = view_box
        self._make_item = make_item
        self._items: list[Any] = []

    def take(self, count: int) -> list[Any]:
        """Return this many items, on show, and hide the rest."""
        while len(self._items) < count:
            self._items.append(self._make_item())
            self._view_box.addItem(self._items[-1], ignoreBounds=True)
        for index, item in enumerate(self._items):
            item.setVisible(index < count)
        return self._items[:count]


class CurveItems:
    """A line for each curve, with a dot on each point if there are few."""

    def __init__(self, view_box: Any) -> None:
        self._lines = _Pool(view_box, pg.PlotCurveItem)
        self._dots = _Pool(view_box, pg.ScatterPlotItem)

    def draw(self, plot: Plot) -> None:
        fill = QColor(theme.current().accent)
        fill.setAlpha(_FILL_ALPHA)
        floor = float(plot.y.place_of(max(0, plot.y.low)))
        for curve, line in zip(plot.curves, self._lines.take(len(plot.curves)), strict=True):
            # Qt draws a long, thick line far faster as separate segments, but each would restart the dashes.
            line.setSegmentedLineMode("off" if curve.is_dashed else "on")
            line.setData(
                plot.x.place_of(curve.xs),
                plot.y.place_of(curve.ys),
                pen=_pen_of(curve),
                antialias=True,
                fillLevel=floor if curve.is_filled else None,
                brush=fill,
            )
            cache_afresh(line)

        dotted = plot.curves if plot.has_dots else []
        for curve, dots in zip(dotted, self._dots.take(len(dotted)), strict=True):
            xs = plot.x.place_of(curve.xs)
            ys = plot.y.place_of(curve.ys)
            dots.setData(xs, ys, pen=None, brush=_pen_of(curve).color(), size=_DOT_SIZE * theme.zoom())


class BoxItems:
    """The bars, each with its caption above it if there is room."""

    def __init__(self, view_box: Any) -> None:
        self._bars = _Pool(view_box, lambda: pg.BarGraphItem(x0=[0], x1=[1], height=[1]))
        self._captions = _Pool(view_box, lambda: pg.TextItem(anchor=(0.5, 0.9)))

    def draw(self, plot: Plot, outlined: Box | None, pixels_per_unit: float) -> None:
        self._draw_bars(plot, outlined)
        self._draw_captions(plot, pixels_per_unit)

    def _draw_bars(self, plot: Plot, outlined: Box | None) -> None:
        colours = theme.current()
        boxes = plot.boxes
        if not boxes:
            self._bars.take(0)  # This hides them.
            return
        (bars,) = self._bars.take(1)  # One item draws them all.
        bars.setOpts(
            x0=plot.x.place_of([box.left for box in boxes]),
            x1=plot.x.place_of([box.right for box in boxes]),
            height=[box.height for box in boxes],
            brushes=[colours.surface if box.is_hollow else colours.of_series(box.colour) for box in boxes],
            pens=[_outline_of(box, plot, is_outlined=box == outlined) for box in boxes],
        )

    def _draw_captions(self, plot: Plot, pixels_per_unit: float) -> None:
        colours = theme.current()
        boxes = plot.boxes
        captions = {box: _caption_of(box, pixels_per_unit) for box in boxes}
        captioned = [box for box in boxes if captions[box]]
        for box, item in zip(captioned, self._captions.take(len(captioned)), strict=True):
            item.setFont(theme.small_font())
            item.setText(captions[box], colours.selected if box.is_hollow else colours.ink)
            item.setPos(float(plot.x.place_of(box.centre)), box.height)


def cache_afresh(item: QGraphicsItem) -> None:
    """Make the item keep a picture of itself, so that a cursor can move over it cheaply.

    This also drops any older picture, of which Qt would otherwise keep a part when the chart grows.
    """
    item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)


def _pen_of(curve: Curve) -> QPen:
    colours = theme.current()
    colour = QColor(colours.ink) if curve.colour is None else colours.of_series(curve.colour)
    if curve.is_jagged:
        colour.setAlpha(_JAGGED_ALPHA)
        return QPen(colour, 0)  # Qt draws this one pixel wide.
    width = _BOLD_CURVE_WIDTH if curve.is_bold else _CURVE_WIDTH
    style = Qt.PenStyle.DashLine if curve.is_dashed else Qt.PenStyle.SolidLine
    pen: QPen = pg.mkPen(colour, width=width * theme.zoom(), style=style)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)  # Square ends would overlap, and make the line look rough.
    return pen


def _outline_of(box: Box, plot: Plot, is_outlined: bool) -> Any:
    colours = theme.current()
    if is_outlined:
        return pg.mkPen(colours.ink, width=_OUTLINE_WIDTH)
    is_low = 0 < box.height < _LOW_BAR * plot.y.high
    return pg.mkPen(colours.of_series(box.colour) if box.is_hollow or is_low else colours.surface)


def _caption_of(box: Box, pixels_per_unit: float) -> str:
    """Return the box's caption if it fits. A hollow box's warning must be seen even where it does not."""
    room = (box.right - box.left) * pixels_per_unit
    if QFontMetrics(theme.small_font()).horizontalAdvance(box.caption) <= room:
        return box.caption
    return LOSS_MARK if box.is_hollow else ""
