"""These are the kinds of cell that a `ChipTable` can hold. Each has a `text`, and paints itself.

A chip is a token drawn as a small box. A cell is frozen, so that it can be a key in the table's cache of
pictures. Its `text` is what a screen reader says.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from math import ceil, floor
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label
from bpe_explorer.ui.state.highlights import Highlights
from bpe_explorer.ui.widgets.chips import PADDING, draw_box, draw_centred, draw_pair_mark, fitted, outline_of
from bpe_explorer.ui.widgets.text_direction import is_right_to_left
from bpe_explorer.ui.widgets.theme import Theme, scaled, token_font, window_font, zoom

# These are all in pixels.
MARGIN = 5  # at the left and the right of a cell
_SIGN_WIDTH = 13  # for the sign between a pair of chips, or the "…" after a row that is cut short
_CHIP_GAP = 2
_CHIP_INSET = 2  # above and below a chip
_NARROWEST_CHIP = 16
_BAR_INSET = 3  # above and below a bar
_BAR_TEXT_INDENT = 4
_SHORTEST_BAR = 2


class PairMark(NamedTuple):
    """Where the chosen pair is lit in a row of chips. It is counted in chips: 1.5 is the second's middle."""

    start: float
    end: float


WHOLE_PAIR = PairMark(0, 2)


def marks_under(chips: Collection[int]) -> tuple[PairMark, ...]:
    """Return one mark for each run of neighbours among the chips with these indexes."""
    starts = sorted(index for index in chips if index - 1 not in chips)
    ends = sorted(index + 1 for index in chips if index + 1 not in chips)
    return tuple(PairMark(start, end) for start, end in zip(starts, ends, strict=True))


@dataclass(frozen=True)
class NumberCell:
    """A number, which stands at the right of its cell."""

    text: str

    def paint(self, painter: QPainter, area: QRect, theme: Theme, highlights: Highlights) -> None:
        right = area.left() + area.width() - MARGIN
        text_width = sum(_character_width(character, zoom()) for character in self.text)
        _draw_text(painter, right - text_width, area, self.text)


@dataclass(frozen=True)
class BarCell:
    """A text on a bar."""

    text: str
    share: float  # The bar fills this much of the cell, from 0 to 1.
    is_quiet: bool = False  # A quiet bar is grey.

    def paint(self, painter: QPainter, area: QRect, theme: Theme, highlights: Highlights) -> None:
        left = area.left() + MARGIN
        length = max(_SHORTEST_BAR, (area.width() - 2 * MARGIN) * self.share)
        bar = QRectF(left, area.top() + _BAR_INSET, length, area.height() - 2 * _BAR_INSET)
        draw_box(painter, bar, theme.line if self.is_quiet else theme.tint)
        _draw_text(painter, left + _BAR_TEXT_INDENT, area, self.text)


