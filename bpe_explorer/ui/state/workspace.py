"""The open project, the one step and the one selected token."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QObject, Signal

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.project.project import Project
from bpe_explorer.ui.state.worker import Channel, Priority, Worker
from bpe_explorer.ui.widgets.chips import Highlights


class Workspace(QObject):
    project_changed = Signal()
    step_changed = Signal()  # also after each new project, whose step it is
    selection_changed = Signal()
    skipping_changed = Signal()
    progress_changed = Signal()
    load_started = Signal()
    loaded = Signal(object)  # a new project, or the start of one

    def __init__(self, worker: Worker) -> None:
        super().__init__(worker.parent())
        self.worker = worker
        self.project: Project | None = None
        self.step = 0
        self.skips_repeats = False  # stepping passes over the merges that add no token
        self.selected: int | None = None  # a token's id
        self._selected_last = False  # since the step last moved
        self.progress: Progress | None = None  # None unless a project is on its way
        self.growing = False  # the project is a training run's merges so far
        self._loading = Channel(worker, Priority.TASK)
        self._on_arrival: Callable[[Project], None] | None = None

    @property
    def last_step(self) -> int:
        return self.project.tokenizer.last_step if self.project else 0

    @property
    def highlights(self) -> Highlights:
        just_made = self.project.tokenizer.id_made_at(self.step) if self.project and self.step else None
        return Highlights(just_made, self.selected)

    @property
    def merge_in_view(self) -> int:
        """The one that the merge table shows: the current step, or that of a token selected since."""
        if self.project and self.selected is not None and self._selected_last:
            made = self.project.tokenizer.step_that_made(self.selected)
            return self.step if self.selected == self.highlights.just_made else made or self.step
        return self.step

    def set_step(self, step: int) -> None:
        step, self._selected_last = max(0, min(step, self.last_step)), False
        if step != self.step:
            self.step = step
            self.step_changed.emit()

    def step_by(self, count: int) -> None:
        step = self.step + count
        if self.skips_repeats and self.project and 0 < step < self.last_step:
            stops = np.flatnonzero(self.project.tokenizer.model.merges.adds_token) + 1
            place = np.searchsorted(stops, self.step, "right" if count > 0 else "left") + count - (count > 0)
            step = 0 if place < 0 else int(stops[place]) if place < len(stops) else self.last_step
        self.set_step(step)

    def skip_repeats(self, skips: bool) -> None:
        self.skips_repeats = skips
        self.skipping_changed.emit()

    def select(self, token: int | None) -> None:
        # A panel may still show the tokenizer before this one.
        if token is not None and (not self.project or token >= len(self.project.tokenizer.vocabulary)):
            token = None
        if token != self.selected:
            self.selected, self._selected_last = token, True
            self.selection_changed.emit()

    def go_to_merge(self, step: int) -> None:
        self.set_step(step)
        if self.project and self.step:
            self.select(self.project.tokenizer.id_made_at(self.step))

    def load(
        self,
        job: Job[Project],
        on_arrival: Callable[[Project], None] | None = None,
        on_error: Callable[[UserError], None] | None = None,
    ) -> None:
        """What is open stays open until the job has a project, or the start of one, to put in its place."""

        def failed(error: UserError) -> None:
            self.cancel()
            (on_error or self.worker.failed.emit)(error)

        self.cancel()
        self.load_started.emit()
        self._on_arrival = on_arrival
        self._loading.submit(job, self._finished, self._progressed, failed)
        self._set_progress(Progress("Working", 0))

    def cancel(self) -> None:
        """The merges that are on show are kept."""
        self._loading.cancel()
        was_growing, self.growing = self.growing, False
        if was_growing:
            self.project_changed.emit()
        if self.progress:
            self._set_progress(None)

    def _progressed(self, progress: Progress) -> None:
        if progress.partial:
            self._adopt(progress.partial, growing=True)
        self._set_progress(progress)

    def _finished(self, project: Project) -> None:
        self._adopt(project, growing=False)
        self._set_progress(None)

    def _adopt(self, project: Project, growing: bool) -> None:
        is_new = not self.growing
        # The step follows the training, unless the user has gone back to look at something.
        if is_new or self.step == self.last_step:
            self.step = project.step
        if is_new:
            self.selected = None
        self.project, self.growing = project, growing
        self.project_changed.emit()
        self.step_changed.emit()
        if is_new:
            if self._on_arrival:
                self._on_arrival(project)
            self.loaded.emit(project)

    def _set_progress(self, progress: Progress | None) -> None:
        self.progress = progress
        self.progress_changed.emit()
