"""The folder in which the windows keep what they have open, for the next launch or after a crash.

    open/3f9c….bpex     a project; it is written once, under a new name, and never changed
    windows/1.json      one window's list of those projects, with its text; it is replaced whole
    windows/1.lock      held for as long as that window is open

All windows share the folder. A list that nobody has locked was left by a window that closed or crashed.
"""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from PySide6.QtCore import QLockFile

from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import Stamp, stamp_of
from bpe_explorer.project.atomic_write import atomic_write
from bpe_explorer.project.files.saving import save
from bpe_explorer.project.project import Project
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer

# Until it is this old, a file in no list may be one that another window is about to list.
_ORPHAN_SECONDS = 24 * 3600
_NANOSECONDS_PER_SECOND = 1e9


class ListedTokenizer(TypedDict):
    """An `OpenTokenizer` as it stands in a window's list."""

    title: str
    file: str  # This is the name of its autosave file.
    path: str | None
    stamp: Stamp
    step: int
    modified: bool
    text: str | None


class WindowList(TypedDict):
    """The JSON of a window's list. Its keys are on users' disks, so they must not change."""

    works: list[ListedTokenizer]
    current: int  # This is the place in `works` of the tokenizer on show.
    text: str
    closed: bool  # It is false while the window is open, and so stays false after a crash.


@dataclass
class LeftOpen:
    """What was open in the windows that are gone."""

    tokenizers: list[OpenTokenizer] = field(default_factory=list)
    current: OpenTokenizer | None = None
    crashed: bool = False
    problems: list[str] = field(default_factory=list)  # These are messages for the user.


