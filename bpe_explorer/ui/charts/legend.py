"""The legend under a chart names each curve or kind of bar, and gives each curve's value at the readout.

It paints the names as plain text. pyqtgraph's own legend reads them as HTML, and covers the curves.
"""

import math
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from bpe_explorer.figures.plots import Plot
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import as_tooltip
from bpe_explorer.ui.widgets.text_direction import LEFT_TO_RIGHT

# These are in lines of the small font.
_SWATCH_WIDTH = 1.2
_GAP = 0.4
_GAP_BETWEEN_ENTRIES = 1.2
_WIDEST_NAME = 18
_LINE_THICKNESS = 0.14
_BAR_THICKNESS = 0.7

_SHORT_DASHES = [2.0, 1.0]  # a dash and a gap, in widths of the pen


class LegendEntry(NamedTuple):
    name: str
    colour: int | None  # its number among the palette's series, or None for the colour of text
    thickness: float  # of its swatch
    is_dashed: bool = False


class Legend(QWidget):
    """The entries stand in as many columns as fit. A plot with a single curve needs none."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[LegendEntry] = []
        self.values: list[str] = []  # one for each entry, or none at all
        self._longest_value = ""
        self.hide()

    def show_plot(self, plot: Plot | None) -> None:
        self.entries = _entries_of(plot) if plot else []
        self.values = []
        self._longest_value = ""
        if plot and plot.curves:
            # The "0" leaves room for one more digit.
            highest = round(plot.y.high) if plot.y.is_whole else plot.y.high
            self._longest_value = format(highest, plot.spelling) + "0"
            for curve in plot.curves:
                if curve.tells_end:
                    with_end = plot.legend_value(curve, plot.x.low) + "0"
                    self._longest_value = max(self._longest_value, with_end, key=len)
        self.setToolTip(as_tooltip(*[entry.name for entry in self.entries]))
        self.setVisible(bool(self.entries))
        self.fit_height()

    def show_values(self, values: list[str]) -> None:
        if self.entries and values != self.values:
            self.values = values
            self.update()

    def fit_height(self) -> None:
        rows = math.ceil(len(self.entries) / self._columns)
        self.setFixedHeight(rows * QFontMetrics(theme.small_font()).height())
        self.update()

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit_height()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        line = QFontMetrics(theme.small_font()).height()
        width = self._entry_width
        columns = self._columns
        with QPainter(self) as painter:
            painter.setFont(theme.small_font())
            for index, entry in enumerate(self.entries):
                row, column = divmod(index, columns)
                left = column * (width + _GAP_BETWEEN_ENTRIES * line)
                value = self.values[index] if self.values else ""
                _paint_entry(painter, QRectF(left, row * line, width, line), entry, value)

    @property
    def _entry_width(self) -> float:
        metrics = QFontMetrics(theme.small_font())
        line = metrics.height()
        widest_name = max((metrics.horizontalAdvance(entry.name) for entry in self.entries), default=0)
        text_width = min(widest_name, _WIDEST_NAME * line) + metrics.horizontalAdvance(self._longest_value)
        return min(self.width(), (_SWATCH_WIDTH + 3 * _GAP) * line + text_width)

    @property
    def _columns(self) -> int:
        gap = _GAP_BETWEEN_ENTRIES * QFontMetrics(theme.small_font()).height()
        return max(1, int((self.width() + gap) / (self._entry_width + gap)))


def _entries_of(plot: Plot) -> list[LegendEntry]:
    if len(plot.curves) > 1:
        return [LegendEntry(each.name, each.colour, _LINE_THICKNESS, each.is_dashed) for each in plot.curves]
    with_repeats = [LegendEntry(box.name, box.colour, _BAR_THICKNESS) for box in plot.boxes]
    return list(dict.fromkeys(with_repeats))


def _paint_entry(painter: QPainter, room: QRectF, entry: LegendEntry, value: str) -> None:
    """Paint a swatch, the name, and then the value. The name is cut short if the room is too narrow."""
    colours = theme.current()
    metrics = painter.fontMetrics()
    line = room.height()
    colour = colours.ink if entry.colour is None else colours.of_series(entry.colour)
    pen = QPen(colour, entry.thickness * line, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap)
    if entry.is_dashed:
        pen.setDashPattern(_SHORT_DASHES)
    painter.setPen(pen)
    middle = round(room.center().y())
    painter.drawLine(round(room.left()), middle, round(room.left() + _SWATCH_WIDTH * line), middle)

    room = room.adjusted((_SWATCH_WIDTH + _GAP) * line, 0, 0, 0)
    name_room = int(room.width() - metrics.horizontalAdvance(value) - _GAP * line)
    name = metrics.elidedText(entry.name, Qt.TextElideMode.ElideMiddle, name_room)
    painter.setPen(colours.muted)
    painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, LEFT_TO_RIGHT + name)
    painter.setPen(colours.ink)
    room = room.adjusted(metrics.horizontalAdvance(name) + _GAP * line, 0, 0, 0)
    painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, value)
