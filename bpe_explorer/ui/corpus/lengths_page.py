"""The Lengths page of the Corpus tab: how many tokens each document of the corpus, or of a data set, has."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QLineEdit, QPushButton, QVBoxLayout

from bpe_explorer.analysis.sentence import Aside, Link, Part, Sentence
from bpe_explorer.compare.lengths.encoding import EncodingChoices
from bpe_explorer.compare.lengths.jobs import count_lengths, ids_of_document
from bpe_explorer.compare.lengths.result import (
    FIELDS,
    DocumentLengths,
    DocumentOrder,
    check_context,
)
from bpe_explorer.compare.pricing import read_context
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress, at_once
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.corpus.corpus import STANDARD_INPUT, ChoiceNeeded, Corpus
from bpe_explorer.figures.charts import lengths_figure
from bpe_explorer.figures.length_plot import length_plot
from bpe_explorer.project.project import Project
from bpe_explorer.ui.corpus.document_view import DocumentView
from bpe_explorer.ui.corpus.length_chart import LengthChart
from bpe_explorer.ui.dialogs.files import ask_for_file
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure, name_in_caption
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.cells import NumberCell, PhraseCell
from bpe_explorer.ui.widgets.chip_table import ChipTable
from bpe_explorer.ui.widgets.containers import Holder
from bpe_explorer.ui.widgets.labels import named, plain_label
from bpe_explorer.ui.widgets.progress_line import ProgressLine
from bpe_explorer.ui.widgets.prose import Block, Problem, ProseTable, TallProse
from bpe_explorer.ui.widgets.scrolling_column import FlexibleRoom, ScrollingColumn
from bpe_explorer.ui.widgets.table_rows import Column, TableRow

_SPACING = 6  # pixels
_PAUSE_MILLISECONDS = 600  # A context's size is read after such a pause in the typing.
_FEWEST_LINES = 12  # of the table, and of the document
_MEASURES = [Column(field.title, field.tip, share=0 if field.holds_numbers else 1) for field in FIELDS]
_CUT_OFF = Column("Cut off", "How many of its tokens do not fit in the context")
_COLUMNS = [*_MEASURES, _CUT_OFF]
_INVITATION = (
    "Open a data set, to see how many tokens each of its rows has. It can be JSON Lines, JSON, CSV "
    "or Parquet, with a text or a conversation in each row."
)
_ABOUT_FIELDS = " Type its name in the Field box. To count several as one row, put + between their names."
_WHY_NO_ROWS = {
    DocumentOrder.COSTLIEST: "Every document is empty.",
    DocumentOrder.LOSING: "No document has an unknown token.",
}


@dataclass(frozen=True, eq=False)
class _Counted:
    """The lengths of a data set, with all the sorting done on the background thread."""

    choices: EncodingChoices
    corpus: Corpus
    lengths: DocumentLengths
    rankings: dict[DocumentOrder, Ints]
    rising_lengths: Ints


class LengthsPage(ScrollingColumn):
    """It starts to count only while it is on show."""

    def __init__(self, workspace: Workspace, preferences: Preferences) -> None:
        super().__init__()
        self._workspace = workspace
        self._preferences = preferences
        self._counting = Channel(workspace.worker, Priority.TASK)
        self._fetching = Channel(workspace.worker, Priority.TASK)
        self._data_set: Corpus | None = None  # It is measured in place of the tokenizer's corpus.
        self._asked: tuple[EncodingChoices, Corpus] | None = None
        self._counted: _Counted | None = None
        self._chosen: tuple[str, Ints] | None = None  # the name and the ids of the document on show
        self._context_size: int | None = None
        self._context_problem = ""  # It says why the text in the box is no size.

        self.open = QPushButton("Open a Data Set…")
        self.field = named(QLineEdit(placeholderText="Field"), "The field with the text or the conversation")
        self.context = named(QLineEdit(placeholderText="such as 8192"), "The context's size in tokens")
        self._typing_pause = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self.specials = QCheckBox("Special tokens")
        self.template = QCheckBox("Template")
        self.progress = ProgressLine()
        self.summary = TallProse("The documents' lengths", workspace)
        self.chart = LengthChart()
        self.ranking = named(QComboBox(), "Which documents to list")
        self.table = ChipTable("The documents", _COLUMNS, self._cells_of)
        self.document = DocumentView(workspace)
        self._details = Holder()
        self._set_up_controls()
        self._lay_out()

        self.open.clicked.connect(self._open_data_set)
        self.context.editingFinished.connect(self._take_context)
        self.context.textEdited.connect(lambda: self._typing_pause.start())
        self._typing_pause.timeout.connect(self._take_context)
        self.ranking.currentIndexChanged.connect(self._show_ranking)
        self.chart.x_chosen.connect(self._choose_bar)
        self.table.selectionModel().currentRowChanged.connect(lambda now, _: self._choose_row(now.row()))
        self.table.clicked.connect(lambda index: self._choose_row(index.row()))
        self.table.clicked.connect(self._scroll_to_document)
        for changed in (self.field.editingFinished, self.specials.toggled, self.template.toggled):
            changed.connect(self._ask)
        workspace.project_changed.connect(self._ask)

    @property
    def is_counting(self) -> bool:
        return self._counting.busy

    def stop(self) -> None:
        if self.is_counting:
            self._clear(Sentence(("The counting was stopped. ", *self._links().parts)))

    def offer_figure(self, project: Project) -> FigureOffer:
        """Offer the histogram, with the summary as its caption."""
        counted = self._counted
        if not counted:
            raise NoFigure("nothing has been counted yet")
        context = self._context_size
        caption = (
            f"{counted.corpus.name} under {name_in_caption(project)}: {counted.lengths.summary(context)}"
        )
        return FigureOffer(at_once(lengths_figure, length_plot(counted.rising_lengths, context), caption))

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self._ask()

    def _set_up_controls(self) -> None:
        self.open.setToolTip("Measure another file with this tokenizer. The corpus stays as it is.")
        self.field.setToolTip(
            "The field with the text or the conversation. Join several like this: prompt + completion"
        )
        self.specials.setToolTip("Recognise special tokens in the texts. In conversations they always are.")
        self.template.setToolTip("Count the tokens that the tokenizer puts around a text, such as [CLS]")
        self.context.setToolTip("The most tokens that the model takes, such as 8192, or 128k for 128,000")
        self.ranking.addItems(list(DocumentOrder))

    def _lay_out(self) -> None:
        controls = QHBoxLayout()
        controls.setSpacing(_SPACING)
        for widget in (
            self.open,
            self.field,
            plain_label("Context"),
            self.context,
            self.specials,
            self.template,
        ):
            controls.addWidget(widget)
        controls.addStretch(1)
        listing = QVBoxLayout()
        listing.addWidget(self.ranking)
        listing.addLayout(FlexibleRoom(self.table, _FEWEST_LINES))
        chosen = QVBoxLayout()
        chosen.addWidget(self.document.title)
        chosen.addLayout(FlexibleRoom(self.document, _FEWEST_LINES))
        documents = QHBoxLayout()
        documents.addLayout(listing, stretch=1)
        documents.addLayout(chosen, stretch=1)
        self._details.rows.setSpacing(_SPACING)
        self._details.rows.addWidget(self.chart, stretch=2)
        self._details.rows.addLayout(documents, stretch=3)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(0)
        self.column.addLayout(controls)
        self.column.addWidget(self.progress)
        self.column.addWidget(self.summary)
        self.column.addWidget(self._details, stretch=1)
        self.column.addStretch(0)

    # Counting.

    def _open_data_set(self) -> None:
        path = ask_for_file(self, "Open a Data Set", self._preferences.usual_folder())
        if path:
            self._measure(Corpus.of_files([path]))

    def _measure(self, data_set: Corpus | None) -> None:
        self._data_set = data_set
        self.field.clear()
        self._count_again()

    def _count_again(self) -> None:
        self._asked = None
        self._ask()

    def _ask(self) -> None:
        """Count the documents, unless that has been asked for already."""
        if not self.isVisible():
            return
        project = self._workspace.project
        corpus = self._data_set or (project.corpus if project else None)
        if not project or not corpus or STANDARD_INPUT in corpus.paths:
            self._asked = None
            self._clear(Aside(_INVITATION))
            return
        if column := self.field.text().strip():
            corpus = corpus.with_sources([replace(source, column=column) for source in corpus.sources])
        choices = EncodingChoices(project.tokenizer, self.specials.isChecked(), self.template.isChecked())
        asked = (choices, corpus)
        if asked == self._asked:
            return
        self._asked = asked
        self._clear(Sentence((f"Counting the tokens of {corpus.name}… ", Link("Stop", self.stop))))
        self._counting.submit(_count(*asked), self._show_counted, self._show_progress, self._show_failure)

    def _clear(self, *blocks: Block) -> None:
        self._counting.cancel()
        self._fetching.cancel()
        self.table.show_rows(0)
        self._counted = None
        self._chosen = None
        self.progress.show_fraction(None)
        self._details.hide()
        self.summary.say(*blocks)

    def _show_progress(self, progress: Progress) -> None:
        self.progress.show_fraction(progress.fraction)

    def _show_failure(self, error: UserError) -> None:
        names_fields = isinstance(error, ChoiceNeeded) and "--column" in error.option
        advice = _ABOUT_FIELDS if names_fields else ""
        self._clear(Problem(f"{error}{advice}"), self._links())

    def _links(self) -> Sentence:
        parts: list[Part] = [Link("Count again", self._count_again)]
        project = self._workspace.project
        if self._data_set and project and project.corpus:
            parts += [Aside(" · "), Link("Back to the corpus", partial(self._measure, None))]
        return Sentence(tuple(parts))

    # The answer.

    def _take_context(self) -> None:
        self._typing_pause.stop()
        self._context_size = None
        self._context_problem = ""
        try:
            size = read_context(self.context.text())
            check_context(size)
            self._context_size = size
        except UserError as error:
            self._context_problem = str(error)
        self._show_for_context()

    @property
    def _listed(self) -> Ints:
        assert self._counted
        return self._counted.rankings[DocumentOrder(self.ranking.currentText())]

    @property
    def _why_no_rows(self) -> str:
        return _WHY_NO_ROWS.get(DocumentOrder(self.ranking.currentText()), "")

    def _show_counted(self, counted: _Counted) -> None:
        self._counted = counted
        self.progress.show_fraction(None)
        self._details.show()
        self.document.show_message(Aside("Click a row, or a bar, to see that document in its tokens."))
        self._show_for_context()
        self._show_ranking()

    def _show_for_context(self) -> None:
        if not self._counted:
            return
        lengths = self._counted.lengths
        blocks: list[Block] = [
            Sentence((f"{self._counted.corpus.name}: {lengths.summary(self._context_size)}",))
        ]
        if self._context_problem:
            blocks.insert(0, Problem(self._context_problem))
        percents: list[Part | int] = [Aside("Percentile"), *lengths.percentiles]
        blocks.append(ProseTable([percents, [Aside("Tokens"), *lengths.percentiles.values()]]))
        blocks.append(Sentence((*[Aside(f"{note} ") for note in lengths.notes], *self._links().parts)))
        self.summary.say(*blocks)
        self.chart.show_plot(length_plot(self._counted.rising_lengths, self._context_size))
        self.table.show_rows(len(self._listed), self._why_no_rows)
        self._fit_columns()
        if self._chosen:
            self._show_document(*self._chosen)

    def _show_ranking(self) -> None:
        if not self._counted:
            return
        self.table.show_rows(0)  # This forgets the current row.
        self.table.show_rows(len(self._listed), self._why_no_rows)

    def _fit_columns(self) -> None:
        assert self._counted
        lengths = self._counted.lengths
        widest = f"{max(lengths.sizes.max(), lengths.tokens.max(), lengths.lines.max()):,}"
        for number, column in enumerate(_COLUMNS):
            if not column.share:
                self.table.fit_column(number, widest)
        if self._context_size is None:
            self.table.fit_column(_COLUMNS.index(_CUT_OFF), None)

    def _cells_of(self, row: int) -> TableRow:
        assert self._counted
        index = int(self._listed[row])
        file, *numbers = self._counted.lengths.values_of(index)
        cells = [NumberCell(field.shown(number)) for field, number in zip(FIELDS[1:], numbers, strict=True)]
        tokens = int(self._counted.lengths.tokens[index])
        cut_off = ""
        if self._context_size and tokens > self._context_size:
            cut_off = f"{tokens - self._context_size:,}"
        return (PhraseCell(str(file)), *cells, NumberCell(cut_off))

    # One document.

    def _choose_row(self, row: int) -> None:
        if self._counted and row >= 0:
            self._fetch(self._counted, int(self._listed[row]))

    def _choose_bar(self, x: float) -> None:
        """Show the longest document of the bar at `x`."""
        box = self.chart.box_at(x)
        counted = self._counted
        if not counted or not box:
            return
        count_up_to_bar = np.searchsorted(counted.rising_lengths, int(box.right))
        count_longer = len(counted.lengths) - count_up_to_bar
        self._fetch(counted, int(counted.rankings[DocumentOrder.LONGEST][count_longer]))
        self._scroll_to_document()

    def _scroll_to_document(self) -> None:
        self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())

    def _fetch(self, counted: _Counted, index: int) -> None:
        name = counted.lengths.name_of(index)
        self._chosen = None
        self.document.show_message(Aside(f"Reading {name}…"))
        self._fetching.submit(
            ids_of_document(counted.choices, counted.corpus, counted.lengths, index),
            partial(self._show_document, name),
            on_error=lambda error: self.document.show_message(Problem(str(error))),
        )

    def _show_document(self, name: str, ids: Ints) -> None:
        assert self._counted
        self._chosen = (name, ids)
        self.document.show_document(name, self._counted.choices.tokenizer, ids, self._context_size)


def _count(choices: EncodingChoices, corpus: Corpus) -> Job[_Counted]:
    lengths = yield from count_lengths(choices, corpus)
    _ = lengths.percentiles  # They are kept, so the window's thread need not work them out.
    rankings = {}
    for ranking in DocumentOrder:
        yield None
        rankings[ranking] = lengths.ranked(ranking)
    return _Counted(choices, corpus, lengths, rankings, np.sort(lengths.tokens))
