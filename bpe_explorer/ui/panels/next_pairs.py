"""The Next pairs tab, which lists the corpus's best pairs at the current step.

Training merges the best of them next. The user can have another one merged instead, in a fork, which is an
edited copy of the tokenizer.
"""

from functools import partial

from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from bpe_explorer.analysis.corpus_replay import CorpusReplay
from bpe_explorer.analysis.next_pairs import Candidate, next_pairs
from bpe_explorer.analysis.text.summary import why_no_steps
from bpe_explorer.core.training.result import Training
from bpe_explorer.project.project import Project
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import button_for
from bpe_explorer.ui.widgets.cells import BarCell, ChipsCell, PhraseCell
from bpe_explorer.ui.widgets.chip_table import ChipTable, Column, TableRow
from bpe_explorer.ui.widgets.labels import ElidedLabel

_PAIR = Column("Pair", "Two tokens that stand side by side in the corpus at this step", share=0.45)
_COUNT = Column("Count", "How often they do", share=0.55)
_LINK = Column("", "Make this pair the next merge, in a fork")
_COLUMNS = (_PAIR, _COUNT, _LINK)
# This takes the place of the count, for a model that merges by score.
_SCORE = Column("Score", "How often they do, divided by the product of their own counts", share=0.55)

_LINK_TEXT = "Merge next"
_MOST_PAIRS = 30


class NextPairs(QWidget):
    """A caption above a table. `by_hand` is the action that starts a fork with no merges."""

    def __init__(self, workspace: Workspace, facts: CorpusFacts, what_if: WhatIf, by_hand: QAction) -> None:
        super().__init__()
        self._workspace = workspace
        self._facts = facts
        self._what_if = what_if
        self._channel = Channel(workspace.worker, Priority.IDLE)
        self._candidates: list[Candidate] = []
        self._counted_at: int | None = None  # The candidates are those of this step.

        self.caption = ElidedLabel(muted=True)
        self.table = ChipTable("Next pairs", _COLUMNS, self._cells)
        self.table.is_dimmed = self._is_dimmed
        self._lay_out(by_hand)

        self.table.token_clicked.connect(workspace.select)
        self.table.link_clicked.connect(self._merge_next)
        self.table.activated.connect(lambda index: self._merge_next(index.row()))
        workspace.project_changed.connect(self._take_project)
        for signal in (workspace.step_changed, workspace.selection_changed, facts.changed):
            signal.connect(self._refresh)

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _lay_out(self, by_hand: QAction) -> None:
        header = QHBoxLayout()
        header.addWidget(self.caption, stretch=1)
        header.addWidget(button_for(by_hand))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(header)
        layout.addWidget(self.table)

    @property
    def _is_up_to_date(self) -> bool:
        return self._counted_at == self._workspace.step

    def _take_project(self) -> None:
        project = self._workspace.project
        assert project
        model = project.tokenizer.model
        self._channel.cancel()
        self._candidates = []
        self._counted_at = None
        self.table.tokenizer = project.tokenizer
        self.table.set_column(_COLUMNS.index(_COUNT), _SCORE if model.kind.merges_by_score else _COUNT)
        self.table.fit_column(_COLUMNS.index(_LINK), _LINK_TEXT if model.is_editable else None)
        self.caption.setText("")
        self.table.show_rows(0, _why_not_counted(project))

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        project = self._workspace.project
        replay = self._facts.replay
        has_steps = project is not None and project.tokenizer.model.has_steps
        # A count that is running may finish. Otherwise none would finish while the slider moves.
        if replay and has_steps and not self._is_up_to_date and not self._channel.busy:
            step = self._workspace.step
            self._channel.submit(next_pairs(replay, step, _MOST_PAIRS), partial(self._show, replay, step))
        self.table.highlights = self._workspace.highlights
        self.table.viewport().update()

    def _show(self, replay: CorpusReplay, step: int, candidates: list[Candidate]) -> None:
        self._candidates = candidates
        self._counted_at = step
        self.caption.setText(_caption(replay, step, candidates))
        if replay.stats.tokenizer.model.kind.merges_by_score:
            why_empty = "No pairs are left that could be merged."
        else:
            why_empty = "No pairs are left: every piece is one token."
        self.table.show_rows(len(candidates), why_empty)
        self._refresh()  # The step may have moved during the count.

    def _merge_next(self, row: int) -> None:
        tokenizer = self.table.tokenizer
        if self._is_up_to_date and tokenizer and tokenizer.model.is_editable:
            pair = self._candidates[row]
            self._what_if.force(tokenizer.rule_for(pair.left, pair.right), self._workspace.step + 1)

    def _is_dimmed(self, row: int) -> bool:
        return not self._is_up_to_date or self._candidates[row].is_held

    def _cells(self, row: int) -> TableRow:
        assert self.table.tokenizer
        candidate = self._candidates[row]
        return (
            ChipsCell.of(self.table.tokenizer, [candidate.left, candidate.right], "+"),
            _bar_of(candidate, best=self._candidates[0]),
            PhraseCell(_LINK_TEXT, is_link=True),
        )


def _why_not_counted(project: Project) -> str:
    if not project.tokenizer.model.has_steps:
        return why_no_steps(project.tokenizer)
    return "Counting pairs…" if project.stats else "There is no corpus to count pairs in. Attach one."


def _bar_of(candidate: Candidate, best: Candidate) -> BarCell:
    if candidate.score and best.score:
        return BarCell(f"{candidate.score:.3g} (count {candidate.count:,})", candidate.score / best.score)
    return BarCell(f"{candidate.count:,}", candidate.count / best.count)


def _caption(replay: CorpusReplay, step: int, candidates: list[Candidate]) -> str:
    """Return a line that says what becomes of these pairs at the next step."""
    stats = replay.stats
    if not isinstance(stats, Training):  # The corpus was only attached, so it chose no merge.
        return f"The corpus's most frequent pairs at step {step:,}"
    if step == stats.tokenizer.last_step:
        return f"The best pairs left after the last merge, {step:,}"
    next_step = step + 1
    next_merge = step  # This is its index in the arrays.
    if stats.forced[next_merge]:
        return f"You forced the merge of step {next_step:,}"
    if stats.tokenizer.model.merges.crosses[next_merge]:
        return f"A supermerge of {stats.counts[next_merge]:,} beats these at step {next_step:,}"
    if _is_tie(candidates):
        return f"A tie for step {next_step:,}: {replay.ties} picks the top pair"
    if any(candidate.is_held for candidate in candidates):
        return f"For step {next_step:,}; the dimmed pairs are banned or held back"
    return f"The top pair will be merged at step {next_step:,}"


def _is_tie(candidates: list[Candidate]) -> bool:
    """Return whether the two best pairs that may be merged are equally good."""
    merits = [candidate.score or candidate.count for candidate in candidates if not candidate.is_held]
    return len(merits) > 1 and merits[0] == merits[1]
