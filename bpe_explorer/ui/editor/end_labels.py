"""This file draws the small `</w>` that follows each word, for a tokenizer that marks the ends of words.

The label is no part of the text. paragraph_layout.py makes the room for it.
"""

from math import ceil

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QStaticText

from bpe_explorer.core.tokens.vocabulary import END_OF_WORD

_SCALE = 0.72  # The label's font is this much of the text's.
_PADDING = 0.6  # The label's box is wider than its letters, by this many letters.


def label_width(text_font: QFont) -> int:
    """Return the width of a label's box, in pixels."""
    metrics = QFontMetricsF(_label_font(text_font))
    return ceil(metrics.horizontalAdvance(END_OF_WORD) + _PADDING * metrics.horizontalAdvance("w"))


class EndLabels:
    """The labels in these boxes. They are worked out once, and painted at every step."""

    def __init__(self, boxes: list[QRectF], text_font: QFont) -> None:
        self._font = _label_font(text_font)
        self._text = QStaticText(END_OF_WORD)
        self._text.setTextFormat(Qt.TextFormat.PlainText)
        self._text.prepare(font=self._font)
        size = self._text.size()
        # A token's box stops a pixel short of its right edge, so the middle is half a pixel to the left.
        to_middle = QPointF(size.width() + 1, size.height()) / 2
        self._corners = [(box.center() - to_middle).toPoint() for box in boxes]

    def paint(self, painter: QPainter, colour: QColor) -> None:
        painter.setFont(self._font)
        painter.setPen(colour)
        for corner in self._corners:
            painter.drawStaticText(corner, self._text)


def _label_font(text_font: QFont) -> QFont:
    font = QFont(text_font)
    font.setPointSizeF(text_font.pointSizeF() * _SCALE)
    return font
