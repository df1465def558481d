"""The Step panel's second column: why one pair wins, with its count worked out from the words.

If the user chooses another pair, the column is about that one.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.next_pairs import Candidate
from bpe_explorer.analysis.sentence import Aside, Link, Sentence
from bpe_explorer.analysis.step import wording
from bpe_explorer.analysis.step.excerpt import chips_around_pair
from bpe_explorer.analysis.step.pair_words import PairWords, words_with_pair
from bpe_explorer.analysis.step.report import StepReport
from bpe_explorer.core.tokens.display import times
from bpe_explorer.ui.state.highlights import ChosenPair
from bpe_explorer.ui.state.phases import Phase
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.step.column import PhaseColumn, cell_of, room_in
from bpe_explorer.ui.step.fusion import Fusion
from bpe_explorer.ui.step.reports import MergeOnShow
from bpe_explorer.ui.widgets.cells import NumberCell, marks_under
from bpe_explorer.ui.widgets.chip_table import ChipTable
from bpe_explorer.ui.widgets.containers import Card
from bpe_explorer.ui.widgets.prose import Block, TallProse
from bpe_explorer.ui.widgets.table_rows import Column, TableRow

_WORD = Column("", "", share=1)
_TERM = Column("", "")
_COLUMNS = (_WORD, _TERM)
_LEAST_ROWS = 3
_TEXT_MARGIN = 6  # pixels
_ROWS_MEASURED = 20  # The terms' column is as wide as the widest term of this many rows.


class PickColumn(PhaseColumn):
    """`attach` is the action that gives a corpus to a tokenizer that has none."""

    def __init__(self, workspace: Workspace, attach: QAction) -> None:
        super().__init__(Phase.PICK)
        self._workspace = workspace
        self._attach = attach
        self._channel = Channel(workspace.worker, Priority.TYPING)
        self._shown: MergeOnShow | None = None
        self._words: PairWords | None = None
        self._is_about_choice = False

        self.fusion = Fusion()
        self.reasons = TallProse("Why this pair", workspace)
        self.reasons.document().setDocumentMargin(_TEXT_MARGIN)
        self.table = ChipTable("The words that hold the pair", _COLUMNS, self._cells)
        self.table.horizontalHeader().hide()
        self.table.setProperty("card", False)
        self.table.setFrameShape(QFrame.Shape.NoFrame)
        self.table.setToolTip("How often each word occurs, times how often it holds the pair")
        self._card = Card("The pick")
        self._card.rows.addWidget(self.fusion)
        self._card.rows.addWidget(self.reasons)
        self._card.rows.addWidget(self.table, stretch=1)
        self.rows.addWidget(self._card, stretch=1)
        self.table.token_clicked.connect(workspace.select)
        self.table.horizontalHeader().sectionResized.connect(self._cut_words_to_fit)

    def show_merge(self, shown: MergeOnShow, chosen: ChosenPair | None, is_slow: bool) -> None:
        if not self._shown or shown.report is not self._shown.report:
            self._words = None  # They may be of another corpus.
            self._cut_words_to_fit()
        self._shown = shown
        self._channel.cancel()
        self.table.tokenizer = shown.tokenizer
        if shown.tokenizer.model.kind.merges_by_score:
            self.rest_of_line.set_choices(["the pair with the best score", "the best score"])
        else:
            self.rest_of_line.set_choices(["the most frequent pair", "the most frequent", "the top one"])

        report = shown.report
        if report and chosen and not _is_the_leader(report, chosen):
            job = words_with_pair(report.corpus, chosen.left, chosen.right, chosen.step)
            self._channel.submit(job, partial(self._show_choice, report))
            return
        if shown.phase is Phase.COUNT or not shown.has_merge:
            self.fusion.show_nothing()
        else:
            self.fusion.show_merge(shown.tokenizer, shown.merge, shown.phase is Phase.REPLACE, is_slow)
        self._is_about_choice = chosen is not None
        if not report:
            self._say(self._without_counts(shown), words=None)
        elif shown.phase is Phase.COUNT and not chosen:
            self._say([Aside("Which pair will win? Click any pair to see where its count comes from.")], None)
        elif shown.phase is Phase.COUNT:
            self._show_choice(report, report.words)
        else:
            sentences = wording.why_picked(report)
            if overlaps := wording.note_on_overlaps(report):
                sentences.append(overlaps)
            if heading := wording.heading_of_sum(report):
                sentences.append(heading)
            self._say(sentences, report.words)

    def _show_choice(self, report: StepReport, words: PairWords) -> None:
        assert self._shown
        self._is_about_choice = True
        self.fusion.show_pair(report.tokenizer, words.left, words.right)
        if self._shown.phase is Phase.COUNT:  # The winner is not to be given away yet.
            self._say([_how_often(report, words)], words)
            return
        candidate = _candidate_for(report, words)
        sentences = wording.why_passed_over(report, candidate) if candidate else [_how_often(report, words)]
        way_back = Link("Show the top pair again", partial(self._workspace.choose_pair, None))
        self._say([*sentences, Sentence((way_back,))], words)

    def _without_counts(self, shown: MergeOnShow) -> list[Block]:
        if shown.is_counting:
            return []
        return [
            Sentence((wording.WHAT_A_CORPUS_ADDS,)),
            Sentence((Link("Attach a corpus…", self._attach.trigger),)),
        ]

    def _say(self, sentences: Sequence[Block], words: PairWords | None) -> None:
        blocks = list(sentences)
        if words and not words.is_phrase:
            blocks.append(wording.sum_of(words))
        self.reasons.say(*blocks)
        if words is not self._words:
            self._words = words
            self.table.scrollToTop()
        self._fill_table()

    def _fill_table(self) -> None:
        words = self._words
        terms = [wording.term_of(word) for word in words.first(_ROWS_MEASURED)] if words else []
        self.table.fit_column(_COLUMNS.index(_TERM), max(terms, key=len, default=""))
        row_count = len(words) if words else 0
        row_height = self.table.verticalHeader().defaultSectionSize()
        self.table.setMinimumHeight(min(row_count, _LEAST_ROWS) * row_height)
        self._cut_words_to_fit()

    def _cut_words_to_fit(self) -> None:
        self.table.show_rows(len(self._words) if self._words else 0)

    def _cells(self, row: int) -> TableRow:
        assert self._shown and self._shown.report and self._words
        room = room_in(self.table, _COLUMNS.index(_WORD))
        cell = cell_of(chips_around_pair(self._shown.report.corpus, self._words, row, room))
        if self._is_about_choice:
            cell = replace(cell, coloured=frozenset(), pair_marks=marks_under(cell.coloured))
        return cell, NumberCell(wording.term_of(self._words.at(row)))


def _is_the_leader(report: StepReport, chosen: ChosenPair) -> bool:
    return chosen == (report.words.left, report.words.right, report.words.step)


def _candidate_for(report: StepReport, words: PairWords) -> Candidate | None:
    """Return the candidate whose words these are, or None if their pair is not listed before the merge."""
    if words.step == report.step - 1:
        for candidate in report.candidates:
            if (candidate.left, candidate.right) == (words.left, words.right):
                return candidate
    return None


def _how_often(report: StepReport, words: PairWords) -> Sentence:
    return Sentence.of(
        "{when} this merge, {pair} occurs {often}.",
        when="After" if words.step == report.step else "Before",
        pair=naming.pair(report.tokenizer, words.left, words.right),
        often=times(words.total) + report.in_language,
    )
