"""Opens the window, or runs a command."""

import gc
import os
import sys


def main() -> int:
    _supply_streams()
    # Nothing here multiplies matrices, and the thread pool for it costs time and address space.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from bpe_explorer.cli import arguments

    if arguments.names_a_command(sys.argv[1:]):
        from bpe_explorer.cli.run import run_command

        return run_command(sys.argv[1:])
    files = arguments.window_parser().parse_args().files
    from bpe_explorer.ui.system_check import show_on_desktop, what_is_missing

    if problem := what_is_missing():
        print(f"bpe-explorer: {problem}", file=sys.stderr)
        if not sys.stderr.isatty():
            show_on_desktop(problem)
        return 2
    gc.disable()  # until the window is built: all that is made before then is kept
    from bpe_explorer.ui.application import run_window

    return run_window(files)


def _supply_streams() -> None:
    """A Windows program without a console has None for each."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8", errors="replace"))  # noqa: PTH123, SIM115


if __name__ == "__main__":
    sys.exit(main())
