"""This file runs one command, and turns whatever goes wrong into one line and an exit status."""

import errno
import gc
import io
import os
import stat
import sys
from argparse import Namespace

from bpe_explorer.cli.arguments import PROGRAM, USER_ERROR_STATUS, Parser
from bpe_explorer.cli.command_table import COMMANDS, CommandModule
from bpe_explorer.cli.signals import INTERRUPTED_STATUS, ending_at_once_if_interrupted, run_tidily
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.kernels import why_interpreted
from bpe_explorer.core.kernels.scanner import COMPILED
from bpe_explorer.corpus.corpus import ChoiceNeeded

_OWN_FAULT_STATUS = 1


def run_command(arguments: list[str]) -> int:
    """Run the command that the first argument names, and return the exit status."""
    try:
        return run_tidily(lambda: _parse_and_run(arguments[0], arguments[1:]))
    except ChoiceNeeded as error:
        return _fail(f"{error} {error.option}.")
    except UserError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("There is not enough memory for this input.")
    except OSError as error:
        if not _is_from_closed_pipe(error):
            return _fail(f"{error.filename or 'Input or output failed'}: {error.strerror}.")
        # The reader, such as `head`, has had enough. The flush at exit must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return INTERRUPTED_STATUS
    except Exception as error:
        # This is imported here because the logging package would add about 10 ms to every start.
        from bpe_explorer.project.error_log import log_unexpected

        return _fail(log_unexpected(error), _OWN_FAULT_STATUS)
    return 0


def _parse_and_run(name: str, arguments: list[str]) -> int:
    # Windows would write to a pipe or a file in a local encoding, and with CRLF.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    command = _load(name)
    options = _parse(name, command, arguments)
    if not COMPILED and sys.stderr.isatty():
        print(f"{PROGRAM}: This is slow without compiled code. {why_interpreted()}", file=sys.stderr)
    status = command.run(options)
    sys.stdout.flush()
    return status or 0


def _load(name: str) -> CommandModule:
    try:
        with ending_at_once_if_interrupted():
            return COMMANDS[name].load()
    finally:
        # `main` turned the collector off for the imports. What they have made stays to the end.
        gc.freeze()
        gc.enable()


def _parse(name: str, command: CommandModule, arguments: list[str]) -> Namespace:
    """Return the command's options. After `--help` or a mistake, this ends the program."""
    description = COMMANDS[name].summary.capitalize() + "."
    parser = Parser(f"{PROGRAM} {name}", description=description, allow_abbrev=False)
    command.add_arguments(parser)
    # Intermixed parsing lets options stand between other arguments, but on older Pythons it loses "--".
    if "--" in arguments:
        return parser.parse_args(arguments)
    return parser.parse_intermixed_args(arguments)


def _is_from_closed_pipe(error: OSError) -> bool:
    if sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None:
        # Windows reports a write to a closed pipe as an invalid argument.
        return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def _fail(message: str, status: int = USER_ERROR_STATUS) -> int:
    """Print the message as one line, and return the exit status."""
    print(f"{PROGRAM}: {' '.join(message.splitlines())}", file=sys.stderr)
    return status
