"""This file has chat templates rendered in another process, and stops it if it takes too much time or memory.

A chat template is a Jinja program from a stranger's file, and may never end. The other process runs
template_sandbox.py, which prints "ready" and then a line of JSON for each request.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokens.display import readable

TEMPLATE_SECONDS = 3  # for the rendering, from when the process is ready
_START_SECONDS = 30  # for the process to get ready
_POLL_SECONDS = 0.005
_MOST_MEGABYTES = 512  # On Linux the process holds itself to this too; see template_sandbox.py.
_REQUESTS_PER_PAUSE = 100
MOST_ADDED_CHARACTERS = 1_000_000  # A template may write this much beyond twice the size of its variables.

if sys.platform == "win32":
    _CREATION_FLAGS = subprocess.CREATE_NO_WINDOW  # Without this, a console would flash up.
else:
    _CREATION_FLAGS = 0


class Unanswered(UserError):
    """The process was stopped, or ended, before it had rendered the template with these variables."""


def render(template: str, variable_sets: Sequence[dict[str, Any]]) -> Job[list[str | UserError]]:
    """Render a template once with each set of variables, and return a text or an error for each.

    An error's message can follow the words "its chat template". This is a job: a generator that pauses
    while it waits. Closing it ends the process.
    """
    # The two sides talk through files, as a full pipe would hold up one side or the other.
    with tempfile.TemporaryFile() as request_file, tempfile.TemporaryFile() as answer_file:
        for number, variables in enumerate(variable_sets, start=1):
            request_file.write(json.dumps(_request(template, variables)).encode() + b"\n")
            if number % _REQUESTS_PER_PAUSE == 0:
                yield None
        request_file.seek(0)
        process = subprocess.Popen(
            _command(),
            stdin=request_file,
            stdout=answer_file,
            stderr=subprocess.DEVNULL,
            creationflags=_CREATION_FLAGS,
        )
        try:
            why_unanswered = yield from _wait_for(process, answer_file)
        finally:
            process.kill()
            process.wait()
        results = _read_answers(answer_file)

    while len(results) < len(variable_sets):
        results.append(Unanswered(why_unanswered))
    return results


def _request(template: str, variables: dict[str, Any]) -> dict[str, Any]:
    size = len(json.dumps(variables, ensure_ascii=False))
    return {"template": template, "variables": variables, "longest": 2 * size + MOST_ADDED_CHARACTERS}


def _command() -> list[str | Path]:
    is_bundled = getattr(sys, "frozen", False)  # Only PyInstaller sets this attribute.
    if is_bundled:
        # A bundle has no Python to start. Its console program stands in; see packaging/bundle/main.py.
        return [Path(sys.executable).with_stem("bpe-explorer"), "--template-sandbox"]
    # -P keeps the script's folder off the import path, so that no neighbour can pass for a library.
    return [sys.executable, "-P", Path(__file__).with_name("template_sandbox.py")]


def _wait_for(process: subprocess.Popen[bytes], answer_file: IO[bytes]) -> Job[str]:
    """Wait until the process ends or passes a limit. Return the error for any request that it has left."""
    deadline = time.monotonic() + _START_SECONDS
    watched: list[psutil.Process] = []  # This is filled when the process is ready.
    while process.poll() is None:
        if time.monotonic() > deadline:
            return f"ran for over {TEMPLATE_SECONDS} seconds, and was stopped"
        with suppress(psutil.Error):  # It may have ended just now.
            if not watched and os.fstat(answer_file.fileno()).st_size > 0:
                watched = _with_children(process)
                deadline = time.monotonic() + TEMPLATE_SECONDS
            if sum(each.memory_info().rss for each in watched) > _MOST_MEGABYTES * 1024 * 1024:
                return f"asked for over {_MOST_MEGABYTES} MB of memory, and was stopped"
        yield None
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
    return "ended the process that ran it"


def _with_children(process: subprocess.Popen[bytes]) -> list[psutil.Process]:
    """List the process and its children. On Windows, an environment's python.exe only starts the real one."""
    started = psutil.Process(process.pid)
    return [started, *started.children()]


def _read_answers(answer_file: IO[bytes]) -> list[str | UserError]:
    answer_file.seek(0)
    lines = answer_file.read().split(b"\n")
    # The first line says "ready". What follows the last line end is empty, or an answer that was cut short.
    whole_answers = lines[1:-1]
    results: list[str | UserError] = []
    for line in whole_answers:
        answer = json.loads(line)
        if "text" in answer:
            results.append(answer["text"])
        else:
            results.append(UserError(_as_one_line(answer["error"])))
    return results


def _as_one_line(error: str) -> str:
    """Make an error safe to show. It may hold any words of the template's, or of the conversation's."""
    return " ".join(readable(utf8.to_bytes(utf8.without_half_characters(error))).split())
