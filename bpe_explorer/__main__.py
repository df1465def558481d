"""The program's entry point. It runs a command if the arguments name one, and otherwise opens the window.

The slow imports are inside the functions for two reasons. A command then never loads Qt, which saves it about
half a second. And numpy and Qt are loaded only after the lines that prepare for them.
"""

import gc
import os
import sys
from pathlib import Path
from typing import Literal, TextIO

from bpe_explorer.cli.signals import INTERRUPTED_STATUS, ending_at_once_if_interrupted


def main() -> int:
    try:
        return _start()
    except KeyboardInterrupt:
        return INTERRUPTED_STATUS


def _start() -> int:
    from bpe_explorer.cli import arguments

    _supply_missing_streams()
    # Nothing here multiplies matrices, and numpy's thread pool for that costs time and address space.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # All that is made while the program loads is kept, so collecting garbage would only waste time.
    # The command, or the window, turns the collector on again.
    gc.disable()
    if arguments.names_a_command(sys.argv[1:]):
        with ending_at_once_if_interrupted():
            from bpe_explorer.cli.run import run_command

        return run_command(sys.argv[1:])
    return _open_window(arguments.window_parser().parse_args().files)


def _open_window(files: list[Path]) -> int:
    from bpe_explorer.cli.arguments import USER_ERROR_STATUS
    from bpe_explorer.ui.system_check import show_on_desktop, what_is_missing

    if problem := what_is_missing():
        print(f"bpe-explorer: {problem}", file=sys.stderr)
        if not sys.stderr.isatty():
            show_on_desktop(problem)
        return USER_ERROR_STATUS
    with ending_at_once_if_interrupted():
        from bpe_explorer.ui.application import run_window

    return run_window(files)


def _supply_missing_streams() -> None:
    """Give a Windows program without a console its standard streams, which are None there."""
    if sys.stdin is None:
        sys.stdin = _null_stream("r")
    if sys.stdout is None:
        sys.stdout = _null_stream("w")
    if sys.stderr is None:
        sys.stderr = _null_stream("w")


def _null_stream(mode: Literal["r", "w"]) -> TextIO:
    return Path(os.devnull).open(mode, encoding="utf-8", errors="replace")


if __name__ == "__main__":
    sys.exit(main())
