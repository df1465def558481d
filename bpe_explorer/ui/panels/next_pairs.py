"""The pairs that are in the running for the next merge."""

from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from bpe_explorer.analysis.corpus_replay import CorpusReplay
from bpe_explorer.analysis.next_pairs import Candidate, next_pairs
from bpe_explorer.analysis.text.summary import why_no_steps
from bpe_explorer.core.training.result import Training
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import button_for
from bpe_explorer.ui.widgets.cells import BarCell, ChipsCell, PhraseCell
from bpe_explorer.ui.widgets.chip_table import ChipTable, Column, TableRow
from bpe_explorer.ui.widgets.labels import ElidedLabel

_COUNT = Column("Count", "How often they do", share=0.55)
_SCORE = Column("Score", "How often they do, divided by the product of their own counts", share=0.55)
_COLUMNS = (
    Column("Pair", "Two tokens that stand side by side in the corpus at this step", share=0.45),
    _COUNT,
    Column("", "Make this pair the next merge, in a fork"),
)
_MOST = 30


class NextPairs(QWidget):
    def __init__(self, workspace: Workspace, facts: CorpusFacts, what_if: WhatIf, by_hand: QAction) -> None:
        super().__init__()
        self._workspace = workspace
        self._facts = facts
        self._what_if = what_if
        self._channel = Channel(workspace.worker, Priority.IDLE)
        self._candidates: list[Candidate] = []
        self._counted_at: int | None = None
        self.caption = ElidedLabel(muted=True)
        self.table = ChipTable("Next pairs", _COLUMNS, self._cells)
        self.table.is_dimmed = lambda row: self._counted_at != workspace.step or self._candidates[row].is_held
        header = QHBoxLayout()
        header.addWidget(self.caption, 1)
        header.addWidget(button_for(by_hand))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(header)
        layout.addWidget(self.table)
        self.table.token_clicked.connect(workspace.select)
        self.table.link_clicked.connect(self._merge)
        self.table.activated.connect(lambda index: self._merge(index.row()))
        workspace.project_changed.connect(self._forget)
        for signal in (workspace.step_changed, workspace.selection_changed, facts.changed):
            signal.connect(self._refresh)

    @property
    def _has_pairs(self) -> bool:
        return bool(self._workspace.project and self._workspace.project.tokenizer.model.has_steps)

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _forget(self) -> None:
        project = self._workspace.project
        assert project
        self._channel.cancel()
        self._candidates, self._counted_at = [], None
        self.table.tokenizer = project.tokenizer
        self.table.set_column(1, _SCORE if project.tokenizer.model.kind.merges_by_score else _COUNT)
        self.table.fit_column(2, "Merge next" if project.tokenizer.model.is_editable else None)
        self.caption.setText("")
        waiting = "Counting pairs…" if project.stats else "There is no corpus to count pairs in. Attach one."
        self.table.show_rows(0, waiting if self._has_pairs else why_no_steps(project.tokenizer))

    def _refresh(self) -> None:
        replay, step = self._facts.replay, self._workspace.step
        if not self.isVisible():
            return
        # A count in progress is let finish, or a moving slider would never see one.
        if replay and self._has_pairs and step != self._counted_at and not self._channel.busy:
            self._channel.submit(
                next_pairs(replay, step, _MOST), lambda found: self._show(replay, step, found)
            )
        self.table.highlights = self._workspace.highlights
        self.table.viewport().update()

    def _show(self, replay: CorpusReplay, step: int, found: list[Candidate]) -> None:
        self._candidates, self._counted_at = found, step
        self.caption.setText(_caption(replay, step, found))
        self.table.show_rows(
            len(found),
            "No pairs are left that could be merged."
            if replay.stats.tokenizer.model.kind.merges_by_score
            else "No pairs are left: every piece is one token.",
        )
        self._refresh()

    def _merge(self, row: int) -> None:
        if (
            self._counted_at == self._workspace.step
            and (tokenizer := self.table.tokenizer)
            and tokenizer.model.is_editable
        ):
            pair = self._candidates[row]
            self._what_if.force(tokenizer.rule_for(pair.left, pair.right), self._workspace.step + 1)

    def _cells(self, row: int) -> TableRow:
        assert self.table.tokenizer
        candidate, best = self._candidates[row], self._candidates[0]
        return (
            ChipsCell.of(self.table.tokenizer, [candidate.left, candidate.right], "+"),
            BarCell(f"{candidate.count:,}", candidate.count / best.count)
            if not candidate.score or not best.score
            else BarCell(f"{candidate.score:.3g} (count {candidate.count:,})", candidate.score / best.score),
            PhraseCell("Merge next", is_link=True),
        )


def _caption(replay: CorpusReplay, step: int, found: list[Candidate]) -> str:
    stats, free = replay.stats, [each for each in found if not each.is_held]
    if not isinstance(stats, Training):
        return f"The corpus's most frequent pairs at step {step:,}"
    if step == stats.tokenizer.last_step:
        return f"The best pairs left after the last merge, {step:,}"
    if stats.forced[step]:
        return f"You forced the merge of step {step + 1:,}"
    if stats.tokenizer.model.merges.crosses[step]:
        return f"A supermerge of {stats.counts[step]:,} beats these at step {step + 1:,}"
    if len(free) > 1 and (free[0].score or free[0].count) == (free[1].score or free[1].count):
        return f"A tie for step {step + 1:,}: {replay.ties} picks the top pair"
    if any(each.is_held for each in found):
        return f"For step {step + 1:,}; the dimmed pairs are banned or held back"
    return f"The top pair will be merged at step {step + 1:,}"
