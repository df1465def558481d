"""The editor's text under every row, and why they agree or not at the chosen boundary."""

import numpy as np

from bpe_explorer.analysis.sentence import Aside, Quote, Sentence, Tokens
from bpe_explorer.compare.alignment import Alignment, align
from bpe_explorer.compare.rows import CutOrJoin
from bpe_explorer.compare.sheet import Sheet
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.tokens.display import counted, visible
from bpe_explorer.figures.comparison import comparison_figure
from bpe_explorer.ui.compare.aligned_view import AlignedView
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.compare.page import NO_ROWS, ComparePage, controls, divided
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.widgets.actions import action, button_for
from bpe_explorer.ui.widgets.card import Slot, padded
from bpe_explorer.ui.widgets.labels import ElidedLabel
from bpe_explorer.ui.widgets.prose import Problem, Prose, ProseTable

STRETCH = 1000  # bytes on show at once
_AROUND = 12


class SplitsPage(ComparePage):
    def __init__(self, comparison: Comparison, text: UserText) -> None:
        super().__init__(comparison)
        self._text = text
        self._explaining = comparison.activity.task()
        self._stretch = 0
        self.alignment: Alignment | None = None
        self.offset: int | None = None
        self.editor_slot = Slot()
        self.view = AlignedView()
        self.caption = ElidedLabel(muted=True)
        self.reasons = Prose("Why each row cuts there, or does not", comparison.workspace)
        self.previous = action(self, "Previous difference", lambda: self._move(-1))
        self.next = action(self, "Next difference", lambda: self._move(1))
        self.earlier = action(self, "Earlier text", lambda: self._turn(-1))
        self.later = action(self, "Later text", lambda: self._turn(1))
        self._turners = [button_for(self.earlier), button_for(self.later)]
        header = Slot()
        line = controls(self.caption, *self._turners, button_for(self.previous), button_for(self.next))
        line.setStretch(0, 1)
        header.rows.addLayout(line)
        self.rows.addWidget(divided({self.editor_slot: 3, padded(header, self.view): 10, self.reasons: 5}))
        self.view.offset_clicked.connect(self.choose)
        self.view.move_wanted.connect(self._move)
        for signal in (text.edited, text.specials_toggled):
            signal.connect(self.refresh_if_shown)
        text.cursor_moved.connect(self._follow_cursor)

    @property
    def sheet(self) -> Sheet | None:
        return self.alignment.sheet() if self.alignment else None

    def offer_figure(self) -> FigureOffer:
        if not self.alignment:
            raise NoFigure("it needs some text and a row")
        start, stop = self.bounds
        return FigureOffer(at_once(comparison_figure, self.alignment, start, stop, self.comparison.colours))

    def refresh(self) -> None:
        text, rows = self._text, self.comparison.rows
        if rows and text.data:
            self.task.run(
                align(rows, text.data, text.recognises_specials, self.alignment), self._show, self._fail
            )
        else:
            self.task.drop()
            self.view.placeholder = "Type some text above." if rows else NO_ROWS
            self._show(None)

    def choose(self, offset: int | None) -> None:
        alignment = self.alignment
        self.offset = offset if alignment and offset and offset < len(alignment.text) else None
        self._explaining.drop()
        if alignment and self.offset:
            if not self.bounds[0] <= self.offset <= self.bounds[1]:
                self._show_stretch(self._stretch_at(self.offset))
            self._explaining.run(alignment.explain(self.offset), self._explain)
        else:
            self.reasons.say(
                *[Aside("Click between two tokens, to read why each row cuts there or does not.")]
                * bool(alignment)
            )
        self.view.point_at(self.offset)
        disputes = alignment.disputes if alignment else np.zeros(0)
        self.previous.setEnabled(bool((disputes < (self.offset or self.bounds[0])).any()))
        self.next.setEnabled(bool((disputes > (self.offset or self.bounds[0])).any()))

    @property
    def bounds(self) -> tuple[int, int]:
        """Of the bytes on show."""
        return self._edge(self._stretch), self._edge(self._stretch + 1)

    def _edge(self, stretch: int) -> int:
        """At a space, if one is near."""
        text = self.alignment.text if self.alignment else b""
        at = min(len(text), stretch * STRETCH)
        return max(utf8.character_start(text, at), text.find(b" ", at, at + 40)) if at else 0

    def _stretch_at(self, offset: int) -> int:
        stretch = min(offset, len(self.alignment.text if self.alignment else b"") - 1) // STRETCH
        return max(0, stretch - (offset < self._edge(stretch)))

    def _show(self, alignment: Alignment | None) -> None:
        is_same_text = bool(alignment and self.alignment and alignment.text == self.alignment.text)
        self.alignment = alignment
        self._show_stretch(self._stretch if is_same_text else self._stretch_at(self._text.cursor))
        self.choose(
            self.offset if is_same_text and self.view.spot_of(self.offset) else self._near(self._text.cursor)
        )

    def _fail(self, error: UserError) -> None:
        self.view.placeholder = ""
        self._show(None)
        self.reasons.say(Problem(str(error)))

    def _show_stretch(self, stretch: int) -> None:
        self._stretch, alignment = stretch, self.alignment
        (start, stop), size = self.bounds, len(alignment.text) if alignment else 0
        self.view.show_stretch(alignment, start, stop, self.comparison.colours)
        self.earlier.setEnabled(start > 0)
        self.later.setEnabled(stop < size)
        for button in self._turners:
            button.setVisible(stop - start < size)
        where = f"Bytes {start:,} to {stop:,} of {size:,}. " * (stop - start < size)
        self.caption.setText(where + _verdict(alignment) if alignment else "")

    def _near(self, offset: int) -> int | None:
        """The nearest disagreement on show."""
        start, stop = self.bounds
        disputes = self.alignment.disputes if self.alignment else np.zeros(0, np.int64)
        shown = disputes[disputes.searchsorted(start) : disputes.searchsorted(stop)]
        return int(shown[np.abs(shown - offset).argmin()]) if len(shown) else None

    def _follow_cursor(self) -> None:
        if self.isVisible() and self.alignment and self.alignment.text is self._text.data:
            if (stretch := self._stretch_at(self._text.cursor)) != self._stretch:
                self._show_stretch(stretch)
            self.choose(self._near(self._text.cursor))

    def _turn(self, by: int) -> None:
        self._show_stretch(self._stretch + by)
        self.view.verticalScrollBar().setValue(0)
        self.choose(self._near(self.bounds[0]))

    def _move(self, by: int) -> None:
        if self.alignment:
            disputes = self.alignment.disputes
            at = int(disputes.searchsorted(self.offset or self.bounds[0], "right" if by > 0 else "left")) - (
                by < 0
            )
            if 0 <= at < len(disputes):
                self.choose(int(disputes[at]))

    def _explain(self, answers: list[CutOrJoin]) -> None:
        assert self.alignment and self.offset
        text, offset = self.alignment.text, self.offset
        low, high = (utf8.character_start(text, at) for at in (max(0, offset - _AROUND), offset + _AROUND))
        place = Tokens((visible(text[low:offset]), visible(text[offset:high])))
        lines = [
            (Aside(_short(split.row.name)), Quote("cuts" if is_cut else "joins"), sentence.unlinked())
            for split, (is_cut, sentence) in zip(self.alignment.splits, answers, strict=True)
        ]
        self.reasons.say(Sentence(("At ", place)), ProseTable(lines))


def _verdict(alignment: Alignment) -> str:
    if len(alignment.splits) < 2:
        return "Add another row, to see where they disagree."
    if not len(alignment.disputes):
        return "They agree on every boundary."
    return f"They disagree at {counted(len(alignment.disputes), 'place')}, marked in orange."


def _short(name: str) -> str:
    return name if len(name) <= 40 else f"…{name[-38:]}"
