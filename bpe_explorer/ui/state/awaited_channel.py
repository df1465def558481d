"""A channel whose job others can wait for. The training that follows a key in a typed corpus runs on one.

That training shows no progress and blocks nothing. But whatever saves the project or leaves it must come
after it, or the last keys would be lost.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.ui.state.worker import Channel, Priority, Worker


class AwaitedChannel:
    def __init__(self, worker: Worker) -> None:
        self._channel = Channel(worker, Priority.TASK)
        self._waiting: list[Callable[[], None]] = []

    @property
    def busy(self) -> bool:
        return self._channel.busy

    def submit(
        self,
        job: Job[Any],
        on_done: Callable[[Any], None],
        on_error: Callable[[UserError], None],
        after_seconds: float,
    ) -> None:
        """Start the job in place of the last one. Whoever waited for that now waits for this."""
        self._channel.submit(
            job,
            on_done=partial(self._deliver, on_done),
            on_error=partial(self._deliver, on_error),
            after_seconds=after_seconds,
        )

    def cancel(self) -> None:
        self._channel.cancel()
        self._call_those_waiting()

    def when_idle(self, then: Callable[[], None]) -> None:
        """Call `then` now, or else as soon as the job has answered."""
        self._waiting.append(then)
        self._call_those_waiting()

    def _deliver(self, callback: Callable[[Any], None], answer: Any) -> None:
        callback(answer)
        self._call_those_waiting()

    def _call_those_waiting(self) -> None:
        while self._waiting and not self.busy:
            then = self._waiting.pop(0)
            then()
