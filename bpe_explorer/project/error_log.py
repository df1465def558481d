"""Where an error that is the program's own fault is written down."""

import logging
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

import platformdirs

from bpe_explorer import __version__

_LOG = logging.getLogger("bpe_explorer")
_MOST_BYTES = 1 << 20


def log_path() -> Path:
    return platformdirs.user_log_path("bpe-explorer", appauthor=False) / "errors.log"


def log_unexpected(error: BaseException) -> str:
    """Gives the message for the user."""
    said = f"Something unexpected went wrong: {type(error).__name__}: {str(error)[:200]}"
    with suppress(OSError):
        (path := log_path()).parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(path, "a", _MOST_BYTES, 1, "utf-8", errors="backslashreplace")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        _LOG.addHandler(handler)
        _LOG.error("in version %s", __version__, exc_info=error)
        _LOG.removeHandler(handler)
        handler.close()
        return f"{said}. The details are in {path}."
    return said
