"""The list of held-out files."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QPushButton, QVBoxLayout, QWidget

from bpe_explorer.compare.held_out import ABOUT_LANGUAGES, names_for
from bpe_explorer.ui.compare.held_out_files import HeldOutFiles
from bpe_explorer.ui.compare.page import controls
from bpe_explorer.ui.dialogs.files import ask_to_open
from bpe_explorer.ui.widgets.actions import action, button_for
from bpe_explorer.ui.widgets.labels import as_tooltip, heading, named, plain_label


class FileList(QWidget):
    def __init__(self, files: HeldOutFiles, folder: Callable[[], Path]) -> None:
        super().__init__()
        self._files = files
        self._folder = folder
        self.list = named(QListWidget(), "Held-out files")
        self.add = QPushButton("Add…")
        self.remove = action(self, "Remove", self._remove)
        self.languages = QCheckBox("12 sample languages")
        self._hint = plain_label(
            "Add or drop text that the tokenizers were not trained on.", muted=True, wraps=True
        )
        self._lay_out()
        self.add.clicked.connect(self._ask)
        self.languages.toggled.connect(files.show_languages)
        files.changed.connect(self._refresh)
        self._refresh()

    def _lay_out(self) -> None:
        self.list.setProperty("card", True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setMaximumHeight(8 * self.fontMetrics().height())
        self.languages.setToolTip(f"The same eight lines in each. {ABOUT_LANGUAGES}")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 6, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(controls(heading("Files"), None, button_for(self.remove), self.add))
        for widget in (self._hint, self.list, self.languages):
            layout.addWidget(widget)

    def _refresh(self) -> None:
        paths = self._files.paths
        self.list.clear()
        for path, name in zip(paths, names_for(paths), strict=True):
            QListWidgetItem(name, self.list).setToolTip(as_tooltip(str(path)))
        self.list.setCurrentRow(len(paths) - 1)
        self.list.setVisible(bool(paths))
        self._hint.setVisible(not paths)
        self.remove.setEnabled(bool(paths))
        self.languages.setEnabled(bool(paths))
        with QSignalBlocker(self.languages):
            self.languages.setChecked(self._files.has_languages)

    def _ask(self) -> None:
        if paths := ask_to_open(self, "Add Held-Out Files", self._folder()):
            self._files.add(paths)

    def _remove(self) -> None:
        self._files.remove(self._files.paths[self.list.currentRow()])
