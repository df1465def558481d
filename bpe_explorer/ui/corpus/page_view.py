"""Shows one page of the corpus, coloured by token. A page is a few screens of text.

The view's own scroll bar is hidden, and moves only within the page. `scrolling.py` swaps the pages under it,
and drives the bar that is seen. A *row* is one line on screen, and an *offset* is a byte of the page's text.
"""

from bisect import bisect_right

import numpy as np
from PySide6.QtCore import QEvent, QRect, Qt, Signal
from PySide6.QtGui import (
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextCursor,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QScrollBar

from bpe_explorer.core.base import utf8
from bpe_explorer.core.trace import NEVER
from bpe_explorer.corpus.browsing.stretches import Place
from bpe_explorer.project.corpora.page_layout import Span
from bpe_explorer.project.corpora.pages import Page, Screen
from bpe_explorer.ui.corpus.page_margin import PageMargin, lines_in_view, paint_edges_of_documents
from bpe_explorer.ui.corpus.reading import CorpusReading
from bpe_explorer.ui.editor.screen_cells import ScreenCell
from bpe_explorer.ui.editor.text_tokens import TextTokens
from bpe_explorer.ui.editor.token_view import TokenView
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.mouse import WHEEL_NOTCH
from bpe_explorer.ui.widgets.true_text_edit import utf16_length

_MARGIN = 2  # This is in pixels. With more, a sliver of the row above the view would show.
_FEWEST_COLUMNS = 20
_FEWEST_ROWS = 8


class PageView(TokenView):
    """The page's text, which can be selected but not edited, beside the numbers of its lines."""

    scroll_wanted = Signal(object)  # It carries a number of rows, which is negative for upward.
    start_wanted = Signal()
    end_wanted = Signal()
    word_clicked = Signal(object)  # It carries an offset.
    resized = Signal()

    def __init__(self, workspace: Workspace, reading: CorpusReading) -> None:
        super().__init__(workspace)
        self.page: Page | None = None
        self.margin = PageMargin(self, reading)
        self.corpus_bar = QScrollBar(self)
        self._tokens_before = 0
        self._is_wrapped = False  # Qt has laid out every line of the page, at the present width.
        self._part_of_row = 0.0  # A touchpad scrolls by less than a row at a time.

        self.setAccessibleName("The corpus's text")
        self.setAccessibleDescription("Enter asks why the word at the cursor splits as it does.")
        self.corpus_bar.setAccessibleName("Place in the corpus")
        self.setReadOnly(True)
        self.setUndoRedoEnabled(False)
        flags = Qt.TextInteractionFlag
        self.setTextInteractionFlags(flags.TextSelectableByMouse | flags.TextSelectableByKeyboard)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(_MARGIN)
        self.updateRequest.connect(lambda: self.margin.update())
        reading.lines_counted.connect(self._fit_margin)

    @property
    def screen_size(self) -> Screen:
        metrics = self.fontMetrics()
        columns = self.viewport().width() // max(1, metrics.horizontalAdvance("n"))
        return Screen(max(_FEWEST_COLUMNS, columns), max(_FEWEST_ROWS, self.rows_in_view))

    @property
    def rows_in_view(self) -> int:
        return max(1, self.viewport().height() // self.fontMetrics().lineSpacing())

    @property
    def rows_above(self) -> int:
        """The number of the page's rows that are above the view."""
        self._wrap_every_line()
        return self.verticalScrollBar().value()

    @property
    def rows_below(self) -> int:
        self._wrap_every_line()
        return self.verticalScrollBar().maximum() - self.verticalScrollBar().value()

    @property
    def span_in_view(self) -> Span:
        top = self.rows_above
        return Span(self._offset_of_row(top), self._offset_of_row(top + self.rows_in_view))

    @property
    def top_place(self) -> Place | None:
        return self.page.layout.place_at(self.span_in_view.start) if self.page else None

    @property
    def selection(self) -> Span:
        cursor = self.textCursor()
        return Span(self.offset_of(cursor.selectionStart()), self.offset_of(cursor.selectionEnd()))

    def show_page(self, page: Page | None) -> None:
        """Show a page. What it shares with the last one keeps its place, its colours and its selection."""
        old = self.page
        if page is None:
            self.page = None
            self.show_nothing()
            return
        top = self.span_in_view.start
        cursor = self.textCursor()
        selection = [self.offset_of(cursor.anchor()), self.offset_of(cursor.position())]
        self.page = page
        if not old or page.layout.text != old.layout.text:
            self.replace_all(utf8.to_text(page.layout.text))
            self._is_wrapped = False
        self._fit_margin()
        tokens_before = 0
        if old and page.layout.holds(old.layout.place_at(top)):
            new_top = page.layout.offset_of(old.layout.place_at(top))
            if not page.is_first:
                tokens_before = self._tokens_before + _tokens_up_to(old, top) - _tokens_up_to(page, new_top)
            anchor, position = [page.layout.offset_of(old.layout.place_at(offset)) for offset in selection]
            self.select_bytes(anchor, position)
            self._show_tokens_of(page, tokens_before)
            self.scroll_to(new_top, with_heading=top in old.layout.heading_starts)
        else:
            self.select_bytes(0, 0)
            self._show_tokens_of(page, tokens_before)

    def scroll_to(self, offset: int, with_heading: bool = True) -> None:
        """Put the row of this byte at the top of the view, or else a heading that stands just before it."""
        assert self.page
        layout = self.page.layout
        line_before = layout.text.rfind(b"\n", 0, max(0, offset - 1)) + 1
        if with_heading and line_before in layout.heading_starts:
            offset = line_before
        position = self._position_of(offset)
        self._scroll_to_position(position)
        self.layer()  # This breaks the lines in view by their tokens, which may move the row.
        self._scroll_to_position(position)

    def scroll_by(self, rows: int) -> int:
        """Scroll within the page, and return the rows that were left over at its edge."""
        wanted = self.rows_above + rows
        self.verticalScrollBar().setValue(wanted)
        return wanted - self.verticalScrollBar().value()

    def select_bytes(self, anchor: int, offset: int) -> None:
        """Select the characters between two offsets, and leave the view where it is."""
        assert self.page
        scrolled_to = self.verticalScrollBar().value()
        cursor = self.textCursor()
        cursor.setPosition(self._position_of(anchor))
        if offset > anchor:  # A token may end inside a character.
            offset += utf8.next_character_start(self.page.layout.text[offset:])
        cursor.setPosition(self._position_of(offset), QTextCursor.MoveMode.KeepAnchor)
        self.setTextCursor(cursor)
        self.verticalScrollBar().setValue(scrolled_to)

    def measure_cells(self) -> list[ScreenCell]:
        """Leave out the headings and the line ends between documents, which are no part of the corpus."""
        documents = self.page.layout.documents if self.page else []
        edges = [edge for document in documents for edge in document]
        # Inside a document, an odd number of edges lie behind.
        return [cell for cell in super().measure_cells() if bisect_right(edges, cell.start) % 2 == 1]

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        if self.page:
            with QPainter(self.viewport()) as painter:
                lines = lines_in_view(self, self.page.layout)
                paint_edges_of_documents(painter, lines, self.viewport().width())
        super().paintEvent(event)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._is_wrapped = False
        self._fit_margin()
        self.resized.emit()

    @guarded
    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._is_wrapped = False
            self.resized.emit()

    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
            return
        self._part_of_row -= event.angleDelta().y() / WHEEL_NOTCH * QApplication.wheelScrollLines()
        rows = int(self._part_of_row)
        self._part_of_row -= rows
        if rows:
            self.scroll_wanted.emit(rows)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        screenful = max(1, self.rows_in_view - 1)
        rows_by_key: dict[int, int] = {
            Qt.Key.Key_Up: -1,
            Qt.Key.Key_Down: 1,
            Qt.Key.Key_PageUp: -screenful,
            Qt.Key.Key_PageDown: screenful,
        }
        selects = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if key in rows_by_key and not selects:
            self.scroll_wanted.emit(rows_by_key[key])
        elif key == Qt.Key.Key_Home and not selects:
            self.start_wanted.emit()
        elif key == Qt.Key.Key_End and not selects:
            self.end_wanted.emit()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._bring_cursor_into_view()
            self.word_clicked.emit(self.selection.start)
        else:
            if key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
                self._bring_cursor_into_view()
            super().keyPressEvent(event)

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        layer = self.layer()
        hit = layer.hit(event.position()) if layer else None
        if hit and event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection():
            # A space belongs to the word after it.
            self.word_clicked.emit(hit.cell.end if hit.cell.text == " " else hit.cell.start)

    def _show_tokens_of(self, page: Page, tokens_before: int) -> None:
        self._tokens_before = tokens_before
        tokens = page.tokens
        self.show_tokens(
            TextTokens(tokens.tokenizer, tokens.on_page, 0, len(page.layout.text), tokens_before)
        )

    def _scroll_to_position(self, position: int) -> None:
        self._wrap_every_line()
        block = self.document().findBlock(position)
        self.blockBoundingRect(block)  # Asking makes Qt lay the block out, if it has no lines.
        line = block.layout().lineForTextPosition(position - block.position())
        self.verticalScrollBar().setValue(block.firstLineNumber() + line.lineNumber())

    def _bring_cursor_into_view(self) -> None:
        """Move the cursor to the top of the view, if the view has been scrolled away from it."""
        start, end = self.span_in_view
        if self.page and not start <= self.offset_of(self.textCursor().position()) <= end:
            self.select_bytes(start, start)

    def _fit_margin(self) -> None:
        """Make room for the numbers on the left, and for the scroll bar on the right."""
        left = self.margin.width_needed()
        right = self.corpus_bar.sizeHint().width()
        if (left, right) != (self.viewportMargins().left(), self.viewportMargins().right()):
            self.setViewportMargins(left, 0, right, 0)
        inside = self.contentsRect()
        self.margin.setGeometry(QRect(inside.left(), inside.top(), left, inside.height()))
        self.corpus_bar.setGeometry(QRect(inside.right() + 1 - right, inside.top(), right, inside.height()))
        self.margin.update()

    def _wrap_every_line(self) -> None:
        """Have Qt lay the whole page out. Until it does, it counts a line that wraps as one row."""
        if self._is_wrapped:
            return
        self._is_wrapped = True
        block = self.document().firstBlock()
        while block.isValid():
            self.blockBoundingRect(block)
            block = block.next()

    def _position_of(self, offset: int) -> int:
        """Return Qt's position of the character that holds this byte."""
        text = self.page.layout.text if self.page else b""
        return utf16_length(utf8.to_text(text[: utf8.character_start(text, offset)]))

    def _offset_of_row(self, row: int) -> int:
        block = self.document().findBlockByLineNumber(row)
        if not block.isValid():
            return self.offset_of(self.document().characterCount() - 1)
        self.blockBoundingRect(block)  # Asking makes Qt lay the block out, if it has no lines.
        line = block.layout().lineAt(min(row - block.firstLineNumber(), block.layout().lineCount() - 1))
        return self.offset_of(block.position() + line.textStart())


def _tokens_up_to(page: Page, offset: int) -> int:
    """Count the tokens of the last step that start before this byte. The count decides the colours."""
    trace = page.tokens.on_page
    return int(np.count_nonzero(trace.closes[: np.searchsorted(trace.starts, offset)] >= NEVER))
