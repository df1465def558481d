"""What a window has open, kept on disk as it goes, for the next launch or after a crash.

Each project is written once, under a new name, into a folder that all windows share. A window's list of them,
with its text, is one small file that is replaced whole, and that it holds a lock on.
"""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from PySide6.QtCore import QLockFile

from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import stamp_of
from bpe_explorer.project.atomic_write import atomic_write
from bpe_explorer.project.files.saving import save
from bpe_explorer.project.project import Project
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer

_ORPHAN_SECONDS = 24 * 3600  # until then, a file in no list may be one that another window is about to list


@dataclass
class Left:
    """By the windows that are closed now."""

    works: list[OpenTokenizer] = field(default_factory=list)
    current: OpenTokenizer | None = None
    crashed: bool = False
    problems: list[str] = field(default_factory=list)


class AutosaveStore:
    def __init__(self, state_folder: Path) -> None:
        self._state = state_folder
        self._projects, self._lists = state_folder / "open", state_folder / "windows"
        with suppress(OSError):  # a read-only home must not keep the window from opening
            for folder in (self._projects, self._lists):
                folder.mkdir(parents=True, exist_ok=True)
        self._locks: dict[Path, QLockFile] = {}
        self._own = next(
            path for path in (self._lists / f"{number}.json" for number in count(1)) if self._claim(path)
        )
        self._listed: set[Path] = set()

    def take_over(self) -> Left:
        """The window that closed last comes back as it was, and the others' work is listed beside its own."""
        left = Left()
        free = [path for path in self._lists.glob("*.json") if path == self._own or self._claim(path)]
        for path in sorted(free, key=lambda path: -stamp_of(path)[1]):
            try:
                listed = json.loads(path.read_bytes())
                works = list(map(self._work_from, listed["works"]))
                works[listed["current"]].text = str(listed["text"])
                left.current = left.current or works[listed["current"]]
                left.crashed |= not listed["closed"]
            except (OSError, ValueError, LookupError, TypeError):
                left.problems.append(f"The list of your open work is damaged. {self.set_aside(path)}")
                continue
            left.works += [work for work in works if work.kept not in self._listed]
            self._listed.update(work.kept for work in works if work.kept)
        return left

    def new_file(self) -> Path:
        return self._projects / f"{os.urandom(8).hex()}.bpex"

    def keep(self, listed: dict[str, Any], unwritten: dict[Path, Project]) -> Job[None]:
        """Nothing is removed until what takes its place is on disk."""
        try:
            for path, project in unwritten.items():
                self._listed.add(path)
                yield from save(project, path)
            with atomic_write(self._own) as stream:
                stream.write(json.dumps(listed).encode())
        except BaseException:
            _remove(list(unwritten))
            raise
        files = {self._projects / row["file"] for row in listed["works"]}
        _remove([*(path for path in self._locks if path != self._own), *(self._listed - files)])
        self._listed = files
        for path in set(self._locks) - {self._own}:
            self._locks.pop(path).unlock()

    def sweep(self) -> Job[None]:
        """Removes what a kill left half written, or written and never listed."""
        yield None
        with suppress(OSError):
            lists = b"".join(
                path.read_bytes() for path in (*self._lists.glob("*.json"), *self._state.glob("*.json"))
            )
            strays = [*self._projects.iterdir(), *self._lists.glob(".*.part")]
            old = (path for path in strays if stamp_of(path)[1] / 1e9 < time.time() - _ORPHAN_SECONDS)
            _remove([path for path in old if path.name.encode() not in lists])

    def set_aside(self, path: Path) -> str:
        """So that nothing overwrites what, say, a newer version could still open. Says where it is."""
        self._listed.discard(path)
        aside = self._state / f"unreadable-{os.urandom(3).hex()}{path.suffix}"
        with suppress(OSError):
            return f"It is kept as {path.replace(aside)}."
        return ""

    def release(self) -> None:
        while self._locks:
            self._locks.popitem()[1].unlock()

    def _claim(self, path: Path) -> bool:
        lock = QLockFile(str(path.with_suffix(".lock")))
        lock.setStaleLockTime(0)  # it is stale only when its process is gone
        if lock.tryLock(0):
            self._locks[path] = lock
        return lock.error() != QLockFile.LockError.LockFailedError

    def _work_from(self, row: dict[str, Any]) -> OpenTokenizer:
        size, changed = row["stamp"]
        return OpenTokenizer(
            str(row["title"]),
            None,
            Path(row["path"]) if row["path"] else None,
            step=int(row["step"]),
            stamp=(int(size), int(changed)),
            kept=self._projects / Path(row["file"]).name,
            was_modified=bool(row["modified"]),
            text=None if row["text"] is None else str(row["text"]),
        )


def row_for(work: OpenTokenizer, file: Path, text: str) -> dict[str, Any]:
    return {
        "title": work.title,
        "file": file.name,
        "path": work.path and str(work.path),
        "stamp": work.stamp,
        "step": work.step,
        "modified": work.is_modified(text),
        "text": work.text,
    }


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()
