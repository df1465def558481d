"""The bar chart on Compare's Measures page. It has a group for each file, with a bar for each tokenizer.

A tokenizer is lossy on a file if it turns much of it into unknown tokens. Its bar is then hollow.
"""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QFontMetrics,
    QHelpEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QToolTip

from bpe_explorer.compare.sheet import ABOUT_LOSS, LOSS_MARK
from bpe_explorer.figures.bar_layout import ABOUT_HOLLOW_BARS, Bar, Bars
from bpe_explorer.ui.charts.compare_chart import CompareChart
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.figures.keys import place_after
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import as_tooltip
from bpe_explorer.ui.widgets.plotting import pg

_AXIS_AND_MARGINS = 80  # About this many pixels of the chart's width are not for bars.
_FILLED_SHARE = 0.9  # A bar fills this much of its width, which leaves a gap to the next.
_HEADROOM_FOR_NOTE = 1.13  # The y axis grows by this factor, if the note on hollow bars is shown.


class _Caption(NamedTuple):
    """Some text in the chart. It is centred above its place, or else it hangs to the right below it."""

    text: str
    colour: QColor
    place: QPointF  # in the values of the axes
    is_above: bool


class BarChart(CompareChart):
    """Shows one measure. A tooltip describes the bar under the pointer, or the one that the keys reach."""

    def __init__(self) -> None:
        # These come first, as pyqtgraph's constructor already calls `resizeEvent`.
        self._is_built = False
        self.placed = Bars((), title="", is_share=False)
        self._captions: list[_Caption] = []
        self._focused: int | None = None  # the index of the bar that the keys have reached
        super().__init__("The chosen measure, for each file and tokenizer")
        self._is_built = True
        self._x_axis.setHeight(self.fontMetrics().height() + 8)

    @property
    def bars(self) -> Sequence[Bar]:
        return self.placed.each

    def show_bars(self, bars: Sequence[Bar], title: str, is_share: bool) -> None:
        """Show these bars. If their values are shares, from 0 to 1, the axis is in per cent."""
        self.placed = Bars(bars, title, is_share)
        self._focused = None
        self.redraw()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        # The captions are painted by hand, as a pyqtgraph item for each would take a millisecond to make.
        metrics = QFontMetrics(theme.small_font())
        with QPainter(self.viewport()) as painter:
            painter.setFont(theme.small_font())
            for caption in self._captions:
                if caption.is_above:
                    shift = QPoint(-metrics.horizontalAdvance(caption.text) // 2, -metrics.descent() - 2)
                else:
                    shift = QPoint(4, metrics.ascent())
                painter.setPen(caption.colour)
                painter.drawText(self._pixel_of(caption.place) + shift, caption.text)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._is_built:
            self.redraw()

    @guarded_returning(False)
    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return bool(super().viewportEvent(event))
        self._describe(self._bar_at(event.pos()), event.globalPos())
        return True

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        places = self.placed.places
        left_to_right = sorted(range(len(places)), key=lambda index: places[index])
        # At first the focus is before the leftmost bar.
        position = -1 if self._focused is None else left_to_right.index(self._focused)
        new_position = place_after(event, position, first=0, last=len(places) - 1)
        if new_position is None or not places:
            event.ignore()
            return
        self._focused = left_to_right[new_position]
        self.redraw()
        foot = self._pixel_of(QPointF(places[self._focused], 0))
        self._describe(self.bars[self._focused], self.mapToGlobal(foot))

    @guarded
    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if self._focused is not None:
            self._focused = None
            self.redraw()

    def _pixel_of(self, place: QPointF) -> QPoint:
        """Return the pixel of the widget at which the axes have these values."""
        pixel: QPoint = self.mapFromScene(self.plotItem.vb.mapViewToScene(place))
        return pixel

    def _bar_at(self, pixel: QPoint) -> Bar | None:
        x = self._x_at(QPointF(pixel))
        for bar, centre in zip(self.bars, self.placed.places, strict=True):
            if abs(x - centre) <= self.placed.width / 2:
                return bar
        return None

    def _describe(self, bar: Bar | None, on_screen: QPoint) -> None:
        """Give a bar's facts to the tooltip and to a screen reader. With no bar, clear both."""
        if bar is None:
            self.setAccessibleDescription("")
            QToolTip.showText(on_screen, "", self)
            return
        facts = [bar.name, bar.group, bar.text]
        if bar.is_lossy:
            facts.append(ABOUT_LOSS)
        self.setAccessibleDescription(", ".join(facts))
        QToolTip.showText(on_screen, as_tooltip(*facts), self)

    def _draw(self, colours: theme.Theme) -> None:
        x = self.placed.x
        group_pixels = (self.width() - _AXIS_AND_MARGINS) / (x.high - x.low)  # Groups are one unit apart.
        if self.bars:
            self._draw_bars(colours)
        self._captions = self._value_captions(colours, bar_pixels=group_pixels * self.placed.width)
        self._name_groups(group_pixels)
        self.plotItem.setLabel("left", self.placed.y.title, color=colours.muted.name())

        top = self.placed.y.high
        if self.placed.has_loss:
            top *= _HEADROOM_FOR_NOTE
            corner = QPointF(x.low, top)
            self._captions.append(_Caption(ABOUT_HOLLOW_BARS, colours.selected, corner, is_above=False))
        self.plotItem.setRange(xRange=(x.low, x.high), yRange=(0, top), padding=0)

    def _draw_bars(self, colours: theme.Theme) -> None:
        brushes = []
        pens = []
        for bar in self.bars:
            colour = colours.of_series(bar.colour)
            brushes.append(colours.surface if bar.is_lossy else colour)
            pens.append(pg.mkPen(colour if bar.is_lossy else None))
        if self._focused is not None:
            pens[self._focused] = pg.mkPen(colours.ink, width=3)
        placed = self.placed
        width = placed.width * _FILLED_SHARE
        item = pg.BarGraphItem(
            x=placed.places, height=placed.heights, width=width, brushes=brushes, pens=pens
        )
        self.plotItem.addItem(item)

    def _value_captions(self, colours: theme.Theme, bar_pixels: float) -> list[_Caption]:
        """Return every bar's value, if they all fit. Otherwise return only a mark for each lossy bar."""
        metrics = QFontMetrics(theme.small_font())
        values_fit = all(metrics.horizontalAdvance(bar.text) <= bar_pixels for bar in self.bars)
        captions = []
        for bar, centre, height in zip(self.bars, self.placed.places, self.placed.heights, strict=True):
            if values_fit or bar.is_lossy:
                text = bar.text if values_fit else LOSS_MARK
                colour = colours.selected if bar.is_lossy else colours.ink
                captions.append(_Caption(text, colour, QPointF(centre, height), is_above=True))
        return captions

    def _name_groups(self, group_pixels: float) -> None:
        metrics = QFontMetrics(theme.small_font())
        ticks = []
        for tick in self.placed.x.ticks:
            name = metrics.elidedText(tick.text, Qt.TextElideMode.ElideMiddle, int(group_pixels) - 4)
            ticks.append((tick.value, name))
        self._x_axis.setTicks([ticks])
