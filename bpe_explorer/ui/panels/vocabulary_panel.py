"""Every token: searched, sorted and filtered."""

import numpy as np
from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QComboBox

from bpe_explorer.analysis.tokens.census import Census, Order, Trait, census_of, with_corpus
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.ui.state.asker import Asker
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.cells import ChipsCell, NumberCell, PhraseCell
from bpe_explorer.ui.widgets.chip_table import ChipTable, Column, TableRow
from bpe_explorer.ui.widgets.labels import ElidedLabel, named
from bpe_explorer.ui.widgets.searchable_table import SearchableTable

_COLUMNS = (
    Column("Id", "The token's id"),
    Column("Token", "Click a row for the token's story", share=0.6),
    Column("Bytes", "Its length"),
    Column("Step", "The first merge that makes it"),
    Column("Count", "How often it stands in the corpus, after the last merge"),
    Column("Notes", "What sets it apart", share=0.4),
)
_ORDERS: dict[str, tuple[Order | None, bool]] = {
    "By id": (None, False),
    "Last id first": (Order.ID, True),
    "Longest": (Order.LENGTH, True),
    "Shortest": (Order.LENGTH, False),
    "Earliest": (Order.STEP, False),
    "Latest": (Order.STEP, True),
    "Commonest": (Order.FREQUENCY, True),
    "Rarest": (Order.FREQUENCY, False),
}
_ORDER_BY_COLUMN = {0: 0, 2: 2, 3: 4, 4: 6}  # the first of two in `_ORDERS`
_MEANINGS = {
    Trait.PARTIAL: "with bytes that are only part of a character",
    Trait.UNREACHABLE: "whose own text does not encode to them",
    Trait.UNUSED: "that are nowhere in the corpus after the last merge",
    Trait.STEPPING_STONE: "of which later merges take nine in ten, or more",
}
_NOTES = {
    Trait.SPECIAL: "special or added",
    Trait.UNREACHABLE: "unreachable",
    Trait.STEPPING_STONE: "stepping stone",
    Trait.PARTIAL: "partial UTF-8",
}


