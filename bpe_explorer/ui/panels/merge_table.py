"""Every merge, in order. The current row is the step."""

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox

from bpe_explorer.analysis.tokens.search import find_merges, why_none
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import button_for
from bpe_explorer.ui.widgets.cells import ChipsCell, NumberCell
from bpe_explorer.ui.widgets.chip_table import ChipTable, Column, TableRow
from bpe_explorer.ui.widgets.searchable_table import SearchableTable

_COLUMNS = (
    Column("Step", "The order in which the merges were learned, and in which they fire"),
    Column("Pair", "The two tokens that are joined", share=0.55),
    Column("Token", "The new token", share=0.45),
    Column("Id", "The new token's id"),
    Column("Count", "How often the pair occurred in the corpus when its turn came"),
    Column(
        "Tie",
        "= marks a merge that tied with another pair and won by the tie rule, and “you” one that you forced",
    ),
    Column(
        "New", "“no” marks a merge that adds no token: an earlier one makes the same token from other parts"
    ),
    Column("Score", "The pair's count, divided by the product of its two tokens' counts. The highest wins."),
    Column("Kind", "“super” marks a supermerge, which joins whole words across the pre-tokenizer's cut"),
)


class MergeTable(SearchableTable):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(ChipTable("Merges", _COLUMNS, self._cells), "Search by text, id or #step")
        self._workspace = workspace
        self._channel = Channel(workspace.worker, Priority.TYPING)
        self._steps: Ints = np.zeros(0, np.int64)  # of each row
        self._following = False  # the table is being moved to the step, not the step to the table
        self.only_new = QCheckBox("New only")
        self.only_new.setToolTip("Hide the merges that add no token, and pass over them when stepping")
        self.only_new.hide()
        self.header.addWidget(self.only_new)
        self.only_new.toggled.connect(workspace.skip_repeats)
        workspace.skipping_changed.connect(self._find)
        self.table.is_dimmed = lambda row: bool(self._steps[row] > workspace.step)
        self.search.textChanged.connect(self._find)
        self.search.returnPressed.connect(lambda: self._go(self.table.rows.index(0, 0)))
        self.table.selectionModel().currentRowChanged.connect(self._go)
        self.table.pressed.connect(self._go)
        workspace.project_changed.connect(self._take_merges)
        workspace.step_changed.connect(self._follow_step)
        workspace.selection_changed.connect(self._follow_selection)

    def offer(self, story: QAction, *changes: QAction) -> None:
        """What can be asked of the current merge."""
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.table.addActions([story, *changes])
        self.table.activated.connect(lambda: story.trigger())
        for change in changes:
            self.header.addWidget(button_for(change))

    def _take_merges(self) -> None:
        project = self._workspace.project
        assert project
        self.table.tokenizer = tokenizer = project.tokenizer
        has_repeats = not tokenizer.model.merges.adds_token.all()
        widest = {
            0: f"{tokenizer.last_step:,}",
            3: f"{len(tokenizer.vocabulary):,}",
            4: f"{project.stats.counts.max(initial=0):,}" if project.stats else None,
            5: "you" if project.training else None,
            6: "no" if has_repeats else None,
            7: "0.00088" if project.training and project.training.part_counts is not None else None,
            8: "super" if tokenizer.model.second_pass else None,
        }
        # There is no room for both.
        widest[3] = None if widest[7] or widest[8] else widest[3]
        for column, text in widest.items():
            self.table.fit_column(column, text)
        self.only_new.setVisible(has_repeats)
        self._show(self._steps[self._steps <= project.tokenizer.last_step] if self.search.text() else None)
        if self.search.text():
            self._find()

    def _find(self) -> None:
        self._channel.cancel()
        if not self.search.text():
            self._show(None)
        elif project := self._workspace.project:
            self._channel.submit(at_once(find_merges, project.tokenizer, self.search.text()), self._show)

    def _show(self, found: Ints | None) -> None:
        self._steps = np.arange(1, self._workspace.last_step + 1) if found is None else found
        tokenizer = self.table.tokenizer
        if tokenizer and self._workspace.skips_repeats:
            self._steps = self._steps[tokenizer.model.merges.adds_token[self._steps - 1]]
        self.table.show_rows(len(self._steps), why_none(tokenizer, self.search.text()) if tokenizer else "")
        self._follow_step()
        if found is not None:
            self.table.scrollToTop()

    def _cells(self, row: int) -> TableRow:
        project, step = self._workspace.project, int(self._steps[row])
        assert project
        tokenizer, training = project.tokenizer, project.training
        return (
            NumberCell(f"{step:,}"),
            ChipsCell.of(tokenizer, tokenizer.merges[step - 1].tolist(), "+"),
            ChipsCell.of(tokenizer, [tokenizer.id_made_at(step)]),
            NumberCell(str(tokenizer.id_made_at(step))),
            NumberCell(f"{project.stats.counts[step - 1]:,}" if project.stats else ""),
            NumberCell(
                ""
                if not training
                else "you"
                if training.forced[step - 1]
                else "=" * int(training.tied[step - 1])
            ),
            NumberCell("" if tokenizer.model.merges.adds_token[step - 1] else "no"),
            NumberCell(
                f"{training.score_at(step):.2g}" if training and training.part_counts is not None else ""
            ),
            NumberCell("super" if tokenizer.model.merges.crosses[step - 1] else ""),
        )

    def _index_of(self, step: int) -> QModelIndex:
        rows = np.flatnonzero(self._steps == step)
        return self.table.rows.index(int(rows[0]), 0) if len(rows) else QModelIndex()

    def _go(self, index: QModelIndex) -> None:
        if index.isValid() and not self._following:
            self._workspace.go_to_merge(int(self._steps[index.row()]))

    def _follow_step(self) -> None:
        index = self._index_of(self._workspace.step)
        if index.row() != self.table.currentIndex().row() or not self.table.underMouse():
            self._following = True
            self.table.setCurrentIndex(index)
            self._following = False
            self.table.scrollTo(
                index if self._workspace.step else self._index_of(1), ChipTable.ScrollHint.PositionAtCenter
            )
        self._light()

    def _follow_selection(self) -> None:
        project, selected = self._workspace.project, self._workspace.selected
        if project and selected is not None:
            self.table.scrollTo(self._index_of(project.tokenizer.step_that_made(selected)))
        self._light()

    def _light(self) -> None:
        self.table.highlights = self._workspace.highlights
        self.table.viewport().update()
