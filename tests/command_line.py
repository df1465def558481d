"""Runs the program's commands in the tests' own process, as a start of Python costs more than most of them.

What only a process of its own can show, such as pipes, signals, limits and imports, is tested with one.
So is every command in the manual.
"""

import io
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout

from bpe_explorer.cli.arguments import names_a_command
from bpe_explorer.cli.run import run_command


def run_for_bytes(*arguments, folder=".", stdin=None):
    """Return what `subprocess.run` would. With standard input, or with no command, a process is started."""
    arguments = [str(argument) for argument in arguments]
    if stdin is not None or not names_a_command(arguments):
        command = [sys.executable, "-m", "bpe_explorer", *arguments]
        return subprocess.run(command, cwd=folder, input=stdin, capture_output=True, timeout=120)

    # The command itself must choose UTF-8.
    stdout = io.TextIOWrapper(io.BytesIO(), "ascii")
    stderr = io.TextIOWrapper(io.BytesIO(), "ascii")
    with chdir(folder), redirect_stdout(stdout), redirect_stderr(stderr):
        try:
            status = run_command(arguments)
        except SystemExit as ending:  # The parser ends the program after a mistake.
            status = ending.code
    stdout.flush()
    stderr.flush()
    return subprocess.CompletedProcess(arguments, status, stdout.buffer.getvalue(), stderr.buffer.getvalue())


def run_for_text(*arguments, folder="."):
    """The same, with the output decoded."""
    result = run_for_bytes(*arguments, folder=folder)
    result.stdout = result.stdout.decode()
    result.stderr = result.stderr.decode()
    return result


def output_of(*arguments):
    """Return what a command prints. It must succeed."""
    result = run_for_text(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout
