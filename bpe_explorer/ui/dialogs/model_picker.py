"""The Models dialog. It lists the tokenizers on this computer, and well-known ones to download."""

import os
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Progress
from bpe_explorer.project.hub.catalogue import WELL_KNOWN, LocalTokenizer, find_local
from bpe_explorer.project.hub.download import download
from bpe_explorer.ui.dialogs.files import ask_for_folder
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.worker import Channel, Priority, Worker
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.containers import resize_for_zoom
from bpe_explorer.ui.widgets.labels import Notice, as_tooltip, plain_label
from bpe_explorer.ui.widgets.progress_line import ProgressLine

_NOTE_ON_CLAUDE = "Claude's tokenizer is not published, so it cannot be opened, here or anywhere."
_NOTE_ON_DOWNLOADS = (
    "Download fetches only the tokenizer's files, from the Hugging Face hub. After that it opens offline."
)
_FOLDERS_KEY = "tokenizer_folders"
_NAME_COLUMN = 0
_ABOUT_COLUMN = 1


class _ListedModel(NamedTuple):
    """One row of the list."""

    name: str
    about: str
    local: (
        LocalTokenizer | None
    )  # None means that it must be downloaded, by its name, from the Hugging Face hub.

    def matches(self, typed: str) -> bool:
        return typed.casefold() in f"{self.name} {WELL_KNOWN.get(self.name, '')}".casefold()


