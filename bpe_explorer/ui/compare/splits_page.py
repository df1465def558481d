"""Compare's Splits page shows the user's text as each row cuts it, and explains one boundary.

A row is one way to cut a text. An alignment is the text under all the rows, and its disputes are the
boundaries that only some rows have. A long text is shown one stretch at a time. An offset counts bytes.
"""

import numpy as np

from bpe_explorer.analysis.sentence import Aside, Quote, Sentence, Tokens
from bpe_explorer.compare.alignment import Alignment, align
from bpe_explorer.compare.rows import CutOrJoin
from bpe_explorer.compare.sheet import Sheet
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokens.display import counted, visible
from bpe_explorer.figures.comparison import comparison_figure
from bpe_explorer.ui.compare.aligned_view import AlignedView
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.compare.controls import line_of, splitter_of
from bpe_explorer.ui.compare.page import NO_ROWS, ComparePage
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.widgets.actions import action, button_for
from bpe_explorer.ui.widgets.containers import Holder, column_of
from bpe_explorer.ui.widgets.labels import ElidedLabel
from bpe_explorer.ui.widgets.prose import Problem, Prose, ProseTable

_STRETCH_BYTES = 1000
_BYTES_TO_FIND_A_SPACE = 40  # A stretch starts up to this much later, so that it starts at a space.
_QUOTED_BYTES = 12  # An explanation quotes this much on each side of its boundary.
_LONGEST_NAME = 40  # in characters
_KEPT_OF_LONG_NAME = 38


class SplitsPage(ComparePage):
    """From the top, it has the editor, the aligned rows, and each row's reason at the chosen boundary."""

    def __init__(self, comparison: Comparison, text: UserText) -> None:
        super().__init__(comparison)
        self._text = text
        self._explaining = comparison.activity.new_task()
        self._stretch = 0  # This is the index of the stretch on show.
        self.alignment: Alignment | None = None
        self.offset: int | None = None  # The chosen boundary is at this offset.

        self.view = AlignedView()
        self.caption = ElidedLabel(muted=True)
        self.reasons = Prose("Why each row cuts there, or does not", comparison.workspace)
        self.previous = action(self, "Previous difference", self._choose_previous_dispute)
        self.next = action(self, "Next difference", self._choose_next_dispute)
        self.earlier = action(self, "Earlier text", lambda: self._turn_to(self._stretch - 1))
        self.later = action(self, "Later text", lambda: self._turn_to(self._stretch + 1))
        self._stretch_buttons = [button_for(self.earlier), button_for(self.later)]
        self._lay_out()

        self.view.offset_clicked.connect(self.choose)
        self.view.previous_wanted.connect(self._choose_previous_dispute)
        self.view.next_wanted.connect(self._choose_next_dispute)
        text.edited.connect(self.refresh_if_shown)
        text.specials_toggled.connect(self.refresh_if_shown)
        text.cursor_moved.connect(self._follow_cursor)

    def _lay_out(self) -> None:
        self.editor_slot = Holder()
        line = line_of(self.caption, *self._stretch_buttons, button_for(self.previous), button_for(self.next))
        line.setStretchFactor(self.caption, 1)
        header = Holder()
        header.rows.addLayout(line)
        self.body.addWidget(
            splitter_of({self.editor_slot: 3, column_of(header, self.view): 10, self.reasons: 5})
        )

    @property
    def sheet(self) -> Sheet | None:
        return self.alignment.sheet() if self.alignment else None

    def offer_figure(self) -> FigureOffer:
        if not self.alignment:
            raise NoFigure("it needs some text and a row")
        colours = self.comparison.colours
        return FigureOffer(at_once(comparison_figure, self.alignment, self._start, self._stop, colours))

    # Aligning the text.

    def refresh(self) -> None:
        rows = self.comparison.rows
        if rows and self._text.data:
            job = align(rows, self._text.data, self._text.recognises_specials, earlier=self.alignment)
            self.task.run(job, self._show_alignment, self._show_error)
        else:
            self.task.drop()
            self.view.placeholder = "Type some text above." if rows else NO_ROWS
            self._show_alignment(None)

    def _show_alignment(self, alignment: Alignment | None) -> None:
        """Stay at the same place if only the rows have changed. Otherwise go to the editor's cursor."""
        is_same_text = bool(alignment and self.alignment and alignment.text == self.alignment.text)
        self.alignment = alignment
        cursor = self._text.cursor
        self._show_stretch(self._stretch if is_same_text else _stretch_at(self._aligned_text, cursor))
        if is_same_text and self.view.spot_of(self.offset):
            self.choose(self.offset)
        else:
            self._choose_dispute_near(cursor)

    def _show_error(self, error: UserError) -> None:
        self.view.placeholder = ""
        self._show_alignment(None)
        self.reasons.say(Problem(str(error)))

    @property
    def _aligned_text(self) -> bytes:
        """The text that is on show. The editor's may be newer."""
        return self.alignment.text if self.alignment else b""

    @property
    def _disputes(self) -> Ints:
        """The offsets of the disputes, in order."""
        return self.alignment.disputes if self.alignment else np.zeros(0, np.int64)

    # The stretch on show.

    @property
    def _start(self) -> int:
        return _start_of_stretch(self._aligned_text, self._stretch)

    @property
    def _stop(self) -> int:
        return _start_of_stretch(self._aligned_text, self._stretch + 1)

    def _show_stretch(self, stretch: int) -> None:
        self._stretch = stretch
        start = self._start
        stop = self._stop
        size = len(self._aligned_text)
        is_only_a_part = stop - start < size
        self.view.show_stretch(self.alignment, start, stop, self.comparison.colours)
        self.earlier.setEnabled(start > 0)
        self.later.setEnabled(stop < size)
        for button in self._stretch_buttons:
            button.setVisible(is_only_a_part)
        caption = _caption_of(self.alignment) if self.alignment else ""
        if is_only_a_part:
            caption = f"Bytes {start:,} to {stop:,} of {size:,}. {caption}"
        self.caption.setText(caption)

    def _turn_to(self, stretch: int) -> None:
        self._show_stretch(stretch)
        self.view.verticalScrollBar().setValue(0)
        self._choose_dispute_near(self._start)

    def _follow_cursor(self) -> None:
        is_up_to_date = self.alignment is not None and self.alignment.text is self._text.data
        if not self.isVisible() or not is_up_to_date:
            return
        stretch = _stretch_at(self._aligned_text, self._text.cursor)
        if stretch != self._stretch:
            self._show_stretch(stretch)
        self._choose_dispute_near(self._text.cursor)

    # The chosen boundary.

    def choose(self, offset: int | None) -> None:
        """Mark the boundary at this offset, and explain it. The two ends of the text count as None."""
        is_inside = offset is not None and 0 < offset < len(self._aligned_text)
        self.offset = offset if is_inside else None
        self._explaining.drop()
        if not self.alignment:
            self.reasons.say()
        elif self.offset is None:
            self.reasons.say(Aside("Click between two tokens, to read why each row cuts there or does not."))
        else:
            if not self._start <= self.offset <= self._stop:
                self._show_stretch(_stretch_at(self._aligned_text, self.offset))
            self._explaining.run(self.alignment.explain(self.offset), self._show_reasons)
        self.view.point_at(self.offset)
        self.previous.setEnabled(bool(np.any(self._disputes < self._position)))
        self.next.setEnabled(bool(np.any(self._disputes > self._position)))

    @property
    def _position(self) -> int:
        """The offset from which Previous and Next go."""
        return self._start if self.offset is None else self.offset

    def _choose_previous_dispute(self) -> None:
        index = self._disputes.searchsorted(self._position, "left") - 1
        if index >= 0:
            self.choose(int(self._disputes[index]))

    def _choose_next_dispute(self) -> None:
        index = self._disputes.searchsorted(self._position, "right")
        if index < len(self._disputes):
            self.choose(int(self._disputes[index]))

    def _choose_dispute_near(self, offset: int) -> None:
        """Choose the nearest dispute in the stretch on show, or nothing if it has none."""
        disputes = self._disputes
        on_show = disputes[disputes.searchsorted(self._start) : disputes.searchsorted(self._stop)]
        if len(on_show):
            distances = np.abs(on_show - offset)
            self.choose(int(on_show[distances.argmin()]))
        else:
            self.choose(None)

    def _show_reasons(self, answers: list[CutOrJoin]) -> None:
        assert self.alignment and self.offset
        lines = []
        for split, answer in zip(self.alignment.splits, answers, strict=True):
            verb = "cuts" if answer.is_cut else "joins"
            lines.append((Aside(_shortened(split.row.name)), Quote(verb), answer.why.unlinked()))
        place = _text_around(self.alignment.text, self.offset)
        self.reasons.say(Sentence(("At ", place)), ProseTable(lines))


