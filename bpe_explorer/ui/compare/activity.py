"""The work that the Compare tab has under way. All of it shares one progress line and one Cancel button.

A job is a generator that the background thread runs, and that reports its progress as it goes.
"""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.ui.state.worker import Channel, Priority, Worker
from bpe_explorer.ui.state.workspace import Workspace


class Task(QObject):
    """Runs one job at a time. A new job takes the place of the last, whose result is then dropped."""

    progress_changed = Signal()
    cancelled = Signal()  # The user has pressed Cancel.

    def __init__(self, parent: QObject, worker: Worker) -> None:
        super().__init__(parent)
        self._worker = worker
        self._channel = Channel(worker, Priority.TASK)
        self._can_be_cancelled = True
        self.progress: Progress | None = None

    @property
    def busy(self) -> bool:
        return self._channel.busy

    def run(
        self,
        job: Job[Any],
        on_done: Callable[[Any], None] | None = None,
        on_error: Callable[[UserError], None] | None = None,
        on_partial: Callable[[Any], None] | None = None,
        can_be_cancelled: bool = True,
    ) -> None:
        """Start a job. `on_partial` is given each result so far that comes with the job's progress.

        Without `on_error`, an error goes to the window's banner.
        """

        def progressed(progress: Progress) -> None:
            self._set_progress(progress)
            if progress.partial and on_partial:
                on_partial(progress.partial)

        def finished(result: object) -> None:
            self._set_progress(None)
            if on_done:
                on_done(result)

        def failed(error: UserError) -> None:
            self._set_progress(None)
            if on_error:
                on_error(error)
            else:
                self._worker.failed.emit(error)

        self._can_be_cancelled = can_be_cancelled
        self._channel.submit(job, finished, progressed, failed)

    def drop(self) -> None:
        """Stop the job, as its result is no longer wanted."""
        self._channel.cancel()
        self._set_progress(None)

    def cancel(self) -> None:
        """Stop the job at the user's wish, if it has shown any progress and may be cancelled."""
        if self.progress and self._can_be_cancelled:
            self.drop()
            self.cancelled.emit()

    def _set_progress(self, progress: Progress | None) -> None:
        self.progress = progress
        self.progress_changed.emit()


class Activity(QObject):
    """All of Compare's tasks. The workspace's job counts too, as Compare hides the panel that shows it."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._tasks: list[Task] = []
        workspace.progress_changed.connect(self.changed)

    @property
    def progress(self) -> Progress | None:
        """The progress to show: the workspace's, or else that of the first task that has any."""
        if self._workspace.progress:
            return self._workspace.progress
        for task in self._tasks:
            if task.progress:
                return task.progress
        return None

    def new_task(self) -> Task:
        task = Task(self, self._workspace.worker)
        task.progress_changed.connect(self.changed)
        self._tasks.append(task)
        return task

    def cancel(self) -> None:
        self._workspace.cancel()
        for task in self._tasks:
            task.cancel()
