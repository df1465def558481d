"""This file paints the curves and axes of the Chart panel. An area is the rectangle that one curve fills.

They are painted by hand, as importing pyqtgraph would take a quarter of the time of a launch.
"""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from bpe_explorer.figures.plots import Plot
from bpe_explorer.ui.widgets import theme

# All of these are in pixels.
TITLE_HEIGHT = 19  # of the line of text above each area
TEXT_LEFT = 8  # where such a line starts
_LEFT_MARGIN = 48
_RIGHT_MARGIN = 14
_TOP_MARGIN = 4
_BOTTOM_MARGIN = 22
_GAP = 7  # between an area and the next title
_TICK_LENGTH = 3


def areas_in(room: QRectF, count: int) -> list[QRectF]:
    """Divide the room into `count` areas, one under another, each below a line for its title."""
    # A band is a title, an area and a gap. The last band's gap lies in the bottom margin.
    band_height = (room.height() - _TOP_MARGIN - _BOTTOM_MARGIN + _GAP) // count
    width = room.width() - _LEFT_MARGIN - _RIGHT_MARGIN
    height = band_height - TITLE_HEIGHT - _GAP
    first_top = _TOP_MARGIN + TITLE_HEIGHT
    return [QRectF(_LEFT_MARGIN, first_top + index * band_height, width, height) for index in range(count)]


def draw_plots(painter: QPainter, plots: list[Plot], areas: list[QRectF]) -> None:
    """Paint each plot in its area. They share their x axis, so only the last one has its labels."""
    painter.setFont(theme.small_font())
    for index, plot in enumerate(plots):
        area = areas[index]
        _draw_curve(painter, plot, area, fill=theme.current().tokens[index])
        _draw_axes(painter, plot, area)
        _label_y_axis(painter, plot, area)
        if plot is plots[-1]:
            _label_x_axis(painter, plot, area)


def _pixel_of(plot: Plot, area: QRectF, x: float, y: float) -> QPointF:
    return area.bottomLeft() + QPointF(area.width() * plot.x.share(x), -area.height() * plot.y.share(y))


def _draw_curve(painter: QPainter, plot: Plot, area: QRectF, fill: QColor) -> None:
    (curve,) = plot.curves
    xs = area.left() + area.width() * plot.x.share(curve.xs)
    ys = area.bottom() - area.height() * plot.y.share(curve.ys)
    points = [QPointF(x, y) for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]
    if not points:
        return
    right_foot = QPointF(points[-1].x(), area.bottom())
    left_foot = QPointF(points[0].x(), area.bottom())
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawPolygon(QPolygonF([*points, right_foot, left_foot]))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(theme.current().ink)
    painter.drawPolyline(points)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def _draw_axes(painter: QPainter, plot: Plot, area: QRectF) -> None:
    painter.setPen(theme.current().line)
    painter.drawPolyline([area.topLeft(), area.bottomLeft(), area.bottomRight()])
    for tick in plot.y.ticks:
        on_axis = _pixel_of(plot, area, plot.x.low, tick.value)
        painter.drawLine(on_axis, on_axis + QPointF(-_TICK_LENGTH, 0))
    for tick in plot.x.ticks:
        on_axis = _pixel_of(plot, area, tick.value, plot.y.low)
        painter.drawLine(on_axis, on_axis + QPointF(0, _TICK_LENGTH))


def _label_y_axis(painter: QPainter, plot: Plot, area: QRectF) -> None:
    metrics = painter.fontMetrics()
    painter.setPen(theme.current().muted)
    for tick in plot.y.ticks:
        on_axis = _pixel_of(plot, area, plot.x.low, tick.value)
        to_the_left = metrics.horizontalAdvance(tick.text) + 2 * _TICK_LENGTH
        painter.drawText(on_axis + QPointF(-to_the_left, metrics.capHeight() / 2), tick.text)


def _label_x_axis(painter: QPainter, plot: Plot, area: QRectF) -> None:
    metrics = painter.fontMetrics()
    baseline = area.bottom() + _TICK_LENGTH + 1 + metrics.ascent()
    painter.setPen(theme.current().muted)
    painter.drawText(QPointF(TEXT_LEFT, baseline), plot.x.title)
    for tick in plot.x.ticks:
        centre = _pixel_of(plot, area, tick.value, plot.y.low).x()
        painter.drawText(QPointF(centre - metrics.horizontalAdvance(tick.text) / 2, baseline), tick.text)
