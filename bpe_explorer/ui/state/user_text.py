"""The editor's text, its trace, and the place of the cursor in it."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from bpe_explorer.analysis.explanation import Word, word_at
from bpe_explorer.core import utf8
from bpe_explorer.core.errors import UserError
from bpe_explorer.core.job import Job
from bpe_explorer.core.tokenizer import NO_TEMPLATE, Template, Tokenizer
from bpe_explorer.core.trace import Trace
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace

MOST_SYMBOLS = 300


@dataclass(frozen=True, eq=False)
class Encoding:
    """A trace with the tokenizer that made it, which may lag behind the workspace's."""

    tokenizer: Tokenizer
    trace: Trace
    unknown_count: int


class UserText(QObject):
    edited = Signal()
    encoded = Signal()
    cursor_moved = Signal()
    template_toggled = Signal()
    replacement_wanted = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._channel = Channel(workspace.worker, Priority.TYPING)
        self.text = ""
        self.data = b""
        self.cursor = self.anchor = 0  # in bytes; the selection lies between them
        self.recognises_specials = True
        self._adds_template = False
        self.encoding: Encoding | None = None
        workspace.project_changed.connect(self._encode)

    @property
    def current(self) -> Encoding | None:
        """The encoding, unless the text has changed since."""
        return self.encoding if self.encoding and self.encoding.trace.text is self.data else None

    @property
    def is_encoding(self) -> bool:
        """A newer trace is on its way."""
        return self.encoding is not None and not self.current

    @property
    def word(self) -> Word | None:
        """At the cursor, unless it is too long to show."""
        if not (encoding := self.current) or not len(encoding.trace.symbols):
            return None
        first, stop = word_at(encoding.trace, self.cursor)
        return Word(encoding.tokenizer, encoding.trace, first, stop) if stop - first <= MOST_SYMBOLS else None

    @property
    def why_no_word(self) -> str:
        if self.current and len(self.current.trace.symbols):
            return f"The tokens here hold over {MOST_SYMBOLS} symbols, too many to draw."
        return "Type in the editor and click a word, to see its merges and why it splits."

    @property
    def template(self) -> Template:
        return self.template_of(self.encoding.tokenizer) if self.encoding else NO_TEMPLATE

    def template_of(self, tokenizer: Tokenizer) -> Template:
        """Empty unless the user wants it."""
        return tokenizer.template if self._adds_template else NO_TEMPLATE

    def add_template(self, added: bool) -> None:
        self._adds_template = added
        self.template_toggled.emit()

    def set_text(self, text: str) -> None:
        if text != self.text:
            self.text, self.data = text, utf8.to_bytes(text)
            self._encode()
            self.edited.emit()

    def set_cursor(self, offset: int, anchor: int) -> None:
        if (offset, anchor) != (self.cursor, self.anchor):
            self.cursor, self.anchor = offset, anchor
            self.cursor_moved.emit()

    def recognise_specials(self, recognised: bool) -> None:
        self.recognises_specials = recognised
        self._encode()

    def _encode(self) -> None:
        if project := self._workspace.project:
            job = _encoding_of(project.tokenizer, self.data, self.recognises_specials)
            self._channel.submit(job, self._arrived, on_error=self._failed)

    def _arrived(self, encoding: Encoding | None) -> None:
        self.encoding = encoding
        self.encoded.emit()

    def _failed(self, error: UserError) -> None:
        self._arrived(None)
        self._workspace.worker.failed.emit(error)


def _encoding_of(tokenizer: Tokenizer, data: bytes, specials: bool) -> Job[Encoding]:
    trace = yield from tokenizer.trace(data, specials)
    _ = trace.joins  # sorted here, not on the GUI thread
    return Encoding(tokenizer, trace, int((trace.symbols == tokenizer.model.unknown).sum()))
