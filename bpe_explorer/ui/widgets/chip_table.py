"""A lazy table whose cells are numbers, chips or bars. Only the rows in view are ever made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from math import ceil
from typing import Any, NamedTuple

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QHeaderView, QTableView

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.state.highlights import Highlights
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.cells import MARGIN, ChipsCell, PhraseCell, TableCell
from bpe_explorer.ui.widgets.labels import show_token_tip

Index = QModelIndex | QPersistentModelIndex
TableRow = tuple[TableCell, ...]
_ROOT = QModelIndex()
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_MOST_KEPT = 200
_SIDEWAYS = {Qt.Key.Key_Left.value: -1, Qt.Key.Key_Right.value: 1}


@dataclass(frozen=True)
class Column:
    title: str
    tip: str
    share: float = 0  # of the width that the numbers leave; a column with none holds a number


class TableLook(NamedTuple):
    """All that decides how a row in view is drawn."""

    top: int
    cells: TableRow
    highlights: Highlights
    dimmed: bool
    current: bool


class _Rows(QAbstractTableModel):
    def __init__(self, columns: Sequence[Column], cells_of: Callable[[int], TableRow]) -> None:
        super().__init__()
        self.columns = list(columns)
        self.count = 0
        self._cells_of = cells_of
        self._made: dict[int, TableRow] = {}

    def cells(self, row: int) -> TableRow:
        if row not in self._made:
            if len(self._made) > _MOST_KEPT:
                self.forget()
            self._made[row] = self._cells_of(row)
        return self._made[row]

    def forget(self) -> None:
        self._made.clear()

    def resize(self, count: int) -> None:
        if count > self.count:
            self.beginInsertRows(_ROOT, self.count, count - 1)
            self.count = count
            self.endInsertRows()
        elif count < self.count:
            self.beginResetModel()
            self.count = count
            self.endResetModel()

    @guarded_returning(0)
    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.count

    @guarded_returning(0)
    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    @guarded_returning(None)
    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return self.cells(index.row())[index.column()].text if role == Qt.ItemDataRole.DisplayRole else None

    @guarded_returning(None)
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        column = self.columns[section]
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return _LEFT if column.share else _RIGHT
        return {Qt.ItemDataRole.DisplayRole: column.title, Qt.ItemDataRole.ToolTipRole: column.tip}.get(role)  # type: ignore[call-overload]


class ChipTable(QTableView):
    token_clicked = Signal(object)
    link_clicked = Signal(object)  # its row

    def __init__(self, name: str, columns: Sequence[Column], cells_of: Callable[[int], TableRow]) -> None:
        super().__init__()
        self.tokenizer: Tokenizer | None = None
        self.highlights = Highlights(None, None)
        self.is_dimmed: Callable[[int], bool] = lambda row: False
        self.placeholder = ""
        self._painted: list[TableLook] = []
        self._scale = 1.0
        self.rows = _Rows(columns, cells_of)
        self.setModel(self.rows)
        self.setAccessibleName(name)
        self.setProperty("card", True)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setTabKeyNavigation(False)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.scale_rows(1)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSectionsClickable(False)
        header.setMinimumSectionSize(16)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def show_rows(self, count: int, placeholder: str = "") -> None:
        """Make the rows afresh. The placeholder is shown when there are none."""
        self.placeholder = placeholder
        self.rows.forget()
        self.rows.resize(count)
        if not count or self._looks() != self._painted:
            self.viewport().update()

    def scale_rows(self, scale: float) -> None:
        self._scale = scale
        self.verticalHeader().setDefaultSectionSize(round((self.fontMetrics().height() + 8) * scale))

    def set_column(self, at: int, column: Column) -> None:
        self.rows.columns[at] = column
        self.rows.headerDataChanged.emit(Qt.Orientation.Horizontal, at, at)

    def fit_column(self, column: int, widest: str | None) -> None:
        """None hides it."""
        self.setColumnHidden(column, widest is None)
        widths = map(self.fontMetrics().horizontalAdvance, (widest or "", self.rows.columns[column].title))
        self.setColumnWidth(column, round((max(widths) + 2 * MARGIN + 1) * self._scale))
        self._share_width()

    def token_at(self, point: QPoint) -> int | None:
        index = self.indexAt(point)
        cell = self.rows.cells(index.row())[index.column()] if index.isValid() else None
        if not isinstance(cell, ChipsCell):
            return None
        area = self.visualRect(index)
        boxes, point = (
            cell.boxes(QRect(QPoint(), area.size() / self._scale)),
            (point - area.topLeft()) / self._scale,
        )
        return next(
            (token for token, box in zip(cell.tokens, boxes, strict=False) if box.contains(point)), None
        )

    @guarded_returning(False)
    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        show_token_tip(event, self, self.tokenizer, self.token_at(event.pos()))
        return True

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        token, index = self.token_at(point), self.indexAt(point)
        cell = self.rows.cells(index.row())[index.column()] if index.isValid() else None
        super().mousePressEvent(event)
        if token is not None:
            self.token_clicked.emit(token)
        elif isinstance(cell, PhraseCell) and cell.is_link and event.button() == Qt.MouseButton.LeftButton:
            self.link_clicked.emit(index.row())

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Left and Right do for the current row's tokens what a click does."""
        by, row = _SIDEWAYS.get(event.keyCombination().toCombined()), self.currentIndex().row()
        cells = self.rows.cells(row) if by and row >= 0 else ()
        tokens = list(
            dict.fromkeys(each for cell in cells if isinstance(cell, ChipsCell) for each in cell.tokens)
        )
        if by and tokens:
            at = tokens.index(selected) + by if (selected := self.highlights.selected) in tokens else 0
            self.token_clicked.emit(tokens[at % len(tokens)])
        else:
            super().keyPressEvent(event)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_width()
        super().resizeEvent(event)

    @guarded
    def focusInEvent(self, event: QFocusEvent) -> None:
        # A table would make its first row current, and tabbing through the window would move the step.
        QAbstractScrollArea.focusInEvent(self, event)

    @guarded
    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.viewport().update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        # Painted by rows: a delegate would cost several calls into Python for every cell.
        colours, area = theme.current(), self.viewport().rect()
        self._painted = self._looks()
        with QPainter(self.viewport()) as painter:
            if not self.rows.count:
                painter.setPen(colours.muted)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(area.adjusted(16, 0, -16, 0), flags, self.placeholder)
                return
            widths = tuple(map(self.columnWidth, range(len(self.rows.columns))))
            height, ratio = self.verticalHeader().defaultSectionSize(), self.devicePixelRatio()
            for look in self._painted:
                painter.setOpacity(theme.DIMMED if look.dimmed else 1)
                if look.current:
                    painter.fillRect(0, look.top, area.width(), height, colours.wash)
                painter.drawPixmap(
                    0,
                    look.top,
                    _picture(look.cells, look.highlights, widths, height, ratio, self._scale, colours),
                )

    def _looks(self) -> list[TableLook]:
        first, current = max(0, self.rowAt(0)), self.currentIndex().row()
        tops = range(
            self.rowViewportPosition(first),
            self.viewport().height(),
            self.verticalHeader().defaultSectionSize(),
        )
        looks = []
        for row, top in zip(range(first, self.rows.count), tops, strict=False):
            cells = self.rows.cells(row)
            tokens = {token for cell in cells if isinstance(cell, ChipsCell) for token in cell.tokens}
            looks.append(
                TableLook(top, cells, self.highlights.among(tokens), self.is_dimmed(row), row == current)
            )
        return looks

    def _share_width(self) -> None:
        columns = list(enumerate(self.rows.columns))
        room = self.viewport().width() - sum(
            self.columnWidth(at) for at, column in columns if not column.share
        )
        for at, column in columns:
            if column.share:
                self.setColumnWidth(at, int(room * column.share))


@lru_cache(maxsize=_MOST_KEPT)
def _picture(
    cells: TableRow,
    highlights: Highlights,
    widths: tuple[int, ...],
    height: int,
    ratio: float,
    scale: float,
    colours: theme.Theme,
) -> QPixmap:
    """A row is drawn once, as most rows look the same after a step or a scroll."""
    picture = QPixmap(ceil(max(1, sum(widths)) * ratio), ceil(height * ratio))
    picture.setDevicePixelRatio(ratio)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setPen(colours.ink)
        painter.scale(scale, scale)
        for cell, left, width in zip(cells, accumulate(widths, initial=0), widths, strict=False):
            if cell.text and width:
                cell.paint(
                    painter,
                    QRect(*(round(each / scale) for each in (left, 0, width, height))),
                    colours,
                    highlights,
                )
    return picture
