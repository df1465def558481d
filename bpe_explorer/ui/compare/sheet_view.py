"""A sheet as a table that can be sorted, and some of whose columns can be typed in."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QSortFilterProxyModel, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from bpe_explorer.compare.sheet import ABOUT_LOSS, Sheet
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chip_table import Index
from bpe_explorer.ui.widgets.icons import swatch
from bpe_explorer.ui.widgets.labels import LEFT_TO_RIGHT, as_tooltip, as_wrapped_tooltip

_ROOT = QModelIndex()
_ROLE = Qt.ItemDataRole
_PADDING = 13
_NARROWEST_TEXT = 130
_ROWS_MEASURED = 300


class _Cells(QAbstractTableModel):
    def __init__(self, typed: Callable[[int, str, str], None]) -> None:
        super().__init__()
        self.sheet = Sheet((), [])
        self.colours: Mapping[str, int] = {}
        self.coloured = ""
        self.editable: Sequence[str] = ()
        self._typed = typed

    @guarded_returning(0)
    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.sheet.rows)

    @guarded_returning(0)
    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.sheet.fields)

    @guarded_returning(Qt.ItemFlag.NoItemFlags)
    def flags(self, index: Index) -> Qt.ItemFlag:
        is_editable = index.isValid() and self.sheet.fields[index.column()].key in self.editable
        return super().flags(index) | (Qt.ItemFlag.ItemIsEditable if is_editable else Qt.ItemFlag.NoItemFlags)

    @guarded_returning(None)
    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> Any:
        row, at = self.sheet.rows[index.row()], index.column()
        field, value = self.sheet.fields[at], row[at]
        is_editable = field.key in self.editable
        match role:
            case _ROLE.DisplayRole:
                text = "Type it…" if value is None and is_editable else self.sheet.cell(row, at)
                return text if text.isascii() else LEFT_TO_RIGHT + text
            case _ROLE.EditRole:
                return "" if value is None else field.shown(value).replace(",", "")
            case _ROLE.UserRole:
                return value if isinstance(value, str) else float(-1 if value is None else value)
            case _ROLE.TextAlignmentRole:
                return self.headerData(index.column(), Qt.Orientation.Horizontal, role)
            case _ROLE.ForegroundRole if is_editable or not value:
                return theme.current().accent if is_editable else theme.current().muted
            case _ROLE.ForegroundRole if self.sheet.is_marked(row, at):
                return theme.current().selected
            case _ROLE.ToolTipRole if self.sheet.is_marked(row, at):
                return as_wrapped_tooltip(ABOUT_LOSS)
            case _ROLE.DecorationRole if field.key == self.coloured and value in self.colours:
                return swatch(theme.current().of_series(self.colours[str(value)]))
            case _ROLE.ToolTipRole:
                return as_tooltip(value[:200]) if isinstance(value, str) else as_wrapped_tooltip(field.tip)
        return None

    @guarded_returning(False)
    def setData(self, index: Index, value: Any, role: int = _ROLE.EditRole) -> bool:
        self._typed(index.row(), self.sheet.fields[index.column()].key, str(value))
        return True

    @guarded_returning(None)
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.sheet.fields):
            return None
        field = self.sheet.fields[section]
        if role == _ROLE.TextAlignmentRole:
            side = Qt.AlignmentFlag.AlignRight if field.spelling else Qt.AlignmentFlag.AlignLeft
            return side | Qt.AlignmentFlag.AlignVCenter
        return (
            field.title
            if role == _ROLE.DisplayRole
            else as_wrapped_tooltip(field.tip)
            if role == _ROLE.ToolTipRole
            else None
        )


class SheetView(QTableView):
    typed = Signal(object, object, object)  # the sheet's row, the field's key, and the text
    row_chosen = Signal()

    def __init__(self, name: str, coloured: str = "tokenizer", editable: Sequence[str] = ()) -> None:
        super().__init__()
        self._cells = _Cells(self.typed.emit)
        self._cells.coloured, self._cells.editable = coloured, editable
        self._sorted = QSortFilterProxyModel(self, sortRole=_ROLE.UserRole)
        self._sorted.setSourceModel(self._cells)
        self._wanted_widths: list[int] = []
        self._placeholder = ""
        self.setModel(self._sorted)
        self.setAccessibleName(name)
        self.setProperty("card", True)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        self.setSortingEnabled(True)
        self.clicked.connect(lambda index: index.flags() & Qt.ItemFlag.ItemIsEditable and self.edit(index))
        self.selectionModel().currentRowChanged.connect(self.row_chosen)

    @property
    def sheet(self) -> Sheet:
        return self._cells.sheet

    @property
    def chosen(self) -> int | None:
        """A row of the sheet."""
        index = self._sorted.mapToSource(self.currentIndex())
        return index.row() if index.isValid() else None

    @property
    def full_height(self) -> int:
        """At which it need not scroll."""
        header = self.horizontalHeader().sizeHint().height()
        return header + self.verticalHeader().length() + 2 * self.frameWidth()

    def choose(self, row: int) -> None:
        self.setCurrentIndex(self._sorted.mapFromSource(self._cells.index(row, 0)))

    def show_sheet(self, sheet: Sheet | None, colours: Mapping[str, int], placeholder: str = "") -> None:
        """A sheet of the same shape keeps the selection, the scrolling and any typing."""
        cells, sheet, self._placeholder = self._cells, sheet or Sheet((), []), placeholder
        if (len(sheet.rows), len(sheet.fields)) == (cells.rowCount(), cells.columnCount()) and sheet.rows:
            cells.sheet, cells.colours = sheet, colours
            cells.dataChanged.emit(cells.index(0, 0), cells.index(len(sheet.rows) - 1, len(sheet.fields) - 1))
            cells.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(sheet.fields) - 1)
        else:
            cells.beginResetModel()
            cells.sheet, cells.colours = sheet, colours
            cells.endResetModel()
        lines = [[field.title for field in sheet.fields], *map(sheet.shown, sheet.rows[:_ROWS_MEASURED])]
        measure = self.fontMetrics().horizontalAdvance
        self._wanted_widths = [
            max(measure(column[0]), measure(max(column, key=len)[:80]))
            + _PADDING
            + 24 * (field.key == cells.coloured)
            for field, column in zip(sheet.fields, zip(*lines, strict=True), strict=True)
        ]
        self._share_width()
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
                painter.drawText(self.viewport().rect().adjusted(40, 0, -40, 0), flags, self._placeholder)

    def _share_width(self) -> None:
        """Spare room goes to all. Where it is short, the widest text gives way."""
        widths = list(self._wanted_widths)
        spare = self.viewport().width() - sum(widths)
        texts = [at for at, field in enumerate(self.sheet.fields[: len(widths)]) if not field.spelling]
        while spare < 0 and texts and widths[widest := max(texts, key=widths.__getitem__)] > _NARROWEST_TEXT:
            widths[widest], spare = widths[widest] - 4, spare + 4
        for at, width in enumerate(widths):
            self.setColumnWidth(at, width + max(0, spare) // len(widths))
