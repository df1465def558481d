"""The large drawing of a merge's two tokens, which slide together and become one."""

from typing import NamedTuple

from PySide6.QtCore import QEasingCurve, QRectF, Qt, QVariantAnimation
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import draw_box
from bpe_explorer.ui.widgets.text_direction import isolated

_POINTS_LARGER = 5
_SLOW_MILLISECONDS = 900
_USUAL_MILLISECONDS = 280
# These are in pixels, at a zoom of 100%.
_HEIGHT = 38
_TOP_MARGIN = 7
_SIDE_MARGIN = 6
_PADDING = 6  # on each side of a token's text
_GAP = 26  # between the two tokens while they are apart


class _Labels(NamedTuple):
    left: str
    right: str
    made: str  # It is empty for a pair that is not merged.


class Fusion(QWidget):
    """`closeness` runs from 0, with the two tokens apart, to 1, when they are the new token."""

    def __init__(self) -> None:
        super().__init__()
        self._labels: _Labels | None = None
        self.closeness = 0.0
        self.animation = QVariantAnimation(self)
        self.animation.setStartValue(0.0)
        self.animation.setEndValue(1.0)
        self.animation.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self.animation.valueChanged.connect(self._move_to)
        theme.on_change(self._fit_height)
        self._fit_height()

    def show_nothing(self) -> None:
        self._show_apart(None)

    def show_pair(self, tokenizer: Tokenizer, left: int, right: int) -> None:
        self._show_apart(_Labels(label(tokenizer.token(left)), label(tokenizer.token(right)), made=""))

    def show_merge(self, tokenizer: Tokenizer, step: int, is_done: bool, is_slow: bool) -> None:
        """Show the merge's two tokens. If it is done they fuse, unless they have been seen to."""
        tokens = [*tokenizer.merges[step - 1].tolist(), tokenizer.id_made_at(step)]
        labels = _Labels(*(label(tokenizer.token(token)) for token in tokens))
        is_running = self.animation.state() == QVariantAnimation.State.Running
        if is_done and labels == self._labels and (is_running or self.closeness > 0):
            return
        self._show_apart(labels)
        if is_done:
            self.animation.setDuration(_SLOW_MILLISECONDS if is_slow else _USUAL_MILLISECONDS)
            self.animation.start()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._labels:
            return
        with QPainter(self) as painter:
            painter.setFont(theme.token_font(_POINTS_LARGER))
            painter.setPen(theme.current().ink)
            if self.closeness < 1:
                self._paint_apart(painter, self._labels)
            else:
                self._paint_fused(painter, self._labels.made)

    def _show_apart(self, labels: _Labels | None) -> None:
        self.animation.stop()
        self._labels = labels
        self.setVisible(labels is not None)
        self.setAccessibleName(f"{labels.left} + {labels.right}" if labels else "")
        self._move_to(0)

    def _move_to(self, closeness: float) -> None:
        self.closeness = closeness
        self.update()

    def _fit_height(self) -> None:
        self.setFixedHeight(theme.scaled(_HEIGHT))

    def _paint_apart(self, painter: QPainter, labels: _Labels) -> None:
        colours = theme.current()
        apartness = 1 - self.closeness
        gap = theme.scaled(_GAP) * apartness
        padding = theme.scaled(_PADDING)
        # The padding between the two texts goes too, so that they end up as one text.
        paddings = padding * (1 + apartness)
        room = self._room - theme.scaled(_GAP) - 4 * padding
        left_text, left_width = _fitted(
            painter, labels.left, max(room / 2, room - _width(painter, labels.right))
        )
        right_text, right_width = _fitted(painter, labels.right, room - left_width)

        start = (self.width() - left_width - right_width - 2 * paddings - gap) / 2
        left_box = self._box(start, left_width + paddings)
        right_box = self._box(left_box.right() + gap, right_width + paddings)
        fill = colours.tint if labels.made else colours.chip
        draw_box(painter, left_box, fill)
        draw_box(painter, right_box, fill)
        centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
        painter.drawText(self._box(start + padding, left_width), centred, left_text)
        painter.drawText(
            self._box(right_box.right() - padding - right_width, right_width), centred, right_text
        )
        painter.setOpacity(max(0, 1 - 2 * self.closeness))
        painter.setPen(colours.muted)
        painter.drawText(self._box(left_box.right(), gap), centred, "+")

    def _paint_fused(self, painter: QPainter, made: str) -> None:
        colours = theme.current()
        paddings = 2 * theme.scaled(_PADDING)
        text, width = _fitted(painter, made, self._room - paddings)
        box = self._box((self.width() - width - paddings) / 2, width + paddings)
        draw_box(painter, box, colours.tint, colours.accent)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    @property
    def _room(self) -> int:
        return self.width() - 2 * theme.scaled(_SIDE_MARGIN)

    def _box(self, left: float, width: float) -> QRectF:
        top = theme.scaled(_TOP_MARGIN)
        return QRectF(left, top, width, self.height() - top - 1)


def _width(painter: QPainter, text: str) -> float:
    return QFontMetricsF(painter.font()).horizontalAdvance(text)


def _fitted(painter: QPainter, text: str, room: float) -> tuple[str, float]:
    """Return as much of the text as fits in the room, and its width."""
    shown = QFontMetricsF(painter.font()).elidedText(isolated(text), Qt.TextElideMode.ElideRight, room + 1)
    return shown, _width(painter, shown)
