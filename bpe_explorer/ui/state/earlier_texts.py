"""The user's texts that made way for another, such as a project's own. Any window can bring them back.

Each is a plain file, named after a hash of its content, so that the same text is kept only once.
A conversation of Compare's Chat page is kept in the same way, under a first line that says so.
"""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QCryptographicHash, QObject, Signal

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import at_once
from bpe_explorer.corpus.corpus import open_file
from bpe_explorer.project.atomic_write import atomic_write
from bpe_explorer.project.corpora.samples import is_sample_text
from bpe_explorer.ui.state.state_folder import StateFolder, files_in, remove
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.worker import Channel, Priority, Worker

CONVERSATION_HEADING = "Chat conversation: "
_OPENING_BYTES = 1000
_MOST_BYTES = 8_000_000  # The editor holds no text that is longer.
_NAME_LENGTH = 16


class EarlierText(NamedTuple):
    opening: str  # This is enough of the text to recognise it by.
    source: Path | str  # This is its file, or the text itself until that has been written.


class EarlierTexts(QObject):
    """Make this before the editor, so that it hears of a replacement while the old text is still there."""

    added = Signal()
    conversation_wanted = Signal(object)  # It carries an earlier text that the Chat page is to show.

    def __init__(self, text: UserText, worker: Worker, folder: StateFolder) -> None:
        super().__init__(text)
        self._text = text
        self._reading = Channel(worker, Priority.TYPING)
        self._lesson_texts: set[str] = set()
        self.folder = folder.earlier_texts
        self.unwritten: list[str] = []  # The next autosave writes these. The newest is last.
        text.replacement_wanted.connect(self._make_way_for)

    @property
    def own_text(self) -> str:
        """The editor's text, or "" if a sample or a lesson put it there."""
        if self._text.is_users_own and self._text.text not in self._lesson_texts:
            return self._text.text
        return ""

    def disregard(self, lesson_text: str) -> None:
        """Note that this text is a lesson's, and so need not be kept."""
        self._lesson_texts.add(lesson_text)

    def add(self, text: str) -> None:
        if text and not is_sample_text(text):
            self.unwritten = [other for other in self.unwritten if other != text] + [text]
            self.added.emit()

    def note_as_written(self, texts: list[str]) -> None:
        self.unwritten = [text for text in self.unwritten if text not in texts]

    def newest(self, count: int) -> list[EarlierText]:
        """Return at most so many texts, newest first. Only the start of each file is read."""
        found = [EarlierText(_opening_of(text), text) for text in reversed(self.unwritten)]
        names_found = {_file_name(text) for text in self.unwritten}
        for file in files_in(self.folder, ".txt"):
            if len(found) >= count:
                break
            with suppress(OSError), file.open("rb") as stream:
                opening = utf8.to_text(stream.read(_OPENING_BYTES))
                if opening and file.name not in names_found:
                    found.append(EarlierText(_opening_of(opening), file))
        return found[:count]

    def bring_back(self, source: Path | str) -> None:
        """Put an earlier text in the editor. The text that is there becomes an earlier one in its turn."""
        if isinstance(source, str):
            self._reading.cancel()
            self._put_back(source)
        else:
            self._reading.submit(at_once(_read, source), self._put_back)

    def forget_all(self) -> None:
        self.unwritten = []
        remove(files_in(self.folder, ".txt"))

    def _put_back(self, text: str) -> None:
        if text.startswith(CONVERSATION_HEADING):
            self.conversation_wanted.emit(text)
        else:
            self._text.replacement_wanted.emit(text)

    def _make_way_for(self, new_text: str) -> None:
        if new_text != self._text.text:
            self.add(self.own_text)


def write_earlier_text(folder: StateFolder, text: str) -> None:
    with atomic_write(folder.earlier_texts / _file_name(text)) as stream:
        stream.write(utf8.to_bytes(text))


def _opening_of(text: str) -> str:
    opening = text[:_OPENING_BYTES]
    if opening.startswith(CONVERSATION_HEADING):
        return opening.partition("\n")[0]
    return opening


def _file_name(text: str) -> str:
    # Qt's hash is used because importing hashlib would slow the launch down.
    digest = QCryptographicHash.hash(utf8.to_bytes(text), QCryptographicHash.Algorithm.Sha256)
    return f"{bytes(digest.data()).hex()[:_NAME_LENGTH]}.txt"


def _read(file: Path) -> str:
    with open_file(file) as stream:
        data = stream.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise UserError(f"{file.name} is too long for the editor. Open it as a corpus.")
    return utf8.to_text(data)
