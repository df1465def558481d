"""A job is a generator that pauses every few milliseconds, so it can be cancelled or overtaken."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeVar

from bpe_explorer.core.kernels.scanner import COMPILED

Result = TypeVar("Result")

# Bytes or symbols to handle between two pauses.
STRIDE = 1 << 18 if COMPILED else 1 << 12


@dataclass(frozen=True)
class Progress:
    activity: str
    fraction: float
    partial: Any = None  # an immutable result so far, worth showing and worth keeping on a cancel
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.activity}… {self.detail or format(self.fraction, '.0%')}"


Job: TypeAlias = Generator[Progress | None, None, Result]


def finish(job: Job[Result], report: Callable[[Progress], None] | None = None) -> Result:
    """Run a job to its end on this thread."""
    while True:
        try:
            progress = next(job)
        except StopIteration as stop:
            result: Result = stop.value
            return result
        if report and progress:
            report(progress)


def quietly(job: Job[Result]) -> Job[Result]:
    """Without its partial results."""
    return with_progress(job, lambda progress: replace(progress, partial=None))


def as_part(progress: Progress, job: Job[Result]) -> Job[Result]:
    """Of some larger work, whose progress stands for the job's own."""
    yield progress
    return (yield from with_progress(job, lambda _: progress))


def with_progress(job: Job[Result], changed: Callable[[Progress], Progress]) -> Job[Result]:
    with closing(job):
        while True:
            try:
                progress = next(job)
            except StopIteration as stop:
                result: Result = stop.value
                return result
            yield progress and changed(progress)


def at_once(function: Callable[..., Result], *arguments: Any) -> Job[Result]:
    """A job for work too brief to need a pause."""
    yield None
    return function(*arguments)
