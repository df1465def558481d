"""One window's use of the state folder: taking over what others left, and writing what it has open.

Nothing is removed until what takes its place is on disk, and a window removes only the files that it owns.
It owns those that it wrote, and those of the slots that it has locked. `state_folder.py` has the layout.
"""

import json
import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import NO_STAMP, Stamp, stamp_of
from bpe_explorer.project.atomic_write import atomic_write
from bpe_explorer.project.files.saving import save
from bpe_explorer.project.project import PROJECT_SUFFIX, Project
from bpe_explorer.ui.state.earlier_texts import write_earlier_text
from bpe_explorer.ui.state.left_open import LeftOpen, join_windows, read_slot, recover_unlisted
from bpe_explorer.ui.state.slot_locks import SlotLocks
from bpe_explorer.ui.state.state_folder import StateFolder, files_in, remove, time_of_change
from bpe_explorer.ui.state.window_list import WindowList

# Until it is this old, a half-written file may be one that another window is still writing.
_ABANDONED_NANOSECONDS = 24 * 3600 * 10**9


class Unwritten(NamedTuple):
    """What is to go into a new autosave file."""

    content: Project | bytes
    older_file: Path | None = None  # It stays in the list if the new file cannot be written.


@dataclass
class AutosaveResult:
    """How an autosave went, once its list and its text are on disk."""

    stamps: dict[Path, Stamp] = field(default_factory=dict)  # These new files were written.
    failures: dict[Path, UserError] = field(default_factory=dict)  # These were not.


class _UnlockedSlot(NamedTuple):
    """A slot whose work this window has, but which it has not locked."""

    stamp: Stamp  # If the list's stamp changes, another window has the slot.
    files: set[Path]


