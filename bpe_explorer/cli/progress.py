"""This file writes what the commands say on standard error: notes, and the progress of their jobs."""

import sys

from bpe_explorer.core.base.job import Job, Progress, Result, finish

_LINE_WIDTH = 60


def run_job(job: Job[Result]) -> Result:
    """Run a job to its end and return its result. A terminal shows its progress meanwhile."""
    if not is_watched():
        return finish(job)
    try:
        return finish(job, _show_progress)
    finally:
        print("\r" + " " * _LINE_WIDTH + "\r", end="", file=sys.stderr, flush=True)


def is_watched() -> bool:
    """Return whether standard error is a terminal. If it is not, commands say only what a script needs."""
    return sys.stderr.isatty()


def say(*notes: str) -> None:
    """Print each note on a line of its own."""
    for note in notes:
        print(note, file=sys.stderr)


def _show_progress(progress: Progress) -> None:
    print("\r" + str(progress).ljust(_LINE_WIDTH), end="", file=sys.stderr, flush=True)
