"""What goes to standard error: notes, and progress when that is a terminal."""

import sys

from bpe_explorer.core.base.job import Job, Progress, Result, finish

_WIDTH = 60


def run_job(job: Job[Result]) -> Result:
    if not sys.stderr.isatty():
        return finish(job)
    try:
        return finish(job, _show)
    finally:
        print(f"\r{'':{_WIDTH}}\r", end="", file=sys.stderr, flush=True)


def say(notes: tuple[str, ...]) -> None:
    for note in notes:
        print(note, file=sys.stderr)


def _show(progress: Progress) -> None:
    print(f"\r{progress!s:{_WIDTH}}", end="", file=sys.stderr, flush=True)