class AutosaveStore:
    """The files of one window. Only one job from `keep` may run at a time."""

    def __init__(self, state_folder: Path) -> None:
        self.folder = StateFolder(state_folder)
        self._locks = SlotLocks(self.folder)
        self._slot: str | None = None  # This window writes its list here.
        self._list_stamp = NO_STAMP
        self._own_files: set[Path] = set()  # This window removes these projects when it stops listing them.
        self._taken_over: set[str] = set()  # These slots are emptied once this window's list has their work.
        self._unlocked: dict[str, _UnlockedSlot] = {}

    @property
    def is_in_use(self) -> bool:
        """Whether any list on disk is this window's to keep up to date."""
        return bool(self._slot or self._unlocked)

    def take_over(self) -> LeftOpen:
        """Claim the slots of all windows that are gone, and return what they had open."""
        self.folder.make()
        windows = []
        open_slots = []
        for slot in sorted(self.folder.slots(), key=self._last_used, reverse=True):
            is_locked = self._locks.claim(slot)
            if not is_locked and self._locks.can_lock():
                open_slots.append(slot)
            elif not self.folder.holds_work(slot):
                self._locks.release(slot)
            else:
                # On a full or read-only disk nothing can be locked. The work is opened all the same.
                windows.append(self._take_slot(slot, is_locked))
        left_open = join_windows(windows)
        for opened in recover_unlisted(self.folder, left_open, open_slots):
            assert opened.autosave_file
            self._own_files.add(opened.autosave_file)
        for folder in (self.folder.path, self.folder.projects):
            if os.path.lexists(folder) and not os.access(folder, os.R_OK):
                left_open.problems.append(f"Your earlier work is in {folder}, which cannot be read.")

        if self._taken_over:
            self._slot = min(self._taken_over)
            self._list_stamp = stamp_of(self.folder.list_of(self._slot))
            self._taken_over.remove(self._slot)
        else:
            self._slot = self._locks.claim_unused()
        return left_open

    def inherit(self, closed: "AutosaveStore") -> None:
        """Take over the slot of a lesson's window, which has closed and handed its work to this one."""
        if closed._slot:
            self._unlocked[closed._slot] = _UnlockedSlot(closed._list_stamp, closed._own_files)
            self._lock_what_was_left()

    def new_file(self) -> Path:
        """Return an unused name for a project's autosave file."""
        return self.folder.projects / f"{os.urandom(8).hex()}{PROJECT_SUFFIX}"

    def keep(
        self, window_list: WindowList, unwritten: dict[Path, Unwritten], earlier_texts: list[str]
    ) -> Job[AutosaveResult]:
        """Return the job that writes all this. It fails only if a text or the list cannot be written."""
        self.folder.make()
        self._renew_locks()
        # The job gets copies, as work that is inherited while it runs is not in its list.
        return self._write(window_list, unwritten, earlier_texts, set(self._own_files), set(self._taken_over))

    def sweep(self) -> Job[None]:
        """Remove the old files that a killed window left half written."""
        yield None
        for folder in self.folder.subfolders:
            for path in files_in(folder, ".part"):
                if time.time_ns() - time_of_change(path) > _ABANDONED_NANOSECONDS:
                    remove([path])

    def set_aside(self, path: Path) -> str:
        """Give up an unreadable project, and return a sentence that says where it is now."""
        self._own_files.discard(path)
        return self.folder.set_aside(path)

    def release(self) -> None:
        """Unlock this window's slots, so that the next launch can take them over."""
        self._locks.release_all()

    def _last_used(self, slot: str) -> int:
        return time_of_change(self.folder.list_of(slot)) or time_of_change(self.folder.text_of(slot))

    def _take_slot(self, slot: str, is_locked: bool) -> LeftOpen:
        left = read_slot(self.folder, slot)
        path = self.folder.list_of(slot)
        if left.is_damaged and os.path.lexists(path):  # It could not be moved, and must not be written over.
            self._locks.release(slot)
        elif is_locked:
            self._taken_over.add(slot)
            self._own_files |= left.files
        else:
            self._unlocked[slot] = _UnlockedSlot(stamp_of(path), left.files)
        return left

    def _renew_locks(self) -> None:
        """Make sure that this window writes only to a slot that it has locked."""
        if self._slot and not self._locks.holds(self._slot):
            # Someone has removed the lock, so another window may have taken the slot and its files over.
            self._locks.release(self._slot)
            self._unlocked[self._slot] = _UnlockedSlot(self._list_stamp, self._own_files)
            self._own_files = set()
            self._slot = None
        for slot in list(self._taken_over):
            if not self._locks.holds(slot):
                self._locks.release(slot)
                self._taken_over.remove(slot)
        self._lock_what_was_left()
        self._slot = self._slot or self._locks.claim_unused()

    def _lock_what_was_left(self) -> None:
        for slot, unlocked in list(self._unlocked.items()):
            if stamp_of(self.folder.list_of(slot)) != unlocked.stamp:
                del self._unlocked[slot]
            elif self._locks.claim(slot):
                del self._unlocked[slot]
                self._own_files |= unlocked.files
                if self._slot:
                    self._taken_over.add(slot)
                else:
                    self._slot = slot

    def _write(
        self,
        window_list: WindowList,
        unwritten: dict[Path, Unwritten],
        earlier_texts: list[str],
        old_files: set[Path],
        taken_over: set[str],
    ) -> Job[AutosaveResult]:
        """Write the texts, then the projects, then the list, and then remove what is no longer needed."""
        slot = self._slot
        if not slot:
            raise UserError(f"Cannot write in {self.folder.lists}: the disk is full, or it is read-only.")
        for text in earlier_texts:
            write_earlier_text(self.folder, text)
            yield None
        _write_bytes(self.folder.text_of(slot), utf8.to_bytes(window_list["text"]))
        result = AutosaveResult()
        try:
            for path, new in unwritten.items():
                try:
                    yield from _write_project(path, new.content)
                    result.stamps[path] = stamp_of(path)
                except UserError as error:
                    result.failures[path] = error
            older_files = {path.name: unwritten[path].older_file for path in result.failures}
            window_list = _without_failed_files(window_list, older_files)
            _write_bytes(self.folder.list_of(slot), json.dumps(window_list).encode())
        except BaseException:  # A cancel counts too.
            remove(unwritten)
            raise
        self._list_stamp = stamp_of(self.folder.list_of(slot))
        self._own_files.update(result.stamps)

        for other_slot in taken_over:
            remove([self.folder.text_of(other_slot), self.folder.list_of(other_slot)])
            self._taken_over.discard(other_slot)
            self._locks.release(other_slot)
        unlisted = old_files - {self.folder.projects / listed["file"] for listed in window_list["works"]}
        remove(unlisted)
        self._own_files -= unlisted
        return result


def _write_project(path: Path, content: Project | bytes) -> Job[None]:
    if isinstance(content, bytes):
        _write_bytes(path, content)
    else:
        yield from save(content, path)


def _write_bytes(path: Path, data: bytes) -> None:
    with atomic_write(path) as stream:
        stream.write(data)


def _without_failed_files(window_list: WindowList, older_files: dict[str, Path | None]) -> WindowList:
    """Return the list without the files that could not be written. An older version stands in, if any."""
    changed = window_list.copy()
    changed["works"] = []
    changed["current"] = 0
    for place, listed in enumerate(window_list["works"]):
        entry = listed.copy()
        if listed["file"] in older_files:
            older_file = older_files[listed["file"]]
            if not older_file:
                continue
            entry["file"] = older_file.name
            entry["modified"] = True
        if place == window_list["current"]:
            changed["current"] = len(changed["works"])
        changed["works"].append(entry)
    return changed