class ModelPicker(QDialog):
    """The search field filters the list. It also takes a path, or any name on the hub."""

    chosen = Signal(object, object, object)  # It carries a path, and a name and a pattern that may be None.

    def __init__(self, parent: QWidget, worker: Worker, preferences: Preferences) -> None:
        super().__init__(parent)
        self.setWindowTitle("Open a Model's Tokenizer")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        resize_for_zoom(self, 700, 580)
        self._preferences = preferences
        self._searching = Channel(worker, Priority.TASK)
        self._downloading = Channel(worker, Priority.IDLE)
        self.finished.connect(self._searching.cancel)
        self._local: list[LocalTokenizer] = []
        self._models: dict[QTreeWidgetItem, _ListedModel] = {}

        self.search = self._make_search_field()
        self.list = self._make_list()
        self.status = Notice(lines=2)
        self._progress = ProgressLine()
        layout = QVBoxLayout(self)
        layout.addWidget(self.search)
        layout.addWidget(self.list, 1)
        layout.addWidget(plain_label(_NOTE_ON_CLAUDE, muted=True, wraps=True))
        layout.addWidget(self.status)
        layout.addWidget(self._progress)
        layout.addLayout(self._make_buttons())

        self._look_in(self._folders)
        self._fill_list()

    @guarded
    def reject(self) -> None:
        """Cancel the download if there is one, and otherwise close the dialog."""
        if self._downloading.busy:
            self._downloading.cancel()
            self._show_download_stopped("The download was cancelled.")
        else:
            super().reject()

    @property
    def _folders(self) -> list[str]:
        """The user's own folders, which are searched as well as the usual places."""
        return self._preferences.get(_FOLDERS_KEY, [])

    @property
    def _selected(self) -> _ListedModel | None:
        item = self.list.currentItem()
        return self._models.get(item) if item else None

    def _make_search_field(self) -> QLineEdit:
        field = QLineEdit(placeholderText="Search, or type any name on the hub, such as Qwen/Qwen3-0.6B")
        field.setProperty("search", True)
        field.setAccessibleName("Search, or a name on the hub")
        field.textChanged.connect(self._fill_list)
        return field

    def _make_list(self) -> QTreeWidget:
        tree = QTreeWidget()
        tree.setProperty("card", True)
        tree.setAccessibleName("Tokenizers")
        tree.setColumnCount(2)
        tree.setColumnWidth(_NAME_COLUMN, 310)
        tree.setHeaderHidden(True)
        tree.setRootIsDecorated(False)
        tree.setItemsExpandable(False)
        tree.setIndentation(10)
        tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        tree.currentItemChanged.connect(self._update_buttons)
        tree.currentItemChanged.connect(self._say_what_is_missing)
        tree.itemDoubleClicked.connect(self._open_or_download)
        return tree

    def _make_buttons(self) -> QHBoxLayout:
        self.add_folder = QPushButton("Add Folder…", autoDefault=False)
        self.add_folder.setToolTip(
            "Also list the tokenizers in a folder of yours, and in the folders inside it"
        )
        self.add_folder.clicked.connect(self._add_folder)
        self.forget_folders = QPushButton("Forget Folders", autoDefault=False)
        self.forget_folders.clicked.connect(lambda: self._look_in([]))
        self.main_button = QPushButton()  # It reads Open or Download.
        self.main_button.setProperty("primary", True)
        self.main_button.setDefault(True)
        self.main_button.clicked.connect(self._open_or_download)
        self.dismiss = QPushButton()  # It reads Close or Cancel.
        self.dismiss.clicked.connect(self.reject)
        self.download_rest = QPushButton("Download", autoDefault=False)
        self.download_rest.setToolTip(
            "Fetch whichever of this tokenizer's files the cache lacks, and open it"
        )
        self.download_rest.clicked.connect(self._download_the_rest)
        buttons = QDialogButtonBox()
        buttons.addButton(self.download_rest, QDialogButtonBox.ButtonRole.ActionRole)
        buttons.addButton(self.main_button, QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.addButton(self.dismiss, QDialogButtonBox.ButtonRole.RejectRole)
        row = QHBoxLayout()
        row.addWidget(self.add_folder)
        row.addWidget(self.forget_folders)
        row.addWidget(buttons, 1)
        return row

    def _add_folder(self) -> None:
        if folder := ask_for_folder(self, "Add a Folder", Path.home()):
            without_repeats = dict.fromkeys([*self._folders, str(folder)])
            self._look_in(list(without_repeats))

    def _look_in(self, folders: list[str]) -> None:
        """Remember these as the user's own folders, and search this computer again."""
        self._preferences.set(_FOLDERS_KEY, folders)
        self.forget_folders.setVisible(bool(folders))
        self.forget_folders.setToolTip(as_tooltip("Stop listing:", *folders))
        self._searching.submit(find_local([Path(folder) for folder in folders]), self._on_found)

    def _on_found(self, local: list[LocalTokenizer]) -> None:
        self._local = local
        self._fill_list()

    def _fill_list(self) -> None:
        typed = self.search.text().strip()
        self._models = {}
        self.list.clear()
        self._list_local(typed)
        self._list_well_known(typed)
        if typed:
            self._list_typed(typed)
        if best := self._best_item(typed):
            self.list.setCurrentItem(best)
        self._update_buttons()
        self._say_what_is_missing()

    def _list_local(self, typed: str) -> None:
        title = "On this computer"
        models = []
        for found in self._local:
            about = f"{found.place}; files are missing" if found.note else found.place
            models.append(_ListedModel(found.name, about, found))
        matching = [model for model in models if model.matches(typed)]
        if matching:
            self._add_group(title, matching)
        elif not typed:
            remark = "Looking…" if self._searching.busy else "None found. Download one, or add a folder."
            self._add_group(title, [], remark)

    def _list_well_known(self, typed: str) -> None:
        models = [
            _ListedModel(name, about, None) for name, about in WELL_KNOWN.items() if not self._is_local(name)
        ]
        if matching := [model for model in models if model.matches(typed)]:
            self._add_group("Well known, to download", matching)

    def _list_typed(self, typed: str) -> None:
        """Offer the typed text itself: as a path, or as a name on the hub that is not listed already."""
        path = Path(os.path.expanduser(typed))  # noqa: PTH111 (Path.expanduser fails on an unknown ~name)
        is_listed = typed in WELL_KNOWN or self._is_local(typed)
        if path.is_absolute():
            self._add_group(
                "A path", [_ListedModel(typed, "a file or a model's folder", LocalTokenizer("", "", path))]
            )
        elif not is_listed and ("/" in typed or not self._models):
            self._add_group("On the hub", [_ListedModel(typed, "if there is a model of this name", None)])

    def _is_local(self, name: str) -> bool:
        """Return whether the hub's model of this name is here. LM Studio's GGUF of it is another thing."""
        return any(found.name == name and found.path.suffix != ".gguf" for found in self._local)

    def _add_group(self, title: str, models: list[_ListedModel], remark: str = "") -> None:
        group = QTreeWidgetItem(self.list, [title, remark])
        font = group.font(_NAME_COLUMN)
        font.setBold(True)
        group.setFont(_NAME_COLUMN, font)
        group.setFlags(Qt.ItemFlag.ItemIsEnabled)
        group.setForeground(_ABOUT_COLUMN, theme.current().muted)
        for model in models:
            item = QTreeWidgetItem(group, [model.name, model.about])
            item.setForeground(_ABOUT_COLUMN, theme.current().muted)
            item.setToolTip(_ABOUT_COLUMN, as_tooltip(str(model.local.path) if model.local else model.about))
            self._models[item] = model
        group.setExpanded(True)

    def _best_item(self, typed: str) -> QTreeWidgetItem | None:
        """Return the row to select. Until the user types, Enter must not start a download."""
        for item, model in self._models.items():
            if model.name == typed:
                return item
        for item, model in self._models.items():
            if typed or model.local:
                return item
        return None

    def _update_buttons(self) -> None:
        model = self._selected
        is_downloading = self._downloading.busy
        self.main_button.setText("Download" if model and not model.local else "Open")
        self.main_button.setEnabled(model is not None and not is_downloading)
        self.dismiss.setText("Cancel" if is_downloading else "Close")
        self.download_rest.setVisible(bool(model and model.local and model.local.address))
        self.download_rest.setEnabled(not is_downloading)

    def _say_what_is_missing(self) -> None:
        if self._downloading.busy:
            return
        model = self._selected
        found = model.local if model else None
        if found and found.note:
            self.status.say(f"{found.note} Download fetches the rest." if found.address else found.note)
        else:
            self.status.say(_NOTE_ON_DOWNLOADS)

    def _open_or_download(self) -> None:
        model = self._selected
        if not model or self._downloading.busy:
            return
        if model.local:
            self._choose(model.local.path, model.local.name, model.local.pattern)
        else:
            self._download(model.name)

    def _download_the_rest(self) -> None:
        model = self._selected
        if model and model.local:
            self._download(model.local.address)

    def _download(self, address: str) -> None:
        self._downloading.submit(download(address), self._choose, self._show_progress, self._on_failure)
        self._update_buttons()

    def _choose(self, path: Path, name: str | None = None, pattern: str | None = None) -> None:
        self.chosen.emit(path, name, pattern)
        self.accept()

    def _show_progress(self, progress: Progress) -> None:
        message = f"{progress.activity}…"
        if progress.fraction > 0:
            message += f" {progress.fraction:.0%}"
        self.status.say(message)
        self._progress.show_fraction(progress.fraction)

    def _on_failure(self, error: UserError) -> None:
        self._show_download_stopped(str(error), error=True)

    def _show_download_stopped(self, message: str, error: bool = False) -> None:
        self.status.say(message, error)
        self._progress.show_fraction(None)
        self._update_buttons()
