"""Auditing a tokenizer of 128,000 tokens, which should take under 10 seconds, from the command's start.

python tests/benchmarks/auditing.py TOKENIZER…

The longest pause is how long a cancel, or a key in the window, may have to wait.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bpe_explorer.audit.job import audit_project
from bpe_explorer.core.base.job import finish
from bpe_explorer.project.files.opening import open_project

MOST_SECONDS = 10


def seconds_of_command(path):
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "audit.html")
        started = time.perf_counter()
        command = [sys.executable, "-m", "bpe_explorer", "audit", path, "--html", page]
        done = subprocess.run(command, capture_output=True, text=True)
        assert page.exists(), done.stderr
        return time.perf_counter() - started


def longest_pause(project):
    longest = 0
    last = time.perf_counter()
    for _ in audit_project(project):
        now = time.perf_counter()
        longest = max(longest, now - last)
        last = now
    return longest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokenizers", metavar="TOKENIZER", nargs="+", type=Path)
    slowest = 0
    for path in parser.parse_args().tokenizers:
        project = finish(open_project(path))
        seconds = seconds_of_command(path)
        slowest = max(slowest, seconds)
        pause = 1000 * longest_pause(project)
        print(f"{project.name}: {project.tokenizer.size:,} tokens, {seconds:.1f} s, pause {pause:.0f} ms")
    return 0 if slowest < MOST_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
