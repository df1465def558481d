"""Has chat templates rendered in the sandbox's process, and stops it when its time is up."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job

TEMPLATE_SECONDS = 3
MOST_ADDED_CHARACTERS = 1_000_000  # beyond twice the conversation's own
_START_SECONDS = 30
_POLL_SECONDS = 0.005
_NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # or one would flash up on Windows


def render(template: str, contexts: Sequence[dict[str, Any]]) -> Job[list[str | UserError]]:
    """A text or an error for each. An error's message can follow "its chat template"."""
    requests = [
        {
            "template": template,
            "variables": each,
            "longest": 2 * len(json.dumps(each, ensure_ascii=False)) + MOST_ADDED_CHARACTERS,
        }
        for each in contexts
    ]
    # Files, as a full pipe would hold up one side or the other.
    with tempfile.TemporaryFile() as asked, tempfile.TemporaryFile() as answered:
        asked.write(json.dumps(requests).encode())
        asked.seek(0)
        process = subprocess.Popen(
            _command(), stdin=asked, stdout=answered, stderr=subprocess.DEVNULL, creationflags=_NO_CONSOLE
        )
        try:
            due, is_ready = time.monotonic() + _START_SECONDS, False
            while process.poll() is None and time.monotonic() < due:
                if not is_ready and (is_ready := os.fstat(answered.fileno()).st_size > 0):
                    due = time.monotonic() + TEMPLATE_SECONDS
                yield None
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
            is_late = process.poll() is None
        finally:
            process.kill()
            process.wait()
        answered.seek(0)
        answers = list(map(json.loads, answered.read().split(b"\n")[1:-1]))
    stopped = (
        f"ran for over {TEMPLATE_SECONDS} seconds, and was stopped"
        if is_late
        else "ended the process that ran it"
    )
    answers += [{"error": stopped}] * (len(requests) - len(answers))
    return [each["text"] if "text" in each else UserError(each["error"]) for each in answers]


def _command() -> list[str | Path]:
    if getattr(sys, "frozen", False):
        # A bundle has no Python to start. Its console program stands in; see packaging/bundle/main.py.
        return [Path(sys.executable).with_stem("bpe-explorer"), "--template-sandbox"]
    return [sys.executable, "-P", Path(__file__).with_name("template_sandbox.py")]
