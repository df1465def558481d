"""Compare's Vocabularies page lists the tokens that two tokenizers share, and those that only one has.

Those three parts are the overlap. Each part is an array with a line for each token, and two columns: the
token's id in the first vocabulary, and its id in the second.
"""

from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QHBoxLayout

from bpe_explorer.analysis.tokens.search import tokens_with
from bpe_explorer.compare.overlap import FIRST_ID, SECOND_ID, Overlap, overlap_of
from bpe_explorer.compare.sheet import Sheet
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.compare.controls import SPARE_ROOM, line_of
from bpe_explorer.ui.compare.page import ComparePage
from bpe_explorer.ui.compare.row_choice import RowKind
from bpe_explorer.ui.compare.tokenizer_box import TokenizerBox
from bpe_explorer.ui.widgets.cells import ChipsCell, NumberCell
from bpe_explorer.ui.widgets.chip_table import ChipTable
from bpe_explorer.ui.widgets.containers import column_of
from bpe_explorer.ui.widgets.fields import search_box
from bpe_explorer.ui.widgets.labels import ElidedLabel
from bpe_explorer.ui.widgets.table_rows import Column, TableRow

_COLUMNS = (
    Column(
        "Token",
        "Tokens are matched by their text. BERT's “the” is “·the”, and its “##ing” is “ing”.",
        share=1,
    ),
    Column("First id", "The token's id in the first vocabulary"),
    Column("Second id", "The token's id in the second vocabulary"),
)
_FIRST_ID_COLUMN = 1
_SECOND_ID_COLUMN = 2
_WIDEST_ID = "1000000"
_NO_TOKENS: Ints = np.zeros((0, 2), np.int64)


class _Matches(NamedTuple):
    """The lines of each part of the overlap that match the search."""

    only_first: Ints
    shared: Ints
    only_second: Ints


class OverlapTable:
    """The heading and the table of one part. It has a column of ids for each vocabulary that it is in."""

    def __init__(self, title: str, in_first: bool, in_second: bool) -> None:
        self._title = title
        self._in_first = in_first
        self._ids = _NO_TOKENS
        self.heading = ElidedLabel(heading=True)
        self.table = ChipTable(title, _COLUMNS, self._cells_of)
        self.table.fit_column(_FIRST_ID_COLUMN, _WIDEST_ID if in_first else None)
        self.table.fit_column(_SECOND_ID_COLUMN, _WIDEST_ID if in_second else None)

    def show_tokens(self, ids: Ints, overlap: Overlap | None) -> None:
        self._ids = ids
        self.table.tokenizer = self._tokenizer_in(overlap) if overlap else None
        self.table.show_rows(0)  # This scrolls back to the top.
        self.table.show_rows(len(ids), "None." if overlap else "")
        self.heading.setText(f"{self._title}: {len(ids):,}" if overlap else self._title)

    def _tokenizer_in(self, overlap: Overlap) -> Tokenizer:
        """Return the tokenizer that spells this part's tokens. For the shared ones, that is the first."""
        return overlap.first.tokenizer if self._in_first else overlap.second.tokenizer

    def _cells_of(self, row: int) -> TableRow:
        assert self.table.tokenizer
        first_id = int(self._ids[row, FIRST_ID])
        second_id = int(self._ids[row, SECOND_ID])
        token = first_id if self._in_first else second_id
        return (
            ChipsCell.of(self.table.tokenizer, [token]),
            NumberCell(str(first_id)),
            NumberCell(str(second_id)),
        )


class VocabulariesPage(ComparePage):
    """Two boxes pick the tokenizers, and one search narrows all three tables."""

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._searching = comparison.activity.new_task()
        self._last_asked: object = None  # the two rows of the last job
        self.overlap: Overlap | None = None

        # As in the verdict above the page, the last two are compared until the user picks others.
        self.first = TokenizerBox("The first", default_index=-2)
        self.second = TokenizerBox("The second", default_index=-1)
        self.search = search_box("Search by text or id")
        self.summary = ElidedLabel()
        self.only_first = OverlapTable("Only in the first", in_first=True, in_second=False)
        self.shared = OverlapTable("Shared", in_first=True, in_second=True)
        self.only_second = OverlapTable("Only in the second", in_first=False, in_second=True)
        self._lay_out()

        self.first.activated.connect(self.refresh)
        self.second.activated.connect(self.refresh)
        self.search.textChanged.connect(self._start_search)

    def _lay_out(self) -> None:
        self.search.setMinimumWidth(170)
        self.body.addLayout(line_of("First", self.first, "Second", self.second, SPARE_ROOM, self.search))
        self.body.addWidget(self.summary)
        tables = QHBoxLayout()
        for part in (self.only_first, self.shared, self.only_second):
            tables.addWidget(column_of(part.heading, part.table), stretch=1)
        self.body.addLayout(tables, stretch=1)

    @property
    def sheet(self) -> Sheet | None:
        return self.overlap.sheet() if self.overlap else None

    def refresh(self) -> None:
        # The rows at another step go first, so that two different tokenizers are compared if there are two.
        offered = sorted(
            self.comparison.tokenizers, key=lambda ticked: ticked.choice.kind is not RowKind.STEP
        )
        self.first.offer(offered)
        self.second.offer(offered)
        if len(offered) < 2 or not self.first.current or not self.second.current:
            self.task.drop()
            self._last_asked = None
            self._take_overlap(None)
            return
        first = self.first.current.row
        second = self.second.current.row
        asked = (first, second, first.name, second.name)  # Rows that differ only in name are equal.
        if asked != self._last_asked:
            self._last_asked = asked
            self.task.run(overlap_of(first, second), self._take_overlap)

    def _take_overlap(self, overlap: Overlap | None) -> None:
        self.overlap = overlap
        if overlap:
            self.summary.setText(overlap.summary)
        else:
            self.summary.setText(
                "To compare vocabularies, add a second tokenizer on the left, or this one at another step."
            )
        # The old ids mean nothing to the new tokenizers, so the tables are empty until the search is done.
        self._show_matches(_Matches(_NO_TOKENS, _NO_TOKENS, _NO_TOKENS))
        self._start_search()

    def _start_search(self) -> None:
        self._searching.drop()
        if self.overlap:
            self._searching.run(at_once(_search, self.overlap, self.search.text()), self._show_matches)

    def _show_matches(self, matches: _Matches) -> None:
        self.only_first.show_tokens(matches.only_first, self.overlap)
        self.shared.show_tokens(matches.shared, self.overlap)
        self.only_second.show_tokens(matches.only_second, self.overlap)


def _search(overlap: Overlap, query: str) -> _Matches:
    """Return the tokens that match the query in either vocabulary. An empty query matches them all."""
    if not query:
        return _Matches(overlap.only_first, overlap.shared, overlap.only_second)
    found_in_first = tokens_with(overlap.first.tokenizer, query)
    found_in_second = tokens_with(overlap.second.tokenizer, query)

    def matching(part: Ints) -> Ints:
        is_found = np.isin(part[:, FIRST_ID], found_in_first) | np.isin(part[:, SECOND_ID], found_in_second)
        return part[is_found]

    return _Matches(matching(overlap.only_first), matching(overlap.shared), matching(overlap.only_second))
