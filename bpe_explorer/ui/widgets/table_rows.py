"""The columns and the rows of a `ChipTable`, and the Qt model that makes each row when it is needed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    Qt,
)

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label
from bpe_explorer.ui.error_guard import guarded_returning
from bpe_explorer.ui.widgets.cells import ChipsCell, TableCell
from bpe_explorer.ui.widgets.model_index import NO_PARENT, Index

TableRow = tuple[TableCell, ...]

MOST_ROWS_CACHED = 200
_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class Column:
    """A column's heading, and how it gets its width.

    A column without a `share` holds numbers, and `ChipTable.fit_column` sets its width. The others divide
    the width that is left, and `share` is this one's part of it, from 0 to 1.
    """

    title: str
    tip: str
    share: float = 0
    holds_bars: bool = False  # Bars start at the left, so their title does too.


class LazyRows(QAbstractTableModel):
    """The Qt model behind the table. It makes a row when that is first asked for, and keeps it a while."""

    def __init__(self, columns: Sequence[Column], cells_of: Callable[[int], TableRow]) -> None:
        super().__init__()
        self.columns = list(columns)
        self.count = 0
        self._cells_of = cells_of
        self._cache: dict[int, TableRow] = {}

    def cells(self, row: int) -> TableRow:
        if row not in self._cache:
            if len(self._cache) > MOST_ROWS_CACHED:
                self._cache.clear()
            self._cache[row] = self._cells_of(row)
        return self._cache[row]

    def start_again(self, count: int) -> None:
        """Forget the rows that were made, and tell Qt that there are now `count` rows."""
        self._cache.clear()
        if count > self.count:
            self.beginInsertRows(NO_PARENT, self.count, count - 1)
            self.count = count
            self.endInsertRows()
        elif count < self.count:
            self.beginResetModel()
            self.count = count
            self.endResetModel()

    @guarded_returning(0)
    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else self.count

    @guarded_returning(0)
    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    @guarded_returning(None)
    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return self.cells(index.row())[index.column()].text

    @guarded_returning(None)
    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        column = self.columns[section]
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return _ALIGN_LEFT if column.share or column.holds_bars else _ALIGN_RIGHT
        if role == Qt.ItemDataRole.DisplayRole:
            return column.title
        if role == Qt.ItemDataRole.ToolTipRole:
            return column.tip
        return None


def tokens_in(cells: TableRow) -> list[int]:
    """Return the id of each chip in the row, from left to right."""
    tokens: list[int] = []
    for cell in cells:
        if isinstance(cell, ChipsCell):
            tokens += [token for token in cell.tokens if token is not None]
    return tokens


def whole_text_of(cell: TableCell, tokenizer: Tokenizer | None) -> str:
    """Return the cell's text as it is copied, with any long token in full."""
    if not isinstance(cell, ChipsCell) or not tokenizer:
        return cell.text
    labels = list(cell.labels)
    for index, token_id in enumerate(cell.tokens):
        if token_id is not None and token_id < len(tokenizer.vocabulary):
            token = tokenizer.token(token_id)
            if labels[index] == label(token):
                labels[index] = label(token, limit=None)
    return replace(cell, labels=tuple(labels)).text