class VocabularyPanel(SearchableTable):
    story_wanted = Signal()

    def __init__(self, workspace: Workspace, facts: CorpusFacts) -> None:
        super().__init__(ChipTable("Vocabulary", _COLUMNS, self._cells), "Text, id or /pattern/")
        self._workspace = workspace
        self._facts = facts
        self._describing = Asker(self, workspace.worker, self._ask)
        self._counting, self._finding = (Asker(self, workspace.worker) for _ in range(2))
        self._census: Census | None = None
        self._ids: Ints = np.zeros(0, np.int64)
        self.trait, self.script, self.order = (
            named(QComboBox(), name) for name in ("Kind", "Script", "Order")
        )
        self.summary = ElidedLabel(muted=True)
        self._lay_out()
        self.search.textChanged.connect(self._find)
        for box in (self.trait, self.script, self.order):
            box.currentIndexChanged.connect(self._find)
        self.table.horizontalHeader().sectionClicked.connect(self._sort_by)
        self.table.selectionModel().currentRowChanged.connect(self._choose)
        self.table.pressed.connect(self._choose)
        self.table.is_dimmed = self._is_yet_to_come
        workspace.project_changed.connect(self._forget)
        facts.changed.connect(self._ask)
        for signal in (workspace.step_changed, workspace.selection_changed):
            signal.connect(self._light)

    def _lay_out(self) -> None:
        self.trait.addItems(["All tokens", *Trait])
        self.script.addItem("Any script")
        self.order.addItems(list(_ORDERS))
        self.table.horizontalHeader().setSectionsClickable(True)
        for box, characters in ((self.trait, 13), (self.script, 8), (self.order, 9)):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(characters)
            box.setMaxVisibleItems(30)
            box.view().setMinimumWidth(180)
            self.header.addWidget(box)
        self.rows.addWidget(self.summary)

    def _forget(self) -> None:
        self._census = None
        for asker in (self._describing, self._counting, self._finding):
            asker.forget()
        self._show(self._ids[:0], "Reading the vocabulary…")
        self._ask()

    def _ask(self) -> None:
        project, census = self._workspace.project, self._census
        if not census and project and not self._workspace.growing:
            self._describing.ask(census_of, (project.tokenizer,), self._take)
        elif census and census.frequencies is None and self._facts.replay:
            self._counting.ask(with_corpus, (census, self._facts.replay), self._take)
        self._find()

    def _take(self, census: Census) -> None:
        self._census, tokenizer = census, census.tokenizer
        self.table.tokenizer = tokenizer
        widest = {
            0: f" {len(tokenizer.vocabulary)}",
            2: "",
            3: f"{tokenizer.last_step:,} " if tokenizer.last_step else None,
            4: None if census.frequencies is None else f"{census.frequencies.max():,} ",
        }
        for column, text in widest.items():
            self.table.fit_column(column, text)
        chosen = self.script.currentText()
        self.script.blockSignals(True)
        self.script.clear()
        self.script.addItems(["Any script", *census.scripts])
        self.script.setCurrentText(chosen)
        self.script.blockSignals(False)
        self._ask()

    def _find(self) -> None:
        if not (census := self._census):
            return
        trait = Trait(self.trait.currentText()) if self.trait.currentIndex() else None
        script = self.script.currentText() if self.script.currentIndex() else None
        order, descending = _ORDERS[self.order.currentText()]
        if census.frequencies is None and (
            order is Order.FREQUENCY or (trait and trait not in census.traits)
        ):
            has_corpus = self._workspace.project and self._workspace.project.stats
            self._finding.forget()
            self._show(self._ids[:0], "Counting…" if has_corpus else "That needs a corpus. Attach one.")
        else:
            arguments = self.search.text(), trait, script, order, descending
            self._finding.ask(census.find, arguments, self._show, self._refuse)

    def _refuse(self, error: UserError) -> None:
        self._show(self._ids[:0], str(error))

    def _show(self, ids: Ints, why_none: str = "No token matches that.") -> None:
        self._ids = ids
        self.table.show_rows(0)
        self.table.show_rows(len(ids), why_none)
        self.table.scrollToTop()
        meaning = next((text for trait, text in _MEANINGS.items() if trait == self.trait.currentText()), "")
        self.summary.setText(f"{counted(len(ids), 'token')} {meaning}" if self._census else "")
        self._light()

    def _cells(self, row: int) -> TableRow:
        census, token = self._census, int(self._ids[row])
        assert census
        tokenizer = census.tokenizer
        is_counted = census.frequencies is not None and not census.traits[Trait.SPECIAL][token]
        notes = (
            note for trait, note in _NOTES.items() if trait in census.traits and census.traits[trait][token]
        )
        return (
            NumberCell(str(token)),
            ChipsCell.of(tokenizer, [token]),
            NumberCell(f"{len(tokenizer.token(token).data):,}"),
            NumberCell(f"{step:,}" if (step := tokenizer.step_that_made(token)) else ""),
            NumberCell(
                f"{census.frequencies[token]:,}" if is_counted and census.frequencies is not None else ""
            ),
            PhraseCell(", ".join(notes)),
        )

    def _is_yet_to_come(self, row: int) -> bool:
        assert self._census
        return self._census.tokenizer.step_that_made(int(self._ids[row])) > self._workspace.step

    def _sort_by(self, column: int) -> None:
        if (first := _ORDER_BY_COLUMN.get(column)) is not None:
            self.order.setCurrentIndex(first + (self.order.currentIndex() == first))

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid():
            self._workspace.select(int(self._ids[index.row()]))
            self.story_wanted.emit()

    def _light(self) -> None:
        self.table.highlights = self._workspace.highlights
        self.table.viewport().update()
