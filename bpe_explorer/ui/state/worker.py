"""The one background thread, and the channels through which the window gives it jobs."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.project.error_log import log_unexpected
from bpe_explorer.ui.error_guard import guarded

_PROGRESS_SECONDS = 0.05


class Priority(IntEnum):
    TYPING = 0  # the user is waiting on every key
    TASK = 1
    IDLE = 2


@dataclass(eq=False)
class Ticket:
    job: Job[Any]
    priority: Priority
    on_done: Callable[[Any], None]
    on_progress: Callable[[Progress], None] | None
    on_error: Callable[[UserError], None]
    due: float = 0.0  # it does not start before then
    stale: bool = False  # its answer is no longer wanted
    settled: bool = False
    progress_due: float = 0.0

    @property
    def is_ready(self) -> bool:
        return self.stale or self.due <= time.monotonic()


class Worker(QThread):
    """Advances the most urgent job by one pause at a time; equals take turns."""

    failed = Signal(object)  # a UserError, or just its message
    _answered = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._tickets: list[Ticket] = []
        self._unsettled: set[Ticket] = set()
        self._wake = threading.Condition()
        self._closing = False
        self._answered.connect(self._deliver)
        self.start()

    @property
    def idle(self) -> bool:
        return all(ticket.stale for ticket in self._unsettled)

    def submit(self, ticket: Ticket) -> None:
        self._unsettled = {other for other in self._unsettled if not other.stale} | {ticket}
        with self._wake:
            self._tickets.append(ticket)
            self._wake.notify()

    def close(self) -> None:
        """Drop every job, and wait for the thread to end."""
        with self._wake:
            for ticket in self._unsettled:
                ticket.stale = True
            self._closing = True
            self._wake.notify()
        self.wait()

    @guarded
    def run(self) -> None:
        while ticket := self._next():
            if ticket.stale:
                ticket.job.close()
            elif self._advance(ticket):
                with self._wake:
                    self._tickets.append(ticket)
            del ticket  # or its results would live until the next job

    def _next(self) -> Ticket | None:
        with self._wake:
            while not (ready := [each for each in self._tickets if each.is_ready]):
                if self._closing and not self._tickets:
                    return None
                self._wake.wait(min((each.due - time.monotonic() for each in self._tickets), default=None))
            ticket = min(ready, key=lambda ticket: (not ticket.stale, ticket.priority))
            self._tickets.remove(ticket)
            return ticket

    def _advance(self, ticket: Ticket) -> bool:
        """Whether there is more to do."""
        try:
            progress = next(ticket.job)
        except StopIteration as stop:
            self._answered.emit((ticket, ticket.on_done, stop.value, True))
        except Exception as error:
            self._answered.emit((ticket, ticket.on_error, _for_the_user(error), True))
        else:
            if (
                progress
                and ticket.on_progress
                and (progress.partial or time.monotonic() > ticket.progress_due)
            ):
                ticket.progress_due = time.monotonic() + _PROGRESS_SECONDS
                self._answered.emit((ticket, ticket.on_progress, progress, False))
            return True
        return False

    def _deliver(self, answer: tuple[Ticket, Callable[[Any], None], Any, bool]) -> None:
        ticket, receiver, value, final = answer
        if final:
            ticket.settled = True
            self._unsettled.discard(ticket)
        if not ticket.stale:
            receiver(value)


class Channel:
    """Holds one job at a time: a new one makes the last one stale."""

    def __init__(self, worker: Worker, priority: Priority) -> None:
        self._worker = worker
        self._priority = priority
        self._ticket: Ticket | None = None

    @property
    def busy(self) -> bool:
        return self._ticket is not None and not self._ticket.settled

    def submit(
        self,
        job: Job[Any],
        on_done: Callable[[Any], None],
        on_progress: Callable[[Progress], None] | None = None,
        on_error: Callable[[UserError], None] | None = None,
        after_seconds: float = 0,
    ) -> Ticket:
        self.cancel()
        failed, due = on_error or self._worker.failed.emit, time.monotonic() + after_seconds
        self._ticket = Ticket(job, self._priority, on_done, on_progress, failed, due)
        self._worker.submit(self._ticket)
        return self._ticket

    def cancel(self) -> None:
        if self._ticket:
            self._ticket.stale = True
        self._ticket = None


def _for_the_user(error: Exception) -> UserError:
    if isinstance(error, UserError):
        return error.with_traceback(None)
    if isinstance(error, MemoryError):
        return UserError("There is not enough memory for this.")
    return UserError(log_unexpected(error))
