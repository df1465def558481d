"""The editor's text, the place of the cursor in it, and its encoding, which this file keeps up to date.

The encoding holds a trace, which gives the text's tokens at every step. It is made on the background thread,
so it lags a little behind the text. After an edit of a long text, a glimpse comes first: a trace of only the
lines in view, to colour them at once. The whole trace follows when the typing pauses.
"""

from PySide6.QtCore import QObject, Signal

from bpe_explorer.analysis.why.words import WordSpan, word_at
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.encoding.incremental import Glimpse, glimpse_of, retrace
from bpe_explorer.core.tokenizer import NO_TEMPLATE, Template, Tokenizer
from bpe_explorer.project.corpora.samples import is_sample_text
from bpe_explorer.ui.state.quoted_word import PlaceInTrace, QuotedWord
from bpe_explorer.ui.state.text_encoding import CountHistory, Encoding, encode_afresh, encoding_from
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace

MOST_SYMBOLS = 300  # A longer word is not explained.
LONG_TEXT = 20_000  # A text of fewer symbols is encoded afresh at each key, which takes a few milliseconds.
_EXTRA_BYTES_IN_GLIMPSE = 1000  # An edit may bring more text into view.
_TYPING_PAUSE_SECONDS = 0.15


class UserText(QObject):
    edited = Signal()
    encoded = Signal()
    glimpsed = Signal()
    cursor_moved = Signal()  # It also tells of a new quoted word.
    template_toggled = Signal()
    specials_toggled = Signal()
    replacement_wanted = Signal(object)  # It carries a new text, which the editor puts in as one edit.

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._channel = Channel(workspace.worker, Priority.TYPING)
        self.text = ""
        self.data = b""  # This is the text in UTF-8.
        # The cursor and the anchor are offsets in `data`. The selection lies between them.
        self.cursor = 0
        self.anchor = 0
        # A word that was clicked elsewhere stands in for the one at the cursor, until the cursor moves.
        self.quoted = QuotedWord(workspace)
        self.quoted.changed.connect(self.cursor_moved)
        self.recognises_specials = True
        self.encoding: Encoding | None = None
        self.glimpse: Glimpse | None = None  # It is by the encoding's tokenizer, and lasts until the next.
        self.bytes_in_view = 0  # The editor sets this.
        self._suggestion = ""
        self._adds_template = False
        self._is_stale = False  # The encoding is of no help in making the next one.
        workspace.project_changed.connect(self._start_again)
        workspace.step_changed.connect(self._follow_step)

    @property
    def current(self) -> Encoding | None:
        """The encoding, or None if the text has changed since it was made."""
        if self.encoding and self.encoding.trace.text is self.data:
            return self.encoding
        return None

    @property
    def is_users_own(self) -> bool:
        """Whether the editor holds a text that the user wrote, and not one that the program put there."""
        return bool(self.text) and self.text != self._suggestion and not is_sample_text(self.text)

    @property
    def is_encoding(self) -> bool:
        """Whether the encoding is of an earlier text, so that a newer one is on its way."""
        return self.encoding is not None and not self.current

    @property
    def asked_place(self) -> PlaceInTrace | None:
        """The place that the questions are about: the quoted word, or else the cursor. It has tokens."""
        place = self.quoted.place
        if not place and self.current:
            place = PlaceInTrace(self.current.tokenizer, self.current.trace, self.cursor)
        return place if place and len(place.trace.symbols) else None

    @property
    def word(self) -> WordSpan | None:
        """The word at `asked_place`, or None if there is none or it is too long to show."""
        place = self.asked_place
        if not place:
            return None
        first, stop = word_at(place.trace, place.offset)
        if stop - first > MOST_SYMBOLS:
            return None
        return WordSpan(place.tokenizer, place.trace, first, stop)

    def token_asked_about(self, step: int) -> int | None:
        """Return the token of `word` that is nearest to the cursor, which may stand just outside it."""
        place = self.asked_place
        word = self.word
        if not place or not word:
            return None
        symbol = word.trace.symbol_at(place.offset)
        return word.trace.token_at(min(max(symbol, word.first), word.stop - 1), step)

    @property
    def why_no_word(self) -> str:
        """The sentence for a panel to show while `word` is None."""
        if self.asked_place:
            return f"The tokens here hold over {MOST_SYMBOLS} symbols, too many to draw."
        return "Type in the editor and click a word, to see its merges and why it splits."

    @property
    def template(self) -> Template:
        """The tokens that are added around the encoding."""
        return self.template_of(self.encoding.tokenizer) if self.encoding else NO_TEMPLATE

    def template_of(self, tokenizer: Tokenizer) -> Template:
        """Return the tokens that this tokenizer puts around every text, if the user wants them."""
        return tokenizer.template if self._adds_template else NO_TEMPLATE

    def suggest(self, text: str) -> None:
        """Put this text in the editor, unless that holds the user's own."""
        if not self.is_users_own and text != self.text:
            self._suggestion = text
            self.replacement_wanted.emit(text)

    def add_template(self, added: bool) -> None:
        self._adds_template = added
        self.template_toggled.emit()

    def set_text(self, text: str) -> None:
        """Take the editor's text after an edit. To change what the editor holds, use `replacement_wanted`."""
        if text != self.text:
            self.text = text
            self.data = utf8.to_bytes(text)
            self._follow_edit()
            self.quoted.drop()
            self.edited.emit()

    def set_cursor(self, offset: int, anchor: int) -> None:
        if (offset, anchor) != (self.cursor, self.anchor):
            self.cursor = offset
            self.anchor = anchor
            self.quoted.drop()
            self.cursor_moved.emit()

    def recognise_specials(self, recognised: bool) -> None:
        """Choose whether the likes of <|endoftext|> in the text are special tokens or plain text."""
        self.recognises_specials = recognised
        self._start_again()
        self.specials_toggled.emit()

    def _follow_step(self) -> None:
        """Encode again if the trace is of one step only."""
        project = self._workspace.project
        if project and not project.tokenizer.model.traces_every_step:
            history = None
            if self.current and not self._is_stale:
                history = self.current.history
            self._encode(history)

    def _follow_edit(self) -> None:
        self.glimpse = None
        earlier = self.encoding
        # An encoding with a history has a trace of one step, and that may be another step than this.
        if self._is_stale or not earlier or earlier.history or len(earlier.trace.symbols) < LONG_TEXT:
            self._start_again()
        else:
            self._encode_what_changed(earlier)

    def _encode_what_changed(self, earlier: Encoding) -> None:
        """Make a glimpse at once, and the whole trace after a pause. Another key cancels either."""
        tokenizer = earlier.tokenizer
        data = self.data
        specials = self.recognises_specials

        def on_glimpse(glimpse: Glimpse) -> None:
            self.glimpse = glimpse
            self.glimpsed.emit()
            tracing = retrace(tokenizer.pipeline, tokenizer.model, data, specials, earlier.trace)
            self._channel.submit(
                encoding_from(tokenizer, tracing),
                self._on_encoded,
                on_error=self._on_failure,
                after_seconds=_TYPING_PAUSE_SECONDS,
            )

        reach = self.bytes_in_view + _EXTRA_BYTES_IN_GLIMPSE
        glimpsing = glimpse_of(tokenizer.pipeline, tokenizer.model, data, specials, earlier.trace, reach)
        self._channel.submit(glimpsing, on_glimpse, on_error=self._on_failure)

    def _start_again(self) -> None:
        """Encode the text without using anything of the last encoding."""
        self._is_stale = True
        self.glimpse = None
        self._encode(history=None)

    def _encode(self, history: CountHistory | None) -> None:
        if project := self._workspace.project:
            job = encode_afresh(
                project.tokenizer,
                self.data,
                specials=self.recognises_specials,
                step=self._workspace.step,
                history=history,
            )
            self._channel.submit(job, self._on_encoded, on_error=self._on_failure)

    def _on_encoded(self, encoding: Encoding | None) -> None:
        self.encoding = encoding
        self.glimpse = None
        self._is_stale = False
        self.encoded.emit()

    def _on_failure(self, error: UserError) -> None:
        self._on_encoded(None)
        self._workspace.worker.failed.emit(error)
