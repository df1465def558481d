"""An overlay is another tokenizer whose curve is laid over the main chart. This file keeps those chosen.

The candidates are the original and the forks of the tokenizer on show, and the other open tokenizers. Some
need work first, which is done on the background thread: reading one from disk, or encoding the user's text.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QWidget

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.figures.step_measures import Subject
from bpe_explorer.project.forks import ORIGINAL, Snapshot
from bpe_explorer.ui.state.asker import Asker
from bpe_explorer.ui.state.autosave_reading import read_autosave
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer
from bpe_explorer.ui.state.open_tokenizers import OpenTokenizers
from bpe_explorer.ui.state.text_encoding import Encoding, encode_afresh
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import switch
from bpe_explorer.ui.widgets.labels import as_menu_text


class _Key(NamedTuple):
    """This stands for a candidate, even after that has been renamed or trained again."""

    opened: OpenTokenizer
    fork: int | None  # a fork's number or ORIGINAL; None is whichever that tokenizer has on show


class _Candidate(NamedTuple):
    key: _Key
    name: str
    snapshot: Snapshot | None  # None for a fork that has not been shown yet, or a tokenizer still on disk


class Overlays(QObject):
    changed = Signal()

    def __init__(
        self, panel: QWidget, workspace: Workspace, text: UserText, tokenizers: OpenTokenizers
    ) -> None:
        super().__init__(panel)
        self._workspace = workspace
        self._text = text
        self._tokenizers = tokenizers
        self._choices: dict[_Key, bool] = {}  # what the user has ticked or unticked
        self._read_from_disk: dict[OpenTokenizer, Snapshot] = {}
        self._encodings: dict[Snapshot, Encoding] = {}  # Each is an encoding of the user's text.
        self._reading = Asker(panel, workspace.worker, on_show=self.changed.emit)
        self._encoding = Asker(panel, workspace.worker)
        self.menu = QMenu(panel)
        self.menu.aboutToShow.connect(self._fill_menu)

    def subjects(self, needs_text: bool) -> list[Subject]:
        """Return the overlays that are ready, and start work on the rest. `changed` follows that work."""
        chosen = [candidate for candidate in self._candidates() if self._is_chosen(candidate.key)]
        self._read_missing(chosen)
        snapshots = tuple(candidate.snapshot for candidate in chosen if candidate.snapshot)
        if needs_text and snapshots:
            arguments = (snapshots, self._text.data, self._text.recognises_specials)
            self._encoding.ask(_encode_with_each, arguments, self._take_encodings)
        else:
            self._encoding.forget()
            self._encodings = {}

        subjects = []
        for candidate in chosen:
            if candidate.snapshot:
                counter = token_counter(self._encodings.get(candidate.snapshot), self._text)
                subjects.append(Subject(candidate.name, candidate.snapshot, counter))
        return subjects

    def _candidates(self) -> list[_Candidate]:
        current = self._tokenizers.current
        project = self._workspace.project
        candidates = []
        if current and project:
            family = project.family
            if project.fork:
                candidates.append(_Candidate(_Key(current, ORIGINAL), "Original", family.original))
            for fork in family.forks:
                if fork is not project.fork:
                    candidates.append(_Candidate(_Key(current, fork.number), fork.name, fork.snapshot))
        for opened, title in self._tokenizers.distinct_titles().items():
            if opened is not current:
                snapshot = self._read_from_disk.get(opened)
                if opened.project:
                    snapshot = opened.project.family.snapshot
                candidates.append(_Candidate(_Key(opened, None), title, snapshot))
        return candidates

    def _is_chosen(self, key: _Key) -> bool:
        """Return whether it is ticked. The original of a fork is, until the user unticks it."""
        return self._choices.get(key, key.fork == ORIGINAL)

    def _choose(self, key: _Key, is_chosen: bool) -> None:
        self._choices[key] = is_chosen
        self.changed.emit()

    def _fill_menu(self) -> None:
        self.menu.clear()
        for key, name, snapshot in self._candidates():
            title = as_menu_text(name)
            entry = switch(self.menu, title, is_on=self._is_chosen(key))
            entry.toggled.connect(partial(self._choose, key))
            if key.fork is not None and not snapshot:
                entry.setText(f"{title}  (show it once in What if first)")
                entry.setEnabled(False)
            self.menu.addAction(entry)
        if self.menu.isEmpty():
            self.menu.addAction("Open or train another tokenizer, or make a fork").setEnabled(False)

    def _read_missing(self, chosen: list[_Candidate]) -> None:
        """Forget the tokenizers that were closed, and read the first chosen one that is only on disk."""
        still_open = self._tokenizers.all
        self._choices = {key: ticked for key, ticked in self._choices.items() if key.opened in still_open}
        for opened in list(self._read_from_disk):
            if opened.project or opened not in still_open:
                del self._read_from_disk[opened]
        for key, _, snapshot in chosen:
            if not snapshot and key.fork is None and key.opened.autosave_file:
                self._reading.ask(_read, (key.opened,), partial(self._take_copy, key.opened))
                return

    def _take_copy(self, opened: OpenTokenizer, snapshot: Snapshot) -> None:
        self._read_from_disk[opened] = snapshot
        self.changed.emit()

    def _take_encodings(self, encodings: dict[Snapshot, Encoding]) -> None:
        self._encodings = encodings
        self.changed.emit()


def token_counter(encoding: Encoding | None, text: UserText) -> Callable[[Ints], Ints] | None:
    """Return a function that counts the text's tokens at some steps, with those of any template."""
    if not encoding:
        return None
    template_tokens = len(text.template_of(encoding.tokenizer))  # such as [CLS] and [SEP]
    return lambda steps: encoding.token_counts(steps) + template_tokens


def _read(opened: OpenTokenizer) -> Job[Snapshot]:
    project = yield from read_autosave(opened)
    return project.family.snapshot


def _encode_with_each(
    snapshots: tuple[Snapshot, ...], data: bytes, specials: bool
) -> Job[dict[Snapshot, Encoding]]:
    encodings = {}
    for snapshot in snapshots:
        tokenizer = snapshot.tokenizer
        job = encode_afresh(tokenizer, data, specials=specials, step=tokenizer.last_step, history=None)
        encodings[snapshot] = yield from job
    return encodings
