"""This is a view of a text, coloured by token. The editor and the Corpus tab's page are built on it.

Qt draws the text, and a `TokenLayer` is painted under it, at the workspace's step. A `Typesetter` breaks the
lines between tokens. The view does not encode anything: whoever owns the text sets it, and then calls
`show_tokens`.
"""

from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QToolTip

from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.ui.editor.screen_cells import ScreenCell, visible_cells
from bpe_explorer.ui.editor.text_tokens import TextTokens
from bpe_explorer.ui.editor.token_layer import TokenLayer
from bpe_explorer.ui.editor.typesetter import Typesetter
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import as_tooltip
from bpe_explorer.ui.widgets.mouse import WHEEL_NOTCH
from bpe_explorer.ui.widgets.text_direction import isolated
from bpe_explorer.ui.widgets.token_tooltip import token_facts
from bpe_explorer.ui.widgets.true_text_edit import TrueTextEdit

_MARGIN = 14  # pixels
_SPACES_PER_TAB = 4
_LONGEST_CHARACTER_SHOWN = 12  # With its marks or joiners, one character can be long.


class _Placement(NamedTuple):
    """What may move the characters on screen, besides an edit, a new size and a new font."""

    unfinished_input: str  # An input method shows this before it is part of the text.
    scrolled_to: int


class TokenView(TrueTextEdit):
    """The coloured text, in which a click selects a token and a tooltip describes it."""

    zoom_wanted = Signal(object)  # It carries the number of notches that the wheel turned with Ctrl held.

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._tokens: TextTokens | None = None  # It is None from an edit until the new text's tokens come.
        self._layer: TokenLayer | None = None
        self._placement_of_layer: _Placement | None = None
        self._typesetter = Typesetter(self)
        self._wheel_turn = 0

        self.setProperty("card", True)
        self.setFont(theme.token_font(theme.EDITOR_POINTS))
        self.document().setDocumentMargin(_MARGIN)
        self.document().clearUndoRedoStacks()  # Qt counts setting the margin as an edit.

        self.true_text_changed.connect(self._forget_tokens)
        workspace.step_changed.connect(self.viewport().update)
        workspace.selection_changed.connect(self.viewport().update)

    def show_nothing(self) -> None:
        """Take the text and its colours away, in a way that cannot be undone."""
        if self.true_text():
            self.replace_all("")
            self.document().clearUndoRedoStacks()
        self.show_tokens(None)

    def show_tokens(self, tokens: TextTokens | None) -> None:
        """Colour the text that the view holds now with these tokens, or take the colours away."""
        self._tokens = tokens
        if tokens is None:
            self._layer = None
        self.viewport().update()

    def layer(self) -> TokenLayer | None:
        """Return the tokens to paint under the text, or None if it has none.

        Between a key press and its trace this is still the last layer, so that the colours do not flicker.
        """
        if self._tokens:
            self._update_layer(self._tokens)
        return self._layer

    def measure_cells(self) -> list[ScreenCell]:
        """Return the characters in view that are to be coloured and marked, which here is all of them."""
        return visible_cells(self, self._typesetter)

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
                if self._workspace.chosen_pair:
                    layer.paint_pair(painter, self._workspace.chosen_pair, theme.current())
        super().paintEvent(event)

    @guarded
    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.setTabStopDistance(_SPACES_PER_TAB * self.fontMetrics().horizontalAdvance(" "))
            self._forget_placement()

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._forget_placement()

    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
            return
        self._wheel_turn += event.angleDelta().y()  # A touchpad sends parts of a notch.
        notches = int(self._wheel_turn / WHEEL_NOTCH)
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

    def _forget_tokens(self) -> None:
        self._tokens = None
        self._forget_placement()

    def _forget_placement(self) -> None:
        self._placement_of_layer = None

    def _update_layer(self, tokens: TextTokens) -> None:
        """Make a new layer if the text has moved or has new tokens, unless those do not cover the view."""
        layer = self._layer
        is_in_place = self._placement() == self._placement_of_layer
        if layer and is_in_place and layer.trace is tokens.trace:
            return
        has_moved = self._lay_out(tokens)
        if layer and is_in_place and not has_moved:
            cells = layer.cells
        else:
            cells = self.measure_cells()
            self._forget_placement()
        if not cells or tokens.cover(cells[0].start, cells[-1].end):
            self._layer = TokenLayer(tokens, cells, self.font())
            self._placement_of_layer = self._placement()

    def _lay_out(self, tokens: TextTokens) -> bool:
        """Break the lines in view by these tokens, and return whether the text may have moved."""
        keeps_cursor_in_view = not self.isReadOnly() and self._is_cursor_in_view()
        if not self._typesetter.lay_out_view(tokens):
            return False
        if keeps_cursor_in_view and not self._is_cursor_in_view():
            self.ensureCursorVisible()
            self._typesetter.lay_out_view(tokens)  # The scrolling may have brought more text into view.
        return True

    def _is_cursor_in_view(self) -> bool:
        cursor = self.cursorRect()
        return cursor.top() >= 0 and cursor.bottom() < self.viewport().height()

    def _placement(self) -> _Placement:
        return _Placement(
            unfinished_input=self.textCursor().block().layout().preeditAreaText(),
            scrolled_to=self.verticalScrollBar().value(),
        )

    def _select_token(self, point: QPointF) -> None:
        """Select the token at this point, or no token if there is none."""
        layer = self.layer()
        if not layer:
            return
        hit = layer.hit(point)
        token = layer.trace.token_at(hit.symbol, self._workspace.step) if hit else None
        self._workspace.select(token)
