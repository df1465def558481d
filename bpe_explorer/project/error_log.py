"""The file in which an error is written down when it is the program's own fault, and not the user's."""

import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

import platformdirs

from bpe_explorer import __version__

_LOG = logging.getLogger("bpe_explorer")
_MOST_BYTES = 1 << 20
_LONGEST_MESSAGE = 200  # characters


def log_path() -> Path:
    return platformdirs.user_log_path("bpe-explorer", appauthor=False) / "errors.log"


def log_unexpected(error: BaseException) -> str:
    """Write the error and its traceback to the log, and return the message for the user."""
    message = f"Something unexpected went wrong: {type(error).__name__}: {str(error)[:_LONGEST_MESSAGE]}"
    path = log_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(
            path, maxBytes=_MOST_BYTES, backupCount=1, encoding="utf-8", errors="backslashreplace"
        )
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        _LOG.addHandler(handler)
        _LOG.error("in version %s", __version__, exc_info=error)
        _LOG.removeHandler(handler)
        handler.close()
    except OSError:
        return message
    return f"{message}. The details are in {path}."
