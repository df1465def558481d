"""The project on show, with the one step and the one selected token that all panels share.

A project is a tokenizer with its corpus and its forks, as one immutable value. Step k is that tokenizer
after its first k merges. A change of project, from training to opening a file, goes through `load`. Only
the quiet ones, such as a key in a typed corpus or a new name, go through `revise`.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.project.project import Project
from bpe_explorer.ui.state.awaited_channel import AwaitedChannel
from bpe_explorer.ui.state.highlights import ChosenPair, Highlights
from bpe_explorer.ui.state.worker import Channel, Priority, Worker


class Workspace(QObject):
    project_changed = Signal()
    step_changed = Signal()  # It also follows each new project, as that brings a step of its own.
    selection_changed = Signal()  # It tells of a new `selected` token or a new `chosen_pair`.
    skipping_changed = Signal()
    progress_changed = Signal()
    load_started = Signal()
    loaded = Signal(object)  # It carries a new project, or the first merges of one that is being trained.

    def __init__(self, worker: Worker) -> None:
        super().__init__(worker.parent())
        self.worker = worker
        self.project: Project | None = None
        self.step = 0
        self.skips_repeats = False  # Stepping passes over the merges that add no token.
        self.selected: int | None = None  # This is a token's id.
        self.chosen_pair: ChosenPair | None = None  # A change of step or of project drops it.
        self.progress: Progress | None = None  # It is None unless a project is on its way.
        self.growing = False  # The project is a training run's merges so far.
        self._selection_is_newer = False  # A token was selected after the step was last set.
        self._step_to_keep: int | None = None  # A revision had too few merges for this step.
        self.retraining = AwaitedChannel(worker)  # A typed corpus is trained again on this.
        self._loading = Channel(worker, Priority.TASK)
        self._on_arrival: Callable[[Project], None] | None = None

    @property
    def last_step(self) -> int:
        return self.project.tokenizer.last_step if self.project else 0

    @property
    def highlights(self) -> Highlights:
        just_made = None
        if self.project and self.step:
            just_made = self.project.tokenizer.id_made_at(self.step)
        return Highlights(just_made=just_made, selected=self.selected)

    @property
    def merge_in_view(self) -> int:
        """The step that the merge table shows: the current one, or that of a token selected since."""
        if not self.project or self.selected is None or not self._selection_is_newer:
            return self.step
        # Several merges may make the same token. If the current one does, the table stays there.
        if self.selected == self.highlights.just_made:
            return self.step
        return self.project.tokenizer.step_that_made(self.selected) or self.step

    def shows(self, tokenizer: Tokenizer) -> bool:
        """Return whether this is the tokenizer on show. A panel's answer may still be about an older one."""
        return self.project is not None and self.project.tokenizer is tokenizer

    def set_step(self, step: int) -> None:
        """Go to this step, or to the nearest one that there is."""
        step = max(0, min(step, self.last_step))
        self._selection_is_newer = False
        self._step_to_keep = None
        if step != self.step:
            self.step = step
            self.chosen_pair = None
            self.step_changed.emit()

    def step_by(self, count: int) -> None:
        """Go forward by `count` steps, or back if it is negative."""
        step = self.step + count
        if self.skips_repeats and self.project and 0 < step < self.last_step:
            step = self._step_without_repeats(self.project, count)
        self.set_step(step)

    def skip_repeats(self, skips: bool) -> None:
        self.skips_repeats = skips
        self.skipping_changed.emit()

    def select(self, token: int | None) -> None:
        # A panel may still show the tokenizer before this one, and so name a token that is gone.
        if token is not None and (not self.project or token >= len(self.project.tokenizer.vocabulary)):
            token = None
        if token != self.selected:
            self.selected = token
            self._selection_is_newer = True
            self.selection_changed.emit()

    def choose_pair(self, pair: ChosenPair | None) -> None:
        """Light this pair in the word list, the corpus and the editor, or light none."""
        if pair != self.chosen_pair:
            self.chosen_pair = pair
            self.selection_changed.emit()

    def go_to_merge(self, step: int) -> None:
        """Go to this step, and select the token that it makes."""
        self.set_step(step)
        if self.project and self.step:
            self.select(self.project.tokenizer.id_made_at(self.step))

    def load(
        self,
        job: Job[Project],
        on_arrival: Callable[[Project], None] | None = None,
        on_error: Callable[[UserError], None] | None = None,
    ) -> None:
        """Run the job on the background thread, and show the project that it gives.

        What is on show stays until the job has a project, or the first merges of one, to put in its place.
        `on_arrival` is called once, at that moment.
        """
        report_error = on_error or self.worker.failed.emit

        def failed(error: UserError) -> None:
            self.cancel()
            report_error(error)

        self.cancel()
        self.load_started.emit()
        self._on_arrival = on_arrival
        self._loading.submit(job, on_done=self._on_finished, on_progress=self._on_progress, on_error=failed)
        self._set_progress(Progress("Working", 0))

    def revise(self, project: Project) -> None:
        """Show a new version of the project at once. The user stays at their step, or at the last one."""
        wanted = self._step_to_keep
        if wanted is None and self.step < self.last_step:
            wanted = self.step
        last_step = project.tokenizer.last_step
        self.show_at_once(replace(project, step=last_step if wanted is None else min(wanted, last_step)))
        self._step_to_keep = wanted

    def show_at_once(self, project: Project) -> None:
        """Show a project that is ready, at its own step, with no progress and no notes."""
        if not self.project or project.tokenizer is not self.project.tokenizer:
            self.selected = None
        self.chosen_pair = None
        self._step_to_keep = None
        self.project = project
        self.step = project.step
        self.project_changed.emit()
        self.step_changed.emit()

    def cancel(self) -> None:
        """Stop loading. If a training run is on show, its merges so far are kept."""
        self._loading.cancel()
        if self.growing:
            self.growing = False
            self.project_changed.emit()
        if self.progress:
            self._set_progress(None)

    def _step_without_repeats(self, project: Project, count: int) -> int:
        """Return the step that is `count` away, if only the merges that add a token are counted."""
        stops = np.flatnonzero(project.tokenizer.model.merges.adds_token) + 1
        if count > 0:
            next_stop = np.searchsorted(stops, self.step, side="right")
            place = next_stop + count - 1
        else:
            stops_before = np.searchsorted(stops, self.step, side="left")
            place = stops_before + count
        if place < 0:
            return 0
        if place >= len(stops):
            return self.last_step
        return int(stops[place])

    def _on_progress(self, progress: Progress) -> None:
        if progress.partial:
            self._show(progress.partial, growing=True)
        self._set_progress(progress)

    def _on_finished(self, project: Project) -> None:
        self._show(project, growing=False)
        self._set_progress(None)

    def _show(self, project: Project, *, growing: bool) -> None:
        is_new = not self.growing
        # The step follows the training, unless the user has gone back to look at something.
        if is_new or self.step == self.last_step:
            self.step = project.step
        if is_new:
            self.selected = None
            self._step_to_keep = None
        self.chosen_pair = None
        self.project = project
        self.growing = growing
        self.project_changed.emit()
        self.step_changed.emit()
        if is_new:
            if self._on_arrival:
                self._on_arrival(project)
            self.loaded.emit(project)

    def _set_progress(self, progress: Progress | None) -> None:
        self.progress = progress
        self.progress_changed.emit()
