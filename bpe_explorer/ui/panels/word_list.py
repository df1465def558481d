"""The corpus's pieces by frequency, each split as at the current step."""

import numpy as np
from PySide6.QtCore import Signal

from bpe_explorer.analysis.corpus_replay import CorpusReplay
from bpe_explorer.analysis.tokens.search import find_words
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.cells import ChipsCell, NumberCell, UnsplitCell
from bpe_explorer.ui.widgets.chip_table import ChipTable, Column, TableRow
from bpe_explorer.ui.widgets.searchable_table import SearchableTable

_COLUMNS = (
    Column(
        "Word",
        "A piece that the pre-tokenizer cut, in its tokens. Double-click to add it to your text.",
        share=1,
    ),
    Column("Count", "How often it occurs in the corpus"),
)
_MOST_CHIPS = 24
_MOST_ROWS = 1_000_000
_LONGEST_WORD = 2000


class WordList(SearchableTable):
    word_chosen = Signal(object)

    def __init__(self, workspace: Workspace, facts: CorpusFacts) -> None:
        super().__init__(ChipTable("Words of the corpus", _COLUMNS, self._cells), "Search words")
        self._workspace = workspace
        self._facts = facts
        self._channel = Channel(workspace.worker, Priority.TYPING)
        self._counted: PieceCounts | None = None
        self._found: Ints = np.zeros(0, np.int64)
        self._splits: dict[int, tuple[range, ChipsCell]] = {}  # by piece, with the steps for which each holds
        self.search.textChanged.connect(self._find)
        self.table.token_clicked.connect(workspace.select)
        self.table.activated.connect(lambda index: self._choose(index.row()))
        workspace.project_changed.connect(self._take_corpus)
        for signal in (workspace.step_changed, workspace.selection_changed, facts.changed):
            signal.connect(self._refresh)

    def enlarge(self, scale: float) -> None:
        self.table.scale_rows(scale)
        self._show(self._found)

    def _take_corpus(self) -> None:
        self._splits.clear()
        project = self._workspace.project
        counted = project.stats.pieces if project and project.stats else None
        if counted is not self._counted:
            self._counted, self._found = counted, self._found[:0]
            self._channel.cancel()
            self._find()
        self._refresh()

    def _find(self) -> None:
        if self._counted:
            self._channel.submit(at_once(find_words, self._counted, self.search.text()), self._show)

    def _show(self, found: Ints) -> None:
        self._found = found[:_MOST_ROWS]
        if self._counted and len(found):
            self.table.fit_column(1, f"{self._counted.counts[found[0]]:,}")
        self._refresh()
        self.table.scrollToTop()

    def _refresh(self) -> None:
        project = self._workspace.project
        self.table.tokenizer = project.tokenizer if project else None
        self.table.highlights = self._workspace.highlights
        empty = "No word of the corpus contains that." if self._counted else "There is no corpus."
        self.table.show_rows(len(self._found), "" if self._channel.busy else empty)

    def _cells(self, row: int) -> TableRow:
        assert self._counted
        piece, replay = int(self._found[row]), self._facts.replay
        word = self._split(replay, piece) if replay else UnsplitCell(visible(self._start_of(piece), 40))
        return word, NumberCell(f"{self._counted.counts[piece]:,}")

    def _split(self, replay: CorpusReplay, piece: int) -> ChipsCell:
        step = self._workspace.step
        if piece not in self._splits or step not in self._splits[piece][0]:
            tokens, steps = replay.split_of(piece, step, _MOST_CHIPS)
            self._splits[piece] = steps, ChipsCell.of(replay.stats.tokenizer, tokens)
        return self._splits[piece][1]

    def _start_of(self, piece: int) -> bytes:
        assert self._counted
        return self._counted.pieces.part(piece, piece + 1).data[:_LONGEST_WORD].tobytes()

    def _choose(self, row: int) -> None:
        self.word_chosen.emit(utf8.to_text(self._start_of(int(self._found[row]))))
