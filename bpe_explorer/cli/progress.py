"""Progress on standard error, when that is a terminal."""

import sys

from bpe_explorer.core.job import Job, Progress, Result, finish

_WIDTH = 24


def run_job(job: Job[Result]) -> Result:
    if not sys.stderr.isatty():
        return finish(job)
    try:
        return finish(job, _show)
    finally:
        print(f"\r{'':{_WIDTH}}\r", end="", file=sys.stderr, flush=True)


def _show(progress: Progress) -> None:
    line = f"{progress.activity} {progress.fraction:.0%}"
    print(f"\r{line:{_WIDTH}}", end="", file=sys.stderr, flush=True)
