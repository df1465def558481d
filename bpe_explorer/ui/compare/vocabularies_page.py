"""Two vocabularies: the tokens that they share, and those only in each."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QHBoxLayout, QLineEdit

from bpe_explorer.analysis.tokens.search import tokens_with
from bpe_explorer.compare.overlap import Overlap, overlap_of
from bpe_explorer.compare.sheet import Sheet
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.compare.entries import RowKind
from bpe_explorer.ui.compare.page import ComparePage, TokenizerBox, controls
from bpe_explorer.ui.widgets.card import padded
from bpe_explorer.ui.widgets.cells import ChipsCell, NumberCell
from bpe_explorer.ui.widgets.chip_table import ChipTable, Column, TableRow
from bpe_explorer.ui.widgets.labels import ElidedLabel

_COLUMNS = (
    Column(
        "Token",
        "Tokens are matched by their text. BERT's “the” is “·the”, and its “##ing” is “ing”.",
        share=1,
    ),
    Column("First id", "Its id in the first vocabulary"),
    Column("Second id", "Its id in the second"),
)
_PARTS = ("Only in the first", "Shared", "Only in the second")
_SPELLED_BY = (0, 0, 1)  # for each part: the first vocabulary, or the second


class VocabulariesPage(ComparePage):
    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._finding = comparison.activity.task()
        self._asked: object = None
        self._parts: list[Ints] = []
        self.overlap: Overlap | None = None
        self.first, self.second = TokenizerBox("The first", 0), TokenizerBox("The second", 1)
        self.search = QLineEdit(placeholderText="Search by text or id", clearButtonEnabled=True)
        self.summary = ElidedLabel()
        self.headings = [ElidedLabel(heading=True) for _ in _PARTS]
        self.tables = [ChipTable(name, _COLUMNS, partial(self._cells, at)) for at, name in enumerate(_PARTS)]
        self._lay_out()
        for box in (self.first, self.second):
            box.activated.connect(self.refresh)
        self.search.textChanged.connect(self._find)

    @property
    def sheet(self) -> Sheet | None:
        return self.overlap.sheet() if self.overlap else None

    def refresh(self) -> None:
        offered = sorted(self.comparison.tokenizers, key=lambda each: each[0].kind is RowKind.STEP)
        for box in (self.first, self.second):
            box.offer(offered)
        if len(offered) < 2 or not self.first.current or not self.second.current:
            self.task.drop()
            self._asked = None
            self._take(None)
            return
        first, second = self.first.current[1], self.second.current[1]
        if (asked := (first, second, first.name, second.name)) != self._asked:
            self._asked = asked
            self.task.run(overlap_of(first, second), self._take)

    def _lay_out(self) -> None:
        self.search.setMinimumWidth(170)
        self.search.setProperty("search", True)
        self.search.setAccessibleName(self.search.placeholderText())
        self.rows.addLayout(controls("First", self.first, "Second", self.second, None, self.search))
        self.rows.addWidget(self.summary)
        lists = QHBoxLayout()
        for at, (heading, table) in enumerate(zip(self.headings, self.tables, strict=True)):
            table.fit_column(1, "1000000" if at < 2 else None)
            table.fit_column(2, "1000000" if at > 0 else None)
            lists.addWidget(padded(heading, table), 1)
        self.rows.addLayout(lists, 1)

    def _take(self, overlap: Overlap | None) -> None:
        self.overlap = overlap
        self.summary.setText(
            overlap.summary
            if overlap
            else "This takes two tokenizers, or one at two steps. Add one on the left."
        )
        self._show([np.zeros((0, 2), np.int64)] * len(_PARTS))
        self._find()

    def _find(self) -> None:
        self._finding.drop()
        if self.overlap:
            self._finding.run(at_once(_matching, self.overlap, self.search.text()), self._show)

    def _show(self, parts: list[Ints]) -> None:
        self._parts = parts
        for at, (heading, table) in enumerate(zip(self.headings, self.tables, strict=True)):
            table.tokenizer = (
                (self.overlap.first, self.overlap.second)[_SPELLED_BY[at]].tokenizer if self.overlap else None
            )
            table.show_rows(0)
            table.show_rows(len(parts[at]), "None." * bool(self.overlap))
            heading.setText(f"{_PARTS[at]}: {len(parts[at]):,}" if self.overlap else _PARTS[at])

    def _cells(self, part: int, row: int) -> TableRow:
        ids, tokenizer = self._parts[part][row].tolist(), self.tables[part].tokenizer
        assert tokenizer
        return (
            ChipsCell.of(tokenizer, [ids[_SPELLED_BY[part]]]),
            NumberCell(str(ids[0])),
            NumberCell(str(ids[1])),
        )


def _matching(overlap: Overlap, query: str) -> list[Ints]:
    parts = [overlap.only_first, overlap.shared, overlap.only_second]
    if not query:
        return parts
    first, second = (tokens_with(row.tokenizer, query) for row in (overlap.first, overlap.second))
    return [part[np.isin(part[:, 0], first) | np.isin(part[:, 1], second)] for part in parts]
