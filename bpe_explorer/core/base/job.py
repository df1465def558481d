"""Jobs: long work that pauses every few milliseconds, so that it can be cancelled or overtaken.

A job is a generator. Each `yield` is a pause, and `return` gives the result. At a pause the job yields
either a `Progress`, or None if it has nothing to report:

    >>> def add_up(numbers):
    ...     total = 0
    ...     for done, number in enumerate(numbers):
    ...         yield Progress("Adding", done / len(numbers))
    ...         total += number
    ...     return total
    >>> finish(add_up([3, 4]), report=print)
    Adding… 0%
    Adding… 50%
    7

One job runs another with `result = yield from other_job`. The window runs its jobs on a worker thread,
which may switch to a more urgent job at any pause. The commands and the library call `finish`.
"""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeVar

from bpe_explorer.core.kernels.scanner import COMPILED

Result = TypeVar("Result")

# A stride is the number of bytes or symbols that a job handles between two pauses.
# It is shorter where the kernels (the inner loops) are not compiled, as they are then much slower.
STRIDE = 1 << 18 if COMPILED else 1 << 12


@dataclass(frozen=True)
class Progress:
    """What a job reports at a pause: what it is doing, and how far it has come."""

    activity: str
    fraction: float  # from 0 to 1
    partial: Any = None  # an immutable result so far, worth showing and worth keeping on a cancel
    detail: str = ""  # shown in place of the percentage

    def __str__(self) -> str:
        if self.detail:
            return f"{self.activity}… {self.detail}"
        return f"{self.activity}… {self.fraction:.0%}"


# `Job[int]` is a job whose result is an int.
Job: TypeAlias = Generator[Progress | None, None, Result]


def finish(job: Job[Result], report: Callable[[Progress], None] | None = None) -> Result:
    """Run a job to its end on this thread, and return its result. `report` is given each `Progress`."""
    while True:
        try:
            progress = next(job)
        except StopIteration as stop:
            result: Result = stop.value
            return result
        if report and progress:
            report(progress)


def with_progress(job: Job[Result], changed: Callable[[Progress], Progress]) -> Job[Result]:
    """Run a job, but report `changed(progress)` in place of each `progress` that it reports."""
    # If this job is cancelled, the inner one must be closed too, so that it can clean up.
    with closing(job):
        while True:
            try:
                progress = next(job)
            except StopIteration as stop:
                result: Result = stop.value
                return result
            if progress is None:
                yield None
            else:
                yield changed(progress)


def without_partial_results(job: Job[Result]) -> Job[Result]:
    """Run a job, and report its progress without its partial results."""
    return with_progress(job, lambda progress: replace(progress, partial=None))


def as_part(progress: Progress, job: Job[Result]) -> Job[Result]:
    """Run a job as one part of some larger work, whose `progress` is reported in place of the job's own."""
    yield progress
    return (yield from with_progress(job, lambda _: progress))


def at_once(function: Callable[..., Result], *arguments: Any) -> Job[Result]:
    """Make a job of the call `function(*arguments)`, which must be too brief to need a pause."""
    yield None
    return function(*arguments)
