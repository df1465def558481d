"""The word at the top of the Why not section. A click between two of its letters adds a cut, or removes one.

A gap is the place before a symbol, and has that symbol's index in the trace. A letter lies between two gaps.
"""

from itertools import pairwise

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from bpe_explorer.analysis.why.words import Letter
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import draw_box
from bpe_explorer.ui.widgets.text_direction import LEFT_TO_RIGHT

# These are in pixels.
_MARGIN = 10
_ROOMY_LETTER_WIDTH = 28
_PADDING_ACROSS = 6
_PADDING_DOWN = 8
_TOKEN_INSET = 2
_CUT_OVERHANG = 5  # The line of a cut reaches this far above and below the tokens.
_TICK_INSIDE = 2  # A tick marks a gap with no cut. It crosses the tokens' lower edge.
_TICK_OUTSIDE = 3


class SplitPicker(QWidget):
    """The picker only reports a click. Its owner changes the cuts, and calls `show_split` again."""

    toggled = Signal(object)  # It carries the gap that was clicked.

    def __init__(self) -> None:
        super().__init__(mouseTracking=True, accessibleName="The split that you expected")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Click between two letters to put a cut there, or to take it away")
        self.places: dict[int, int] = {}  # This is the x of each gap, from the word's start to its end.
        self._letters: list[Letter] = []
        self._cuts: list[int] = []  # These gaps include the word's start and end.
        self._hovered_gap: int | None = None
        self._room = 0
        theme.on_change(self._restyle)

    def show_split(self, letters: list[Letter], cuts: set[int], room: int) -> None:
        """Show the letters, cut at these gaps. They draw closer together to fit in `room` pixels."""
        self._letters = letters
        self._room = room
        self._hovered_gap = None
        self.places = _places_of_gaps(letters, room)
        if letters:
            start = letters[0].first
            end = letters[-1].stop
            self._cuts = [gap for gap in self.places if gap in cuts or gap in (start, end)]
            height = QFontMetrics(_font()).height() + _PADDING_DOWN + 2 * _MARGIN
            self.setFixedSize(self.places[end] + _MARGIN, height)
        else:
            self._cuts = []
            self.setFixedSize(2 * _MARGIN, 0)
        self.update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            for number, (first, stop) in enumerate(pairwise(self._cuts)):
                box = self._box_between(first, stop).adjusted(_TOKEN_INSET, 0, -_TOKEN_INSET, 0)
                draw_box(painter, box, colours.tokens[number % len(colours.tokens)])
            painter.setFont(_font())
            painter.setPen(colours.ink)
            for letter in self._letters:
                box = self._box_between(letter.first, letter.stop)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, LEFT_TO_RIGHT + letter.text)
            for gap in self._inner_gaps:
                self._paint_gap(painter, gap, colours)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hovered_gap = self._nearest_gap(event.position().x())
        self.update()

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        gap = self._nearest_gap(event.position().x())
        if gap is not None:
            self.toggled.emit(gap)

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self._hovered_gap = None
        self.update()

    @property
    def _inner_gaps(self) -> list[int]:
        return list(self.places)[1:-1]

    def _restyle(self) -> None:
        if self._letters:
            self.show_split(self._letters, set(self._cuts), self._room)

    def _paint_gap(self, painter: QPainter, gap: int, colours: theme.Theme) -> None:
        x = self.places[gap]
        bottom = self.height() - _MARGIN
        is_hovered = gap == self._hovered_gap
        if is_hovered or gap in self._cuts:
            style = Qt.PenStyle.DotLine if is_hovered else Qt.PenStyle.SolidLine
            painter.setPen(QPen(colours.accent, 2, style))
            painter.drawLine(x, _MARGIN - _CUT_OVERHANG, x, bottom + _CUT_OVERHANG)
        else:
            painter.setPen(colours.muted)
            painter.drawLine(x, bottom - _TICK_INSIDE, x, bottom + _TICK_OUTSIDE)

    def _box_between(self, first_gap: int, last_gap: int) -> QRectF:
        left = self.places[first_gap]
        return QRectF(left, _MARGIN, self.places[last_gap] - left, self.height() - 2 * _MARGIN)

    def _nearest_gap(self, x: float) -> int | None:
        """Return the gap between two letters that is nearest to x, or None if there is only one letter."""
        return min(self._inner_gaps, key=lambda gap: abs(self.places[gap] - x), default=None)


def _places_of_gaps(letters: list[Letter], room: int) -> dict[int, int]:
    """Return the x of the gaps on both sides of each letter."""
    metrics = QFontMetrics(_font())
    equal_share = (room - 2 * _MARGIN) // max(1, len(letters))
    least_width = min(round(_ROOMY_LETTER_WIDTH * theme.zoom()), equal_share)
    places = {}
    x = _MARGIN
    for letter in letters:
        places[letter.first] = x
        x += max(least_width, metrics.horizontalAdvance(letter.text) + _PADDING_ACROSS)
        places[letter.stop] = x
    return places


def _font() -> QFont:
    return theme.token_font(points_larger=3)
