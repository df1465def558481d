"""A chip is a token drawn as a small box. The tables, the editor and the diagrams draw theirs from here."""

from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QFontMetrics, QPainter, QPen, QStaticText

from bpe_explorer.ui.state.highlights import Highlights
from bpe_explorer.ui.widgets.text_direction import isolated
from bpe_explorer.ui.widgets.theme import Theme, token_font

# These are in pixels.
PADDING = 3  # on each side of a chip's text
_OUTLINE_WIDTH = 1.6
_OUTLINE_INSET = 0.6
_OUTLINE_RADIUS = 2.5

# These are shares of a box's height.
_PAIR_MARK_THICKNESS = 0.14
_PAIR_MARK_ARM = 0.38

_HATCHING_ALPHA = 170  # out of 255


class FittedText(NamedTuple):
    """A text that Qt has laid out in the token font, ready to be drawn many times."""

    static_text: QStaticText
    width: int
    height: float


def outline_of(token: int, highlights: Highlights, theme: Theme) -> QColor | None:
    """Return the colour of the token's outline, or None if it is not highlighted."""
    if token == highlights.just_made:
        return theme.accent
    if token == highlights.selected:
        return theme.selected
    return None


def draw_box(painter: QPainter, box: QRectF, fill: QColor, outline: QColor | None = None) -> None:
    # Two rectangles make a box with its corners off, several times faster than a rounded one.
    painter.fillRect(box.adjusted(1, 0, -1, 0), fill)
    painter.fillRect(box.adjusted(0, 1, 0, -1), fill)
    if outline:
        draw_outline(painter, box, outline)


def hatching(theme: Theme) -> QBrush:
    """Return the striped brush that marks text which became the unknown token, and so is lost."""
    colour = QColor(theme.muted)
    colour.setAlpha(_HATCHING_ALPHA)
    return QBrush(colour, Qt.BrushStyle.BDiagPattern)


def draw_outline(painter: QPainter, box: QRectF, colour: QColor) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(colour, _OUTLINE_WIDTH))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    inside = box.adjusted(_OUTLINE_INSET, _OUTLINE_INSET, -_OUTLINE_INSET, -_OUTLINE_INSET)
    painter.drawRoundedRect(inside, _OUTLINE_RADIUS, _OUTLINE_RADIUS)
    painter.restore()


def draw_pair_mark(painter: QPainter, box: QRectF, theme: Theme) -> None:
    """Light the chosen pair, with a thick bracket under it. `box` spans both of its tokens.

    The bracket lies inside the box, along the bottom edge, and its two ends turn up.
    """
    thickness = round(box.height() * _PAIR_MARK_THICKNESS)
    arm = round(box.height() * _PAIR_MARK_ARM)
    arm_width = max(1, thickness - 1)
    painter.fillRect(QRectF(box.left(), box.bottom() - thickness, box.width(), thickness), theme.selected)
    for left in (box.left(), box.right() - arm_width):
        painter.fillRect(QRectF(left, box.bottom() - arm, arm_width, arm), theme.selected)


def fitted(text: str, room: int | None = None, *, zoomed: bool = True) -> FittedText:
    """Lay the text out in the token font. If it is wider than `room` pixels, cut it short with "…"."""
    return _fitted_in(token_font(zoomed=zoomed), text, room)


@lru_cache(maxsize=4096)
def _fitted_in(font: QFont, text: str, room: int | None) -> FittedText:
    # ASCII needs no direction marks, and Qt is quicker without them. The dot stands for a space.
    is_simple = text.replace("·", "").isascii()
    shown = text if is_simple else isolated(text)
    if room is not None:
        shown = QFontMetrics(font).elidedText(shown, Qt.TextElideMode.ElideRight, room)
    static_text = QStaticText(shown)
    static_text.setTextFormat(Qt.TextFormat.PlainText)
    static_text.prepare(font=font)
    size = static_text.size()
    return FittedText(static_text, round(size.width()), size.height())


def draw_centred(
    painter: QPainter, box: QRectF, text: str, padding: int = PADDING, *, zoomed: bool = True
) -> None:
    """Draw as much of the text as fits in the middle of the box. The painter must have the token font."""
    shown = fitted(text, zoomed=zoomed)
    if shown.width > box.width() - 2 * padding:
        shown = fitted(text, int(box.width()) - 2 * padding, zoomed=zoomed)
    centre = box.center()
    top_left = QPointF(centre.x() - shown.width / 2, centre.y() - shown.height / 2)
    painter.drawStaticText(top_left, shown.static_text)