def _start_of_stretch(text: bytes, stretch: int) -> int:
    """Return where a stretch starts: at a space if one is near, and never inside a character."""
    offset = min(len(text), stretch * _STRETCH_BYTES)
    if offset == 0:
        return 0
    space = text.find(b" ", offset, offset + _BYTES_TO_FIND_A_SPACE)
    if space >= 0:
        return space
    return utf8.character_start(text, offset)


def _stretch_at(text: bytes, offset: int) -> int:
    """Return the index of the stretch that has this offset."""
    if not text:
        return 0
    stretch = min(offset, len(text) - 1) // _STRETCH_BYTES
    if offset < _start_of_stretch(text, stretch):
        stretch -= 1
    return stretch


def _text_around(text: bytes, offset: int) -> Tokens:
    """Return a little of the text on each side of an offset, shown as two tokens."""
    start = utf8.character_start(text, max(0, offset - _QUOTED_BYTES))
    stop = utf8.character_start(text, offset + _QUOTED_BYTES)
    return Tokens((visible(text[start:offset]), visible(text[offset:stop])))


def _caption_of(alignment: Alignment) -> str:
    if len(alignment.splits) < 2:
        return "Add another row, to see where they disagree."
    has_other_ids = any(flags.any() for flags in alignment.other_ids)
    if len(alignment.disputes) == 0:
        if has_other_ids:
            return "The rows cut alike, but the tokens with dots under them have other ids."
        if alignment.has_unrelated_ids:
            return "The rows agree on every boundary, but their vocabularies are numbered differently."
        return "The rows agree on every boundary."
    caption = f"The rows disagree at {counted(len(alignment.disputes), 'place')}, marked in orange."
    if has_other_ids:
        caption += " Dots mark equal tokens with other ids."
    return caption


def _shortened(name: str) -> str:
    """Cut off the start of a long name. Its end is what tells it from the other rows of its tokenizer."""
    if len(name) <= _LONGEST_NAME:
        return name
    return f"…{name[-_KEPT_OF_LONG_NAME:]}"
