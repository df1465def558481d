"""A word's life: the few steps at which its split changes, to click through."""

from bisect import bisect_right

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from bpe_explorer.analysis.why.explanation import WordExplanation
from bpe_explorer.core.tokens.display import label
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.figures.keys import place_after
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import draw_box, draw_outline
from bpe_explorer.ui.widgets.labels import as_tooltip, isolated

_GAP = 7
_HEIGHT = 17
_RING = 2  # room for the mark of the focus


class LifeStrip(QWidget):
    step_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__(accessibleName="The steps at which the word's split changes", mouseTracking=True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.steps: list[int] = []
        self._word: WordExplanation | None = None
        self._current = 0

    def show_word(self, word: WordExplanation | None, step: int) -> None:
        if word is not self._word:
            self._word = word
            self.steps = sorted({0, *(join.step for join in word.joins)}) if word and word.joins else []
            self.setEnabled(bool(self.steps))  # or Tab would stop at nothing
            self.updateGeometry()
            self.update()
        if (current := bisect_right(self.steps, step) - 1) != self._current:
            self._current = current
            self.update()

    def boxes(self) -> list[QRectF]:
        """Where there is no room for the numbers, all but the current one are dots."""
        widths = self._widths()
        if not self._has_room:
            share = (self.width() - widths[self._current]) / max(1, len(widths) - 1)
            widths = [each if at == self._current else max(1, share - 2) for at, each in enumerate(widths)]
        gap = min(_GAP, (self.width() - sum(widths)) / max(1, len(widths) - 1))
        left, boxes = self.width() - _RING - sum(widths) - gap * (len(widths) - 1), []
        for width in widths:
            boxes.append(QRectF(round(left), (self.height() - _HEIGHT) // 2, round(width), _HEIGHT))
            left += width + gap
        return boxes

    @guarded_returning(QSize())
    def sizeHint(self) -> QSize:
        return QSize(round(sum(self._widths())) + _GAP * len(self.steps), _HEIGHT + 4)

    @guarded_returning(QSize())
    def minimumSizeHint(self) -> QSize:
        return QSize(0, _HEIGHT + 4)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        if not self.steps:
            return
        with QPainter(self) as painter:
            painter.setFont(theme.small_font())
            painter.setPen(colours.line)
            boxes = self.boxes()
            painter.drawLine(boxes[0].center(), boxes[-1].center())
            for at, (step, box) in enumerate(zip(self.steps, boxes, strict=True)):
                is_current = at == self._current
                if is_current or self._has_room:
                    draw_box(painter, box, colours.accent if is_current else colours.chip)
                    if is_current and self.hasFocus():
                        draw_outline(painter, box.adjusted(-_RING, -_RING, _RING, _RING), colours.ink)
                    painter.setPen(colours.on_accent if is_current else colours.ink)
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"{step:,}")
                else:
                    dot = QRectF(round(box.center().x()) - 3, round(box.center().y()) - 3, 6, 6)
                    draw_box(painter, dot, colours.muted)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (
            event.button() == Qt.MouseButton.LeftButton
            and (step := self._step_at(event.position())) is not None
        ):
            self.step_clicked.emit(step)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.steps and (place := place_after(event, self._current, 0, len(self.steps) - 1)) is not None:
            self.step_clicked.emit(self.steps[place])
            self.setAccessibleDescription(f"Step {self.steps[place]:,}")
        else:
            super().keyPressEvent(event)

    @guarded_returning(False)
    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent) or not (word := self._word):
            return super().event(event)
        tip = ""
        if (step := self._step_at(QPointF(event.pos()))) is not None:
            ids = word.trace.tokens_at(step, word.first, word.stop)[1][:40].tolist()
            split = "|".join(isolated(label(word.tokenizer.token(token))) for token in ids)
            tip = as_tooltip(f"From step {step:,} on, the word is", split)
        QToolTip.showText(event.globalPos(), tip, self)
        return True

    @property
    def _has_room(self) -> bool:
        return sum(self._widths()) + 2 * len(self.steps) <= self.width()

    def _widths(self) -> list[float]:
        metrics = QFontMetrics(theme.small_font())
        return [metrics.horizontalAdvance(f"{step:,}") + 10 for step in self.steps]

    def _step_at(self, point: QPointF) -> int | None:
        boxes = zip(self.steps, self.boxes(), strict=True) if self.steps else ()
        return next((step for step, box in boxes if box.left() - 3 <= point.x() <= box.right() + 3), None)
