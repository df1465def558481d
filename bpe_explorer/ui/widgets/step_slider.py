"""A slider over the steps, on which the first hundred are spread out and the rest are logarithmic."""

import math
from functools import cache

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QStaticText
from PySide6.QtWidgets import QSizePolicy, QSlider

from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.theme import small_font

EARLY_STEPS = 100
EARLY_SHARE = 0.4  # of the slider's length
_MARGIN = 10
_GROOVE_Y = 11


def share_of(step: int, last: int) -> float:
    if last * EARLY_SHARE <= EARLY_STEPS:
        return step / max(1, last)
    if step <= EARLY_STEPS:
        return EARLY_SHARE * step / EARLY_STEPS
    return EARLY_SHARE + (1 - EARLY_SHARE) * math.log(step / EARLY_STEPS, last / EARLY_STEPS)


def step_at(share: float, last: int) -> int:
    share = max(0.0, min(1.0, share))
    if last * EARLY_SHARE <= EARLY_STEPS:
        return round(share * last)
    if share <= EARLY_SHARE:
        return round(share / EARLY_SHARE * EARLY_STEPS)
    return round(EARLY_STEPS * math.pow(last / EARLY_STEPS, (share - EARLY_SHARE) / (1 - EARLY_SHARE)))


def short_number(number: float) -> str:
    for suffix, scale in (("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if number >= scale:
            return f"{number / scale:g}{suffix}"
    return f"{number:g}"


@cache
def _tick_text(step: int) -> QStaticText:
    tick = QStaticText(short_number(step))
    tick.prepare(font=small_font())
    return tick


class StepSlider(QSlider):
    """Its value is the step itself, so keys and the wheel move by whole steps."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName("Step")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    @guarded_returning(QSize())
    def sizeHint(self) -> QSize:
        return QSize(200, 34)

    def x_of(self, step: int) -> float:
        return _MARGIN + share_of(step, self.maximum()) * (self.width() - 2 * _MARGIN)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(True)
        self.mouseMoveEvent(event)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self.setValue(
                step_at((event.position().x() - _MARGIN) / (self.width() - 2 * _MARGIN), self.maximum())
            )

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        colours, handle = theme.current(), QPointF(self.x_of(self.value()), _GROOVE_Y)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(small_font())
            painter.setPen(colours.muted)
            for step in self._ticks():
                tick = _tick_text(step)
                painter.drawStaticText(round(self.x_of(step) - tick.size().width() / 2), _GROOVE_Y + 8, tick)
            accent = colours.accent if self.isEnabled() else colours.line
            for colour, end in ((colours.line, self.width() - _MARGIN), (accent, handle.x())):
                painter.setPen(QPen(colour, 4, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(QPointF(_MARGIN, _GROOVE_Y), QPointF(end, _GROOVE_Y))
            painter.setPen(QPen(colours.ink if self.hasFocus() else colours.window, 1.5))
            painter.setBrush(accent)
            painter.drawEllipse(handle, 7.5, 7.5)

    def _ticks(self) -> list[int]:
        last = self.maximum()
        if last <= 20:
            return list(range(last + 1))
        return [step for step in (0, 10, 50, 100, 1000, 10_000, 100_000, 1_000_000) if step <= last]
