"""The held-out files on which Compare measures its rows. They hold text that no tokenizer was trained on.

They are the user's own files, or the bundled files with the same lines in several languages, or both.
"""

from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from bpe_explorer.compare.held_out import HeldOut, bundled_languages, names_for, read_held_out
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import ChoiceNeeded, CorpusSource, Stamp, stamp_of
from bpe_explorer.ui.compare.activity import Task
from bpe_explorer.ui.state.chosen_files import advice_on_column
from bpe_explorer.ui.state.preferences import Preferences

_PATHS_KEY = "held_out"
_LANGUAGES_KEY = "languages"


class _FileVersion(NamedTuple):
    """A file as it is now. If any of this changes, the file is read again."""

    path: Path
    name: str  # as it is shown
    stamp: Stamp  # its size and date


class _Reading(NamedTuple):
    """The files that could be read, and a message for each that could not."""

    contents: dict[_FileVersion, HeldOut]
    problems: list[str]


class HeldOutFiles(QObject):
    """The list is never empty: without any of the user's files, it has the languages."""

    changed = Signal()
    noted = Signal(object)  # It carries a note on how a file was read.
    failed = Signal(object)  # It carries a message on the files that could not be read.

    def __init__(self, parent: QObject, task: Task, preferences: Preferences) -> None:
        super().__init__(parent)
        self._task = task
        self._preferences = preferences
        self._contents: dict[_FileVersion, HeldOut] = {}
        saved_paths: list[str] = preferences.get(_PATHS_KEY, [])
        self.paths = [Path(path) for path in saved_paths]  # These are the user's own files.
        self.has_languages = preferences.get(_LANGUAGES_KEY, True)
        task.cancelled.connect(self._drop_unread)

    def read(self) -> list[HeldOut] | None:
        """Return the files' contents. If some must be read first, return None, and emit `changed` later."""
        wanted = self._wanted()
        if all(version in self._contents for version in wanted):
            return [self._contents[version] for version in wanted]
        if not self._task.busy:
            self._task.run(_read_all(wanted, self._contents), self._take)
        return None

    def add(self, paths: list[Path]) -> None:
        """Add some of the user's files. The first ones take the place of the languages."""
        if not self.paths:
            self.has_languages = False
        added = [path.absolute() for path in paths]
        self._set_paths(_without_repeats(self.paths + added))

    def choose(self, paths: list[Path]) -> None:
        """Use only these files, or only the languages if there are none."""
        self.has_languages = False
        self._set_paths(paths)

    def remove(self, path: Path) -> None:
        self._set_paths([other for other in self.paths if other != path])

    def show_languages(self, shown: bool) -> None:
        self.has_languages = shown
        self._set_paths(self.paths)

    def _wanted(self) -> list[_FileVersion]:
        paths = list(self.paths)
        if self.has_languages:
            paths += bundled_languages()
        paths = _without_repeats(paths)
        names = names_for(paths)
        return [_FileVersion(path, name, stamp_of(path)) for path, name in zip(paths, names, strict=True)]

    def _set_paths(self, paths: list[Path]) -> None:
        self.paths = paths
        if not paths:
            self.has_languages = True
        self._preferences.set(_PATHS_KEY, [str(path) for path in paths])
        self._preferences.set(_LANGUAGES_KEY, self.has_languages)
        self._task.drop()
        self.changed.emit()

    def _take(self, reading: _Reading) -> None:
        if reading.problems:
            self.failed.emit(" ".join(reading.problems))
        for version, file in reading.contents.items():
            if version not in self._contents:
                for note in file.notes:
                    self.noted.emit(note)
        self._contents = reading.contents
        self._drop_unread()

    def _drop_unread(self) -> None:
        """Take the files off the list whose reading has failed or was cancelled."""
        read_paths = {version.path for version in self._contents}
        self._set_paths([path for path in self.paths if path in read_paths])


def _without_repeats(paths: list[Path]) -> list[Path]:
    return list(dict.fromkeys(paths))


def _read_all(wanted: list[_FileVersion], known: dict[_FileVersion, HeldOut]) -> Job[_Reading]:
    """Read the files that are not `known` already. One file's failure does not stop the others."""
    contents = {}
    problems = []
    for version in wanted:
        if version in known:
            contents[version] = known[version]
            continue
        try:
            contents[version] = yield from read_held_out(CorpusSource(version.path), version.name)
        except ChoiceNeeded as error:
            problems.append(advice_on_column(error, command="compare"))
        except UserError as error:
            problems.append(str(error))
    return _Reading(contents, problems)
