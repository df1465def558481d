"""Which file the work belongs to, whether it is saved, and the work that it replaced."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from bpe_explorer.core.job import Job, at_once
from bpe_explorer.project.opening import open_project
from bpe_explorer.project.project import Project
from bpe_explorer.project.samples import SAMPLES, Sample, sample_of, train_sample
from bpe_explorer.project.saving import PROJECT_SUFFIX, save
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.worker import Channel, Priority, Ticket
from bpe_explorer.ui.state.workspace import Workspace


@dataclass(frozen=True)
class Work:
    project: Project  # with the editor's text and the step
    path: Path | None
    modified: bool

    @property
    def is_unsaved(self) -> bool:
        return self.modified if self.path else bool(self.project.training) and not sample_of(self.project)


class Document(QObject):
    arrived = Signal(object)  # a project that was opened, as against trained again
    changed = Signal()

    def __init__(self, workspace: Workspace, text: UserText, preferences: Preferences) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._text = text
        self._preferences = preferences
        self._writes: list[Ticket] = []
        self._saved: tuple[Project | None, str] | None = None
        self.path: Path | None = None  # where Save writes
        self.previous: Work | None = None
        workspace.project_changed.connect(self.changed)
        text.edited.connect(self.changed)

    @property
    def modified(self) -> bool:
        return self.path is not None and self._saved != (self._workspace.project, self._text.text)

    def open(self, job: Job[Project], on_arrival: Callable[[Project], None] | None = None) -> None:
        def arrived(project: Project) -> None:
            # Save must not put a project over a file whose suffix names an export.
            is_saved = project.origin and project.origin.suffix.lower() == PROJECT_SUFFIX
            self._take(project, project.origin.absolute() if project.origin and is_saved else None)
            if on_arrival:
                on_arrival(project)

        self._load(job, arrived)

    def open_sample(self, sample: Sample) -> None:
        def arrived(project: Project) -> None:
            # The user's own text is worth more than the sample's.
            untouched = self._text.text in ("", *(each.text for each in SAMPLES))
            self._take(replace(project, text=sample.text) if untouched else project, None)

        self._load(train_sample(sample), arrived)

    def bring_back(self) -> None:
        if work := self.previous:
            self._load(
                at_once(lambda: work.project), lambda project: self._take(project, work.path, work.modified)
            )

    def resume(self) -> None:
        """The work of the last launch, or else a sample, so that the window is never blank."""
        remembered = self._preferences
        if not remembered.last_work.exists():
            self.open_sample(SAMPLES[0])
            return

        def arrived(project: Project) -> None:
            name = remembered.get("project", "")
            self._take(project, Path(name) if name else None, remembered.get("modified", False))

        def failed() -> None:
            remembered.set_last_work_aside()
            self.open_sample(SAMPLES[0])

        self._workspace.load(open_project(remembered.last_work), arrived, failed)

    def suspend(self) -> list[Ticket]:
        """Keep the work for the next launch. Returns the writes that must end before the program does."""
        self._workspace.cancel()
        if self._workspace.project:
            self._preferences.set("project", str(self.path or ""))
            self._preferences.set("modified", self.modified)
            self.write(self._preferences.last_work, lambda: None)
        return self._writes

    def save_to(self, path: Path, done: Callable[[], None]) -> None:
        state = self._workspace.project, self._text.text

        def saved() -> None:
            if self._workspace.project is state[0]:
                self.path, self._saved = path, state
            self.changed.emit()
            done()

        self.write(path, saved)

    def write(self, path: Path, done: Callable[[], None]) -> None:
        if work := self._work():
            # A channel of its own, so that no later request can make it stale.
            ticket = Channel(self._workspace.worker, Priority.TASK).submit(
                save(work.project, path), lambda _: done()
            )
            self._writes = [*(write for write in self._writes if not write.settled), ticket]

    def _work(self) -> Work | None:
        if not (project := self._workspace.project):
            return None
        return Work(
            replace(project, text=self._text.text, step=self._workspace.step), self.path, self.modified
        )

    def _load(self, job: Job[Project], take: Callable[[Project], None]) -> None:
        replaced = self._work()

        def arrived(project: Project) -> None:
            self.previous = replaced
            take(project)

        self._workspace.load(job, arrived)

    def _take(self, project: Project, path: Path | None, modified: bool = False) -> None:
        if project.text and project.text != self._text.text:
            self._text.replacement_wanted.emit(project.text)
        self.path, self._saved = path, None if modified else (project, self._text.text)
        self.arrived.emit(project)
        self.changed.emit()
