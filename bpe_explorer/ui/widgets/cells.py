"""What a table's cell can hold, and how each kind is drawn."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QGuiApplication, QPainter

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label
from bpe_explorer.ui.state.highlights import Highlights
from bpe_explorer.ui.widgets.chips import PADDING, draw_box, draw_centred, fitted, outline_of
from bpe_explorer.ui.widgets.labels import is_right_to_left
from bpe_explorer.ui.widgets.theme import Theme, token_font

MARGIN = 5
_LINK_WIDTH = 13


@dataclass(frozen=True)
class NumberCell:
    text: str

    def paint(self, painter: QPainter, area: QRect, theme: Theme, highlights: Highlights) -> None:
        _draw_figures(painter, area.right() + 1 - MARGIN - sum(map(_advance, self.text)), area, self.text)


@dataclass(frozen=True)
class BarCell:
    text: str
    share: float

    def paint(self, painter: QPainter, area: QRect, theme: Theme, highlights: Highlights) -> None:
        length = max(2, (area.width() - 2 * MARGIN) * self.share)
        draw_box(
            painter, QRectF(area.left() + MARGIN, area.top() + 3, length, area.height() - 6), theme.tokens[0]
        )
        _draw_figures(painter, area.left() + MARGIN + 4, area, self.text)


@dataclass(frozen=True)
class ChipsCell:
    tokens: tuple[int, ...]
    labels: tuple[str, ...]
    link: str = ""

    @classmethod
    def of(cls, tokenizer: Tokenizer, tokens: Iterable[int], link: str = "") -> "ChipsCell":
        tokens = tuple(tokens)
        return cls(tokens, tuple(label(tokenizer.token(token)) for token in tokens), link)

    @cached_property
    def text(self) -> str:
        return (self.link or "|").join(self.labels)

    @cached_property
    def _reads_leftward(self) -> bool:
        return not self.link and any(map(is_right_to_left, self.labels))

    def boxes(self, area: QRect) -> list[QRectF]:
        """One for each chip that fits. A pair shrinks to fit whole; a longer row is cut short."""
        gap, room = (_LINK_WIDTH if self.link else 2), area.width() - 2 * MARGIN
        widths = [fitted(text)[1] + 2 * PADDING for text in self.labels]
        if len(widths) == 2:
            widths[0] = min(widths[0], max((room - gap) // 2, room - gap - widths[1]))
        left, top, height = area.left() + MARGIN, area.top() + 2, area.height() - 4
        boxes, used = [], 0
        for width in widths:
            if room - used < min(width, 16):
                break
            boxes.append(QRectF(left + used, top, min(width, room - used), height))
            used += width + gap
        if self._reads_leftward:
            end = boxes[-1].right() if boxes else left
            for box in boxes:
                box.moveRight(end - (box.left() - left))
        return boxes

    def paint(self, painter: QPainter, area: QRect, theme: Theme, highlights: Highlights) -> None:
        painter.save()
        painter.setFont(token_font())
        boxes = self.boxes(area)
        for token, text, box in zip(self.tokens, self.labels, boxes, strict=False):
            draw_box(painter, box, theme.chip, outline_of(token, highlights, theme))
            draw_centred(painter, box, text)
        if boxes and (self.link or len(boxes) < len(self.tokens)):
            painter.setPen(theme.muted)
            after = boxes[0 if self.link or self._reads_leftward else -1]
            draw_centred(
                painter, QRectF(after.right(), after.top(), _LINK_WIDTH, after.height()), self.link or "…", 0
            )
        painter.restore()


@dataclass(frozen=True)
class UnsplitCell:
    """Text whose tokens are not known yet."""

    text: str

    def paint(self, painter: QPainter, area: QRect, theme: Theme, highlights: Highlights) -> None:
        painter.save()
        painter.setFont(token_font())
        width = min(fitted(self.text)[1] + 2 * PADDING, area.width() - 2 * MARGIN)
        draw_centred(painter, QRectF(area.left() + MARGIN, area.top(), width, area.height()), self.text)
        painter.restore()


@dataclass(frozen=True)
class PhraseCell:
    """A remark, or with `is_link` something to click."""

    text: str
    is_link: bool = False

    def paint(self, painter: QPainter, area: QRect, theme: Theme, highlights: Highlights) -> None:
        painter.save()
        painter.setPen(theme.accent if self.is_link else theme.muted)
        shown = painter.fontMetrics().elidedText(
            self.text, Qt.TextElideMode.ElideRight, area.width() - MARGIN
        )
        _draw_figures(painter, area.left() + MARGIN, area, shown)
        painter.restore()


TableCell = NumberCell | BarCell | ChipsCell | UnsplitCell | PhraseCell


@lru_cache(maxsize=256)
def _advance(character: str) -> float:
    return QFontMetricsF(QGuiApplication.font()).horizontalAdvance(character)


@cache
def _baseline(height: int) -> int:
    metrics = QFontMetricsF(QGuiApplication.font())
    return round((height - metrics.height()) / 2 + metrics.ascent())


def _draw_figures(painter: QPainter, left: float, area: QRect, text: str) -> None:
    painter.drawText(round(left), area.top() + _baseline(area.height()), text)
