"""The Compare tab's two charts."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QFontMetrics,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip

from bpe_explorer.compare.sheet import ABOUT_LOSS, LOSS_MARK
from bpe_explorer.compare.sizes import Sizes
from bpe_explorer.figures.bar_layout import ABOUT_HOLLOW_BARS, Bar, Bars
from bpe_explorer.figures.size_plot import X_TITLE, Y_TITLE, along, size_plot
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.figures.keys import place_after
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import as_tooltip
from bpe_explorer.ui.widgets.plotting import pg

_KEY_STRIDE = 0.05  # of the vocabulary's size


class _Caption(NamedTuple):
    words: str
    ink: QColor
    place: QPointF
    is_on_bar: bool = True


class CompareChart(pg.PlotWidget):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        self._is_built = False
        super().__init__(enableMenu=False)
        self.setAccessibleName(name)
        self.setProperty("card", True)
        self.setMinimumHeight(140)
        self.plotItem.hideButtons()
        self.plotItem.setMouseEnabled(False, False)
        self.plotItem.disableAutoRange()
        self.plotItem.layout.setContentsMargins(4, 10, 14, 2)
        self.plotItem.showGrid(y=True, alpha=0.35)
        self.plotItem.getAxis("left").setStyle(tickFont=theme.small_font(), maxTickLevel=0)
        self.plotItem.getAxis("left").setWidth(58)
        self.plotItem.getAxis("left").enableAutoSIPrefix(False)
        self.plotItem.getAxis("bottom").setStyle(tickFont=theme.small_font(), tickLength=3)
        self._is_built = True
        theme.on_change(self.redraw)

    def redraw(self) -> None:
        colours = theme.current()
        self.plotItem.clear()
        self.setBackground(colours.surface)
        for side in ("left", "bottom"):
            self.plotItem.getAxis(side).setPen(colours.line)
            self.plotItem.getAxis(side).setTextPen(colours.muted)
        self._draw(colours)

    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _draw(self, colours: theme.Theme) -> None:
        raise NotImplementedError

    def _x_at(self, point: QPointF) -> float:
        return float(self.plotItem.vb.mapSceneToView(self.mapToScene(point.toPoint())).x())


class BarChart(CompareChart):
    def __init__(self) -> None:
        self.placed = Bars((), "", False)
        self._captions: list[_Caption] = []
        self._focused: int | None = None  # the bar that the keys have gone to
        super().__init__("The chosen measure, for each file and tokenizer")
        self.plotItem.getAxis("bottom").setHeight(self.fontMetrics().height() + 8)

    @property
    def bars(self) -> Sequence[Bar]:
        return self.placed.each

    def show_bars(self, bars: Sequence[Bar], title: str, is_share: bool) -> None:
        self.placed, self._focused = Bars(bars, title, is_share), None
        self.redraw()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        """A pyqtgraph item for each caption would take a millisecond to make."""
        super().paintEvent(event)
        metrics = QFontMetrics(theme.small_font())
        with QPainter(self.viewport()) as painter:
            painter.setFont(theme.small_font())
            for words, ink, place, is_on_bar in self._captions:
                point = self.mapFromScene(self.plotItem.vb.mapViewToScene(place))
                shift = QPoint(-metrics.horizontalAdvance(words) // 2, -metrics.descent() - 2)
                painter.setPen(ink)
                painter.drawText(point + (shift if is_on_bar else QPoint(4, metrics.ascent())), words)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._is_built:
            self.redraw()

    @guarded_returning(False)
    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return bool(super().viewportEvent(event))
        x, placed = self._x_at(QPointF(event.pos())), self.placed
        under = (at for at, place in enumerate(placed.places) if abs(x - place) <= placed.width / 2)
        self._tell_of(next(under, None), event.globalPos())
        return True

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        placed = self.placed
        in_order = sorted(range(len(placed.places)), key=placed.places.__getitem__)
        current = -1 if self._focused is None else in_order.index(self._focused)
        if not in_order or (place := place_after(event, current, 0, len(in_order) - 1)) is None:
            event.ignore()
            return
        self._focused = at = in_order[place]
        self.redraw()
        foot = self.mapFromScene(self.plotItem.vb.mapViewToScene(QPointF(placed.places[at], 0)))
        self._tell_of(at, self.mapToGlobal(foot))

    @guarded
    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if self._focused is not None:
            self._focused = None
            self.redraw()

    def _tell_of(self, at: int | None, where: QPoint) -> None:
        bar = None if at is None else self.bars[at]
        facts = (bar.name, bar.group, bar.text, *[ABOUT_LOSS] * bar.is_lossy) if bar else ()
        self.setAccessibleDescription(", ".join(facts))
        QToolTip.showText(where, as_tooltip(*facts) if facts else "", self)

    def _draw(self, colours: theme.Theme) -> None:
        placed, metrics = self.placed, QFontMetrics(theme.small_font())
        room = (self.width() - 80) / (placed.x.high - placed.x.low)
        if self.bars:
            inks = [(colours.of_series(bar.colour), bar.is_lossy) for bar in self.bars]
            brushes = [colours.surface if is_hollow else ink for ink, is_hollow in inks]
            pens = [pg.mkPen(ink if is_hollow else None) for ink, is_hollow in inks]
            if self._focused is not None:
                pens[self._focused] = pg.mkPen(colours.ink, width=3)
            shapes = {"x": placed.places, "height": placed.heights, "width": placed.width * 0.9}
            self.plotItem.addItem(pg.BarGraphItem(**shapes, brushes=brushes, pens=pens))
        self._captions = []
        texts_fit = all(metrics.horizontalAdvance(bar.text) <= room * placed.width for bar in self.bars)
        for bar, place, height in zip(self.bars, placed.places, placed.heights, strict=True):
            if texts_fit or bar.is_lossy:
                ink = colours.selected if bar.is_lossy else colours.ink
                self._captions.append(
                    _Caption(bar.text if texts_fit else LOSS_MARK, ink, QPointF(place, height))
                )
        ticks = [
            (at, metrics.elidedText(group, Qt.TextElideMode.ElideMiddle, int(room) - 4))
            for at, group in placed.x.ticks
        ]
        self.plotItem.getAxis("bottom").setTicks([ticks])
        self.plotItem.setLabel("left", placed.y.title, color=colours.muted.name())
        high = placed.y.high * (1.13 if placed.has_loss else 1)
        if placed.has_loss:
            self._captions.append(
                _Caption(ABOUT_HOLLOW_BARS, colours.selected, QPointF(placed.x.low, high), False)
            )
        self.plotItem.setRange(xRange=(placed.x.low, placed.x.high), yRange=(0, high), padding=0)


class SizeChart(CompareChart):
    size_chosen = Signal(object)

    def __init__(self) -> None:
        self.sizes: Sizes | None = None
        self.chosen = 0
        self._lit: int | None = None
        self._cursor = pg.InfiniteLine()
        super().__init__("Bytes per token, against the vocabulary's size")
        self.setCursor(Qt.CursorShape.SizeHorCursor)

    def show_curves(self, sizes: Sizes | None, lit: int | None) -> None:
        if (sizes, lit) != (self.sizes, self._lit):
            self.sizes, self._lit = sizes, lit
            self.redraw()

    def point_at(self, size: int) -> None:
        self.chosen = size
        self._cursor.setPos(along(size))
        self.setAccessibleDescription(f"{size:,} tokens")

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        ends = self.sizes.by_step[[0, -1]].tolist() if self.sizes else [0, 0]
        stride = max(1, round(self.chosen * _KEY_STRIDE))
        if self.sizes and (size := place_after(event, self.chosen, ends[0], ends[1], stride)) is not None:
            self.size_chosen.emit(size)
        else:
            event.ignore()

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.sizes and event.buttons() & Qt.MouseButton.LeftButton:
            self.size_chosen.emit(round(10 ** min(8, self._x_at(event.position()))))

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def _draw(self, colours: theme.Theme) -> None:
        self.plotItem.setLabel("left", Y_TITLE, color=colours.muted.name())
        self.plotItem.setLabel("bottom", X_TITLE, color=colours.muted.name())
        if not self.sizes:
            self.plotItem.getAxis("bottom").setTicks([[]])
            return
        plot = size_plot(self.sizes)
        for at, curve in enumerate(plot.curves):
            colour = colours.ink if curve.colour is None else colours.of_series(curve.colour)
            style = Qt.PenStyle.DashLine if curve.is_dashed else Qt.PenStyle.SolidLine
            pen = pg.mkPen(colour, width=3.5 if at == self._lit else 1.5, style=style)
            self.plotItem.addItem(pg.PlotCurveItem(curve.xs, curve.ys, pen=pen, antialias=True))
        self._cursor.setPen(pg.mkPen(colours.accent, width=2))
        self.plotItem.addItem(self._cursor)
        self.plotItem.getAxis("bottom").setTicks([plot.x.ticks])
        self.plotItem.setRange(xRange=(plot.x.low, plot.x.high), yRange=(0, plot.y.high), padding=0.008)
