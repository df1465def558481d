"""The list at the bottom left of Compare, in which the user adds and removes held-out files.

A held-out file has text that the tokenizers were not trained on. Only the pages that measure show this list.
"""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QPushButton, QVBoxLayout, QWidget

from bpe_explorer.compare.held_out import ABOUT_LANGUAGES, names_for
from bpe_explorer.ui.compare.controls import SPARE_ROOM, line_of
from bpe_explorer.ui.compare.held_out_files import HeldOutFiles
from bpe_explorer.ui.dialogs.files import ask_to_open
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.actions import action, button_for
from bpe_explorer.ui.widgets.labels import as_tooltip, heading, named, plain_label

_MOST_LINES = 8


class FileList(QWidget):
    """The user's own files, and a box that adds the bundled languages to them."""

    def __init__(self, files: HeldOutFiles, usual_folder: Callable[[], Path]) -> None:
        super().__init__()
        self._files = files
        self._usual_folder = usual_folder  # The file dialog starts there.
        self.list = named(QListWidget(), "Held-out files")
        self.add = QPushButton("Add…")
        self.remove = action(self, "Remove", self._remove)
        self.languages = QCheckBox("12 sample languages")
        self._hint = plain_label(
            "Add or drop text that the tokenizers were not trained on.", muted=True, wraps=True
        )
        self._lay_out()
        self.add.clicked.connect(self._ask_for_files)
        self.languages.toggled.connect(files.show_languages)
        files.changed.connect(self._refresh)
        self._refresh()

    def _lay_out(self) -> None:
        self.list.setProperty("card", True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        theme.keep_fitted(self, lambda: self.list.setMaximumHeight(_MOST_LINES * self.fontMetrics().height()))
        self.languages.setToolTip(f"Each language has the same eight lines. {ABOUT_LANGUAGES}")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 6, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(line_of(heading("Files"), SPARE_ROOM, button_for(self.remove), self.add))
        for widget in (self._hint, self.list, self.languages):
            layout.addWidget(widget)

    def _refresh(self) -> None:
        paths = self._files.paths
        self.list.clear()
        for path, name in zip(paths, names_for(paths), strict=True):
            item = QListWidgetItem(name, self.list)
            item.setToolTip(as_tooltip(str(path)))
        self.list.setCurrentRow(len(paths) - 1)
        self.list.setVisible(bool(paths))
        self._hint.setVisible(not paths)
        self.remove.setEnabled(bool(paths))
        self.languages.setEnabled(bool(paths))  # Without any other file, the languages must stay.
        with QSignalBlocker(self.languages):
            self.languages.setChecked(self._files.has_languages)

    def _ask_for_files(self) -> None:
        paths = ask_to_open(self, "Add Held-Out Files", self._usual_folder())
        if paths:
            self._files.add(paths)

    def _remove(self) -> None:
        self._files.remove(self._files.paths[self.list.currentRow()])
