"""The File menu's actions."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, at_once
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.corpus.corpus import ChoiceNeeded, Corpus, stamp_of
from bpe_explorer.formats.source import PatternNeeded
from bpe_explorer.project.corpora.samples import SAMPLES
from bpe_explorer.project.files.opening import open_files, open_project
from bpe_explorer.project.project import PROJECT_SUFFIX, Project
from bpe_explorer.project.training import train_project
from bpe_explorer.ui.actions.source_actions import SourceActions
from bpe_explorer.ui.dialogs.files import Button, ask, ask_for_folder, ask_to_open, ask_to_save
from bpe_explorer.ui.state.open_tokenizers import OpenTokenizers
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action


class FileActions(QObject):
    said = Signal(object)

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        document: OpenTokenizers,
        what_if: WhatIf,
        settings: Callable[[], Settings],
        preferences: Preferences,
    ) -> None:
        super().__init__(window)
        self._window = window
        self._workspace = workspace
        self._document = document
        self._what_if = what_if
        self._settings = settings
        self._preferences = preferences
        keys = QKeySequence.StandardKey
        self.open = action(self, "&Open…", self._ask_to_open, keys.Open)
        self.open_counts = action(self, "Open Word &Counts…", self._open_counts)
        self.paste = action(
            self, "&Paste as Corpus", lambda: self.open_text(QGuiApplication.clipboard().text())
        )
        self.open_folder = action(self, "Open a &Folder…", self._open_folder)
        self.sources = SourceActions(window, workspace, what_if, settings, self.open_corpus)
        self.models = action(self, "Open a Model's &Tokenizer…", self._pick, "Ctrl+Shift+O")
        self.attach = action(self, "&Attach a Corpus…", self._attach)
        self.save = action(self, "&Save Project", lambda: self._save_to(document.path), keys.Save)
        self.save_as = action(self, "Save Project &As…", lambda: self._save_to(None), "Ctrl+Shift+S")
        self.export = action(self, "&Export…", self._export, "Ctrl+Shift+E")
        self.open.setToolTip("Open text, tables or archives to train on, a project, or a tokenizer's file")
        self.paste.setToolTip("Train on the text that is on the clipboard")
        self.models.setIconText("Models…")
        self.models.setToolTip("Open the tokenizer of GPT, Llama, Gemma or any other model (Ctrl+Shift+O)")
        self.attach.setToolTip("Count this tokenizer's merges and tokens in text files")
        self.samples = QMenu("Sa&mples", window)
        for sample in SAMPLES:
            self.samples.addAction(action(self, sample.name, partial(document.open_sample, sample)))
        self.recent = QMenu("Open &Recent", window)
        self.recent.aboutToShow.connect(self._list_recent)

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
        self._open(partial(open_files, paths), paths, Corpus.of_files(paths))

    def open_corpus(self, corpus: Corpus) -> None:
        self._open(partial(train_project, corpus), corpus=corpus)

    def close_tokenizer(self) -> None:
        if not (work := self._document.current):
            return
        question = f"{work.title} is not saved. Save it as a project before it is closed?"
        answer = (
            ask(self._window, "Close Tokenizer", question, Button.Save | Button.Discard)
            if work.is_unsaved
            else Button.Discard
        )
        if answer == Button.Save:
            self._save_to(
                work.path, lambda: self._document.close_current() if self._document.current is work else None
            )
        elif answer == Button.Discard:
            self._document.close_current()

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
        self,
        job_for: Callable[[Settings], Job[Project]],
        paths: Sequence[Path] = (),
        corpus: Corpus | None = None,
    ) -> None:
        try:
            self._document.open(
                job_for(self._settings()), partial(self._opened, paths), partial(self._failed, paths, corpus)
            )
        except UserError as error:
            self._workspace.worker.failed.emit(error)

    def _open_tokenizer(self, path: Path, name: str | None = None, pattern: str | None = None) -> None:
        self._open(lambda _: open_project(path, pattern, name), [path])

    def _opened(self, paths: Sequence[Path], project: Project) -> None:
        is_one_of_them = project.source or project.origin
        if paths and (is_one_of_them or len(paths) == 1):
            self._preferences.remember(paths[0])
        if is_one_of_them and (
            others := [path for path in paths[1:] if path.absolute() not in project.files]
        ):
            QTimer.singleShot(0, self, lambda: self.open_paths(others))

    def _failed(self, paths: Sequence[Path], corpus: Corpus | None, error: UserError) -> None:
        if corpus and isinstance(error, ChoiceNeeded):
            self.sources.ask_how_to_read(error, corpus, "Train", self.open_corpus)
        elif isinstance(error, PatternNeeded):
            from bpe_explorer.ui.dialogs.pattern import PatternDialog

            dialog = PatternDialog(self._window, str(error))
            dialog.chosen.connect(lambda pattern: self._open_tokenizer(paths[0], None, pattern))
            dialog.open()
        else:
            self._workspace.worker.failed.emit(error)

    def _pick(self) -> None:
        from bpe_explorer.ui.dialogs.picker import Picker

        picker = Picker(self._window, self._workspace.worker, self._preferences)
        picker.chosen.connect(self._open_tokenizer)
        picker.open()

    def _open_folder(self) -> None:
        if folder := ask_for_folder(self._window, "Open a Folder of Text, or a Model's", self.folder()):
            self.open_paths([folder])

    def _attach(self) -> None:
        if paths := ask_to_open(self._window, "Attach a Corpus", self.folder()):
            self._what_if.attach(Corpus.of_files(paths))

    def _ask_to_open(self) -> None:
        if paths := ask_to_open(self._window, "Open", self.folder()):
            self.open_paths(paths)

    def _open_counts(self) -> None:
        if paths := ask_to_open(self._window, "Open Word Counts", self.folder()):
            self.open_corpus(Corpus.of_files(paths, is_count_table=True))

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self._preferences.recent_files:
            title = str(path).replace("&", "&&")
            self.recent.addAction(action(self.recent, title, partial(self.open_paths, [path])))
        if self.recent.isEmpty():
            self.recent.addAction("No recent files").setEnabled(False)

    def folder(self) -> Path:
        """Of the last file that the user chose; not a cache, where nothing of theirs belongs."""
        from bpe_explorer.project.hub.catalogue import is_cached

        recent = (path.parent for path in self._preferences.recent_files if not is_cached(path))
        return next(recent, Path.cwd())

    def _save_to(self, known: Path | None, then: Callable[[], None] = lambda: None) -> None:
        if not (project := self._workspace.project) or not (work := self._document.current):
            return
        if known and stamp_of(known) not in (work.stamp, (0, 0)) and not self._document.is_writing:
            question = f"{known.name} has changed since this window opened or saved it. Save over it?"
            answer = ask(
                self._window, "Save Project", f"{question}\nNo asks for another name.", Button.Yes | Button.No
            )
            if answer not in (Button.Yes, Button.No):
                return
            known = known if answer == Button.Yes else None
        suggested = self._document.path or self.folder() / (project.file_stem + PROJECT_SUFFIX)
        if path := known or ask_to_save(self._window, "Save Project", "BPE Explorer project", suggested):
            self._document.save_to(path, partial(self._saved, path, then))

    def _saved(self, path: Path, then: Callable[[], None]) -> None:
        self._preferences.remember(path)
        self.said.emit(f"Saved {path}.")
        then()

    def _export(self) -> None:
        from bpe_explorer.project.files.exporting import Export
        from bpe_explorer.project.files.saving import write_export
        from bpe_explorer.ui.dialogs.export import ExportDialog

        def write(export: Export, path: Path) -> None:
            said = f"Exported {counted(export.step, 'merge')} to {path}."
            self._document.write(at_once(write_export, export, path, inputs), lambda _: self.said.emit(said))

        if project := self._workspace.project:
            inputs, worker = project.inputs, self._workspace.worker
            dialog = ExportDialog(self._window, worker, project, self._workspace.step, self.folder())
            dialog.wanted.connect(write)
            dialog.open()
