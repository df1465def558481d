"""This is the table in which the panels list merges, tokens and words.

Its cells hold numbers, bars, phrases or chips. A chip is a token drawn as a small box. The table may have
hundreds of thousands of rows, so it asks its panel for a row's cells only when that row comes into view.

This file sizes the columns, and answers the mouse and the keys. `table_rows.py` holds the rows, and
`table_painting.py` draws them.
"""

from collections.abc import Callable, Sequence

from PySide6.QtCore import (
    QEvent,
    QItemSelectionModel,
    QModelIndex,
    QPoint,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QFocusEvent,
    QGuiApplication,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QHeaderView, QTableView

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.state.highlights import Highlights
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.cells import MARGIN, ChipsCell, PhraseCell, TableCell
from bpe_explorer.ui.widgets.model_index import Index
from bpe_explorer.ui.widgets.table_painting import RowInView, paint_placeholder, paint_rows
from bpe_explorer.ui.widgets.table_rows import Column, LazyRows, TableRow, tokens_in, whole_text_of
from bpe_explorer.ui.widgets.token_tooltip import show_token_tip

_DIRECTION_OF_KEY = {Qt.Key.Key_Left.value: -1, Qt.Key.Key_Right.value: 1}

# These are in pixels.
_ROW_PADDING = 8
_NARROWEST_COLUMN = 16


class ChipTable(QTableView):
    """A table that calls `cells_of` with a row's number to get its cells. `name` is for a screen reader."""

    token_clicked = Signal(object)  # It carries the token's id.
    link_clicked = Signal(object)  # It carries the link's row.
    copy_wanted = Signal()  # Several rows are to be copied, which may be too much work for this thread.
    resized = Signal()  # The room for the rows has changed, as it also does when a scroll bar comes or goes.

    def __init__(self, name: str, columns: Sequence[Column], cells_of: Callable[[int], TableRow]) -> None:
        super().__init__()
        # The panel that owns the table sets these three.
        self.tokenizer: Tokenizer | None = None  # The chips' tooltips need it.
        self.highlights = Highlights(just_made=None, selected=None)
        self.is_dimmed: Callable[[int], bool] = lambda row: False

        self.placeholder = ""
        self._last_painted: list[RowInView] = []
        self._widest_texts: dict[int, str | None] = {}  # Each column was last fitted to this text.
        self.rows = LazyRows(columns, cells_of)
        self.setModel(self.rows)
        self.setAccessibleName(name)
        self.setProperty("card", True)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setTabKeyNavigation(False)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._set_up_headers()
        theme.on_change(self._fit_to_font)

    def show_rows(self, count: int, placeholder: str = "") -> None:
        """Make the rows afresh. The placeholder is shown when there are none."""
        self.placeholder = placeholder
        self.rows.start_again(count)
        if count == 0 or self._rows_in_view() != self._last_painted:
            self.viewport().update()

    def set_column(self, number: int, column: Column) -> None:
        self.rows.columns[number] = column
        self.rows.headerDataChanged.emit(Qt.Orientation.Horizontal, number, number)

    def fit_column(self, column: int, widest: str | None, least_width: int = 0) -> None:
        """Make a column wide enough for its title and its widest text, or hide it if that is None."""
        self._widest_texts[column] = widest
        self.setColumnHidden(column, widest is None)
        metrics = self.fontMetrics()
        text_width = metrics.horizontalAdvance(widest or "")
        title_width = metrics.horizontalAdvance(self.rows.columns[column].title)
        width = max(text_width, title_width) + theme.scaled(2 * MARGIN + 1)
        self.setColumnWidth(column, max(width, least_width))
        self._share_width()

    def show_shared_column(self, column: int, is_shown: bool) -> None:
        """Show or hide a column that has a `share`. The others then divide its width."""
        self.setColumnHidden(column, not is_shown)
        self._share_width()

    @property
    def room_to_share(self) -> int:
        """The width that the columns of numbers leave for the other columns."""
        room = self.viewport().width()
        for number, column in enumerate(self.rows.columns):
            if not column.share:
                room -= self.columnWidth(number)
        return room

    @property
    def height_needed(self) -> int:
        """The height at which every row is in view."""
        header = self.horizontalHeader()
        header_height = 0 if header.isHidden() else header.sizeHint().height()
        rows_height = self.rows.count * self.verticalHeader().defaultSectionSize()
        return header_height + rows_height + 2 * self.frameWidth()

    def token_at(self, point: QPoint) -> int | None:
        """Return the id of the chip at this point of the viewport, or None if there is no chip there."""
        index = self.indexAt(point)
        cell = self._cell_at(index)
        if not isinstance(cell, ChipsCell):
            return None
        for token, box in zip(cell.tokens, cell.boxes(self.visualRect(index)), strict=False):
            if box.contains(point):
                return token
        return None

    def let_many_be_selected(self) -> None:
        """Let Shift, Ctrl and Select All choose many rows. The panel must then answer `copy_wanted`."""
        self.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        # A header that shares the selection asks about every selected row whenever it is painted.
        self.horizontalHeader().setSelectionModel(QItemSelectionModel(self.rows, self))
        self.selectionModel().selectionChanged.connect(lambda: self.viewport().update())

    def selected_ranges(self) -> list[range]:
        """Return the selected rows. The ranges are in no order, and may overlap."""
        selection = self.selectionModel().selection()
        parts = [selection.at(number) for number in range(selection.count())]
        return [range(part.top(), part.bottom() + 1) for part in parts]

    def copy(self) -> None:
        """Put the selected row, or else the current one, on the clipboard, with a tab between its cells."""
        selected = self.selected_ranges()
        row = selected[0].start if selected else self.currentIndex().row()
        if sum(map(len, selected)) > 1:
            self.copy_wanted.emit()
        elif row >= 0:
            texts = []
            for column, cell in enumerate(self.rows.cells(row)):
                if not self.isColumnHidden(column):
                    texts.append(whole_text_of(cell, self.tokenizer))
            QGuiApplication.clipboard().setText("\t".join(texts))

    @guarded_returning(False)
    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        show_token_tip(event, self, self.tokenizer, self.token_at(event.pos()))
        return True

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        # What was clicked is looked up first, as a new current row may scroll or refill the table.
        point = event.position().toPoint()
        token = self.token_at(point)
        index = self.indexAt(point)
        cell = self._cell_at(index)
        super().mousePressEvent(event)
        if token is not None:
            self.token_clicked.emit(token)
        elif isinstance(cell, PhraseCell) and cell.is_link and event.button() == Qt.MouseButton.LeftButton:
            self.link_clicked.emit(index.row())

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Let Left and Right go round the tokens of the current row, as if each were clicked."""
        if event.matches(QKeySequence.StandardKey.Copy):  # A dialog has no Edit menu to take this key.
            self.copy()
            return
        direction = _DIRECTION_OF_KEY.get(event.keyCombination().toCombined())
        token = self._next_token(direction) if direction else None
        if token is None:
            super().keyPressEvent(event)
        else:
            self.token_clicked.emit(token)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_width()
        super().resizeEvent(event)
        self.resized.emit()

    @guarded
    def focusInEvent(self, event: QFocusEvent) -> None:
        # QTableView's own method is skipped. It makes the first row current, and in the table of merges that
        # would change the step whenever the user tabs through the window.
        QAbstractScrollArea.focusInEvent(self, event)

    @guarded
    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.viewport().update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        self._last_painted = self._rows_in_view()
        with QPainter(self.viewport()) as painter:
            if self.rows.count:
                paint_rows(painter, self, self._last_painted)
            else:
                paint_placeholder(painter, self, self.placeholder)

    def _set_up_headers(self) -> None:
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self._fit_to_font()
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSectionsClickable(False)
        header.setMinimumSectionSize(_NARROWEST_COLUMN)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def _fit_to_font(self) -> None:
        row_height = self.fontMetrics().height() + theme.scaled(_ROW_PADDING)
        self.verticalHeader().setDefaultSectionSize(row_height)
        for column, widest in self._widest_texts.items():
            self.fit_column(column, widest)

    def _cell_at(self, index: QModelIndex) -> TableCell | None:
        if not index.isValid():
            return None
        return self.rows.cells(index.row())[index.column()]

    def _next_token(self, direction: int) -> int | None:
        """Return the current row's token beside the selected one, or else its first. It may have none."""
        row = self.currentIndex().row()
        if row < 0:
            return None
        tokens = list(dict.fromkeys(tokens_in(self.rows.cells(row))))  # Each is listed once.
        if not tokens:
            return None
        selected = self.highlights.selected
        if selected not in tokens:
            return tokens[0]
        return tokens[(tokens.index(selected) + direction) % len(tokens)]

    def _rows_in_view(self) -> list[RowInView]:
        first_row = max(0, self.rowAt(0))
        current_row = self.currentIndex().row()
        selected = self.selected_ranges()
        row_height = self.verticalHeader().defaultSectionSize()
        tops = range(self.rowViewportPosition(first_row), self.viewport().height(), row_height)
        in_view = []
        for row, top in zip(range(first_row, self.rows.count), tops, strict=False):
            cells = self.rows.cells(row)
            # A row gets only its own highlights, so that its picture lasts while those of others change.
            highlights = self.highlights.among(set(tokens_in(cells)))
            is_lit = row == current_row or any(row in rows for rows in selected)
            in_view.append(RowInView(top, cells, highlights, self.is_dimmed(row), is_lit))
        return in_view

    def _share_width(self) -> None:
        """Divide the width that the columns of numbers leave among the other columns."""
        room = self.room_to_share
        shares = {}
        for number, column in enumerate(self.rows.columns):
            if column.share and not self.isColumnHidden(number):
                shares[number] = column.share
        for number, share in shares.items():
            self.setColumnWidth(number, int(room * share / sum(shares.values())))
