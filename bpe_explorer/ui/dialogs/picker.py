"""Lists the tokenizers on this computer and the well-known ones, and downloads one when asked."""

import os
from collections.abc import Sequence
from pathlib import Path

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
from bpe_explorer.project.hub.catalogue import WELL_KNOWN, Found, find_local
from bpe_explorer.project.hub.download import download
from bpe_explorer.ui.dialogs.files import ask_for_folder
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.worker import Channel, Priority, Worker
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import Notice, as_tooltip, plain_label
from bpe_explorer.ui.widgets.progress_line import ProgressLine

_CLAUDE = "Claude's tokenizer is not published, so it cannot be opened, here or anywhere."
_PROMISE = (
    "Download fetches only the tokenizer's files, from the Hugging Face hub. After that it opens offline."
)


class Picker(QDialog):
    chosen = Signal(object, object)  # a path, and its name

    def __init__(self, parent: QWidget, worker: Worker, preferences: Preferences) -> None:
        super().__init__(parent)
        self.setWindowTitle("Open a Model's Tokenizer")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._preferences = preferences
        self._searching = Channel(worker, Priority.TASK)
        self._downloading = Channel(worker, Priority.IDLE)
        self._local: list[Found] = []
        self._choices: dict[QTreeWidgetItem | None, Found | str] = {}  # a str is a name on the hub
        self.search = QLineEdit(
            placeholderText="Search, or type any name on the hub, such as Qwen/Qwen3-0.6B"
        )
        self.list = QTreeWidget()
        self.status = Notice(lines=2)
        self.add_folder = QPushButton("Add Folder…")
        self.forget_folders = QPushButton("Forget Folders")
        self.go = QPushButton()
        self.dismiss = QPushButton()
        self._progress = ProgressLine()
        self._lay_out()
        self.search.textChanged.connect(self._list)
        self.list.currentItemChanged.connect(self._show_buttons)
        self.list.itemDoubleClicked.connect(self._go)
        self.add_folder.clicked.connect(self._add_folder)
        self.forget_folders.clicked.connect(lambda: self._look_in([]))
        self.go.clicked.connect(self._go)
        self.dismiss.clicked.connect(self.reject)
        self.finished.connect(self._searching.cancel)
        self._look_in(self._folders)
        self._list()

    @guarded
    def reject(self) -> None:
        """Cancels the download, if there is one, and else closes."""
        if self._downloading.busy:
            self._downloading.cancel()
            self._stopped("The download was cancelled.")
        else:
            super().reject()

    @property
    def _folders(self) -> list[str]:
        return self._preferences.get("tokenizer_folders", [])

    def _lay_out(self) -> None:
        self.resize(700, 580)
        self.search.setProperty("search", True)
        self.search.setAccessibleName("Search, or a name on the hub")
        self.list.setProperty("card", True)
        self.list.setAccessibleName("Tokenizers")
        self.list.setColumnCount(2)
        self.list.setColumnWidth(0, 310)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setItemsExpandable(False)
        self.list.setIndentation(10)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.add_folder.setToolTip(
            "Also list the tokenizers in a folder of yours, and in the folders inside it"
        )
        self.go.setProperty("primary", True)
        self.go.setDefault(True)
        buttons, footer, layout = QDialogButtonBox(), QHBoxLayout(), QVBoxLayout(self)
        buttons.addButton(self.go, QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.addButton(self.dismiss, QDialogButtonBox.ButtonRole.RejectRole)
        for button in (self.add_folder, self.forget_folders):
            button.setAutoDefault(False)
            footer.addWidget(button)
        footer.addWidget(buttons, 1)
        for widget in (
            self.search,
            self.list,
            plain_label(_CLAUDE, muted=True, wraps=True),
            self.status,
            self._progress,
        ):
            layout.addWidget(widget, int(widget is self.list))
        layout.addLayout(footer)

    def _add_folder(self) -> None:
        if folder := ask_for_folder(self, "Add a Folder", Path.home()):
            self._look_in(list(dict.fromkeys([*self._folders, str(folder)])))

    def _look_in(self, folders: list[str]) -> None:
        self._preferences.set("tokenizer_folders", folders)
        self.forget_folders.setVisible(bool(folders))
        self.forget_folders.setToolTip(as_tooltip("Stop listing:", *folders))
        self._searching.submit(find_local(list(map(Path, folders))), self._found)

    def _found(self, local: list[Found]) -> None:
        self._local = local
        self._list()

    def _list(self) -> None:
        typed, here = self.search.text().strip(), {each.name for each in self._local}
        if not self._downloading.busy:
            self.status.say(_PROMISE)
        self._choices = {}
        self.list.clear()
        local = [(each.name, each.place, each) for each in self._local]
        known = [(name, about, name) for name, about in WELL_KNOWN.items() if name not in here]
        nothing = "Looking…" if self._searching.busy else "None found. Download one, or add a folder."
        self._add_group("On this computer", local, typed, "" if typed else nothing)
        self._add_group("Well known, to download", known, typed)
        if (path := Path(os.path.expanduser(typed))).is_absolute():  # noqa: PTH111 (an unknown ~name is no error)
            self._add_group("A path", [(typed, "a file or a model's folder", Found("", "", path))], "")
        elif typed and typed not in {*here, *WELL_KNOWN} and ("/" in typed or not self._choices):
            self._add_group("On the hub", [(typed, "if there is a model of this name", typed)], "")
        exact = (item for item in self._choices if item and item.text(0) == typed)
        if first := next(exact, None) or next(
            (item for item, each in self._choices.items() if typed or isinstance(each, Found)), None
        ):
            self.list.setCurrentItem(first)
        self._show_buttons()

    def _add_group(
        self, title: str, rows: Sequence[tuple[str, str, Found | str]], typed: str, otherwise: str = ""
    ) -> None:
        rows = [
            row for row in rows if typed.casefold() in f"{row[0]} {WELL_KNOWN.get(row[0], '')}".casefold()
        ]
        if not rows and not otherwise:
            return
        group = QTreeWidgetItem(self.list, [title, "" if rows else otherwise])
        font = group.font(0)
        font.setBold(True)
        group.setFont(0, font)
        group.setFlags(Qt.ItemFlag.ItemIsEnabled)
        group.setForeground(1, theme.current().muted)
        for name, about, choice in rows:
            item = QTreeWidgetItem(group, [name, about])
            item.setForeground(1, theme.current().muted)
            item.setToolTip(1, as_tooltip(str(choice.path) if isinstance(choice, Found) else about))
            self._choices[item] = choice
        group.setExpanded(True)

    def _show_buttons(self) -> None:
        choice, busy = self._choices.get(self.list.currentItem()), self._downloading.busy
        self.go.setText("Download" if isinstance(choice, str) else "Open")
        self.go.setEnabled(choice is not None and not busy)
        self.dismiss.setText("Cancel" if busy else "Close")

    def _go(self) -> None:
        choice = self._choices.get(self.list.currentItem())
        if isinstance(choice, Found) and not self._downloading.busy:
            self._choose(choice.path, choice.name)
        elif isinstance(choice, str) and not self._downloading.busy:
            self._downloading.submit(download(choice), self._choose, self._show_progress, self._failed)
            self._show_buttons()

    def _choose(self, path: Path, name: str | None = None) -> None:
        self.chosen.emit(path, name)
        self.accept()

    def _show_progress(self, progress: Progress) -> None:
        self.status.say(f"{progress.activity}…" + f" {progress.fraction:.0%}" * (progress.fraction > 0))
        self._progress.show_fraction(progress.fraction)

    def _failed(self, error: UserError) -> None:
        self._stopped(str(error), error=True)

    def _stopped(self, message: str, error: bool = False) -> None:
        self.status.say(message, error)
        self._progress.show_fraction(None)
        self._show_buttons()
