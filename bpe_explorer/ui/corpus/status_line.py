"""The line under the corpus's text. It says where the view is, and what the user is waiting for."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QHBoxLayout, QWidget

from bpe_explorer.corpus.browsing.stretches import Stretch
from bpe_explorer.ui.corpus.page_view import PageView
from bpe_explorer.ui.corpus.reading import CorpusReading
from bpe_explorer.ui.corpus.scrolling import Scrolling
from bpe_explorer.ui.widgets.actions import action, button_for
from bpe_explorer.ui.widgets.labels import ElidedLabel
from bpe_explorer.ui.widgets.text_direction import isolated

_PATIENCE_MILLISECONDS = 200  # A shorter wait is not worth a message.
_HINT = "Click a word to ask why."
_NOT_EXACT = [
    "Tokens here may be inexact: no sure cut between two tokens is near.",
    "Tokens here may be inexact.",
]


class StatusLine(QWidget):
    def __init__(self, reading: CorpusReading, view: PageView, scrolling: Scrolling) -> None:
        super().__init__()
        self._reading = reading
        self._view = view
        self._said = ""
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MILLISECONDS)
        self._is_waiting = False

        self.place = ElidedLabel()
        self.message = ElidedLabel(muted=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.stop = button_for(action(self, "Stop", scrolling.stop))
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.place)
        row.addWidget(self.message, stretch=1)
        row.addWidget(self.stop)
        self.stop.hide()

        self._patience.timeout.connect(self._show_message)
        reading.progress_changed.connect(self._follow_progress)
        reading.failed.connect(self.say)
        reading.opened.connect(self._forget_what_was_said)
        view.scroll_wanted.connect(self._forget_what_was_said)
        view.corpus_bar.actionTriggered.connect(self._forget_what_was_said)
        for signal in (scrolling.moved, reading.lines_counted, reading.page_encoded):
            signal.connect(self._show_place)

    def say(self, message: str) -> None:
        """Show a message until the user scrolls, or searches again."""
        self._said = message
        self._show_message()

    def _forget_what_was_said(self) -> None:
        self.say("")

    def _follow_progress(self) -> None:
        is_waiting = self._reading.progress is not None
        if is_waiting and not self._is_waiting:
            self._patience.start()
        self._is_waiting = is_waiting
        self._show_message()

    def _show_message(self) -> None:
        page = self._view.page
        shows_progress = self._is_waiting and not self._patience.isActive()
        self.stop.setVisible(shows_progress)
        if shows_progress:
            self.message.setText(str(self._reading.progress))
        elif self._said:
            self.message.setText(self._said)
        elif page and not page.tokens.is_exact:
            self.message.set_choices(_NOT_EXACT)
        else:
            self.message.set_choices([_HINT, ""])

    def _show_place(self) -> None:
        """Name the place of the cursor if that is in view, and else the top of the view."""
        page = self._view.page
        if not page:
            return
        top, bottom = self._view.span_in_view
        cursor = self._view.selection.start
        offset = cursor if top <= cursor < bottom else top
        stretch = page.layout.stretches[page.layout.index_at(offset)]
        line = self._line_of(stretch, page.layout.place_at(offset).offset)
        name = stretch.document.name
        _, _, short_name = name.rpartition("/")
        self.place.set_choices([f"{isolated(name)} · {line}", f"{isolated(short_name)} · {line}", line])
        self.place.setFixedWidth(min(self.place.width_needed, self.width() // 2))
        self._show_message()

    def _line_of(self, stretch: Stretch, offset: int) -> str:
        lines_before = self._reading.lines_before(stretch.place)
        if lines_before is None:
            return "counting the lines…"
        line = lines_before + stretch.line_at(offset)
        if not stretch.document.row:
            return f"line {line:,}"
        row = lines_before + stretch.document.row
        return f"row {row:,}" if row == line else f"row {row:,}, on line {line:,}"