@dataclass(frozen=True)
class ChipsCell:
    """A row of tokens, each drawn as a chip."""

    tokens: tuple[int | None, ...]  # None stands for a sign, such as "…", which gets no box.
    labels: tuple[str, ...]
    link: str = ""  # This is a sign, such as "+", to draw between the two tokens of a pair.
    coloured: frozenset[int] = frozenset()  # The chips with these indexes stand out.
    pair_marks: tuple[PairMark, ...] = ()

    @classmethod
    def of(cls, tokenizer: Tokenizer, tokens: Iterable[int], link: str = "") -> "ChipsCell":
        tokens = tuple(tokens)
        labels = tuple(label(tokenizer.token(token)) for token in tokens)
        return cls(tokens, labels, link)

    @cached_property
    def text(self) -> str:
        separator = self.link or "|"
        return separator.join(self.labels)

    @property
    def width_needed(self) -> int:
        """The width of a column in which no chip is cut short."""
        gaps = self._gap * (len(self.labels) - 1)
        return sum(map(_chip_width, self.labels)) + gaps + 2 * MARGIN

    def boxes(self, area: QRect) -> list[QRectF]:
        """Return a box for each chip that fits. A pair shrinks to fit whole; a longer row is cut short."""
        gap = self._gap
        room = area.width() - 2 * MARGIN
        widths = [_chip_width(text) for text in self.labels]
        if len(widths) == 2:
            # The first chip may take half of the room, or more if the second does not need its half.
            first_width, second_width = widths
            most_for_first = max((room - gap) // 2, room - gap - second_width)
            widths = [min(first_width, most_for_first), second_width]

        left = area.left() + MARGIN
        top = area.top() + _CHIP_INSET
        height = area.height() - 2 * _CHIP_INSET
        boxes = []
        used = 0
        for width in widths:
            free = room - used
            if free < min(width, _NARROWEST_CHIP):
                break
            boxes.append(QRectF(left + used, top, min(width, free), height))
            used += width + gap
        if boxes and self._reads_leftward:
            _mirror(boxes)
        return boxes

    def paint(self, painter: QPainter, area: QRect, theme: Theme, highlights: Highlights) -> None:
        boxes = self.boxes(area)
        if not boxes:
            return
        painter.save()
        painter.setFont(token_font())
        for index, (token, text, box) in enumerate(zip(self.tokens, self.labels, boxes, strict=False)):
            if token is not None:
                fill = theme.tint if index in self.coloured else theme.chip
                draw_box(painter, box, fill, outline_of(token, highlights, theme))
            draw_centred(painter, box, text)
        for mark in self.pair_marks:
            if mark.end <= len(boxes):
                draw_pair_mark(painter, self._box_of(mark, boxes), theme)
        if self.link:
            _draw_sign_after(painter, boxes[0], self.link, theme)
        elif len(boxes) < len(self.tokens):
            rightmost = boxes[0] if self._reads_leftward else boxes[-1]
            _draw_sign_after(painter, rightmost, "…", theme)
        painter.restore()

    @property
    def _gap(self) -> int:
        return scaled(_SIGN_WIDTH) if self.link else _CHIP_GAP

    def _box_of(self, mark: PairMark, boxes: list[QRectF]) -> QRectF:
        """Return the box that a mark spans. It reaches a little below the chips, clear of their letters."""
        first_chip = floor(mark.start)
        last_chip = ceil(mark.end) - 1
        start = self._x_in(boxes[first_chip], mark.start - first_chip)
        end = self._x_in(boxes[last_chip], mark.end - last_chip)
        return QRectF(min(start, end), boxes[0].top() + _CHIP_INSET, abs(end - start), boxes[0].height())

    def _x_in(self, box: QRectF, share: float) -> float:
        """Return the place that lies this share of the way through a chip, in the order of reading."""
        if self._reads_leftward:
            return box.right() - share * box.width()
        return box.left() + share * box.width()

    @cached_property
    def _reads_leftward(self) -> bool:
        return not self.link and any(map(is_right_to_left, self.labels))


@dataclass(frozen=True)
class UnsplitCell:
    """A text whose tokens are not known yet. It is drawn like a chip, but without the box."""

    text: str

    def paint(self, painter: QPainter, area: QRect, theme: Theme, highlights: Highlights) -> None:
        painter.save()
        painter.setFont(token_font())
        width = min(_chip_width(self.text), area.width() - 2 * MARGIN)
        draw_centred(painter, QRectF(area.left() + MARGIN, area.top(), width, area.height()), self.text)
        painter.restore()


@dataclass(frozen=True)
class PhraseCell:
    """A few words: a remark, or a link that the user can click."""

    text: str
    is_link: bool = False

    def paint(self, painter: QPainter, area: QRect, theme: Theme, highlights: Highlights) -> None:
        painter.save()
        painter.setPen(theme.accent if self.is_link else theme.muted)
        room = area.width() - MARGIN
        shown = painter.fontMetrics().elidedText(self.text, Qt.TextElideMode.ElideRight, room)
        _draw_text(painter, area.left() + MARGIN, area, shown)
        painter.restore()


TableCell = NumberCell | BarCell | ChipsCell | UnsplitCell | PhraseCell


def room_for_chip(text: str) -> int:
    """Return how much of a row's width a chip takes, with the gap after it."""
    return _chip_width(text) + _CHIP_GAP


def _chip_width(text: str) -> int:
    return fitted(text).width + 2 * PADDING


def _mirror(boxes: list[QRectF]) -> None:
    """Move a row of boxes so that it runs from right to left in the same space."""
    start = boxes[0].left()
    end = boxes[-1].right()
    for box in boxes:
        box.moveRight(end - (box.left() - start))


def _draw_sign_after(painter: QPainter, chip: QRectF, sign: str, theme: Theme) -> None:
    painter.setPen(theme.muted)
    box = QRectF(chip.right(), chip.top(), scaled(_SIGN_WIDTH), chip.height())
    draw_centred(painter, box, sign, padding=0)


def _draw_text(painter: QPainter, left: float, area: QRect, text: str) -> None:
    """Draw text in the window's font, halfway between the top and the bottom of the area."""
    painter.drawText(round(left), area.top() + _baseline(area.height(), zoom()), text)


# These two take the zoom only so that each zoom has its own answers in the cache.


@lru_cache(maxsize=256)
def _character_width(character: str, at_zoom: float) -> float:
    return QFontMetricsF(window_font()).horizontalAdvance(character)


@cache
def _baseline(row_height: int, at_zoom: float) -> int:
    """Return how far below the top of a row the text must stand to be centred."""
    metrics = QFontMetricsF(window_font())
    return round((row_height - metrics.height()) / 2 + metrics.ascent())
