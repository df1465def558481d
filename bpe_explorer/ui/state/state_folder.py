"""The folder in which the windows keep what they have open, for the next launch or after a crash.

    open/3f9c….bpex           a project; it is written once, under a new name, and never changed
    windows/1.json            one window's list of those projects, with its text; it is replaced whole
    windows/1.lock            held for as long as that window is open
    texts/1.txt               that window's text again, so that it outlives a damaged list
    earlier-texts/8a1e….txt   a text that made way for another; only the user removes it

All windows share the folder. A *slot* is the name, such as "1", of one window's list, lock and text.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from bpe_explorer.corpus.corpus import stamp_of


class StateFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.projects = path / "open"
        self.lists = path / "windows"
        self.texts = path / "texts"
        self.earlier_texts = path / "earlier-texts"
        self.subfolders = (self.projects, self.lists, self.texts, self.earlier_texts)

    def make(self) -> None:
        """Make the folders that are missing. If that fails, the first write says why."""
        for folder in self.subfolders:
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)

    def list_of(self, slot: str) -> Path:
        return self.lists / f"{slot}.json"

    def lock_of(self, slot: str) -> Path:
        return self.lists / f"{slot}.lock"

    def text_of(self, slot: str) -> Path:
        return self.texts / f"{slot}.txt"

    def slots(self) -> list[str]:
        """Return each slot that has any of its files."""
        files = [*files_in(self.lists, ".json"), *files_in(self.lists, ".lock")]
        files += files_in(self.texts, ".txt")
        return sorted({file.stem for file in files})

    def holds_work(self, slot: str) -> bool:
        return os.path.lexists(self.list_of(slot)) or os.path.lexists(self.text_of(slot))

    def set_aside(self, path: Path) -> str:
        """Move an unreadable file to where nothing overwrites it, as a newer version might still open it.

        Return a sentence that says where it is, or "" if there is no such file.
        """
        aside = self.path / f"unreadable-{os.urandom(3).hex()}{path.suffix}"
        try:
            path.replace(aside)
        except FileNotFoundError:
            return ""
        except OSError:
            return f"It is still at {path}."
        return f"It is kept as {aside}."


def files_in(folder: Path, suffix: str) -> list[Path]:
    """Return the ordinary files that have this suffix, newest first. An unreadable folder has none."""
    try:
        files = [path for path in folder.iterdir() if path.suffix == suffix and path.is_file()]
    except OSError:
        return []
    return sorted(files, key=time_of_change, reverse=True)


def time_of_change(path: Path) -> int:
    """Return when the file was last changed, in nanoseconds, or 0 if it is gone."""
    _, nanoseconds = stamp_of(path)
    return nanoseconds


def remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()
