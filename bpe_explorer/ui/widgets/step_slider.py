"""This is the slider with which the user moves through the steps of training.

The first hundred steps matter most to a learner, so they get 40% of its length, and the rest are on a
logarithmic scale. If an even scale would give them at least that much, the scale is even.
"""

import math
from functools import cache

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QStaticText
from PySide6.QtWidgets import QSizePolicy, QSlider

from bpe_explorer.figures.ticks import short_number
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.widgets import theme

EARLY_STEPS = 100
EARLY_SHARE = 0.4  # The early steps get this much of the slider's length.
_LATE_SHARE = 1 - EARLY_SHARE

_MOST_STEPS_ALL_NUMBERED = 20  # A slider with more steps is numbered only at the round ones.
_ROUND_STEPS = (0, 10, 50, 100, 1000, 10_000, 100_000, 1_000_000)

# These are in pixels, before the zoom.
_PREFERRED_WIDTH = 200
_HEIGHT = 34
_MARGIN = 10  # at each end of the groove
_GROOVE_Y = 11
_GROOVE_THICKNESS = 4
_NUMBERS_Y = _GROOVE_Y + 8
_GAP_BETWEEN_NUMBERS = 4
_HANDLE_RADIUS = 7.5
_HANDLE_BORDER = 1.5


def share_of(step: int, last: int) -> float:
    """Return how far along the slider a step is, from 0 to 1. `last` is the last step."""
    if _has_even_scale(last):
        return step / max(1, last)
    if step <= EARLY_STEPS:
        return EARLY_SHARE * step / EARLY_STEPS
    along_late_part = math.log(step / EARLY_STEPS, last / EARLY_STEPS)
    return EARLY_SHARE + _LATE_SHARE * along_late_part


def step_at(share: float, last: int) -> int:
    """Return the step that is this far along the slider. It is the inverse of `share_of`."""
    share = max(0.0, min(1.0, share))
    if _has_even_scale(last):
        return round(share * last)
    if share <= EARLY_SHARE:
        return round(share / EARLY_SHARE * EARLY_STEPS)
    along_late_part = (share - EARLY_SHARE) / _LATE_SHARE
    return round(EARLY_STEPS * math.pow(last / EARLY_STEPS, along_late_part))


class StepSlider(QSlider):
    """A slider whose value is the step itself, so that the keys and the wheel move by whole steps."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName("Step")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def x_of(self, step: int) -> float:
        return theme.scaled(_MARGIN) + share_of(step, self.maximum()) * self._groove_length

    @guarded_returning(QSize())
    def sizeHint(self) -> QSize:
        return QSize(_PREFERRED_WIDTH, _HEIGHT) * theme.zoom()

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(True)
        self.mouseMoveEvent(event)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            share = (event.position().x() - theme.scaled(_MARGIN)) / self._groove_length
            self.setValue(step_at(share, self.maximum()))

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        accent = colours.accent if self.isEnabled() else colours.line
        handle_border = colours.ink if self.hasFocus() else colours.window
        zoom = theme.zoom()
        handle_x = self.x_of(self.value()) / zoom
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(zoom, zoom)
            self._paint_numbers(painter, colours.muted)
            _paint_groove(painter, colours.line, up_to=self.width() / zoom - _MARGIN)
            _paint_groove(painter, accent, up_to=handle_x)
            painter.setPen(QPen(handle_border, _HANDLE_BORDER))
            painter.setBrush(accent)
            painter.drawEllipse(QPointF(handle_x, _GROOVE_Y), _HANDLE_RADIUS, _HANDLE_RADIUS)

    @property
    def _groove_length(self) -> int:
        return self.width() - 2 * theme.scaled(_MARGIN)

    def _paint_numbers(self, painter: QPainter, colour: QColor) -> None:
        painter.setFont(theme.small_font(zoomed=False))
        painter.setPen(colour)
        free_from = -math.inf
        for step in _numbered_steps(self.maximum()):
            number = _laid_out_number(step)
            left = round(self.x_of(step) / theme.zoom() - number.size().width() / 2)
            if left >= free_from:  # A short slider has no room for all its numbers.
                painter.drawStaticText(left, _NUMBERS_Y, number)
                free_from = left + number.size().width() + _GAP_BETWEEN_NUMBERS


def _has_even_scale(last: int) -> bool:
    return last * EARLY_SHARE <= EARLY_STEPS


def _numbered_steps(last: int) -> list[int]:
    if last <= _MOST_STEPS_ALL_NUMBERED:
        return list(range(last + 1))
    return [step for step in _ROUND_STEPS if step <= last]


@cache
def _laid_out_number(step: int) -> QStaticText:
    number = QStaticText(short_number(step))
    number.prepare(font=theme.small_font(zoomed=False))
    return number


def _paint_groove(painter: QPainter, colour: QColor, up_to: float) -> None:
    painter.setPen(QPen(colour, _GROOVE_THICKNESS, c=Qt.PenCapStyle.RoundCap))
    painter.drawLine(QPointF(_MARGIN, _GROOVE_Y), QPointF(up_to, _GROOVE_Y))
