"""Runs the jobs that write files, on the background thread, so that closing the window can wait for them."""

from collections.abc import Callable
from typing import Any

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.ui.state.worker import Channel, Priority, Worker


class FileWriter:
    """Unlike other jobs, a write is never dropped because a later one has come."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._channels: list[Channel] = []
        self._failure: UserError | None = None

    @property
    def is_writing(self) -> bool:
        return any(channel.busy for channel in self._channels)

    def write(self, job: Job[Any], on_written: Callable[[], None] = lambda: None) -> None:
        """Start the job. If it fails, the window's banner says so."""
        # Each job has a channel of its own, as a second job in one channel would cancel the first.
        channel = Channel(self._worker, Priority.TASK)
        channel.submit(job, lambda _: on_written(), on_error=self._on_failure)
        self._channels = [other for other in self._channels if other.busy]
        self._channels.append(channel)

    def take_failure(self) -> UserError | None:
        """Return the last error since this method was last called, or None if no write has failed."""
        failure = self._failure
        self._failure = None
        return failure

    def _on_failure(self, error: UserError) -> None:
        self._failure = error
        self._worker.failed.emit(error)
