"""The actions that open something: files, a folder, a model's tokenizer, a sample or the clipboard's text.

Opening a corpus trains a tokenizer on it. Whatever is opened joins the list of open tokenizers.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.corpus import ChoiceNeeded, Corpus
from bpe_explorer.formats.model_folder import stands_for_model
from bpe_explorer.formats.source import PatternNeeded
from bpe_explorer.project.corpora.samples import SAMPLES
from bpe_explorer.project.files.lesson_file import IsLesson
from bpe_explorer.project.files.opening import open_files, open_project
from bpe_explorer.project.project import Project
from bpe_explorer.project.training import train_project
from bpe_explorer.ui.actions.source_actions import SourceActions
from bpe_explorer.ui.dialogs.files import ask_for_folder, ask_to_open
from bpe_explorer.ui.dialogs.pattern import PatternDialog
from bpe_explorer.ui.state.open_tokenizers import OpenTokenizers
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.what_if import CorpusQuestion, WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.labels import as_menu_text
from bpe_explorer.ui.widgets.platform_keys import key_name


class FileActions(QObject):
    """`settings` returns the settings for training on a new corpus, or raises a UserError if they are bad."""

    lesson_opened = Signal(object)  # It carries the path of a file that has turned out to be a lesson.

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        tokenizers: OpenTokenizers,
        what_if: WhatIf,
        preferences: Preferences,
        settings: Callable[[], Settings],
    ) -> None:
        super().__init__(window)
        self._window = window
        self._workspace = workspace
        self._tokenizers = tokenizers
        self._what_if = what_if
        self._preferences = preferences
        self._settings = settings
        self._is_starting = False
        self._waiting_paths: list[Path] = []  # They are opened once the last launch's work is back.
        self.sources = SourceActions(window, workspace, what_if, settings, train_new=self.open_corpus)

        self.open = action(self, "&Open…", self._ask_for_files, QKeySequence.StandardKey.Open)
        self.open.setIconText("Open…")
        self.open.setToolTip("Open text, tables or archives to train on, a project, a tokenizer or a lesson")
        self.open_folder = action(self, "Open a &Folder…", self._ask_for_folder)
        self.open_counts = action(self, "Open Word &Counts…", self._ask_for_word_counts)
        self.paste = action(self, "&Paste as Corpus", self._open_clipboard)
        self.paste.setIconText("Paste")
        self.paste.setToolTip("Train on the text that is on the clipboard")
        self.models = action(self, "Open a Model's &Tokenizer…", self._ask_for_model, "Ctrl+Shift+O")
        self.models.setIconText("Models…")
        self.models.setToolTip(
            f"Open the tokenizer of GPT, Llama, Gemma or any other model ({key_name('Ctrl+Shift+O')})"
        )
        self.attach = action(self, "&Attach a Corpus…", self._ask_to_attach)
        self.attach.setToolTip(
            "Choose text files, to see how often this tokenizer's merges and tokens occur in them"
        )

        self.samples = QMenu("Sa&mples", window)
        for sample in SAMPLES:
            self.samples.addAction(action(self, sample.name, partial(tokenizers.open_sample, sample)))
        self.recent = QMenu("Open &Recent", window)
        self.recent.aboutToShow.connect(self._list_recent_files)

    def start(self, paths: list[Path]) -> None:
        """Open what the last launch left open, and then the files that were named on the command line.

        The last work comes first, so that it is there if `paths` cannot be opened.
        """
        self._tokenizers.resume()
        self._is_starting = True
        self._waiting_paths = list(paths)
        self._workspace.progress_changed.connect(self._finish_start)

    def open_after_start(self, paths: list[Path]) -> None:
        """Open these files now, unless `start` is still bringing back the last work. Then they follow it."""
        if self._is_starting and self._workspace.progress:
            self._waiting_paths += paths
        else:
            self.open_paths(paths)

    def open_paths(self, paths: list[Path]) -> None:
        """Open projects, tokenizers or a lesson, or train on the files if they hold text."""
        self._open(partial(open_files, paths), paths=paths, corpus=Corpus.of_files(paths))

    def open_corpus(self, corpus: Corpus) -> None:
        self._open(partial(train_project, corpus), corpus=corpus)

    def open_text(self, text: str) -> None:
        """Train on text that was pasted or dropped."""
        if not text:
            self._workspace.worker.failed.emit(
                "The clipboard holds no text. Copy some text to train on first."
            )
            return
        self._open(lambda settings: train_project(Corpus("Pasted text", text=utf8.to_bytes(text)), settings))

    def _finish_start(self) -> None:
        if self._workspace.progress or not self._workspace.project:
            return
        self._workspace.progress_changed.disconnect(self._finish_start)
        self._is_starting = False
        if self._waiting_paths:
            self.open_paths(self._waiting_paths)

    def _open(
        self,
        job_for: Callable[[Settings], Job[Project]],
        paths: Sequence[Path] = (),
        corpus: Corpus | None = None,
    ) -> None:
        """Start a job that gives a project. `paths` and `corpus` are what it reads."""
        try:
            self._tokenizers.open(
                job_for(self._settings()),
                on_arrival=partial(self._on_opened, paths),
                on_error=partial(self._on_failure, paths, corpus),
            )
        except UserError as error:
            self._workspace.worker.failed.emit(error)

    def _open_tokenizer(self, path: Path, name: str | None = None, pattern: str | None = None) -> None:
        self._open(lambda _: open_project(path, pattern, name), paths=[path])

    def _open_model(self, main: Path, name: str | None, pattern: str | None) -> None:
        """Open what was chosen in the picker. A model's main file stands for its whole folder there."""
        self._open_tokenizer(main.parent if stands_for_model(main) else main, name, pattern)

    def _on_opened(self, paths: Sequence[Path], project: Project) -> None:
        """Note the recent file. If several tokenizers were chosen at once, go on to the next."""
        if not paths:
            return
        was_trained_now = not project.source and not project.origin
        if was_trained_now and len(paths) > 1:
            return  # The files are one corpus, and none of them can stand for it among the recent files.
        self._preferences.add_recent_file(paths[0])
        unopened = [path for path in paths[1:] if path.absolute() not in project.files]
        if unopened:
            QTimer.singleShot(0, self, lambda: self.open_paths(unopened))

    def _on_failure(self, paths: Sequence[Path], corpus: Corpus | None, error: UserError) -> None:
        """Ask the user for what is missing, if that would help. Otherwise show the error."""
        if corpus and isinstance(error, ChoiceNeeded):
            self.sources.ask_how_to_read(CorpusQuestion(error, corpus, "Train", self.open_corpus))
        elif isinstance(error, IsLesson) and len(paths) == 1:
            self.lesson_opened.emit(paths[0])
        elif isinstance(error, PatternNeeded):
            dialog = PatternDialog(self._window, str(error))
            dialog.chosen.connect(lambda pattern: self._open_tokenizer(paths[0], pattern=pattern))
            dialog.open()
        else:
            self._workspace.worker.failed.emit(error)

    def _ask_for_files(self) -> None:
        if paths := ask_to_open(self._window, "Open", self._preferences.usual_folder()):
            self.open_paths(paths)

    def _ask_for_folder(self) -> None:
        title = "Open a Folder of Text, or a Model's Folder"
        if folder := ask_for_folder(self._window, title, self._preferences.usual_folder()):
            self.open_paths([folder])

    def _ask_for_word_counts(self) -> None:
        if paths := ask_to_open(self._window, "Open Word Counts", self._preferences.usual_folder()):
            self.open_corpus(Corpus.of_files(paths, is_count_table=True))

    def _ask_for_model(self) -> None:
        # Importing the picker here, with its catalogue of models, saves a launch about 17 ms.
        from bpe_explorer.ui.dialogs.model_picker import ModelPicker

        picker = ModelPicker(self._window, self._workspace.worker, self._preferences)
        picker.chosen.connect(self._open_model)
        picker.open()

    def _ask_to_attach(self) -> None:
        if paths := ask_to_open(self._window, "Attach a Corpus", self._preferences.usual_folder()):
            self._what_if.attach(Corpus.of_files(paths))

    def _open_clipboard(self) -> None:
        self.open_text(QGuiApplication.clipboard().text())

    def _list_recent_files(self) -> None:
        self.recent.clear()
        for path in self._preferences.recent_files:
            title = as_menu_text(str(path))
            self.recent.addAction(action(self.recent, title, partial(self.open_paths, [path])))
        if self.recent.isEmpty():
            self.recent.addAction("No recent files").setEnabled(False)
