"""Tells a lesson's file from any other TOML file, which is just text to train on.

A lesson with a mistake in it must be recognised too, so the file is not parsed here. `lessons/` does that.
"""

from pathlib import Path

import regex

from bpe_explorer.core.base.charset import detect_encoding
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.corpus.corpus import open_file

MAX_LESSON_BYTES = 1_000_000

_SUFFIXES = (".toml", ".toml.txt")  # Notepad adds .txt to the name that its user types.
# Each of these begins a line of a lesson. One alone may be chance, as in a web site's [[pages]].
_SIGNS = (
    r"\[+ *tokeni[sz]ers?\b",
    r"\[+ *pages? *\]",
    r"corpus(_text|_words)? *=",
    r"panels *=",
    r"say *=",
)
_FEWEST_SIGNS = 2


class IsLesson(UserError):
    """The file that was to be trained on is a lesson, which only the window can run."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path.name} is a lesson. Open it by itself, without other files.")


def looks_like_lesson(path: Path) -> bool:
    """Return whether this is a TOML file that has the keys of a lesson."""
    if not path.name.lower().endswith(_SUFFIXES) or not path.is_file():
        return False
    data, encoding = read_start_of(path)
    text = data.decode(encoding, "replace")
    found = [sign for sign in _SIGNS if regex.search(rf"(?im)^[ \t]*{sign}", text)]
    return len(found) >= _FEWEST_SIGNS


def read_start_of(path: Path) -> tuple[bytes, str]:
    """Return a file's bytes, up to one more than a lesson may have, and the name of their encoding."""
    with open_file(path) as stream:
        data = stream.read(MAX_LESSON_BYTES + 1)
    return data, detect_encoding(data, MAX_LESSON_BYTES).encoding or "utf-8"
