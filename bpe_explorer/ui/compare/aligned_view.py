"""A stretch of one text under each row, line by line like the parts of a score.

It is laid out and scrolled in units that know nothing of the zoom.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QToolTip

from bpe_explorer.compare.alignment import Alignment
from bpe_explorer.compare.rows import TokenizerRow
from bpe_explorer.figures.aligned_layout import Box, Edge, Layout, LineSpan, is_unknown, lay_out
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.figures.keys import is_pick
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import PADDING, draw_box, draw_centred, fitted, hatching
from bpe_explorer.ui.widgets.labels import LEFT_TO_RIGHT, as_tooltip, token_facts

_MARGIN = 10
_GAP = 4  # between two tokens
_WIDEST_NAME = 230


class AlignedView(QAbstractScrollArea):
    offset_clicked = Signal(object)
    move_wanted = Signal(object)  # to the next disagreement, 1, or the last, -1

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The text under each row")
        self.setProperty("card", True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.alignment: Alignment | None = None
        self.placeholder = ""
        self._colours: Mapping[str, int] = {}
        self._layout = Layout([], {}, set())
        self._lines: list[LineSpan] = []
        self._chosen: int | None = None
        self._left = 0  # where the tokens start
        theme.on_change(self._break_lines)

    def show_stretch(
        self, alignment: Alignment | None, start: int, stop: int, colours: Mapping[str, int]
    ) -> None:
        self.alignment, self._colours = alignment, colours
        self._layout = (
            lay_out(alignment, start, stop, lambda label: fitted(label)[1] + 2 * PADDING + _GAP)
            if alignment
            else Layout([], {}, set())
        )
        self._break_lines()

    def point_at(self, offset: int | None) -> None:
        self._chosen = offset
        if spot := self.spot_of(offset):
            bar, hidden_below = self.verticalScrollBar(), spot.bottom() + _MARGIN - self._room.height()
            bar.setValue(round(bar.value() + min(spot.top() - _MARGIN, max(0, hidden_below))))
        self.viewport().update()

    def spot_of(self, offset: int | None) -> QRectF | None:
        """The line through all the rows at a boundary."""
        x = self._layout.x_of.get(Edge(-1 if offset is None else offset))
        if x is None or not self._lines:
            return None
        line = min(len(self._lines) - 1, bisect_left(self._lines, x + 1, key=lambda line: line[1]))
        left = self._left + x - self._lines[line][0] - _GAP
        return QRectF(left, self._top_of(line) - 4, _GAP, self._pitch - _MARGIN)

    def boxes(self) -> Iterator[tuple[Box, QRectF, bool]]:
        """Those in view, each with whether this is its larger part."""
        x_of, height = self._layout.x_of, self._row_height
        for line, (low, high) in self._lines_in_view():
            for box in self._layout.boxes:
                left, right = max(low, x_of[box.left]), min(high, x_of[box.right])
                if left < right:
                    area = QRectF(
                        self._left + left - low,
                        self._top_of(line) + box.row * height,
                        max(1, right - left - _GAP),
                        height - 3,
                    )
                    yield box, area, low <= (x_of[box.left] + x_of[box.right]) / 2 < high

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        colours, alignment = theme.current(), self.alignment
        with QPainter(self.viewport()) as painter:
            painter.scale(theme.zoom(), theme.zoom())
            painter.setPen(colours.muted)
            if not alignment or not self._lines:
                painter.drawText(self._room, Qt.AlignmentFlag.AlignCenter, self.placeholder)
                return
            for line, _ in self._lines_in_view():
                self._paint_names(painter, alignment, self._top_of(line))
            if spot := self.spot_of(self._chosen):  # under the tokens, so that it shows only where they part
                painter.fillRect(spot, colours.accent)
            painter.setFont(theme.token_font())
            painter.setPen(colours.ink)
            for box, area, is_main in self.boxes():
                disputed = alignment.disputed[box.row]
                is_chosen = self._chosen is not None and box.left[0] <= self._chosen <= box.right[0]
                draw_box(painter, area, colours.tokens[0] if is_chosen else colours.chip)
                if is_unknown(alignment, box):
                    painter.fillRect(area, hatching(colours))
                if is_main:
                    draw_centred(painter, area, box.label)
                if (
                    disputed[box.index]
                    and box.left != (self._chosen, 0)
                    and (is_main or area.left() > self._left)
                ):
                    painter.fillRect(
                        QRectF(area.left() - _GAP + 1, area.top(), _GAP - 2, area.height()), colours.selected
                    )

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        """The nearest boundary of any row."""
        if event.button() != Qt.MouseButton.LeftButton:
            return
        point = event.position() / theme.zoom()
        for line, (low, high) in self._lines_in_view():
            if 0 <= point.y() - self._top_of(line) + _MARGIN < self._pitch:
                near = {x: edge[0] for edge, x in self._layout.x_of.items() if low <= x <= high}
                self.offset_clicked.emit(near[min(near, key=lambda x: abs(self._left + x - low - point.x()))])
                return

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrows go from one disagreement to the next, or with Shift to every boundary."""
        move = {Qt.Key.Key_Left.value: -1, Qt.Key.Key_Right.value: 1}.get(event.key())
        if move and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            beyond = [offset for offset, _ in self._layout.x_of if (offset - (self._chosen or 0)) * move > 0]
            if beyond:
                self.offset_clicked.emit(beyond[0 if move > 0 else -1])
        elif move:
            self.move_wanted.emit(move)
        elif is_pick(event) and self._chosen and (spot := self.spot_of(self._chosen)):
            after = (box for box in self._layout.boxes if box.left[0] <= self._chosen < box.right[0])
            tip = as_tooltip(*(" · ".join(self._facts_on(box)) for box in after))
            QToolTip.showText(self.mapToGlobal((spot.bottomLeft() * theme.zoom()).toPoint()), tip, self)
        else:
            super().keyPressEvent(event)

    @guarded_returning(False)
    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent) or not self.alignment:
            return super().viewportEvent(event)
        point = QPointF(event.pos()) / theme.zoom()
        under = next((box for box, area, _ in self.boxes() if area.contains(point)), None)
        QToolTip.showText(event.globalPos(), as_tooltip(*self._facts_on(under)) if under else "", self)
        return True

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._break_lines()

    @property
    def _room(self) -> QRect:
        return QRect(QPoint(), self.viewport().size() / theme.zoom())

    @property
    def _row_height(self) -> int:
        return round(fitted("n")[2]) + 7

    @property
    def _pitch(self) -> int:
        return self._row_height * len(self.alignment.splits if self.alignment else ()) + 15

    def _facts_on(self, box: Box) -> list[str]:
        assert self.alignment
        split = self.alignment.splits[box.row]
        row, token = split.row, int(split.tokens.ids[box.index])
        if isinstance(row, TokenizerRow) and token < len(row.tokenizer.vocabulary):
            return [row.name, *token_facts(row.tokenizer, token)]
        return [row.name, box.label]

    def _top_of(self, line: int) -> int:
        return _MARGIN + line * self._pitch - self.verticalScrollBar().value()

    def _lines_in_view(self) -> list[tuple[int, tuple[int, int]]]:
        return [
            (at, line)
            for at, line in enumerate(self._lines)
            if -self._pitch < self._top_of(at) < self._room.height()
        ]

    def _paint_names(self, painter: QPainter, alignment: Alignment, top: int) -> None:
        metrics, height = self.fontMetrics(), self._row_height
        for at, split in enumerate(alignment.splits):
            area = QRectF(_MARGIN + 15, top + at * height, self._left - 2 * _MARGIN - 15, height - 3)
            colour = theme.current().of_series(self._colours.get(split.row.name, at))
            draw_box(painter, QRectF(_MARGIN, round(area.center().y()) - 5, 10, 10), colour)
            count = f"{len(split.tokens):,}"
            room = int(area.width()) - metrics.horizontalAdvance(count) - 8
            name = metrics.elidedText(split.row.name, Qt.TextElideMode.ElideLeft, room)
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, LEFT_TO_RIGHT + name)
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, count)

    def _break_lines(self) -> None:
        self._lines = []
        if alignment := self.alignment:
            measure = self.fontMetrics().horizontalAdvance
            names = (
                min(_WIDEST_NAME, measure(each.row.name)) + measure(f"{len(each.tokens):,}")
                for each in alignment.splits
            )
            self._left = min(self._room.width() // 3, max(names, default=0) + 2 * _MARGIN + 26)
            self._lines = self._layout.lines(alignment.text, self._room.width() - self._left - _MARGIN)
        bar = self.verticalScrollBar()
        bar.setRange(0, max(0, len(self._lines) * self._pitch + _MARGIN - self._room.height()))
        bar.setPageStep(self._room.height())
        bar.setSingleStep(self._row_height)
        self.viewport().update()
