"""Runs a command, and turns a user's mistake into one line and exit status 2."""

import gc
import io
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from importlib import import_module

from bpe_explorer.cli.arguments import PROGRAM, command_parser
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.corpus.corpus import ChoiceNeeded


def run_command(arguments: list[str]) -> int:
    name, *rest = arguments
    parser = command_parser(name)
    # Options may stand between positionals; but that kind of parsing loses "--" on older Pythons.
    options = parser.parse_args(rest) if "--" in rest else parser.parse_intermixed_args(rest)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _loaded(name)(options)
        sys.stdout.flush()
    except ChoiceNeeded as error:
        return _fail(f"{error} {error.option}.")
    except UserError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("There is not enough memory for this input.")
    except BrokenPipeError:
        # The reader, such as `head`, has had enough; the flush at exit must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        return _fail(f"{error.filename or 'Input or output failed'}: {error.strerror}.")
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        from bpe_explorer.project.error_log import log_unexpected

        _fail(log_unexpected(error))
        return 1
    return 0


def _loaded(name: str) -> Callable[[Namespace], None]:
    # What is imported stays to the end, so looking through it for garbage would only cost time.
    gc.disable()
    try:
        run: Callable[[Namespace], None] = import_module(f"bpe_explorer.cli.commands.{name}").run
    finally:
        gc.freeze()
        gc.enable()
    return run


def _fail(message: str) -> int:
    print(f"{PROGRAM}: {' '.join(message.splitlines())}", file=sys.stderr)
    return 2
