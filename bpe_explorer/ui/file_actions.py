"""Opening, saving and exporting, and picking up where the last launch left off."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from bpe_explorer.analysis.display import counted
from bpe_explorer.core import utf8
from bpe_explorer.core.errors import UserError
from bpe_explorer.core.job import Job
from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.opening import open_files, open_project
from bpe_explorer.project.project import Project, train_project
from bpe_explorer.project.samples import SAMPLES, Sample, train_sample
from bpe_explorer.project.saving import PROJECT_SUFFIX, save
from bpe_explorer.ui.panels.settings_form import SettingsForm
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.worker import Channel, Priority, Ticket
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action


class FileActions(QObject):
    said = Signal(object)
    noted = Signal(object)
    title_changed = Signal()

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        text: UserText,
        form: SettingsForm,
        preferences: Preferences,
    ) -> None:
        super().__init__(window)
        self._window = window
        self._workspace = workspace
        self._text = text
        self._form = form
        self._preferences = preferences
        self._writes: list[Ticket] = []
        self._saved: tuple[Project | None, str] | None = None
        self._sample_settings: Settings | None = None
        self.path: Path | None = None  # where Save writes
        keys = QKeySequence.StandardKey
        self.open = action(self, "&Open…", lambda: self._ask_to_open("Open", self.open_paths), keys.Open)
        self.open_counts = action(
            self, "Open Word &Counts…", lambda: self._ask_to_open("Open Word Counts", self._open_counts)
        )
        self.paste = action(
            self, "&Paste as Corpus", lambda: self.open_text(QGuiApplication.clipboard().text())
        )
        self.save = action(
            self,
            "&Save Project",
            lambda: self._save_to(self.path) if self.path else self._save_as(),
            keys.Save,
        )
        self.save_as = action(self, "Save Project &As…", self._save_as, "Ctrl+Shift+S")
        self.export = action(self, "&Export tokenizer.json…", self._export, "Ctrl+E")
        self.open.setToolTip("Open text files to train on, a project, or an exported tokenizer")
        self.paste.setToolTip("Train on the text that is on the clipboard")
        self.samples = QMenu("Sa&mples", window)
        for sample in SAMPLES:
            self.samples.addAction(action(self, sample.name, partial(self.open_sample, sample)))
        self.recent = QMenu("Open &Recent", window)
        self.recent.aboutToShow.connect(self._list_recent)
        workspace.project_changed.connect(self.title_changed)
        text.edited.connect(self.title_changed)

    @property
    def modified(self) -> bool:
        return self.path is not None and self._saved != (self._workspace.project, self._text.text)

    def start(self, paths: list[Path]) -> None:
        """The window is never blank: the last work or a sample comes first, and stays if `paths` fail."""

        def then_open() -> None:
            self._workspace.progress_changed.disconnect(when_idle)
            self.open_paths(paths)

        def when_idle() -> None:
            if not self._workspace.progress and self._workspace.project:
                then_open()

        def restored(project: Project) -> None:
            self._arrived(project)
            self.path = Path(name) if (name := self._preferences.get("project", "")) else None
            self._saved = None if self._preferences.get("modified", False) else (project, self._text.text)
            self.title_changed.emit()

        if self._preferences.last_work.exists():
            self._workspace.load(
                open_project(self._preferences.last_work), restored, partial(self.open_sample, SAMPLES[0])
            )
        else:
            self.open_sample(SAMPLES[0])
        if paths:
            self._workspace.progress_changed.connect(when_idle)

    def finish(self) -> list[Ticket]:
        """Keep the work for the next launch. Returns the writes that must end before the program does."""
        self._workspace.cancel()
        if self._workspace.project:
            self._preferences.set("project", str(self.path or ""))
            self._preferences.set("modified", self.modified)
            self._write(self._preferences.last_work, lambda: None)
        return self._writes

    def open_paths(self, paths: list[Path]) -> None:
        def arrived(project: Project) -> None:
            self._arrived(project)
            if project.origin and project.origin.suffix.lower() == PROJECT_SUFFIX:
                self.path, self._saved = project.origin.absolute(), (project, self._text.text)
            if len(paths) == 1:
                self._preferences.remember(paths[0])
            self.title_changed.emit()

        self._train(partial(open_files, paths), arrived)

    def open_text(self, text: str) -> None:
        if text:
            self._train(
                lambda settings: train_project(Corpus("Pasted text", text=utf8.to_bytes(text)), settings)
            )
        else:
            self._workspace.worker.failed.emit(
                "The clipboard holds no text. Copy some text to train on first."
            )

    def open_sample(self, sample: Sample) -> None:
        def arrived(project: Project) -> None:
            # The user's own text is worth more than the sample's.
            untouched = self._text.text in ("", *(each.text for each in SAMPLES))
            self._arrived(replace(project, text=sample.text) if untouched else project)

        self._workspace.load(train_sample(sample), arrived)

    def _open_counts(self, paths: list[Path]) -> None:
        self._train(partial(train_project, Corpus.of_files(paths, is_count_table=True)))

    def _train(
        self, job_for: Callable[[Settings], Job[Project]], arrived: Callable[[Project], None] | None = None
    ) -> None:
        def job(settings: Settings) -> Job[Project]:
            return (yield from job_for(settings))

        try:
            settings = self._form.settings()
        except UserError as error:
            self._workspace.worker.failed.emit(str(error))
            return
        # A toy sample's vocabulary of a few tokens would be no use for a real corpus.
        self._workspace.load(
            job(Settings.of() if settings == self._sample_settings else settings), arrived or self._arrived
        )

    def _arrived(self, project: Project) -> None:
        self.path = self._sample_settings = None
        if project.training:
            self._form.show_settings(project.training.settings, len(project.tokenizer.alphabet))
            if any(project.training.settings == sample.settings for sample in SAMPLES):
                self._sample_settings = self._form.settings()
        if project.text and project.text != self._text.text:
            self._text.replacement_wanted.emit(project.text)
        if project.corpus and project.corpus.notes:
            self.noted.emit(" ".join(project.corpus.notes))
        self.title_changed.emit()

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self._preferences.recent_files:
            self.recent.addAction(
                action(self.recent, str(path).replace("&", "&&"), partial(self.open_paths, [path]))
            )
        if self.recent.isEmpty():
            self.recent.addAction("No recent files").setEnabled(False)

    def _folder(self) -> Path:
        return next((path.parent for path in self._preferences.recent_files), Path.cwd())

    def _ask_to_open(self, title: str, open_paths: Callable[[list[Path]], None]) -> None:
        names, _ = QFileDialog.getOpenFileNames(self._window, title, str(self._folder()))
        if names:
            open_paths(list(map(Path, names)))

    def _ask_where(self, title: str, kind: str, name: str) -> Path | None:
        suffix = Path(name).suffix
        chosen, _ = QFileDialog.getSaveFileName(
            self._window, title, str(self._folder() / name), f"{kind} (*{suffix})"
        )
        if not chosen or Path(chosen).suffix.lower() == suffix:
            return Path(chosen) if chosen else None
        # The dialog asked about replacing the name as typed, not this one.
        path = Path(chosen + suffix)
        return self._ask_where(f"{title}: {path.name} exists", kind, str(path)) if path.exists() else path

    def _save_as(self) -> None:
        if project := self._workspace.project:
            name = str(self.path or Path(project.name).stem + PROJECT_SUFFIX)
            if path := self._ask_where("Save Project", "BPE Explorer project", name):
                self._save_to(path)

    def _save_to(self, path: Path) -> None:
        state = self._workspace.project, self._text.text

        def saved() -> None:
            if self._workspace.project is state[0]:
                self.path, self._saved = path, state
            self._preferences.remember(path)
            self.said.emit(f"Saved {path}.")
            self.title_changed.emit()

        self._write(path, saved)

    def _export(self) -> None:
        if self._workspace.project and (
            path := self._ask_where("Export", "Hugging Face tokenizer", "tokenizer.json")
        ):
            merges = counted(self._workspace.last_step, "merge")
            self._write(path, lambda: self.said.emit(f"Exported all {merges} to {path}."))

    def _write(self, path: Path, done: Callable[[], None]) -> None:
        if project := self._workspace.project:
            job = save(replace(project, text=self._text.text, step=self._workspace.step), path)
            # A channel of its own, so that no later request can make it stale.
            ticket = Channel(self._workspace.worker, Priority.TASK).submit(job, lambda _: done())
            self._writes = [*(write for write in self._writes if not write.settled), ticket]
