"""The open tokenizers, which of them is on show, and whether it is saved."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import stamp_of
from bpe_explorer.project.corpora.samples import SAMPLES, Sample, train_sample
from bpe_explorer.project.files.opening import open_project
from bpe_explorer.project.files.saving import save
from bpe_explorer.project.project import PROJECT_SUFFIX, Project
from bpe_explorer.ui.state.autosave_store import AutosaveStore
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer, title_of
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.worker import Channel, Priority, Ticket
from bpe_explorer.ui.state.workspace import Workspace


class OpenTokenizers(QObject):
    arrived = Signal(object)  # a project that was opened or switched to, as against trained again
    said = Signal(object)
    changed = Signal()

    def __init__(self, workspace: Workspace, text: UserText, session: AutosaveStore) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._text = text
        self._session = session
        self._write_failure: UserError | None = None
        self._writes: list[Ticket] = []
        self._replacing = False  # the project on its way is another work's, not this one's next state
        self.works: list[OpenTokenizer] = []
        self.current: OpenTokenizer | None = None
        self.last_closed: OpenTokenizer | None = None
        workspace.project_changed.connect(self._follow)
        workspace.step_changed.connect(self._follow_step)
        workspace.progress_changed.connect(self._follow_progress)
        text.edited.connect(self.changed)

    @property
    def path(self) -> Path | None:
        return self.current.path if self.current else None

    @property
    def modified(self) -> bool:
        return bool(self.current and self.current.is_modified(self._text.text))

    def open(
        self,
        job: Job[Project],
        on_arrival: Callable[[Project], None] | None = None,
        on_error: Callable[[UserError], None] | None = None,
    ) -> None:
        def arrived(project: Project) -> None:
            # Save must not put a project over a file whose suffix names an export.
            is_saved = project.origin and project.origin.suffix.lower() == PROJECT_SUFFIX
            self._add(project, project.origin.absolute() if project.origin and is_saved else None)
            if on_arrival:
                on_arrival(project)

        self._load(job, arrived, on_error)

    def open_sample(self, sample: Sample) -> None:
        def arrived(project: Project) -> None:
            # The user's own text is worth more than the sample's.
            if self._text.text in ("", *(each.text for each in SAMPLES)):
                self._put_text(sample.text)
            self._add(project, None)

        self._load(train_sample(sample), arrived)

    def add_aside(self, project: Project) -> None:
        """It joins the open ones, and the one on show stays."""
        self.works.append(OpenTokenizer(title_of(project), project, step=project.step))
        self.changed.emit()

    def open_only(self, works: list[OpenTokenizer], then: Callable[[], None]) -> None:
        """In place of all that are open, with the first on show."""

        def forget_others() -> None:
            self.works, self.last_closed = list(works), None
            self.changed.emit()
            then()

        self.switch_to(works[0], forget_others)

    def take_in(self, works: list[OpenTokenizer]) -> None:
        """From another window, whose autosaved files go with it."""
        self.works += [replace(work, kept=None, kept_project=None) for work in works]
        self.changed.emit()

    def switch_to(self, work: OpenTokenizer, then: Callable[[], None] | None = None) -> None:
        """The text stays."""

        def fetched() -> Job[Project]:
            if not work.project and work.kept:
                project = yield from open_project(work.kept)
                return replace(project, step=max(0, min(work.step, project.tokenizer.last_step)))
            assert work.project
            return work.project

        def arrived(project: Project) -> None:
            step = work.step
            self._put_text(work.text or "")
            if not work.project:
                work.kept_project, work.text = project, None
                work.saved = None if work.was_modified else (project, self._text.text)
            work.project = project
            self.works += [work] * (work not in self.works)
            self._show(work)
            self._workspace.set_step(step)
            if then:
                then()

        def failed(error: UserError) -> None:
            self.works = [each for each in self.works if each is not work]
            where = self._session.set_aside(work.kept) if work.kept else ""
            if not self.current:
                self._put_text(work.text or "")
                self.open_sample(SAMPLES[0])
            self._workspace.worker.failed.emit(f"{work.title} could not be opened again. {error} {where}")
            self.changed.emit()

        self._load(fetched(), arrived, failed)

    def close_current(self) -> None:
        if not (work := self.current) or len(self.works) < 2:
            return

        def forget() -> None:
            self.works.remove(work)
            self.last_closed = work
            self.changed.emit()

        place = self.works.index(work)
        self.switch_to(self.works[place - 1 if place else 1], forget)

    def reopen_closed(self) -> None:
        if work := self.last_closed:
            self.last_closed = None
            self.switch_to(work)

    def resume(self) -> None:
        """The work of the last launch, or else a sample, so that the window is never blank."""
        left = self._session.take_over()
        self.works, said = left.works, left.problems
        said += [
            "BPE Explorer did not close properly. Your work is back, as it was last autosaved."
        ] * left.crashed
        self.write(self._session.sweep())
        if left.current:
            self.switch_to(left.current)
        else:
            self.open_sample(SAMPLES[0])
        for message in said:
            self.said.emit(message)

    def save_to(self, path: Path, done: Callable[[], None]) -> None:
        work, text = self.current, self._text.text
        if not work or not (project := work.project) or not (snapshot := self._snapshot()):
            return

        def saved(_: object) -> None:
            work.path, work.saved, work.stamp = path, (project, text), stamp_of(path)
            self.changed.emit()
            done()

        self.write(save(snapshot, path), saved)

    def write(self, job: Job[Any], done: Callable[[Any], None] = lambda _: None) -> None:
        def failed(error: UserError) -> None:
            self._write_failure = error
            self._workspace.worker.failed.emit(error)

        # A channel of its own, so that no later request can make it stale.
        ticket = Channel(self._workspace.worker, Priority.TASK).submit(job, done, on_error=failed)
        self._writes = [*(write for write in self._writes if not write.settled), ticket]

    @property
    def is_writing(self) -> bool:
        return not all(write.settled for write in self._writes)

    def take_write_failure(self) -> UserError | None:
        failure, self._write_failure = self._write_failure, None
        return failure

    def _snapshot(self) -> Project | None:
        project = self._workspace.project
        return project and replace(project, text=self._text.text, step=self._workspace.step)

    def _load(
        self,
        job: Job[Project],
        take: Callable[[Project], None],
        on_error: Callable[[UserError], None] | None = None,
    ) -> None:
        self._workspace.load(job, take, on_error)
        self._replacing = True

    def _add(self, project: Project, path: Path | None) -> None:
        self._put_text(project.text)
        work = OpenTokenizer(title_of(project), project, path, (project, self._text.text))
        work.stamp = stamp_of(path) if path else work.stamp
        places = [at for at, each in enumerate(self.works) if each.gives_way_to(work)]
        if places:
            self.works[places[0]] = work
        else:
            self.works.append(work)
        self._show(work)

    def _show(self, work: OpenTokenizer) -> None:
        self.current, self._replacing, work.step = work, False, self._workspace.step
        self.arrived.emit(work.project)
        self.changed.emit()

    def _put_text(self, text: str) -> None:
        if text and text != self._text.text:
            self._text.replacement_wanted.emit(text)

    def _follow(self) -> None:
        work, project = self.current, self._workspace.project
        if work and project and project is not work.project and not self._replacing:
            work.project, work.title = project, title_of(project)
            self.changed.emit()

    def _follow_step(self) -> None:
        if self.current and self.current.project is self._workspace.project:
            self.current.step = self._workspace.step

    def _follow_progress(self) -> None:
        if not self._workspace.progress:
            self._replacing = False
            self.changed.emit()
