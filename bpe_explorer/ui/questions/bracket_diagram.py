"""A word's symbols, with a bracket under them for each merge, in firing order."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from bpe_explorer.analysis.explanation import Explanation, Join, letters_of
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import LOOKUP
from bpe_explorer.figures.token_colours import colours_of
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import Highlights, draw_box, hatching
from bpe_explorer.ui.widgets.labels import LEFT_TO_RIGHT, show_token_tip

_MARGIN = 10
_ROW = 19
_ROOMY_ROW = 24
_FOOT = 10


@dataclass(frozen=True)
class Bracket:
    join: Join
    token: int
    corners: list[QPointF]
    tag: QRectF
    text: str
    stems: list[QLineF]  # of the tokens between its ends, where lookup takes more than two


def _tag_of(join: Join, tokenizer: Tokenizer) -> str:
    if join.merge == LOOKUP:
        return "lookup"
    return "super " * bool(tokenizer.model.merges.crosses[join.merge - 1]) + f"{join.merge:,}"


class BracketDiagram(QWidget):
    step_clicked = Signal(object)
    token_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__(mouseTracking=True, accessibleName="The word's merges")
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.brackets: list[Bracket] = []
        self._explanation: Explanation | None = None
        self._step = 0
        self._highlights = Highlights(None, None)
        self._letters: list[tuple[QRectF, str]] = []
        self._bytes: list[tuple[QRectF, str]] = []
        self._edges = [0]  # of the symbols' columns
        self._colours = np.zeros(0, int)
        self._chip_height = 0

    def show_word(self, explanation: Explanation | None, room: int, height: int) -> None:
        """It draws itself closer together, as far as it can, to fit in `room` by `height` pixels."""
        self._explanation, self.brackets = explanation, []
        if not explanation:
            self.setFixedSize(0, 0)
            return
        self._colours = colours_of(explanation.trace, explanation.first, explanation.stop)
        self._place_symbols(explanation, (room - 2 * _MARGIN) // (explanation.stop - explanation.first))
        self._place_brackets(explanation, height - _MARGIN - self._chip_height - _FOOT)
        bottom = max((bracket.tag.bottom() for bracket in self.brackets), default=_MARGIN + self._chip_height)
        self.setFixedSize(self._edges[-1] + _MARGIN, round(bottom) + _FOOT)
        self.update()

    def show_step(self, step: int, highlights: Highlights) -> None:
        # Most steps are about other words.
        low, high = sorted((self._step, step))
        touched = any(low <= bracket.join.step <= high for bracket in self.brackets)
        if touched or highlights.selected != self._highlights.selected:
            self.update()
        self._step, self._highlights = step, highlights

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            for box, column, token in self._chips():
                draw_box(
                    painter,
                    box,
                    colours.tokens[self._colours[column]],
                    self._highlights.outline(token, colours),
                )
                if self._explanation and token == self._explanation.tokenizer.model.unknown:
                    painter.fillRect(box, hatching(colours))
            painter.setPen(colours.ink)
            for font, texts in ((theme.token_font(3), self._letters), (theme.token_font(-1), self._bytes)):
                painter.setFont(font)
                for box, text in texts:
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, LEFT_TO_RIGHT + text)
            painter.setFont(theme.small_font())
            for bracket in reversed(self.brackets):
                self._paint_bracket(painter, bracket, colours)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        over = self._bracket_at(event.position())
        self.setCursor(Qt.CursorShape.PointingHandCursor if over else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if bracket := self._bracket_at(event.position()):
            self.step_clicked.emit(bracket.join.step)
        elif (token := self._token_at(event.position())) is not None:
            self.token_clicked.emit(token)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        tokenizer = self._explanation.tokenizer if self._explanation else None
        show_token_tip(event, self, tokenizer, self._token_at(QPointF(event.pos())))
        return True

    def _place_symbols(self, explanation: Explanation, share: int) -> None:
        """A character stands over its symbols; where it has several, each shows its byte."""
        trace, first, stop = explanation.trace, explanation.first, explanation.stop
        large, small = QFontMetrics(theme.token_font(3)), QFontMetrics(theme.token_font(-1))
        groups = [
            (letter.text, [f"{byte:02X}" for byte in letter.data] * (letter.stop > letter.first + 1))
            for letter in letters_of(explanation.tokenizer, trace, first, stop)
        ]
        letter_height = large.height() + 8
        self._chip_height = letter_height + (small.height() + 1) * any(parts for _, parts in groups)
        self._edges, self._letters, self._bytes = [_MARGIN], [], []
        for letter, parts in groups:
            left, columns = self._edges[-1], max(1, len(parts))
            needed = max((large.horizontalAdvance(letter) + 8) // columns, small.horizontalAdvance("FF") + 6)
            width = max(needed, min(30, share))
            self._edges += [left + width * (column + 1) for column in range(columns)]
            self._letters.append((QRectF(left, _MARGIN, width * columns, letter_height), letter))
            top = _MARGIN + letter_height - 3
            self._bytes += [
                (QRectF(left + at * width, top, width, small.height()), part) for at, part in enumerate(parts)
            ]

    def _place_brackets(self, explanation: Explanation, height: int) -> None:
        """A row for each merge. Where that is too tall, each final token stacks its own merges."""
        share = height // max(1, len(explanation.joins))
        pitch, rows = max(_ROW, min(_ROOMY_ROW, share)), Counter[int]()
        top, metrics = _MARGIN + self._chip_height, QFontMetrics(theme.small_font())
        # Where the token that starts at each symbol hangs from, so far.
        hooks = {
            symbol: QPointF((left + right) // 2, top + 1)
            for symbol, (left, right) in enumerate(pairwise(self._edges), explanation.first)
        }
        for join in explanation.joins:
            stack = 0 if share >= _ROW else explanation.trace.final_token_around(join.first)[0]
            rows[stack] += 1
            left, right, y = hooks[join.first], hooks[join.gaps[-1]], top + rows[stack] * pitch - 4
            text = _tag_of(join, explanation.tokenizer)
            width, middle = metrics.horizontalAdvance(text) + 8, (left.x() + right.x()) // 2
            tag = QRectF(middle - width // 2, y - 7, width, 15)
            corners = [left, QPointF(left.x(), y), QPointF(right.x(), y), right]
            stems = [QLineF(hooks[gap], QPointF(hooks[gap].x(), y)) for gap in join.gaps[:-1]]
            token = explanation.trace.id_of(join.first, join.stop)
            self.brackets.append(Bracket(join, token, corners, tag, text, stems))
            hooks[join.first] = QPointF(middle, tag.bottom())

    def _paint_bracket(self, painter: QPainter, bracket: Bracket, colours: theme.Theme) -> None:
        fired, now = bracket.join.step <= self._step, bracket.join.step == self._step
        if fired:
            painter.setPen(QPen(colours.accent if now else colours.muted, 2 if now else 1))
        else:
            painter.setPen(QPen(colours.muted, 1, Qt.PenStyle.DotLine))
        painter.drawPolyline(bracket.corners)
        painter.drawLines(bracket.stems)
        fill = colours.accent if now else colours.chip if fired else colours.surface
        draw_box(painter, bracket.tag, fill, self._highlights.outline(bracket.token, colours))
        painter.setPen(colours.on_accent if now else colours.ink if fired else colours.muted)
        painter.drawText(bracket.tag, Qt.AlignmentFlag.AlignCenter, bracket.text)

    def _chips(self) -> list[tuple[QRectF, int, int]]:
        """Each token's box, first column and id, at the current step."""
        if not (word := self._explanation):
            return []
        firsts, ids = word.trace.tokens_at(self._step, word.first, word.stop)
        columns = [*(firsts - word.first).tolist(), word.stop - word.first]
        return [
            (
                QRectF(
                    self._edges[left] + 1,
                    _MARGIN,
                    self._edges[right] - self._edges[left] - 3,
                    self._chip_height,
                ),
                left,
                token,
            )
            for (left, right), token in zip(pairwise(columns), ids.tolist(), strict=True)
        ]

    def _bracket_at(self, point: QPointF) -> Bracket | None:
        for bracket in self.brackets:
            bar = QRectF(bracket.corners[1], bracket.corners[2]).adjusted(-3, -_ROW / 2, 3, _ROW / 2)
            if bar.united(bracket.tag).contains(point):
                return bracket
        return None

    def _token_at(self, point: QPointF) -> int | None:
        if bracket := self._bracket_at(point):
            return bracket.token
        return next((token for box, _, token in self._chips() if box.contains(point)), None)
