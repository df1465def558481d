"""The locks by which a window tells the others which slots of the state folder are its own."""

import os
from contextlib import suppress

from PySide6.QtCore import QLockFile

from bpe_explorer.corpus.corpus import Stamp, stamp_of
from bpe_explorer.ui.state.state_folder import StateFolder


class SlotLocks:
    """The locks of one window. A slot that nobody has locked was left by a window that closed or crashed."""

    def __init__(self, folder: StateFolder) -> None:
        self._folder = folder
        self._locks: dict[str, tuple[QLockFile, Stamp]] = {}

    def claim(self, slot: str) -> bool:
        """Try to lock a slot. That fails if another window holds it, or if the folder cannot be written."""
        self.release(slot)
        path = self._folder.lock_of(slot)
        lock = QLockFile(str(path))
        lock.setStaleLockTime(0)  # A lock is stale only when its process is gone, however old it is.
        # Qt cannot tell whose a damaged lock is. It refuses to remove one that a running program holds.
        if lock.tryLock(0) or (lock.removeStaleLockFile() and lock.tryLock(0)):
            self._locks[slot] = (lock, stamp_of(path))
        return slot in self._locks

    def claim_unused(self) -> str | None:
        """Lock a slot that holds no work, and return it. Return None if the folder cannot be written."""
        for number in range(1, len(self._folder.slots()) + 2):
            slot = str(number)
            if not self._folder.holds_work(slot) and self.claim(slot):
                return slot
        return None

    def can_lock(self) -> bool:
        """Return whether the folder takes locks at all. A full or read-only disk does not."""
        slot = os.urandom(4).hex()
        is_locked = self.claim(slot)
        self.release(slot)
        return is_locked

    def holds(self, slot: str) -> bool:
        """Return whether this window has locked the slot, and nobody has removed or changed the lock."""
        if slot not in self._locks:
            return False
        _, stamp = self._locks[slot]
        return stamp == stamp_of(self._folder.lock_of(slot))

    def release(self, slot: str) -> None:
        if slot in self._locks:
            lock, _ = self._locks.pop(slot)
            with suppress(OSError):  # Qt prints a warning if the file that it wants to remove is gone.
                self._folder.lock_of(slot).touch()
            lock.unlock()

    def release_all(self) -> None:
        for slot in list(self._locks):
            self.release(slot)
