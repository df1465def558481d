"""The text as its tokens, each above its id. Only the rows in view are worked out."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QAbstractScrollArea

from bpe_explorer.core.tokens.display import label
from bpe_explorer.figures.token_colours import colours_of
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import draw_box, draw_centred, draw_outline, fitted, outline_of
from bpe_explorer.ui.widgets.labels import show_token_tip

_MARGIN = 12
_GAP = 4


class IdsView(QAbstractScrollArea):
    offset_clicked = Signal(object)

    def __init__(self, workspace: Workspace, text: UserText) -> None:
        super().__init__()
        self._workspace = workspace
        self._text = text
        self._firsts = np.zeros(0, np.intp)  # each token's first symbol
        self.setAccessibleName("Token ids")
        self.setProperty("card", True)
        for signal in (text.encoded, text.template_toggled, workspace.step_changed):
            signal.connect(self._refresh)
        workspace.selection_changed.connect(self.viewport().update)
        theme.on_change(self._restyle)

    def shown(self) -> list[tuple[QRectF, int, int]]:
        """The box, first symbol and id of each token in view. The template's have no symbol, but -1."""
        columns, rows, width, height = self._grid()
        start, template = self.verticalScrollBar().value() * columns, self._text.template
        stop, skipped = start + columns * (rows + 1), len(template.before)
        firsts = self._firsts[max(0, start - skipped) : max(0, stop - skipped)]
        tokens = [(-1, token) for token in template.before[start:stop]]
        if self._text.encoding and len(firsts):
            trace, step = self._text.encoding.trace, self._workspace.step
            ids = trace.tokens_at(step, int(firsts[0]), trace.token_around(int(firsts[-1]), step)[1])[1]
            tokens += zip(firsts.tolist(), ids.tolist(), strict=True)
        skipped += len(self._firsts)
        tokens += [(-1, token) for token in template.after[max(0, start - skipped) : max(0, stop - skipped)]]
        return [
            (
                QRectF(
                    _MARGIN + at % columns * width,
                    _MARGIN + at // columns * height,
                    width - _GAP,
                    height - _GAP,
                ),
                first,
                token,
            )
            for at, (first, token) in enumerate(tokens)
        ]

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        encoding, shown, colours = self._text.encoding, self.shown(), theme.current()
        if not encoding or not shown:
            with QPainter(self.viewport()) as painter:
                painter.setPen(colours.muted)
                hint = "Type something in the Text tab, to see its ids here."
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, hint)
            return
        placed = [first for _, first, _ in shown if first >= 0]
        numbers = colours_of(encoding.trace, placed[0], placed[-1] + 1) if placed else self._firsts[:0]
        with QPainter(self.viewport()) as painter:
            painter.scale(theme.zoom(), theme.zoom())
            painter.setFont(theme.token_font())
            painter.setPen(colours.ink)
            for box, first, token in shown:
                chip = box.adjusted(0, 0, 0, -(box.height() // 2))
                draw_box(painter, box, colours.chip)
                draw_box(
                    painter, chip, colours.tokens[numbers[first - placed[0]]] if first >= 0 else colours.line
                )
                draw_centred(painter, chip, label(encoding.tokenizer.token(token)))
                draw_centred(painter, chip.translated(0, box.height() // 2), str(token))
                if outline := outline_of(token, self._workspace.highlights, colours):
                    draw_outline(painter, box, outline)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (
            event.button() == Qt.MouseButton.LeftButton
            and (hit := self._hit(event.position()))
            and self._text.current
        ):
            self._workspace.select(hit[1])
            if hit[0] >= 0:
                self.offset_clicked.emit(int(self._text.current.trace.starts[hit[0]]))

    @guarded_returning(False)
    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        hit, encoding = self._hit(QPointF(event.pos())), self._text.encoding
        show_token_tip(event, self, encoding.tokenizer if encoding else None, hit[1] if hit else None)
        return True

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _restyle(self) -> None:
        if self.isVisible():
            self._refresh()

    def _hit(self, point: QPointF) -> tuple[int, int] | None:
        point = point / theme.zoom()
        return next(((first, token) for box, first, token in self.shown() if box.contains(point)), None)

    def _grid(self) -> tuple[int, int, int, int]:
        """Columns, whole rows, and a cell's width and height, before the zoom."""
        view = self.viewport().size() / theme.zoom()
        _, width, line = fitted("n" * 11)
        room, height = view.width() - 2 * _MARGIN + _GAP, 2 * round(line) + 8 + _GAP
        columns = max(1, room // (width + 10))
        return columns, max(1, (view.height() - _MARGIN) // height), room // columns, height

    def _refresh(self) -> None:
        encoding = self._text.encoding if self.isVisible() else None
        self._firsts = np.flatnonzero(encoding.trace.closes > self._workspace.step if encoding else [])
        columns, rows, _, _ = self._grid()
        self.verticalScrollBar().setRange(
            0, max(0, -(-(len(self._firsts) + len(self._text.template)) // columns) - rows)
        )
        self.verticalScrollBar().setPageStep(rows)
        self.viewport().update()
