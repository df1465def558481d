"""The editor's text, its trace, and the place of the cursor in it."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject, Signal

from bpe_explorer.analysis.why.words import WordSpan, word_at
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.encoding.incremental import Glimpse, glimpse_of, retrace
from bpe_explorer.core.tokenizer import NO_TEMPLATE, Template, Tokenizer
from bpe_explorer.core.trace import Trace
from bpe_explorer.core.training.corpus_stats import count_words
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace

MOST_SYMBOLS = 300
LONG_TEXT = 20_000  # symbols; a shorter one is encoded afresh, which takes a few milliseconds
_ROOM_TO_GROW = 1000  # bytes
_TYPING_PAUSE = 0.15  # seconds; until then, only the lines in view of a long text are traced


@dataclass(frozen=True, eq=False)
class Encoding:
    """A trace with the tokenizer that made it, which may lag behind the workspace's."""

    tokenizer: Tokenizer
    trace: Trace
    unknown_count: int
    # WordPiece's trace is of one step. These are its tokens at each, and the steps that change them.
    history: tuple[Ints, Ints] | None = None

    def token_counts(self, steps: Ints | int) -> Ints:
        return self.history[0].take(steps, mode="clip") if self.history else self.trace.token_counts(steps)

    def next_change(self, step: int) -> int | None:
        later = np.searchsorted(self._changes, np.int32(step), "right")
        return int(self._changes[later]) if later < len(self._changes) else None

    def previous_change(self, step: int) -> int | None:
        earlier = np.searchsorted(self._changes, np.int32(step))
        return int(self._changes[earlier - 1]) if earlier else None

    @property
    def _changes(self) -> Ints:
        return self.history[1] if self.history else self.trace.changes[0]


class UserText(QObject):
    edited = Signal()
    encoded = Signal()
    glimpsed = Signal()
    cursor_moved = Signal()
    template_toggled = Signal()
    specials_toggled = Signal()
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
        self._is_stale = False  # the encoding is no help in making the next
        self.encoding: Encoding | None = None
        self.glimpse: Glimpse | None = None  # by the encoding's tokenizer, until the next encoding
        self.bytes_in_view = 0
        workspace.project_changed.connect(self._encode)
        workspace.step_changed.connect(self._follow_step)

    @property
    def current(self) -> Encoding | None:
        """The encoding, unless the text has changed since."""
        return self.encoding if self.encoding and self.encoding.trace.text is self.data else None

    @property
    def is_encoding(self) -> bool:
        """A newer trace is on its way."""
        return self.encoding is not None and not self.current

    @property
    def word(self) -> WordSpan | None:
        """At the cursor, unless it is too long to show."""
        if not (encoding := self.current) or not len(encoding.trace.symbols):
            return None
        first, stop = word_at(encoding.trace, self.cursor)
        return (
            WordSpan(encoding.tokenizer, encoding.trace, first, stop)
            if stop - first <= MOST_SYMBOLS
            else None
        )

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
            self._follow_edit()
            self.edited.emit()

    def set_cursor(self, offset: int, anchor: int) -> None:
        if (offset, anchor) != (self.cursor, self.anchor):
            self.cursor, self.anchor = offset, anchor
            self.cursor_moved.emit()

    def recognise_specials(self, recognised: bool) -> None:
        self.recognises_specials = recognised
        self._encode()
        self.specials_toggled.emit()

    def _follow_step(self) -> None:
        project = self._workspace.project
        if project and not project.tokenizer.model.traces_every_step:
            self._submit(None if self._is_stale else self.current)

    def _follow_edit(self) -> None:
        self.glimpse, earlier = None, self.encoding
        # WordPiece's trace may be of another step.
        if self._is_stale or not earlier or earlier.history or len(earlier.trace.symbols) < LONG_TEXT:
            self._encode()
            return
        tokenizer = earlier.tokenizer
        given = tokenizer.pipeline, tokenizer.model, self.data, self.recognises_specials, earlier.trace

        def glimpsed(glimpse: Glimpse) -> None:
            self.glimpse = glimpse
            self.glimpsed.emit()
            whole = _summed_up(tokenizer, retrace(*given))
            self._channel.submit(whole, self._arrived, on_error=self._failed, after_seconds=_TYPING_PAUSE)

        self._channel.submit(
            glimpse_of(*given, self.bytes_in_view + _ROOM_TO_GROW), glimpsed, on_error=self._failed
        )

    def _encode(self) -> None:
        self._is_stale, self.glimpse = True, None
        self._submit(None)

    def _submit(self, same: Encoding | None) -> None:
        if project := self._workspace.project:
            job = _encoding_of(
                project.tokenizer, self.data, self.recognises_specials, self._workspace.step, same
            )
            self._channel.submit(job, self._arrived, on_error=self._failed)

    def _arrived(self, encoding: Encoding | None) -> None:
        self.encoding, self.glimpse, self._is_stale = encoding, None, False
        self.encoded.emit()

    def _failed(self, error: UserError) -> None:
        self._arrived(None)
        self._workspace.worker.failed.emit(error)


def _encoding_of(
    tokenizer: Tokenizer, data: bytes, specials: bool, step: int, same: Encoding | None
) -> Job[Encoding]:
    """`same` is of another step."""
    trace, history = (yield from tokenizer.trace(data, specials, step)), same.history if same else None
    model = tokenizer.model
    if not model.traces_every_step and not history:
        counter = PieceCounter()
        yield from count_words(model, trace.pieces, counter)
        tokens, changes = yield from model.history(counter.result())
        history = tokens + len(trace.pieces) - len(trace.pieces.ordinary), np.flatnonzero(changes)
    return _complete(tokenizer, trace, history)


def _summed_up(tokenizer: Tokenizer, tracing: Job[Trace]) -> Job[Encoding]:
    trace = yield from tracing
    yield None
    return _complete(tokenizer, trace, None)


def _complete(tokenizer: Tokenizer, trace: Trace, history: tuple[Ints, Ints] | None) -> Encoding:
    _ = trace.changes  # counted here, not on the GUI thread
    return Encoding(tokenizer, trace, int(tokenizer.model.is_unknown(trace.symbols).sum()), history)
