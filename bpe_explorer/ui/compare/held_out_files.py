"""The held-out files that the user has chosen, and the bundled languages."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from bpe_explorer.compare.held_out import HeldOut, bundled_languages, names_for, read_held_out
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import ChoiceNeeded, CorpusSource, Stamp, stamp_of
from bpe_explorer.ui.compare.activity import Activity
from bpe_explorer.ui.state.preferences import Preferences

Read = dict[tuple[Path, str, Stamp], HeldOut]


class HeldOutFiles(QObject):
    """They are read when a page first needs them, and again when they have changed."""

    changed = Signal()
    said = Signal(object)

    def __init__(self, activity: Activity, preferences: Preferences) -> None:
        super().__init__(activity)
        self._activity = activity
        self._preferences = preferences
        self._task = activity.task()
        self._read: Read = {}
        names: list[str] = preferences.get("held_out", [])
        self.paths = list(map(Path, names))
        self.has_languages = preferences.get("languages", True)
        self._task.cancelled.connect(lambda: self._keep(self._read))

    @property
    def ready(self) -> list[HeldOut] | None:
        """None while they are being read."""
        wanted = self._wanted
        if all(key in self._read for key in wanted):
            return [self._read[key] for key in wanted]
        if not self._task.busy:
            self._task.run(_read_all(wanted, self._read), self._arrived)
        return None

    def add(self, paths: list[Path]) -> None:
        """The first of the user's own take the place of the languages."""
        self.has_languages &= bool(self.paths)
        self._choose(list(dict.fromkeys([*self.paths, *(path.absolute() for path in paths)])))

    def choose(self, paths: list[Path]) -> None:
        """Only these; or else the languages."""
        self.has_languages = False
        self._choose(paths)

    def remove(self, path: Path) -> None:
        self._choose([each for each in self.paths if each != path])

    def show_languages(self, shown: bool) -> None:
        self.has_languages = shown
        self._choose(self.paths)

    @property
    def _wanted(self) -> list[tuple[Path, str, Stamp]]:
        paths = list(dict.fromkeys(self.paths + bundled_languages() * self.has_languages))
        return list(zip(paths, names_for(paths), map(stamp_of, paths), strict=True))

    def _choose(self, paths: list[Path]) -> None:
        self.paths = paths
        self.has_languages |= not paths
        self._preferences.set("held_out", list(map(str, paths)))
        self._preferences.set("languages", self.has_languages)
        self._task.drop()
        self.changed.emit()

    def _arrived(self, result: tuple[Read, list[str]]) -> None:
        read, problems = result
        if problems:
            self._activity.workspace.worker.failed.emit(" ".join(problems))
        for note in (note for key, file in read.items() if key not in self._read for note in file.notes):
            self.said.emit(note)
        self._keep(read)

    def _keep(self, read: Read) -> None:
        """What could not be read leaves the list."""
        self._read = read
        self._choose([path for path in self.paths if path in {key[0] for key in read}])


def _read_all(wanted: list[tuple[Path, str, Stamp]], known: Read) -> Job[tuple[Read, list[str]]]:
    read, problems = {}, []
    for key in wanted:
        try:
            read[key] = known.get(key) or (yield from read_held_out(CorpusSource(key[0]), key[1]))
        except ChoiceNeeded as error:
            problems.append(
                f"{error} Save its text by itself, or use the compare command, which takes --column."
            )
        except UserError as error:
            problems.append(str(error))
    return read, problems
