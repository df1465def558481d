"""A search box above a table."""

from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from bpe_explorer.ui.widgets.chip_table import ChipTable


class SearchableTable(QWidget):
    def __init__(self, table: ChipTable, hint: str) -> None:
        super().__init__()
        self.table = table
        self.search = QLineEdit(placeholderText=hint, clearButtonEnabled=True)
        self.search.setAccessibleName(hint)
        self.search.setProperty("search", True)
        self.rows = layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        self.header = QHBoxLayout()
        self.header.addWidget(self.search, 1)
        layout.addLayout(self.header)
        layout.addWidget(table)
