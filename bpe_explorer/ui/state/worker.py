"""The one background thread, and the channels through which the window gives it jobs.

A job is a generator that pauses every few milliseconds. At each pause the thread goes on with the most
urgent job, so typing overtakes training. Every callback runs on the window's thread:

    channel = Channel(worker, Priority.TASK)
    channel.submit(count_words(corpus), on_done=show_counts)
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QThread, Signal

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.project.error_log import log_unexpected
from bpe_explorer.ui.error_guard import guarded

_SECONDS_BETWEEN_REPORTS = 0.05


class Priority(IntEnum):
    """How urgent a job is. The lowest number goes first."""

    TYPING = 0  # The user is waiting on every key.
    TASK = 1
    IDLE = 2


@dataclass(eq=False)
class Ticket:
    """A job that has been submitted, with its callbacks and what has become of it."""

    job: Job[Any]
    priority: Priority
    on_done: Callable[[Any], None]
    on_progress: Callable[[Progress], None] | None
    on_error: Callable[[UserError], None]
    starts_at: float  # The job does not start before this time of `time.monotonic`.
    next_report_at: float = 0.0
    is_stale: bool = False  # Its answer is no longer wanted.
    is_settled: bool = False  # Its result or its error has reached the window's thread.

    @property
    def is_ready(self) -> bool:
        """Whether the thread has something to do for it now. A stale job has to be closed."""
        return self.is_stale or self.starts_at <= time.monotonic()


class _Answer(NamedTuple):
    """A call of one of a ticket's callbacks, on its way to the window's thread."""

    ticket: Ticket
    callback: Callable[[Any], None]
    value: Any
    is_final: bool


class Worker(QThread):
    """Advances the most urgent job by one pause at a time. Equally urgent jobs take turns."""

    failed = Signal(object)  # It carries a UserError or a message, which the window shows in its banner.
    mended = Signal(object)  # It carries such a message once it no longer holds, and the banner drops it.
    _answered = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._lock = threading.Condition()  # It guards `_queue` and `_is_closing`, which both threads use.
        self._queue: list[Ticket] = []
        self._is_closing = False
        self._unsettled: set[Ticket] = set()  # Only the window's thread uses this.
        self._answered.connect(self._deliver)
        self.start()

    @property
    def idle(self) -> bool:
        """Whether every answer that is still wanted has been delivered. The tests wait for this."""
        return all(ticket.is_stale for ticket in self._unsettled)

    def submit(self, ticket: Ticket) -> None:
        # A stale job may never answer, so it is forgotten here.
        self._unsettled = {other for other in self._unsettled if not other.is_stale}
        self._unsettled.add(ticket)
        with self._lock:
            self._queue.append(ticket)
            self._lock.notify()

    def close(self) -> None:
        """Drop every job, and wait for the thread to end."""
        with self._lock:
            for ticket in self._unsettled:
                ticket.is_stale = True
            self._is_closing = True
            self._lock.notify()
        self.wait()

    @guarded
    def run(self) -> None:
        while ticket := self._take_next():
            if ticket.is_stale:
                ticket.job.close()
            else:
                self._advance(ticket)
            del ticket  # Otherwise its results would stay in memory until the next job comes.

    def _take_next(self) -> Ticket | None:
        """Wait for a ticket that is ready, and take it from the queue. Return None if the thread must end."""
        with self._lock:
            while True:
                ready = [ticket for ticket in self._queue if ticket.is_ready]
                if ready:
                    # Stale jobs are closed first. Among equals, `min` gives the one that has waited longest.
                    chosen = min(ready, key=lambda ticket: (not ticket.is_stale, ticket.priority))
                    self._queue.remove(chosen)
                    return chosen
                if self._queue:
                    first_start = min(ticket.starts_at for ticket in self._queue)
                    self._lock.wait(first_start - time.monotonic())
                elif self._is_closing:
                    return None
                else:
                    self._lock.wait()

    def _advance(self, ticket: Ticket) -> None:
        """Run the job to its next pause. Unless it has ended, it then goes to the back of the queue."""
        try:
            progress = next(ticket.job)
        except StopIteration as stop:
            self._answered.emit(_Answer(ticket, ticket.on_done, stop.value, is_final=True))
        except Exception as error:
            self._answered.emit(_Answer(ticket, ticket.on_error, _as_user_error(error), is_final=True))
        else:
            if progress:
                self._report(ticket, progress)
            with self._lock:
                self._queue.append(ticket)

    def _report(self, ticket: Ticket, progress: Progress) -> None:
        """Send on every partial result, but other progress only now and then, as each costs a repaint."""
        now = time.monotonic()
        if ticket.on_progress and (progress.partial or now > ticket.next_report_at):
            ticket.next_report_at = now + _SECONDS_BETWEEN_REPORTS
            self._answered.emit(_Answer(ticket, ticket.on_progress, progress, is_final=False))

    def _deliver(self, answer: _Answer) -> None:
        """Call the callback, unless the job has become stale. This runs on the window's thread."""
        if answer.is_final:
            answer.ticket.is_settled = True
            self._unsettled.discard(answer.ticket)
        if not answer.ticket.is_stale:
            answer.callback(answer.value)


class Channel:
    """Holds one job at a time. A new job makes the last one stale, so that its answers are dropped."""

    def __init__(self, worker: Worker, priority: Priority) -> None:
        self._worker = worker
        self._priority = priority
        self._ticket: Ticket | None = None

    @property
    def busy(self) -> bool:
        return self._ticket is not None and not self._ticket.is_settled

    def submit(
        self,
        job: Job[Any],
        on_done: Callable[[Any], None],
        on_progress: Callable[[Progress], None] | None = None,
        on_error: Callable[[UserError], None] | None = None,
        after_seconds: float = 0,
    ) -> None:
        """Start the job in place of the last one. Without `on_error`, an error goes to `Worker.failed`."""
        self.cancel()
        self._ticket = Ticket(
            job,
            self._priority,
            on_done=on_done,
            on_progress=on_progress,
            on_error=on_error or self._worker.failed.emit,
            starts_at=time.monotonic() + after_seconds,
        )
        self._worker.submit(self._ticket)

    def cancel(self) -> None:
        """Drop the job. None of its callbacks is called again, and it is closed at its next pause."""
        if self._ticket:
            self._ticket.is_stale = True
        self._ticket = None


def _as_user_error(error: Exception) -> UserError:
    """Return an error that can be shown. One that is the program's own fault is logged too."""
    if isinstance(error, UserError):
        return error.with_traceback(None)
    if isinstance(error, MemoryError):
        return UserError("There is not enough memory for this.")
    return UserError(log_unexpected(error))
