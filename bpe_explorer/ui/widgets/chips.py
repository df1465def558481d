"""A chip is a token drawn as a small box."""

from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetrics, QPainter, QPen, QStaticText

from bpe_explorer.ui.state.highlights import Highlights
from bpe_explorer.ui.widgets.labels import isolated
from bpe_explorer.ui.widgets.theme import Theme, token_font

PADDING = 3


def outline_of(token: int, highlights: Highlights, theme: Theme) -> QColor | None:
    """Return the colour of the token's outline, or None if it is not highlighted."""
    if token == highlights.just_made:
        return theme.accent
    return theme.selected if token == highlights.selected else None


def draw_box(painter: QPainter, box: QRectF, fill: QColor, outline: QColor | None = None) -> None:
    # Two rectangles make a box with its corners off, several times faster than a rounded one.
    painter.fillRect(box.adjusted(1, 0, -1, 0), fill)
    painter.fillRect(box.adjusted(0, 1, 0, -1), fill)
    if outline:
        draw_outline(painter, box, outline)


def hatching(theme: Theme) -> QBrush:
    """Over a character that became the unknown token, and so is lost."""
    colour = QColor(theme.muted)
    colour.setAlpha(170)
    return QBrush(colour, Qt.BrushStyle.BDiagPattern)


def draw_outline(painter: QPainter, box: QRectF, colour: QColor) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(colour, 1.6))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(box.adjusted(0.6, 0.6, -0.6, -0.6), 2.5, 2.5)
    painter.restore()


@lru_cache(maxsize=4096)
def fitted(text: str, room: int | None = None) -> tuple[QStaticText, int, float]:
    """Text laid out once in the token font and cut to `room` pixels, with its width and height."""
    # ASCII needs no direction mark, and without one Qt takes its quick path.
    shown = text if text.replace("·", "").isascii() else isolated(text)
    if room is not None:
        shown = QFontMetrics(token_font()).elidedText(shown, Qt.TextElideMode.ElideRight, room)
    static = QStaticText(shown)
    static.setTextFormat(Qt.TextFormat.PlainText)
    static.prepare(font=token_font())
    return static, round(static.size().width()), static.size().height()


def draw_centred(painter: QPainter, box: QRectF, text: str, padding: int = PADDING) -> None:
    """The painter's font must be the token font."""
    static, width, height = fitted(text)
    if width > box.width() - 2 * padding:
        static, width, height = fitted(text, int(box.width()) - 2 * padding)
    painter.drawStaticText(QPointF(box.center().x() - width / 2, box.center().y() - height / 2), static)
