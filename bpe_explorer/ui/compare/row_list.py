"""The list at the top left of Compare, in which the user ticks, adds and removes rows.

A row is one way to cut a text. Each line of the list shows one `RowChoice`, which holds the row.
"""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPushButton, QVBoxLayout, QWidget

from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.ui.compare.add_row_menu import KIND_LABELS, AddRowMenu
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.compare.controls import SPARE_ROOM, line_of
from bpe_explorer.ui.compare.parameter_form import ParameterForm
from bpe_explorer.ui.compare.row_choice import RowChoice, RowKind
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.actions import action, button_for
from bpe_explorer.ui.widgets.icons import swatch
from bpe_explorer.ui.widgets.labels import as_tooltip, heading, named, plain_label

_NO_LINE = -1  # This is Qt's index when nothing is selected.


class RowList(QWidget):
    """The list, with its buttons above it and the selected row's numbers below it."""

    def __init__(self, comparison: Comparison, openers: list[QAction]) -> None:
        super().__init__()
        self._comparison = comparison
        self._listed: list[RowChoice] = []  # one for each line
        self.list = named(QListWidget(), "Rows")
        self.add = QPushButton("Add")
        self.remove = action(self, "Remove Row", self._remove)
        self.parameters = ParameterForm()
        self.about = plain_label(muted=True, wraps=True)  # It says why the selected line has no row.
        self._menu = AddRowMenu(self, openers)
        self._lay_out()

        self.list.itemChanged.connect(self._take_tick)
        self.list.currentRowChanged.connect(self._show_selected)
        self.parameters.edited.connect(self._take_values)
        self._menu.row_wanted.connect(self._add)
        self._menu.training_wanted.connect(self._train)
        comparison.changed.connect(self._refresh)
        theme.on_change(self._refresh)
        self._refresh()

    @property
    def _selected(self) -> RowChoice | None:
        index = self.list.currentRow()
        return self._listed[index] if 0 <= index < len(self._listed) else None

    @property
    def _source(self) -> OpenTokenizer | None:
        """The tokenizer that new rows are made from: the selected line's, or else the one on show."""
        if self._selected and self._selected.opened:
            return self._selected.opened
        return self._comparison.open_tokenizers.current

    def _lay_out(self) -> None:
        self.list.setProperty("card", True)
        self.list.setWordWrap(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.remove.setIconText("Remove")
        self.add.setMenu(self._menu)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(line_of(heading("Rows"), SPARE_ROOM, button_for(self.remove), self.add))
        layout.addWidget(self.list, stretch=1)
        layout.addLayout(self.parameters)
        layout.addWidget(self.about)

    # Showing the comparison.

    def _refresh(self) -> None:
        """Update the lines in place, so that the list does not scroll, and keep the same choice selected."""
        selected = self._selected
        self._listed = list(self._comparison.choices)
        with QSignalBlocker(self.list):
            while self.list.count() > len(self._listed):
                self.list.takeItem(self.list.count() - 1)
            while self.list.count() < len(self._listed):
                self.list.addItem("")
            for index, choice in enumerate(self._listed):
                self._fill_line(self.list.item(index), choice)
            self._select(selected)
        self._show_selected()

    def _fill_line(self, item: QListWidgetItem, choice: RowChoice) -> None:
        item.setText(self._name_of(choice))
        item.setToolTip(as_tooltip(item.text()))
        colours = theme.current()
        is_compared = choice.row is not None and choice.is_ticked
        item.setIcon(swatch(colours.of_series(choice.colour or 0) if is_compared else colours.line))
        item.setCheckState(Qt.CheckState.Checked if choice.is_ticked else Qt.CheckState.Unchecked)

    def _name_of(self, choice: RowChoice) -> str:
        if choice.row:
            return choice.row.name
        name = self._comparison.title_of(choice)
        if choice.kind in KIND_LABELS:
            name += f": {KIND_LABELS[choice.kind].title}"
        if choice.problem:
            name += " (not available)"
        elif choice.is_ticked:
            name += " (opening…)"
        return name

    def _select(self, choice: RowChoice | None) -> None:
        self.list.setCurrentRow(self._listed.index(choice) if choice in self._listed else _NO_LINE)

    def _show_selected(self) -> None:
        choice = self._selected
        source = self._source
        project = self._comparison.project_of(source)
        self.parameters.show_choice(choice, last_step=project.tokenizer.last_step if project else 0)
        # A tokenizer's own line goes only when the tokenizer is closed.
        self.remove.setEnabled(choice is not None and choice.kind is not RowKind.TOKENIZER)
        self.about.setText(_why_no_row(choice) if choice else "")
        self.about.setVisible(bool(self.about.text()))
        self._menu.offer_rows_from(source.title if source else None, project)

    # Changing the comparison.

    def _take_tick(self, item: QListWidgetItem) -> None:
        choice = self._listed[self.list.row(item)]
        choice.is_ticked = item.checkState() == Qt.CheckState.Checked
        self._comparison.refresh()

    def _take_values(self) -> None:
        if self._selected:
            self._selected.values = self.parameters.values
            self._comparison.refresh()

    def _add(self, kind: RowKind) -> None:
        self._select(self._comparison.add(kind, self._source))

    def _remove(self) -> None:
        if self._selected:
            self._comparison.remove(self._selected)

    def _train(self, models: list[ModelKind]) -> None:
        if self._source:
            self._comparison.train(self._source, *models)


def _why_no_row(choice: RowChoice) -> str:
    if choice.problem:
        return choice.problem
    if not choice.row and not choice.is_ticked:
        return "Tick this tokenizer to open it."
    return ""