class AutosaveStore:
    """One window's use of the folder."""

    def __init__(self, state_folder: Path) -> None:
        self._state_folder = state_folder
        self._projects_folder = state_folder / "open"
        self._lists_folder = state_folder / "windows"
        with suppress(OSError):  # A read-only home must not keep the window from opening.
            self._projects_folder.mkdir(parents=True, exist_ok=True)
            self._lists_folder.mkdir(parents=True, exist_ok=True)
        self._locks: dict[Path, QLockFile] = {}  # The key is the path of the list that is locked.
        self._own_files: set[Path] = set()  # This window removes these projects when it stops listing them.
        self._own_list = self._claim_first_free_list()

    def take_over(self) -> LeftOpen:
        """Claim the lists of all windows that are gone, and return what they had open.

        The window that closed last comes back as it was. The others' tokenizers are listed beside its own.
        """
        left_open = LeftOpen()
        lists = self._lists_folder.glob("*.json")
        free_lists = [path for path in lists if path == self._own_list or self._claim(path)]
        for path in sorted(free_lists, key=_time_of_change, reverse=True):
            try:
                self._read_list(path, left_open)
            except (OSError, ValueError, LookupError, TypeError):
                left_open.problems.append(f"The list of your open work is damaged. {self.set_aside(path)}")
        return left_open

    def new_file(self) -> Path:
        """Return an unused name for a project's autosave file."""
        return self._projects_folder / f"{os.urandom(8).hex()}.bpex"

    def keep(self, window_list: WindowList, unwritten: dict[Path, Project]) -> Job[None]:
        """Write the new projects, then the list that names them, and then remove what is no longer needed.

        In this order, nothing is removed until what takes its place is on disk.
        """
        try:
            for path, project in unwritten.items():
                self._own_files.add(path)
                yield from save(project, path)
            with atomic_write(self._own_list) as stream:
                stream.write(json.dumps(window_list).encode())
        except BaseException:  # A cancel counts too.
            _remove(list(unwritten))
            raise
        listed_files = {self._projects_folder / listed["file"] for listed in window_list["works"]}
        lists_taken_over = [path for path in self._locks if path != self._own_list]
        _remove(lists_taken_over)
        _remove(list(self._own_files - listed_files))
        self._own_files = listed_files
        for path in lists_taken_over:
            self._locks.pop(path).unlock()

    def sweep(self) -> Job[None]:
        """Remove the old files that a killed window left half written, or written and never listed."""
        yield None
        with suppress(OSError):
            # The lists that were set aside count too. They may be damaged, so all are searched as bytes.
            lists = [*self._lists_folder.glob("*.json"), *self._state_folder.glob("*.json")]
            listed_names = b"".join(path.read_bytes() for path in lists)
            for path in [*self._projects_folder.iterdir(), *self._lists_folder.glob(".*.part")]:
                age = time.time() - _time_of_change(path) / _NANOSECONDS_PER_SECOND
                if age > _ORPHAN_SECONDS and path.name.encode() not in listed_names:
                    _remove([path])

    def set_aside(self, path: Path) -> str:
        """Move an unreadable file to where nothing overwrites it, as a newer version might still open it.

        Return a sentence that says where it is, or "" if it could not be moved.
        """
        self._own_files.discard(path)
        aside = self._state_folder / f"unreadable-{os.urandom(3).hex()}{path.suffix}"
        try:
            path.replace(aside)
        except OSError:
            return ""
        return f"It is kept as {aside}."

    def release(self) -> None:
        """Unlock this window's lists, so that the next launch can take them over."""
        for lock in self._locks.values():
            lock.unlock()
        self._locks.clear()

    def _claim_first_free_list(self) -> Path:
        number = 1
        while not self._claim(self._lists_folder / f"{number}.json"):
            number += 1
        return self._lists_folder / f"{number}.json"

    def _claim(self, path: Path) -> bool:
        """Try to lock a list. Return False only if another window holds it, not if the disk is read-only."""
        lock = QLockFile(str(path.with_suffix(".lock")))
        lock.setStaleLockTime(0)  # A lock is stale only when its process is gone, however old it is.
        if lock.tryLock(0):
            self._locks[path] = lock
        return lock.error() != QLockFile.LockError.LockFailedError

    def _read_list(self, path: Path, left_open: LeftOpen) -> None:
        """Add one window's list to `left_open`."""
        window_list: WindowList = json.loads(path.read_bytes())
        tokenizers = [self._tokenizer_from(listed) for listed in window_list["works"]]
        current = tokenizers[window_list["current"]]
        current.earlier_text = str(window_list["text"])
        if not left_open.current:
            left_open.current = current
        if not window_list["closed"]:
            left_open.crashed = True
        # Two lists name the same file if a window was killed just as it took one of them over.
        left_open.tokenizers += [each for each in tokenizers if each.autosave_file not in self._own_files]
        self._own_files.update(each.autosave_file for each in tokenizers if each.autosave_file)

    def _tokenizer_from(self, listed: ListedTokenizer) -> OpenTokenizer:
        """Return the entry without its project. Each value is converted, as the list may be damaged."""
        size, time_of_change = listed["stamp"]
        return OpenTokenizer(
            title=str(listed["title"]),
            project=None,
            step=int(listed["step"]),
            path=Path(listed["path"]) if listed["path"] else None,
            stamp=(int(size), int(time_of_change)),
            autosave_file=self._projects_folder / Path(listed["file"]).name,
            was_modified=bool(listed["modified"]),
            earlier_text=None if listed["text"] is None else str(listed["text"]),
        )


def as_listed(opened: OpenTokenizer, autosave_file: Path, text: str) -> ListedTokenizer:
    """Return the entry as it stands in a window's list. `text` is the editor's text."""
    return ListedTokenizer(
        title=opened.title,
        file=autosave_file.name,
        path=str(opened.path) if opened.path else None,
        stamp=opened.stamp,
        step=opened.step,
        modified=opened.is_modified(text),
        text=opened.earlier_text,
    )


def _time_of_change(path: Path) -> int:
    """Return when the file was last changed, in nanoseconds, or 0 if it is gone."""
    _, nanoseconds = stamp_of(path)
    return nanoseconds


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()
