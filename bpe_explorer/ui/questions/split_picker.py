"""A word's letters, between which a click puts or removes a cut."""

from itertools import pairwise

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from bpe_explorer.analysis.why.words import Letter
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import draw_box
from bpe_explorer.ui.widgets.labels import LEFT_TO_RIGHT

_MARGIN = 10


class SplitPicker(QWidget):
    toggled = Signal(object)  # a gap

    def __init__(self) -> None:
        super().__init__(mouseTracking=True, accessibleName="The split that you expected")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Click between two letters to put a cut there, or to take it away")
        self.places: dict[int, int] = {}  # the x of each gap, and of the word's end
        self._letters: list[Letter] = []
        self._cuts: list[int] = []
        self._hovered: int | None = None
        self._room = 0
        theme.on_change(self._restyle)

    def show_split(self, letters: list[Letter], cuts: set[int], room: int) -> None:
        metrics, x, self._room = QFontMetrics(_font()), _MARGIN, room
        share = min(round(28 * theme.zoom()), (room - 2 * _MARGIN) // max(1, len(letters)))
        self._letters, self._hovered, self.places = letters, None, {}
        for letter in letters:
            self.places[letter.first] = x
            x += max(share, metrics.horizontalAdvance(letter.text) + 6)
            self.places[letter.stop] = x
        gaps = list(self.places)
        self._cuts = [gap for gap in gaps if gap in cuts or gap in (gaps[0], gaps[-1])]
        self.setFixedSize(x + _MARGIN, (metrics.height() + 8 + 2 * _MARGIN) * bool(letters))
        self.update()

    def _restyle(self) -> None:
        if self._letters:
            self.show_split(self._letters, set(self._cuts), self._room)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            for number, (first, stop) in enumerate(pairwise(self._cuts)):
                draw_box(
                    painter,
                    self._box(first, stop).adjusted(2, 0, -2, 0),
                    colours.tokens[number % len(colours.tokens)],
                )
            painter.setFont(_font())
            painter.setPen(colours.ink)
            for letter in self._letters:
                box = self._box(letter.first, letter.stop)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, LEFT_TO_RIGHT + letter.text)
            for gap, x in list(self.places.items())[1:-1]:
                if gap in self._cuts or gap == self._hovered:
                    style = Qt.PenStyle.DotLine if gap == self._hovered else Qt.PenStyle.SolidLine
                    painter.setPen(QPen(colours.accent, 2, style))
                    painter.drawLine(x, _MARGIN - 5, x, self.height() - _MARGIN + 5)
                else:
                    painter.setPen(colours.muted)
                    painter.drawLine(x, self.height() - _MARGIN - 2, x, self.height() - _MARGIN + 3)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hovered = self._gap_at(event.position().x())
        self.update()

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (gap := self._gap_at(event.position().x())) is not None:
            self.toggled.emit(gap)

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.update()

    def _box(self, first: int, stop: int) -> QRectF:
        return QRectF(
            self.places[first], _MARGIN, self.places[stop] - self.places[first], self.height() - 2 * _MARGIN
        )

    def _gap_at(self, x: float) -> int | None:
        return min(list(self.places)[1:-1], key=lambda gap: abs(self.places[gap] - x), default=None)


def _font() -> QFont:
    font = QFont(theme.token_font(3))
    font.setPointSizeF(font.pointSizeF() * theme.zoom())
    return font
