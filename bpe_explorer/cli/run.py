"""Runs a command, and turns a user's mistake into one line and exit status 2."""

import io
import os
import sys

from bpe_explorer.cli import commands
from bpe_explorer.cli.arguments import PROGRAM, command_parser
from bpe_explorer.core.errors import UserError
from bpe_explorer.corpus.corpus import ChoiceNeeded


def run_command(arguments: list[str]) -> int:
    name, *rest = arguments
    parser = command_parser(name)
    # Options may stand between positionals; but that kind of parsing loses "--" on older Pythons.
    options = parser.parse_args(rest) if "--" in rest else parser.parse_intermixed_args(rest)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        getattr(commands, name)(options)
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


def _fail(message: str) -> int:
    print(f"{PROGRAM}: {' '.join(message.splitlines())}", file=sys.stderr)
    return 2
