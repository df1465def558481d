"""The merge table, which lists every merge in order.

Its current row is the current step: choosing a row goes to that step, and a change of step moves the row.
"""

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QCheckBox

from bpe_explorer.analysis.tokens.search import find_merges, why_none
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.training.result import Training
from bpe_explorer.project.project import Project
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.actions import button_for
from bpe_explorer.ui.widgets.cells import ChipsCell, NumberCell, PhraseCell
from bpe_explorer.ui.widgets.chip_table import ChipTable
from bpe_explorer.ui.widgets.searchable_table import SearchableTable
from bpe_explorer.ui.widgets.table_rows import Column, TableRow

_STEP = Column("Step", "The order in which the merges were learned, and in which they fire")
_PAIR = Column("Pair", "The two tokens that are joined", share=0.57)
_TOKEN = Column("Token", "The new token", share=0.43)
_ID = Column("Id", "The new token's id")
_COUNT = Column("Count", "How often the pair occurred in the corpus when its turn came")
_TIE = Column(
    "Tie",
    "= marks a merge that tied with another pair and won by the tie rule, and “you” one that you forced",
)
_NEW = Column(
    "New", "“no” marks a merge that adds no token: an earlier one makes the same token from other parts"
)
_SCORE = Column(
    "Score", "The pair's count, divided by the product of its two tokens' counts. The highest wins."
)
_KIND = Column("Kind", "“super” marks a supermerge, which joins whole words across the pre-tokenizer's cut")
_STAGE = Column("Stage", "SuperBPE learns its first stage inside words, and its second across the spaces too")
_LANGUAGE = Column(
    "Language",
    "The language that was costliest, and so chose the pair that is most frequent in its own source",
)
_COLUMNS = (_STEP, _PAIR, _TOKEN, _ID, _COUNT, _TIE, _NEW, _SCORE, _KIND, _STAGE, _LANGUAGE)

_LONGEST_LANGUAGE = 12  # characters
_MERGES_MEASURED = 40  # This many, spread over the whole list, say how wide a pair and a token can be.
_WIDEST_CHIPS = 210  # pixels before the zoom. A few very long tokens must not cost every row its columns.


class MergeTable(SearchableTable):
    """Lists the merges that match the search box. Those after the current step are dimmed."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(ChipTable("Merges", _COLUMNS, self._cells), "Search by text, id or #step")
        self._workspace = workspace
        self._channel = Channel(workspace.worker, Priority.TYPING)
        self._step_in_row: Ints = np.zeros(0, np.int64)
        self._is_following = False  # The row is being moved to the step, so it must not move the step.
        self.table.is_dimmed = self._is_yet_to_come

        self.only_new = QCheckBox("New only")
        self.only_new.setToolTip("Hide the merges that add no token, and pass over them when stepping")
        self.only_new.hide()
        self.header.addWidget(self.only_new)

        self.only_new.toggled.connect(workspace.skip_repeats)
        self.search.textChanged.connect(self._find)
        self.search.returnPressed.connect(self._go_to_first_row)
        self.table.selectionModel().currentRowChanged.connect(self._go_to_row)
        self.table.pressed.connect(self._go_to_row)
        workspace.skipping_changed.connect(self._find)
        workspace.project_changed.connect(self._take_project)
        workspace.step_changed.connect(self._follow_step)
        workspace.selection_changed.connect(self._follow_selection)
        theme.on_change(self._fit_columns)

    def offer(self, story: QAction, *changes: QAction) -> None:
        """Put actions on the current merge into the context menu.

        A double click also triggers `story`, and each of `changes` also gets a button.
        """
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.table.addActions([story, *changes])
        self.table.activated.connect(lambda: story.trigger())
        for change in changes:
            self.header.addWidget(button_for(change))

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_columns()
        self.table.scrollTo(self.table.currentIndex())

    def _fit_columns(self) -> None:
        """Size the columns. Where the chips would be cut short, leave out the ids, and then the new tokens.

        A chip's tooltip still gives its id, and a pair still spells its token.
        """
        project = self._workspace.project
        if not project:
            return
        table = self.table
        for column, widest in _widest_texts(project).items():
            table.fit_column(_COLUMNS.index(column), widest)
        wanted = _width_for_chips(project.tokenizer)
        # The columns must not depend on whether the scroll bar has appeared yet.
        if table.viewport().width() == table.maximumViewportSize().width():
            wanted += table.verticalScrollBar().sizeHint().width()
        if table.room_to_share < wanted:
            table.fit_column(_COLUMNS.index(_ID), None)
        table.show_shared_column(_COLUMNS.index(_TOKEN), table.room_to_share >= wanted)

    def _take_project(self) -> None:
        project = self._workspace.project
        assert project
        self.table.tokenizer = project.tokenizer
        self._fit_columns()
        self.only_new.setVisible(_has_repeats(project))
        if self.search.text():
            # The old rows stay until the search is done, but not those for which there is no merge now.
            self._show_found(self._step_in_row[self._step_in_row <= project.tokenizer.last_step])
            self._find()
        else:
            self._show_all()

    def _find(self) -> None:
        self._channel.cancel()
        project = self._workspace.project
        if not self.search.text():
            self._show_all()
        elif project:
            self._channel.submit(
                at_once(find_merges, project.tokenizer, self.search.text()), self._show_found
            )

    def _show_all(self) -> None:
        self._set_rows(np.arange(1, self._workspace.last_step + 1))

    def _show_found(self, found_steps: Ints) -> None:
        self._set_rows(found_steps)
        self.table.scrollToTop()

    def _set_rows(self, steps: Ints) -> None:
        tokenizer = self.table.tokenizer
        if tokenizer and self._workspace.skips_repeats:
            steps = steps[tokenizer.model.merges.adds_token[steps - 1]]
        self._step_in_row = steps
        why_empty = why_none(tokenizer, self.search.text()) if tokenizer else ""
        self.table.show_rows(len(steps), why_empty)
        self._follow_step()

    def _cells(self, row: int) -> TableRow:
        assert self._workspace.project
        return _cells_of_merge(self._workspace.project, int(self._step_in_row[row]))

    def _is_yet_to_come(self, row: int) -> bool:
        return int(self._step_in_row[row]) > self._workspace.step

    def _index_of(self, step: int) -> QModelIndex:
        """Return the index of the step's row, or an invalid index if the step is not listed."""
        rows = np.flatnonzero(self._step_in_row == step)
        return self.table.rows.index(int(rows[0]), 0) if len(rows) else QModelIndex()

    def _go_to_first_row(self) -> None:
        self._go_to_row(self.table.rows.index(0, 0))

    def _go_to_row(self, index: QModelIndex) -> None:
        if index.isValid() and not self._is_following:
            self._workspace.go_to_merge(int(self._step_in_row[index.row()]))

    def _follow_step(self) -> None:
        step = self._workspace.step
        index = self._index_of(step)
        # A row that the user has just clicked must not scroll away from under the mouse.
        was_clicked = index.row() == self.table.currentIndex().row() and self.table.underMouse()
        if not was_clicked:
            self._is_following = True
            self.table.setCurrentIndex(index)
            self._is_following = False
            in_view = index if step > 0 else self._index_of(1)  # Step 0 has no row.
            self.table.scrollTo(in_view, ChipTable.ScrollHint.PositionAtCenter)
        self._show_highlights()

    def _follow_selection(self) -> None:
        project = self._workspace.project
        selected = self._workspace.selected
        if project and selected is not None:
            self.table.scrollTo(self._index_of(project.tokenizer.step_that_made(selected)))
        self._show_highlights()

    def _show_highlights(self) -> None:
        self.table.highlights = self._workspace.highlights
        self.table.viewport().update()


