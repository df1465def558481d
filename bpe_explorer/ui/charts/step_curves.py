"""The chart's curves and axes. Drawn by hand, as importing pyqtgraph would be a quarter of a launch."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPolygonF

from bpe_explorer.figures.plots import Plot
from bpe_explorer.ui.widgets import theme

TITLE_HEIGHT = 19
_LEFT, _RIGHT, _BOTTOM, _BETWEEN = 48, 14, 22, 7
_TICK = 3


def areas_in(room: QRectF, count: int) -> list[QRectF]:
    """One under another, each below a line for its title."""
    pitch = (room.height() - _BOTTOM + _BETWEEN - 4) // count
    width, height = room.width() - _LEFT - _RIGHT, pitch - TITLE_HEIGHT - _BETWEEN
    return [QRectF(_LEFT, 4 + TITLE_HEIGHT + row * pitch, width, height) for row in range(count)]


def draw_plots(painter: QPainter, plots: list[Plot], areas: list[QRectF]) -> None:
    painter.setFont(theme.small_font())
    for row, (plot, area) in enumerate(zip(plots, areas, strict=False)):
        _draw_curve(painter, plot, area, row)
        _draw_axes(painter, plot, area, names_steps=plot is plots[-1])


def _point(plot: Plot, area: QRectF, x: float, y: float) -> QPointF:
    return area.bottomLeft() + QPointF(area.width() * plot.x.share(x), -area.height() * plot.y.share(y))


def _draw_curve(painter: QPainter, plot: Plot, area: QRectF, row: int) -> None:
    colours, (curve,) = theme.current(), plot.curves
    xs = area.left() + area.width() * plot.x.share(curve.xs)
    ys = area.bottom() - area.height() * plot.y.share(curve.ys)
    if points := list(map(QPointF, xs.tolist(), ys.tolist())):
        feet = (QPointF(each.x(), area.bottom()) for each in (points[-1], points[0]))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colours.tokens[row])
        painter.drawPolygon(QPolygonF([*points, *feet]))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(colours.ink)
        painter.drawPolyline(points)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def _draw_axes(painter: QPainter, plot: Plot, area: QRectF, names_steps: bool) -> None:
    colours, metrics = theme.current(), painter.fontMetrics()
    up = {name: _point(plot, area, plot.x.low, y) for y, name in plot.y.ticks}
    along = {name: _point(plot, area, x, plot.y.low) for x, name in plot.x.ticks}
    painter.setPen(colours.line)
    painter.drawPolyline([area.topLeft(), area.bottomLeft(), area.bottomRight()])
    for points, tick in ((up, QPointF(-_TICK, 0)), (along, QPointF(0, _TICK))):
        for point in points.values():
            painter.drawLine(point, point + tick)
    painter.setPen(colours.muted)
    for name, point in up.items():
        painter.drawText(point + QPointF(-metrics.horizontalAdvance(name) - 6, metrics.capHeight() / 2), name)
    if names_steps:
        below = area.bottom() + _TICK + 1 + metrics.ascent()
        painter.drawText(QPointF(8, below), plot.x.title)
        for name, point in along.items():
            painter.drawText(QPointF(point.x() - metrics.horizontalAdvance(name) / 2, below), name)
