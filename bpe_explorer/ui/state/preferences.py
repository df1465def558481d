"""The choices that are remembered between launches, in `settings.ini`.

Each part of the window reads and writes its own keys. A key must never be renamed, as users have it on disk.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QSettings

Value = TypeVar("Value")
_MOST_RECENT_FILES = 10


class Preferences:
    last_folder: Path | None = (
        None  # The user has saved here since they last opened a file. It is not stored.
    )

    def __init__(self, config_folder: Path) -> None:
        self._settings = QSettings(str(config_folder / "settings.ini"), QSettings.Format.IniFormat)

    def get(self, key: str, default: Value) -> Value:
        """Return the saved value, or `default` if there is none of the same type."""
        if isinstance(default, bool | list):
            # An ini file does not say that a value is a bool, or a list of one item, so Qt must be told.
            value = self._settings.value(key, default, type(default))
        else:
            value = self._settings.value(key, default)
        return value if isinstance(value, type(default)) else default

    def set(self, key: str, value: Any) -> None:
        self._settings.setValue(key, value)

    def get_json(self, key: str) -> Any:
        """Return the value that `set_json` saved, or None if there is none or it is damaged."""
        try:
            return json.loads(self.get(key, ""))
        except ValueError:
            return None

    def set_json(self, key: str, value: Any) -> None:
        self.set(key, json.dumps(value))

    def flush(self) -> None:
        """Write the file now, and take in what other windows have written to it."""
        self._settings.sync()

    @property
    def recent_files(self) -> list[Path]:
        """The files that were last opened or saved, newest first."""
        names: list[str] = self.get("recent", [])
        return [Path(name) for name in names]

    def set_recent_files(self, paths: Iterable[Path]) -> None:
        self.set("recent", [str(path) for path in paths])

    def add_recent_file(self, path: Path) -> None:
        self.last_folder = None
        without_repeats = list(dict.fromkeys([path.absolute(), *self.recent_files]))
        self.set_recent_files(without_repeats[:_MOST_RECENT_FILES])

    def usual_folder(self) -> Path:
        """Return the folder in which a file dialog starts: that of the last file that the user chose."""
        if self.last_folder:
            return self.last_folder
        # A launch does not need this.
        from bpe_explorer.project.hub.caches import is_cached

        for path in self.recent_files:
            # Nothing of the user's belongs in a cache of downloads.
            if not is_cached(path):
                return path.parent
        return Path.cwd()


class TemporaryPreferences(Preferences):
    """Choices that last only as long as their window, and are never written. A lesson has these."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}

    def get(self, key: str, default: Value) -> Value:
        value = self._values.get(key, default)
        return value if isinstance(value, type(default)) else default

    def set(self, key: str, value: Any) -> None:
        self._values[key] = value

    def flush(self) -> None:
        """There is no file to write."""
