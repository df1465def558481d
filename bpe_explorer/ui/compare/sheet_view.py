"""The table in which most of Compare's pages show a sheet of results. A click on a heading sorts it."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QModelIndex, QSortFilterProxyModel, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from bpe_explorer.compare.sheet import WAY, Sheet
from bpe_explorer.ui.compare.sheet_model import EMPTY_SHEET, SORT_ROLE, SheetModel
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.widgets import theme

# These are in pixels.
_ROW_PADDING = 8
_CELL_PADDING = 13
_SWATCH_WIDTH = 24
_NARROWEST_TEXT_COLUMN = 130
_NARROWEST_NAME_COLUMN = 240  # The names of tokenizers may differ only in their middle.
_NARROWING_STRIDE = 4
_PLACEHOLDER_MARGIN = 40
# A column's width is worked out from no more than this.
_MOST_ROWS_MEASURED = 300
_MOST_CHARACTERS_MEASURED = 80

_UNSORTED = -1


class SheetView(QTableView):
    """The methods and signals count rows in the sheet's own order, however the table is sorted.

    The first column has a swatch beside each name. The user can type in the columns `editable_keys`.
    """

    typed = Signal(object, object, object)  # It carries the row's index, the column's key and the text.
    row_chosen = Signal()

    def __init__(self, accessible_name: str, editable_keys: Sequence[str] = ()) -> None:
        super().__init__()
        self._model = SheetModel(editable_keys)
        self._sorted = QSortFilterProxyModel(self, sortRole=SORT_ROLE)
        self._sorted.setSourceModel(self._model)
        self._wanted_widths: list[int] = []  # one for each column
        self._placeholder = ""
        self.setModel(self._sorted)
        self.setAccessibleName(accessible_name)
        self._set_up_cells()
        self._set_up_headers()
        theme.on_change(self._fit_to_font)
        self._model.typed.connect(self.typed)
        self.clicked.connect(self._edit_if_editable)
        self.selectionModel().currentRowChanged.connect(self.row_chosen)

    @property
    def sheet(self) -> Sheet:
        return self._model.sheet

    @property
    def chosen(self) -> int | None:
        """The index of the selected row, or None if there is none."""
        index = self._sorted.mapToSource(self.currentIndex())
        return index.row() if index.isValid() else None

    @property
    def full_height(self) -> int:
        """The height at which all the rows are in view."""
        header_height = self.horizontalHeader().sizeHint().height()
        return header_height + self.verticalHeader().length() + 2 * self.frameWidth()

    def choose(self, row: int) -> None:
        self.setCurrentIndex(self._sorted.mapFromSource(self._model.index(row, 0)))

    def show_sheet(self, sheet: Sheet | None, colours: Mapping[str, int], placeholder: str = "") -> None:
        """Show a sheet, or the placeholder if it has no rows. `colours` has a number for each name."""
        self._placeholder = placeholder
        self._model.set_sheet(sheet or EMPTY_SHEET, colours)
        self._fit_to_font()
        self.viewport().update()

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_width()
        super().resizeEvent(event)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.sheet.rows:
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.current().muted)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                area = self.viewport().rect().adjusted(_PLACEHOLDER_MARGIN, 0, -_PLACEHOLDER_MARGIN, 0)
                painter.drawText(area, flags, self._placeholder)

    def _set_up_cells(self) -> None:
        self.setProperty("card", True)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)

    def _set_up_headers(self) -> None:
        self.verticalHeader().hide()
        self._fit_to_font()
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSortIndicator(_UNSORTED, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        self.setSortingEnabled(True)

    def _fit_to_font(self) -> None:
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + theme.scaled(_ROW_PADDING))
        self._wanted_widths = [self._wanted_width(column) for column in range(len(self.sheet.fields))]
        self._share_width()

    def _edit_if_editable(self, index: QModelIndex) -> None:
        if index.flags() & Qt.ItemFlag.ItemIsEditable:
            self.edit(index)

    def _wanted_width(self, column: int) -> int:
        """Return the width that a column needs for its title and for its longest cell."""
        field = self.sheet.fields[column]
        cells = [self.sheet.cell(row, column) for row in self.sheet.rows[:_MOST_ROWS_MEASURED]]
        longest = max([field.title, *cells], key=len)[:_MOST_CHARACTERS_MEASURED]
        metrics = self.fontMetrics()
        width = max(metrics.horizontalAdvance(field.title), metrics.horizontalAdvance(longest))
        if self._model.has_swatches(column):
            width += _SWATCH_WIDTH
        return width + theme.scaled(_CELL_PADDING)

    def _share_width(self) -> None:
        """Give each column the width that it wants, and an equal part of any that is left over."""
        widths = self._narrowed_to(self.viewport().width())
        spare = max(0, self.viewport().width() - sum(widths))
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width + spare // len(widths))

    def _narrowed_to(self, room: int) -> list[int]:
        """Return the wanted widths. If they do not fit, the widest columns of text are made narrower."""
        widths = list(self._wanted_widths)
        fields = self.sheet.fields[: len(widths)]  # A resize can come before a new sheet has been measured.
        least_widths = {}
        for column, field in enumerate(fields):
            if not field.holds_numbers:
                least_widths[column] = _NARROWEST_NAME_COLUMN if field is WAY else _NARROWEST_TEXT_COLUMN
        while least_widths and sum(widths) > room:
            widest = max(least_widths, key=lambda column: widths[column] - least_widths[column])
            if widths[widest] <= least_widths[widest]:
                break
            widths[widest] -= _NARROWING_STRIDE
        return widths
