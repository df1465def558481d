"""This is the editor in which the user types, and sees the text coloured by token.

Qt draws the text, and a `TokenLayer` is painted under it. The editor reports each edit and each move of the
cursor to `UserText`, which encodes the text in the background. After an edit of a long text, a *glimpse*
comes before the whole encoding: a trace of only the part around the edit.
"""

from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QToolTip

from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.ui.editor.cut_offs import paint_cut_offs
from bpe_explorer.ui.editor.screen_cells import ScreenCell, visible_cells
from bpe_explorer.ui.editor.token_layer import TokenLayer
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.state.text_encoding import Encoding
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import as_tooltip
from bpe_explorer.ui.widgets.text_direction import isolated
from bpe_explorer.ui.widgets.token_tooltip import token_facts
from bpe_explorer.ui.widgets.true_text_edit import TrueTextEdit

_WHEEL_NOTCH = 120  # This is one notch of a mouse wheel, in Qt's units.
_MARGIN = 14  # pixels
_SPACES_PER_TAB = 4
_LONGEST_CHARACTER_SHOWN = 12  # With its marks or joiners, one character can be long.


class _EditorView(NamedTuple):
    """All that decides where the characters are on screen. While it is the same, they are not measured."""

    text: bytes
    unfinished_input: str  # An input method shows this before it is part of the text.
    scrolled_to: int
    size: QSize
    zoom: float


class TokenEditor(TrueTextEdit):
    """The editor, in which a click selects a token and a tooltip describes it."""

    zoom_wanted = Signal(object)  # It carries the number of notches that the wheel turned with Ctrl held.

    def __init__(self, workspace: Workspace, text: UserText) -> None:
        super().__init__()
        self._workspace = workspace
        self._text = text
        self._layer: TokenLayer | None = None
        self._view_of_layer: _EditorView | None = None
        self._wheel_turn = 0
        self._cut_offs: dict[int, str] = {}
        self._text_of_cut_offs = b""

        self.setAccessibleName("Your text")
        self.setProperty("card", True)
        self.setPlaceholderText("Type or paste any text, and watch it split into tokens.")
        self.setFont(theme.token_font(theme.EDITOR_POINTS))
        self.setAccessibleDescription("Tab types a tab here. F6 goes to the next panel.")
        self.document().setDocumentMargin(_MARGIN)
        self.document().clearUndoRedoStacks()  # Qt counts setting the margin as an edit.

        self.true_text_changed.connect(lambda: text.set_text(self.true_text()))
        self.cursorPositionChanged.connect(self._report_cursor)
        self.selectionChanged.connect(self._report_cursor)
        for signal in (text.encoded, text.glimpsed, workspace.step_changed, workspace.selection_changed):
            signal.connect(self.viewport().update)

    def layer(self) -> TokenLayer | None:
        """Return the tokens to paint under the text, or None if it has no encoding.

        Between a key press and its trace this is still the last layer, so that the colours do not flicker.
        """
        encoding = self._text.encoding
        if encoding is None:
            self._layer = None
            self._view_of_layer = None
        elif self._text.current or self._text.glimpse:
            self._update_layer(encoding)
        return self._layer

    @property
    def cut_offs(self) -> dict[int, str]:
        """The offsets at which a model's context is full, each with the names of its tokenizers."""
        if self._text_of_cut_offs != self._text.data:
            return {}
        return self._cut_offs

    def mark_cut_offs(self, text: bytes, marks: dict[int, str]) -> None:
        """Show these cut-offs whenever the editor holds exactly this text."""
        self._text_of_cut_offs = text
        self._cut_offs = marks
        self.viewport().update()

    def tooltip_at(self, point: QPointF) -> str:
        """Return the tooltip of the token at this point, or "" if there is none."""
        layer = self.layer()
        hit = layer.hit(point) if layer else None
        if not layer or not hit:
            return ""
        trace = layer.trace
        first, stop = trace.token_around(hit.symbol, self._workspace.step)
        lines = token_facts(layer.tokenizer, trace.id_of(first, stop))

        cell = hit.cell
        character_bytes = cell.end - cell.start
        bytes_held = min(cell.end, trace.ends[stop - 1]) - max(cell.start, trace.starts[first])
        if 0 < bytes_held < character_bytes:
            character = isolated(visible(utf8.to_bytes(cell.text), _LONGEST_CHARACTER_SHOWN))
            lines.append(f"holds {bytes_held} of the {character_bytes} bytes of {character}")
        return as_tooltip(*lines)

    def point_at(self, point: QPointF) -> None:
        """Move the cursor and select the token, as a click does, but keep any selection of text."""
        if not self.textCursor().hasSelection():
            self.setTextCursor(self.cursorForPosition(point.toPoint()))
        self._select_token(point)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        layer = self.layer()
        if layer:
            with QPainter(self.viewport()) as painter:
                layer.paint(painter, self._workspace.step, self._workspace.highlights, theme.current())
        super().paintEvent(event)
        cut_offs = self.cut_offs
        if layer and cut_offs:
            with QPainter(self.viewport()) as painter:
                paint_cut_offs(painter, layer.cells, cut_offs, self.viewport().width())

    @guarded
    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.setTabStopDistance(_SPACES_PER_TAB * self.fontMetrics().horizontalAdvance(" "))

    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
            return
        self._wheel_turn += event.angleDelta().y()  # A touchpad sends parts of a notch.
        notches = int(self._wheel_turn / _WHEEL_NOTCH)
        if notches:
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
        layer = self.layer()
        hit = layer.hit(event.position()) if layer else None
        if not hit or hit.cell.text != " ":
            return
        # A click on the left half of a space leaves the cursor at the end of the word before. But the space
        # belongs to the next word's token, so the panels are told to explain that word.
        if self._text.cursor == self._text.anchor == hit.cell.start:
            self._text.set_cursor(hit.cell.end, hit.cell.end)

    def _update_layer(self, encoding: Encoding) -> None:
        """Make a new layer if the view or the trace has changed, unless the trace does not cover the view."""
        view = self._current_view()
        cells = self._cells_in(view)
        start = cells[0].start if cells else 0
        end = cells[-1].end if cells else 0
        self._text.bytes_in_view = end - start

        trace = encoding.trace
        tokens_before = 0
        glimpse = self._text.glimpse
        if glimpse:
            if start < glimpse.start or end > glimpse.end:
                return
            trace = glimpse.trace
            tokens_before = glimpse.tokens_before
        if self._layer and self._layer.cells is cells and self._layer.trace is trace:
            return
        self._layer = TokenLayer(encoding.tokenizer, trace, cells, tokens_before)
        self._view_of_layer = view

    def _current_view(self) -> _EditorView:
        return _EditorView(
            text=self._text.data,
            unfinished_input=self.textCursor().block().layout().preeditAreaText(),
            scrolled_to=self.verticalScrollBar().value(),
            size=self.viewport().size(),
            zoom=theme.zoom(),
        )

    def _cells_in(self, view: _EditorView) -> list[ScreenCell]:
        if self._layer and view == self._view_of_layer:
            return self._layer.cells
        return visible_cells(self)

    def _select_token(self, point: QPointF) -> None:
        """Select the token at this point, or no token if there is none."""
        layer = self.layer()
        if not layer:
            return
        hit = layer.hit(point)
        token = layer.trace.token_at(hit.symbol, self._workspace.step) if hit else None
        self._workspace.select(token)

    def _report_cursor(self) -> None:
        cursor = self.textCursor()
        offset = self.offset_of(cursor.position())
        anchor = self.offset_of(cursor.anchor()) if cursor.hasSelection() else offset
        self._text.set_cursor(offset, anchor)
