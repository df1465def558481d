"""The work that the Compare tab has under way, under one progress line and one Cancel."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace


class Activity(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace = workspace
        self._tasks: list[Task] = []
        workspace.progress_changed.connect(self.changed)

    @property
    def progress(self) -> Progress | None:
        """The workspace's counts too, as its own panel is put away."""
        return next(filter(None, (self.workspace.progress, *(task.progress for task in self._tasks))), None)

    def task(self) -> "Task":
        self._tasks.append(Task(self))
        return self._tasks[-1]

    def cancel(self) -> None:
        self.workspace.cancel()
        for task in self._tasks:
            if task.progress and task.can_be_cancelled:
                task.drop()
                task.cancelled.emit()


class Task(QObject):
    """Holds one job at a time."""

    cancelled = Signal()

    def __init__(self, activity: Activity) -> None:
        super().__init__(activity)
        self._activity = activity
        self._channel = Channel(activity.workspace.worker, Priority.TASK)
        self.progress: Progress | None = None
        self.can_be_cancelled = True

    @property
    def busy(self) -> bool:
        return self._channel.busy

    def run(
        self,
        job: Job[Any],
        on_done: Callable[[Any], None] = lambda _: None,
        on_error: Callable[[UserError], None] | None = None,
        on_partial: Callable[[Any], None] | None = None,
        can_be_cancelled: bool = True,
    ) -> None:
        def progressed(progress: Progress) -> None:
            self._show(progress)
            if progress.partial and on_partial:
                on_partial(progress.partial)

        def ended(receiver: Callable[[Any], None]) -> Callable[[Any], None]:
            def receive(value: object) -> None:
                self._show(None)
                receiver(value)

            return receive

        self.can_be_cancelled = can_be_cancelled
        failed = on_error or self._activity.workspace.worker.failed.emit
        self._channel.submit(job, ended(on_done), progressed, ended(failed))

    def drop(self) -> None:
        self._channel.cancel()
        self._show(None)

    def _show(self, progress: Progress | None) -> None:
        self.progress = progress
        self._activity.changed.emit()
