"""BPE Explorer. The names in `__all__` are the public API; every submodule is internal."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from bpe_explorer.core.errors import UserError

if TYPE_CHECKING:
    from bpe_explorer.core.tokenizer import Tokenizer

__version__ = "0.1.0"
__all__ = ["UserError", "__version__", "load"]


def load(path: str | os.PathLike[str], *, pattern: str | None = None) -> Tokenizer:
    """Open a project, a tokenizer's file or a model's folder. The result has `encode` and `decode`.

    `pattern` says how text is cut, for files that do not.
    """
    # Imported here so that `--version` and `--help` do not wait for numpy.
    from pathlib import Path

    from bpe_explorer.core.job import finish
    from bpe_explorer.project.opening import open_project

    return finish(open_project(Path(path), pattern)).tokenizer
