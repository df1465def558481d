"""The File menu's actions."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from bpe_explorer.analysis.display import counted
from bpe_explorer.core import utf8
from bpe_explorer.core.errors import UserError
from bpe_explorer.core.job import Job
from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.opening import open_files
from bpe_explorer.project.project import Project, train_project
from bpe_explorer.project.samples import SAMPLES
from bpe_explorer.project.saving import PROJECT_SUFFIX
from bpe_explorer.ui.file_dialogs import ask_to_open, ask_to_save
from bpe_explorer.ui.state.document import Document
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action


class FileActions(QObject):
    said = Signal(object)

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        document: Document,
        settings: Callable[[], Settings],
        preferences: Preferences,
    ) -> None:
        super().__init__(window)
        self._window = window
        self._workspace = workspace
        self._document = document
        self._settings = settings
        self._preferences = preferences
        keys = QKeySequence.StandardKey
        self.open = action(self, "&Open…", self._ask_to_open, keys.Open)
        self.open_counts = action(self, "Open Word &Counts…", self._open_counts)
        self.paste = action(
            self, "&Paste as Corpus", lambda: self.open_text(QGuiApplication.clipboard().text())
        )
        self.bring_back = action(self, "&Bring Back Previous Work", document.bring_back)
        self.save = action(self, "&Save Project", lambda: self._save_to(document.path), keys.Save)
        self.save_as = action(self, "Save Project &As…", lambda: self._save_to(None), "Ctrl+Shift+S")
        self.export = action(self, "&Export tokenizer.json…", self._export, "Ctrl+Shift+E")
        self.open.setToolTip("Open text files to train on, a project, or an exported tokenizer")
        self.paste.setToolTip("Train on the text that is on the clipboard")
        self.bring_back.setIconText("Bring It Back")
        self.samples = QMenu("Sa&mples", window)
        for sample in SAMPLES:
            self.samples.addAction(action(self, sample.name, partial(document.open_sample, sample)))
        self.recent = QMenu("Open &Recent", window)
        self.recent.aboutToShow.connect(self._list_recent)
        document.changed.connect(lambda: self.bring_back.setEnabled(document.previous is not None))

    def start(self, paths: list[Path]) -> None:
        """The last work comes first, so that it is there if `paths` cannot be opened."""

        def open_when_idle() -> None:
            if not self._workspace.progress and self._workspace.project:
                self._workspace.progress_changed.disconnect(open_when_idle)
                self.open_paths(paths)

        self._document.resume()
        if paths:
            self._workspace.progress_changed.connect(open_when_idle)

    def open_paths(self, paths: list[Path]) -> None:
        remember = (lambda _: self._preferences.remember(paths[0])) if len(paths) == 1 else None
        self._open(partial(open_files, paths), remember)

    def open_text(self, text: str) -> None:
        if text:
            self._open(
                lambda settings: train_project(Corpus("Pasted text", text=utf8.to_bytes(text)), settings)
            )
        else:
            self._workspace.worker.failed.emit(
                "The clipboard holds no text. Copy some text to train on first."
            )

    def _open(
        self, job_for: Callable[[Settings], Job[Project]], on_arrival: Callable[[Project], None] | None = None
    ) -> None:
        try:
            self._document.open(job_for(self._settings()), on_arrival)
        except UserError as error:
            self._workspace.worker.failed.emit(str(error))

    def _ask_to_open(self) -> None:
        if paths := ask_to_open(self._window, "Open", self._folder()):
            self.open_paths(paths)

    def _open_counts(self) -> None:
        if paths := ask_to_open(self._window, "Open Word Counts", self._folder()):
            self._open(partial(train_project, Corpus.of_files(paths, is_count_table=True)))

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self._preferences.recent_files:
            title = str(path).replace("&", "&&")
            self.recent.addAction(action(self.recent, title, partial(self.open_paths, [path])))
        if self.recent.isEmpty():
            self.recent.addAction("No recent files").setEnabled(False)

    def _folder(self) -> Path:
        return next((path.parent for path in self._preferences.recent_files), Path.cwd())

    def _save_to(self, known: Path | None) -> None:
        if not (project := self._workspace.project):
            return
        suggested = self._document.path or self._folder() / (Path(project.name).stem + PROJECT_SUFFIX)
        if path := known or ask_to_save(self._window, "Save Project", "BPE Explorer project", suggested):
            self._document.save_to(path, partial(self._saved, path))

    def _saved(self, path: Path) -> None:
        self._preferences.remember(path)
        self.said.emit(f"Saved {path}.")

    def _export(self) -> None:
        if path := ask_to_save(
            self._window, "Export", "Hugging Face tokenizer", self._folder() / "tokenizer.json"
        ):
            merges = counted(self._workspace.last_step, "merge")
            self._document.write(path, lambda: self.said.emit(f"Exported all {merges} to {path}."))
