"""The editor, coloured by token."""

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QToolTip

from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.ui.editor.cut_offs import paint_cut_offs
from bpe_explorer.ui.editor.geometry import visible_cells
from bpe_explorer.ui.editor.token_layer import TokenLayer
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import as_tooltip, isolated, token_facts
from bpe_explorer.ui.widgets.true_text_edit import TrueTextEdit

_NOTCH = 120  # of a wheel, in Qt's units


class TokenEditor(TrueTextEdit):
    zoom_wanted = Signal(object)  # by so many notches

    def __init__(self, workspace: Workspace, text: UserText) -> None:
        super().__init__()
        self._workspace = workspace
        self._text = text
        self._layer: TokenLayer | None = None
        self._laid_out_for: object = None
        self._wheel_turn = 0
        self._cut_offs: tuple[bytes, dict[int, str]] = b"", {}
        self.setAccessibleName("Your text")
        self.setProperty("card", True)
        self.setPlaceholderText("Type or paste any text, and watch it split into tokens.")
        self.setFont(theme.token_font(theme.EDITOR_POINTS))
        self.setAccessibleDescription("Tab types a tab here. F6 goes to the next panel.")
        self.document().setDocumentMargin(14)
        self.document().clearUndoRedoStacks()
        self.true_text_changed.connect(lambda: text.set_text(self.true_text()))
        for moved in (self.cursorPositionChanged, self.selectionChanged):
            moved.connect(self._report_cursor)
        for signal in (text.encoded, text.glimpsed, workspace.step_changed, workspace.selection_changed):
            signal.connect(self.viewport().update)

    def layer(self) -> TokenLayer | None:
        """Between a key and its trace the last layer stays up, so that the colours do not flicker."""
        encoding, glimpse = self._text.encoding, self._text.glimpse
        if encoding is None:
            self._layer = self._laid_out_for = None
        elif self._text.current or glimpse:
            composing = self.textCursor().block().layout().preeditAreaText()
            place = self.verticalScrollBar().value(), self.viewport().size(), theme.zoom()
            view = self._text.data, composing, place
            cells = self._layer.cells if self._layer and view == self._laid_out_for else visible_cells(self)
            start, end = (cells[0].start, cells[-1].end) if cells else (0, 0)
            self._text.bytes_in_view = end - start
            if glimpse and not glimpse.start <= start <= end <= glimpse.end:
                return self._layer
            trace, before = (glimpse.trace, glimpse.tokens_before) if glimpse else (encoding.trace, 0)
            if not self._layer or self._layer.cells is not cells or self._layer.trace is not trace:
                self._layer, self._laid_out_for = TokenLayer(encoding.tokenizer, trace, cells, before), view
        return self._layer

    @property
    def cut_offs(self) -> dict[int, str]:
        """Offsets at which a context is full, each with whose it is."""
        return self._cut_offs[1] if self._cut_offs[0] == self._text.data else {}

    def mark_cut_offs(self, text: bytes, marks: dict[int, str]) -> None:
        self._cut_offs = text, marks
        self.viewport().update()

    def tooltip_at(self, point: QPointF) -> str:
        layer = self.layer()
        if not layer or not (hit := layer.hit(point)):
            return ""
        (symbol, cell), trace = hit, layer.trace
        first, stop = trace.token_around(symbol, self._workspace.step)
        lines = token_facts(layer.tokenizer, trace.id_of(first, stop))
        held = min(cell.end, trace.ends[stop - 1]) - max(cell.start, trace.starts[first])
        if 0 < held < cell.end - cell.start:
            whole = isolated(visible(utf8.to_bytes(cell.text), 12))
            lines.append(f"holds {held} of the {cell.end - cell.start} bytes of {whole}")
        return as_tooltip(*lines)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        if layer := self.layer():
            with QPainter(self.viewport()) as painter:
                layer.paint(painter, self._workspace.step, self._workspace.highlights, theme.current())
        super().paintEvent(event)
        if layer and (marks := self.cut_offs):
            with QPainter(self.viewport()) as painter:
                paint_cut_offs(painter, layer.cells, marks, self.viewport().width())

    @guarded
    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))

    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
            return
        self._wheel_turn += event.angleDelta().y()  # a touchpad sends parts of a notch
        if notches := int(self._wheel_turn / _NOTCH):
            self._wheel_turn = 0
            self.zoom_wanted.emit(notches)

    @guarded_returning(False)
    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        QToolTip.showText(event.globalPos(), self.tooltip_at(QPointF(event.pos())), self)
        return True

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if event.button() == Qt.MouseButton.LeftButton:
            self._select_token(event.position())

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        hit = layer.hit(event.position()) if (layer := self.layer()) else None
        # The caret may be before a space, in the last word; but the click was on the next one's token.
        if hit and hit[1].text == " " and self._text.cursor == self._text.anchor == hit[1].start:
            self._text.set_cursor(hit[1].end, hit[1].end)

    def point_at(self, point: QPointF) -> None:
        """As a click does, but a selection of text stays."""
        if not self.textCursor().hasSelection():
            self.setTextCursor(self.cursorForPosition(point.toPoint()))
        self._select_token(point)

    def _select_token(self, point: QPointF) -> None:
        if layer := self.layer():
            hit = layer.hit(point)
            self._workspace.select(hit and layer.trace.token_at(hit[0], self._workspace.step))

    def _report_cursor(self) -> None:
        cursor = self.textCursor()
        offset = self.offset_of(cursor.position())
        self._text.set_cursor(offset, self.offset_of(cursor.anchor()) if cursor.hasSelection() else offset)
