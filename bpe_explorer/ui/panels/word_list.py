"""The table of the corpus's pieces, the most frequent first, each split into its tokens at the current step.

It stands at the foot of the corpus panel. The window calls the pieces words, as most of them are.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QModelIndex, Signal

from bpe_explorer.analysis.corpus_replay import CorpusReplay
from bpe_explorer.analysis.tokens.search import find_words
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.highlights import ChosenPair
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.cells import ChipsCell, NumberCell, PairMark, UnsplitCell
from bpe_explorer.ui.widgets.chip_table import ChipTable
from bpe_explorer.ui.widgets.searchable_table import SearchableTable
from bpe_explorer.ui.widgets.table_rows import Column, TableRow

_WORD = Column(
    "Word",
    "A word of the corpus, in its tokens at this step. Double-click to add it to your text.",
    share=1,
)
_COUNT = Column("Count", "How often the word occurs in the corpus")
_COLUMNS = (_WORD, _COUNT)

_MOST_TOKENS_IN_ROW = 24
_MOST_ROWS = 1_000_000
_MOST_BYTES_IN_WORD = 2000
_LONGEST_UNSPLIT_WORD = 40  # characters
_NO_PIECES: Ints = np.zeros(0, np.int64)


class _KeptCell(NamedTuple):
    """A piece's tokens, and the steps at which it has those same tokens."""

    cell: ChipsCell
    steps: range


class WordList(SearchableTable):
    """Lists the pieces that hold the text in the search box."""

    word_chosen = Signal(object)  # It carries the text of the piece that was double-clicked.

    def __init__(self, workspace: Workspace, facts: CorpusFacts) -> None:
        super().__init__(ChipTable("Words of the corpus", _COLUMNS, self._cells), "Search words")
        self._workspace = workspace
        self._facts = facts
        self._channel = Channel(workspace.worker, Priority.TYPING)
        self._corpus: PieceCounts | None = None
        self._piece_in_row = _NO_PIECES  # A piece is known by its index in the corpus.
        self._kept_cells: dict[int, _KeptCell] = {}  # The keys are pieces.

        self.search.textChanged.connect(self._find)
        self.table.token_clicked.connect(workspace.select)
        self.table.activated.connect(self._choose)
        workspace.project_changed.connect(self._take_corpus)
        workspace.step_changed.connect(self._follow_step)
        for signal in (workspace.selection_changed, facts.changed):
            signal.connect(self._refresh)

    def _take_corpus(self) -> None:
        self._kept_cells.clear()
        self._follow_step()

    def _follow_step(self) -> None:
        """List the pieces in which the next merge is counted. Only SuperBPE's change with the step."""
        project = self._workspace.project
        corpus = project.stats.pieces if project and project.stats else None
        if project and project.training:
            corpus = project.training.pieces_counted_for(self._workspace.step + 1)
        if corpus is not self._corpus:
            self._kept_cells.clear()
            self._corpus = corpus
            self._piece_in_row = _NO_PIECES
            self._channel.cancel()
            self._find()
        self._refresh()

    def _find(self) -> None:
        if self._corpus:
            self._channel.submit(at_once(find_words, self._corpus, self.search.text()), self._show)

    def _show(self, pieces: Ints) -> None:
        self._piece_in_row = pieces[:_MOST_ROWS]
        if self._corpus and len(pieces):
            highest_count = self._corpus.counts[pieces[0]]
            self.table.fit_column(_COLUMNS.index(_COUNT), f"{highest_count:,}")
        self._refresh()
        self.table.scrollToTop()

    def _refresh(self) -> None:
        project = self._workspace.project
        self.table.tokenizer = project.tokenizer if project else None
        self.table.highlights = self._workspace.highlights
        self.table.show_rows(len(self._piece_in_row), self._why_empty())

    def _why_empty(self) -> str:
        if self._channel.busy:
            return ""
        return "No word of the corpus contains that." if self._corpus else "There is no corpus."

    def _cells(self, row: int) -> TableRow:
        assert self._corpus
        piece = int(self._piece_in_row[row])
        count = NumberCell(f"{self._corpus.counts[piece]:,}")
        if not self._facts.replay:  # The pieces' tokens are still being worked out.
            return UnsplitCell(visible(self._bytes_of(piece), _LONGEST_UNSPLIT_WORD)), count
        replay = self._facts.replay
        if replay.first_stage and replay.first_stage.stats.pieces is self._corpus:
            replay = replay.first_stage
        cell = self._tokens_cell(replay, piece)
        if pair := self._workspace.chosen_pair:
            cell = replace(cell, pair_marks=self._marks_of(pair, replay, piece))
        return cell, count

    def _marks_of(self, pair: ChosenPair, corpus: CorpusReplay, piece: int) -> tuple[PairMark, ...]:
        """Return where the pair stands among a piece's tokens. It may start or end inside one of them."""
        step = self._workspace.step
        first, stop = corpus.opening_of(piece, max(step, pair.step), _MOST_TOKENS_IN_ROW)
        firsts, _ = corpus.replay.tokens_at(step, first, stop)
        edges = np.append(firsts, stop)
        runs = corpus.replay.runs_of_pair(pair.left, pair.right, pair.step, first, stop)
        starts, ends = np.interp(runs, edges, np.arange(len(edges))).tolist()
        return tuple(PairMark(start, end) for start, end in zip(starts, ends, strict=True))

    def _tokens_cell(self, replay: CorpusReplay, piece: int) -> ChipsCell:
        step = self._workspace.step
        kept = self._kept_cells.get(piece)
        if kept is None or step not in kept.steps:
            tokens, steps = replay.split_of(piece, step, _MOST_TOKENS_IN_ROW)
            kept = _KeptCell(ChipsCell.of(replay.stats.tokenizer, tokens), steps)
            self._kept_cells[piece] = kept
        return kept.cell

    def _bytes_of(self, piece: int) -> bytes:
        """Return the piece's bytes, or only the first of them if it is very long."""
        assert self._corpus
        data = self._corpus.pieces.part(piece, piece + 1).data
        return data[:_MOST_BYTES_IN_WORD].tobytes()

    def _choose(self, index: QModelIndex) -> None:
        piece = int(self._piece_in_row[index.row()])
        self.word_chosen.emit(utf8.to_text(self._bytes_of(piece)))
