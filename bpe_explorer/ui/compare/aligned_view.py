"""The picture on Compare's Splits page: one text as each row cuts it, with equal boundaries in line.

    ■ gpt2   3   | un | believ   | able |      A row is one way to cut a text, such as a tokenizer.
    ■ bert   2   | unbel    | ievable   |      A line has all the rows. A long text takes several lines.

A box is one token of one row. An offset counts the bytes of the text. A boundary is disputed if only some
rows have it. All lengths are in pixels before the zoom, which is applied only to the painter and the mouse.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QFontMetrics,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QToolTip

from bpe_explorer.compare.alignment import Alignment
from bpe_explorer.compare.rows import RowSplit, TokenizerRow
from bpe_explorer.figures.aligned_layout import AlignedLayout, Edge, LineSpan, TokenBox, is_unknown, lay_out
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.figures.keys import is_pick
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import PADDING, draw_box, draw_centred, fitted, hatching
from bpe_explorer.ui.widgets.labels import as_tooltip
from bpe_explorer.ui.widgets.text_direction import LEFT_TO_RIGHT
from bpe_explorer.ui.widgets.token_tooltip import token_facts

_MARGIN = 10
_TOKEN_GAP = 4
_ROW_GAP = 3
_LINE_GAP = 15
_ROW_PADDING = 7  # A row is this much higher than its text.
_MARKER_OVERHANG = 4  # The marker of the chosen boundary starts this far above its line.
_SWATCH_SIZE = 10
_NAME_INDENT = 15  # from the left of the swatch
_NAME_GAP = 8  # between a row's name and its count of tokens
_NAME_PADDING = 26  # the indent, the gap and a little to spare
_WIDEST_NAME = 230

_EMPTY_LAYOUT = AlignedLayout(boxes=[], x_of={}, crossed=set())


class BoxPart(NamedTuple):
    """The part of a box that is on one line. Only a box that runs over the end of a line has several."""

    box: TokenBox
    area: QRectF
    has_label: bool  # The label goes on the part that has the middle of the box.


class AlignedView(QAbstractScrollArea):
    """The mouse and the keys only ask for a boundary. The page then marks it, with `point_at`."""

    offset_clicked = Signal(object)  # It carries the offset of a boundary.
    previous_wanted = Signal()  # The user asks for the disputed boundary before the chosen one.
    next_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The text under each row")
        self.setProperty("card", True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.alignment: Alignment | None = None
        self.placeholder = ""  # It is shown when there is nothing else.
        self._colours: Mapping[str, int] = {}
        self._layout = _EMPTY_LAYOUT  # It has all the boxes on one long line.
        self._lines: list[LineSpan] = []  # These say where that line is broken.
        self._chosen_offset: int | None = None
        self._tokens_x = 0  # The names are to the left of this x, and the tokens to the right.
        theme.on_change(self._break_lines)

    def show_stretch(
        self, alignment: Alignment | None, start: int, stop: int, colours: Mapping[str, int]
    ) -> None:
        """Show the bytes from `start` up to `stop`. `colours` has a number for each row's name."""
        self.alignment = alignment
        self._colours = colours
        self._layout = lay_out(alignment, start, stop, _width_for) if alignment else _EMPTY_LAYOUT
        self._break_lines()

    def point_at(self, offset: int | None) -> None:
        """Mark the boundary at this offset, and scroll no further than is needed to show it."""
        self._chosen_offset = offset
        spot = self.spot_of(offset)
        if spot:
            hidden_below = max(0, spot.bottom() + _MARGIN - self._room.height())
            room_above = spot.top() - _MARGIN  # It is negative if the top is hidden.
            bar = self.verticalScrollBar()
            bar.setValue(round(bar.value() + min(room_above, hidden_below)))
        self.viewport().update()

    # Where things are.

    def spot_of(self, offset: int | None) -> QRectF | None:
        """Return the upright strip through all the rows at a boundary, or None if no row has one there."""
        if offset is None or not self._lines:
            return None
        x = self._layout.x_of.get(Edge(offset))
        if x is None:
            return None
        line = bisect_right(self._lines, x, key=lambda span: span.last_x)
        line = min(line, len(self._lines) - 1)
        left = self._x_in_view(x, line) - _TOKEN_GAP
        return QRectF(left, self._top_of(line) - _MARKER_OVERHANG, _TOKEN_GAP, self._line_height - _MARGIN)

    def box_parts(self) -> Iterator[BoxPart]:
        """Yield the parts of boxes that are in view."""
        x_of = self._layout.x_of
        row_height = self._row_height
        for line in self._lines_in_view():
            span = self._lines[line]
            line_top = self._top_of(line)
            for box in self._layout.boxes:
                left = max(span.first_x, x_of[box.left])
                right = min(span.last_x, x_of[box.right])
                if left >= right:
                    continue
                top = line_top + box.row * row_height
                width = max(1, right - left - _TOKEN_GAP)
                area = QRectF(self._x_in_view(left, line), top, width, row_height - _ROW_GAP)
                middle = (x_of[box.left] + x_of[box.right]) / 2
                yield BoxPart(box, area, has_label=span.first_x <= middle < span.last_x)

    @property
    def _room(self) -> QRect:
        return QRect(QPoint(), self.viewport().size() / theme.zoom())

    @property
    def _row_height(self) -> int:
        return round(fitted("n", zoomed=False).height) + _ROW_PADDING

    @property
    def _line_height(self) -> int:
        row_count = len(self.alignment.splits) if self.alignment else 0
        return row_count * self._row_height + _LINE_GAP

    def _x_in_view(self, layout_x: int, line: int) -> int:
        return self._tokens_x + layout_x - self._lines[line].first_x

    def _top_of(self, line: int) -> int:
        return _MARGIN + line * self._line_height - self.verticalScrollBar().value()

    def _lines_in_view(self) -> list[int]:
        lines = range(len(self._lines))
        return [line for line in lines if -self._line_height < self._top_of(line) < self._room.height()]

    def _break_lines(self) -> None:
        """Fit the layout to the view's width, and the scroll bar to the lines."""
        room = self._room
        self._lines = []
        if self.alignment:
            self._tokens_x = min(room.width() // 3, self._width_of_names(self.alignment))
            self._lines = self._layout.lines(self.alignment.text, room.width() - self._tokens_x - _MARGIN)
        full_height = len(self._lines) * self._line_height + _MARGIN
        bar = self.verticalScrollBar()
        bar.setRange(0, max(0, full_height - room.height()))
        bar.setPageStep(room.height())
        bar.setSingleStep(self._row_height)
        self.viewport().update()

    def _width_of_names(self, alignment: Alignment) -> int:
        metrics = QFontMetrics(theme.window_font(zoomed=False))
        widest = 0
        for split in alignment.splits:
            name_width = min(_WIDEST_NAME, metrics.horizontalAdvance(split.row.name))
            widest = max(widest, name_width + metrics.horizontalAdvance(_token_count(split)))
        return widest + _NAME_PADDING + 2 * _MARGIN

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._break_lines()

    # Painting.

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self.viewport()) as painter:
            painter.scale(theme.zoom(), theme.zoom())
            painter.setFont(theme.window_font(zoomed=False))
            painter.setPen(colours.muted)
            if not self.alignment or not self._lines:
                painter.drawText(self._room, Qt.AlignmentFlag.AlignCenter, self.placeholder)
                return
            for line in self._lines_in_view():
                self._paint_names(painter, self.alignment, line)
            # The marker goes under the tokens, so that it shows only in the rows that have this boundary.
            spot = self.spot_of(self._chosen_offset)
            if spot:
                painter.fillRect(spot, colours.accent)
            painter.setFont(theme.token_font(zoomed=False))
            painter.setPen(colours.ink)
            for part in self.box_parts():
                self._paint_part(painter, self.alignment, part)

    def _paint_names(self, painter: QPainter, alignment: Alignment, line: int) -> None:
        """Paint each row's swatch, name and count of tokens, at the left of a line."""
        metrics = QFontMetrics(theme.window_font(zoomed=False))
        row_height = self._row_height
        left = _MARGIN + _NAME_INDENT
        width = self._tokens_x - _MARGIN - left
        for row, split in enumerate(alignment.splits):
            area = QRectF(left, self._top_of(line) + row * row_height, width, row_height - _ROW_GAP)
            colour = theme.current().of_series(self._colours.get(split.row.name, row))
            swatch_top = round(area.center().y()) - _SWATCH_SIZE // 2
            draw_box(painter, QRectF(_MARGIN, swatch_top, _SWATCH_SIZE, _SWATCH_SIZE), colour)
            count = _token_count(split)
            name_room = width - metrics.horizontalAdvance(count) - _NAME_GAP
            name = metrics.elidedText(split.row.name, Qt.TextElideMode.ElideLeft, name_room)
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, LEFT_TO_RIGHT + name)
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, count)

    def _paint_part(self, painter: QPainter, alignment: Alignment, part: BoxPart) -> None:
        colours = theme.current()
        box = part.box
        area = part.area
        chosen = self._chosen_offset
        touches_chosen = chosen is not None and box.left.offset <= chosen <= box.right.offset
        draw_box(painter, area, colours.tint if touches_chosen else colours.chip)
        if is_unknown(alignment, box):
            painter.fillRect(area, hatching(colours))
        if part.has_label:
            draw_centred(painter, area, box.label, zoomed=False)
        if alignment.other_ids[box.row][box.index]:
            _underline_with_dots(painter, area)

        # A disputed boundary gets a stripe in the gap before its token, unless the marker is there.
        is_disputed = alignment.disputed[box.row][box.index]
        starts_at_marker = chosen is not None and box.left == Edge(chosen)
        is_tail_from_line_above = not part.has_label and area.left() <= self._tokens_x
        if is_disputed and not starts_at_marker and not is_tail_from_line_above:
            gap = QRectF(area.left() - _TOKEN_GAP, area.top(), _TOKEN_GAP, area.height())
            painter.fillRect(gap.adjusted(1, 0, -1, 0), colours.selected)

    # The mouse and the keys.

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        point = event.position() / theme.zoom()
        for line in self._lines_in_view():
            below_top = point.y() - self._top_of(line) + _MARGIN
            if 0 <= below_top < self._line_height:
                self.offset_clicked.emit(self._nearest_boundary(line, point.x()))
                return

    def _nearest_boundary(self, line: int, x: float) -> int:
        """Return the offset of the boundary on this line that is nearest to `x`, whichever row has it."""
        span = self._lines[line]
        x_of = self._layout.x_of
        edges = [edge for edge in x_of if span.first_x <= x_of[edge] <= span.last_x]
        nearest = min(edges, key=lambda edge: abs(self._x_in_view(x_of[edge], line) - x))
        return nearest.offset

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Let Left and Right go to the disputed boundaries, or with Shift to every boundary."""
        has_shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        chosen = self._chosen_offset or 0
        spot = self.spot_of(self._chosen_offset)
        if event.key() == Qt.Key.Key_Left and has_shift:
            self._go_to_boundary_before(chosen)
        elif event.key() == Qt.Key.Key_Right and has_shift:
            self._go_to_boundary_after(chosen)
        elif event.key() == Qt.Key.Key_Left:
            self.previous_wanted.emit()
        elif event.key() == Qt.Key.Key_Right:
            self.next_wanted.emit()
        elif is_pick(event) and chosen and spot:
            self._describe_tokens_at(chosen, spot)
        else:
            super().keyPressEvent(event)

    def _go_to_boundary_before(self, offset: int) -> None:
        earlier = [edge.offset for edge in self._layout.x_of if edge.offset < offset]
        if earlier:
            self.offset_clicked.emit(max(earlier))

    def _go_to_boundary_after(self, offset: int) -> None:
        later = [edge.offset for edge in self._layout.x_of if edge.offset > offset]
        if later:
            self.offset_clicked.emit(min(later))

    # Tooltips.

    @guarded_returning(False)
    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent) or not self.alignment:
            return super().viewportEvent(event)
        QToolTip.showText(event.globalPos(), self._tooltip_at(QPointF(event.pos()) / theme.zoom()), self)
        return True

    def _tooltip_at(self, point: QPointF) -> str:
        for part in self.box_parts():
            if part.area.contains(point):
                return as_tooltip(*self._facts_on(part.box))
        return ""

    def _describe_tokens_at(self, offset: int, spot: QRectF) -> None:
        """Show a tooltip under the spot, with the token that each row has at this offset."""
        lines = []
        for box in self._layout.boxes:
            if box.left.offset <= offset < box.right.offset:
                lines.append(" · ".join(self._facts_on(box)))
        foot = (spot.bottomLeft() * theme.zoom()).toPoint()
        QToolTip.showText(self.mapToGlobal(foot), as_tooltip(*lines), self)

    def _facts_on(self, box: TokenBox) -> list[str]:
        assert self.alignment
        split = self.alignment.splits[box.row]
        row = split.row
        token = int(split.tokens.ids[box.index])
        # A patch is not in any vocabulary, and nor is a token that a dynamic merge made.
        if isinstance(row, TokenizerRow) and token < len(row.tokenizer.vocabulary):
            facts = [row.name, *token_facts(row.tokenizer, token)]
            if self.alignment.other_ids[box.row][box.index]:
                facts.append("another row has this token with another id")
            return facts
        return [row.name, box.label]


def _underline_with_dots(painter: QPainter, area: QRectF) -> None:
    line = area.adjusted(2, 0, -2, -1)
    painter.save()
    painter.setPen(QPen(theme.current().selected, 2, Qt.PenStyle.DotLine))
    painter.drawLine(line.bottomLeft(), line.bottomRight())
    painter.restore()


def _width_for(label: str) -> int:
    """Return the room that a token with this label needs, with the gap after it."""
    return fitted(label, zoomed=False).width + 2 * PADDING + _TOKEN_GAP


def _token_count(split: RowSplit) -> str:
    return f"{len(split.tokens):,}"