def _has_repeats(project: Project) -> bool:
    """Return whether any merge makes a token that an earlier merge has made."""
    return not project.tokenizer.model.merges.adds_token.all()


def _width_for_chips(tokenizer: Tokenizer) -> int:
    """Return the width that the Pair and Token columns need together, to show most rows whole."""
    widest_pair = 0
    stride = max(1, tokenizer.last_step // _MERGES_MEASURED)
    for pair in tokenizer.merges[::stride].tolist():
        widest_pair = max(widest_pair, ChipsCell.of(tokenizer, pair, "+").width_needed)
    return min(round(widest_pair / _PAIR.share), theme.scaled(_WIDEST_CHIPS))


def _widest_texts(project: Project) -> dict[Column, str | None]:
    """Return the widest text that each narrow column must hold, or None for a column that is hidden."""
    tokenizer = project.tokenizer
    has_scores = project.training is not None and project.training.part_counts is not None
    has_supermerges = tokenizer.model.second_pass is not None
    has_stages = project.training is not None and project.training.first_stage_steps is not None
    parity = project.training.parity if project.training else None
    widest_mark = "you" if project.fork else "="
    has_room_for_ids = not (has_scores or has_supermerges or has_stages or parity)
    return {
        _STEP: f"{tokenizer.last_step:,}",
        _ID: f"{len(tokenizer.vocabulary):,}" if has_room_for_ids else None,
        _COUNT: f"{project.stats.counts.max(initial=0):,}" if project.stats else None,
        _TIE: widest_mark if project.training else None,
        _NEW: "no" if _has_repeats(project) else None,
        _SCORE: "0.00088" if has_scores else None,
        _KIND: "super" if has_supermerges else None,
        _STAGE: "2" if has_stages else None,
        _LANGUAGE: max(parity.names, key=len)[:_LONGEST_LANGUAGE] if parity else None,
    }


def _cells_of_merge(project: Project, step: int) -> TableRow:
    """Return a cell for each of `_COLUMNS`, even for those that are hidden."""
    tokenizer = project.tokenizer
    merges = tokenizer.model.merges
    merge = step - 1  # This is its index in the arrays.
    token = tokenizer.id_made_at(step)
    return (
        NumberCell(f"{step:,}"),
        ChipsCell.of(tokenizer, tokenizer.merges[merge].tolist(), "+"),
        ChipsCell.of(tokenizer, [token]),
        NumberCell(str(token)),
        NumberCell(f"{project.stats.counts[merge]:,}" if project.stats else ""),
        NumberCell(_tie_mark(project.training, step)),
        NumberCell("" if merges.adds_token[merge] else "no"),
        NumberCell(_score_text(project.training, step)),
        NumberCell("super" if merges.crosses[merge] else ""),
        NumberCell("2" if project.training and project.training.is_in_second_stage(step) else "1"),
        PhraseCell(_language_text(project.training, step)),
    )


def _tie_mark(training: Training | None, step: int) -> str:
    if not training:
        return ""
    if training.forced[step - 1]:
        return "you"
    return "=" if training.tied[step - 1] else ""


def _language_text(training: Training | None, step: int) -> str:
    if not training or not training.parity:
        return ""
    return training.parity.chooser_name_at(step) or ""


def _score_text(training: Training | None, step: int) -> str:
    if not training or training.part_counts is None:
        return ""
    return f"{training.score_at(step):.2g}"
