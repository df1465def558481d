"""Chooses among the original and its forks, and shows what a fork's edits changed."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from bpe_explorer.analysis.forks.difference import Difference, Side, difference_of
from bpe_explorer.analysis.sentence import Aside, Link, Sentence
from bpe_explorer.analysis.text.summary import why_not_editable
from bpe_explorer.project.forks import Fork
from bpe_explorer.project.project import Project
from bpe_explorer.ui.actions.what_if_actions import WhatIfActions
from bpe_explorer.ui.panels.difference_text import told
from bpe_explorer.ui.state.asker import Asker
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import button_for
from bpe_explorer.ui.widgets.labels import as_tooltip, named
from bpe_explorer.ui.widgets.prose import Block, Heading, Prose, ProseTable

_MOST_EDITS = 30


class WhatIfPanel(QWidget):
    def __init__(self, workspace: Workspace, text: UserText, what_if: WhatIf, actions: WhatIfActions) -> None:
        super().__init__()
        self._workspace = workspace
        self._text = text
        self._actions = actions
        self._asker = Asker(self, workspace.worker, self._ask)
        self.forks = named(QComboBox(), "The original and its forks")
        self.difference = Prose("What the fork changed", workspace)
        self._lay_out()
        self.forks.activated.connect(lambda row: what_if.show(self.forks.itemData(row)))
        workspace.project_changed.connect(self._take_project)
        workspace.progress_changed.connect(self._list_forks)
        text.encoded.connect(self._ask)
        self._list_forks()
        if workspace.project:
            self._take_project()

    def _lay_out(self) -> None:
        self.forks.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        header, layout = QHBoxLayout(), QVBoxLayout(self)
        header.addWidget(self.forks, 1)
        for each in (self._actions.undo, self._actions.redo):
            header.addWidget(button_for(each))
        change = QPushButton("Change")
        change.setMenu(self._actions.menu)
        header.addWidget(change)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(header)
        layout.addWidget(self.difference)

    def _list_forks(self) -> None:
        project = self._workspace.project
        self.forks.setEnabled(not self._workspace.progress)
        if not project or self._workspace.progress:
            return
        self.forks.clear()
        self.forks.addItem("Original", 0)
        for fork in project.forks:
            more = f" and {len(fork.edits) - 1:,} more" * (len(fork.edits) > 1)
            self.forks.addItem(
                f"{fork.name}: {str(fork.edits[0])[:60]}{more}" if fork.edits else fork.name, fork.number
            )
        self.forks.setCurrentIndex(self.forks.findData(project.family.shown))
        self.forks.setToolTip(as_tooltip(self.forks.currentText()))

    def _take_project(self) -> None:
        project = self._workspace.project
        assert project
        self._asker.forget()
        self.difference.verticalScrollBar().setValue(0)
        self.difference.say(*[Aside("Comparing…")] if project.fork else self._invitation(project))
        self._ask()

    def _invitation(self, project: Project) -> list[Block]:
        def link(text: str, action: QAction) -> Link:
            return Link(text, action.trigger)

        if why := why_not_editable(project.tokenizer):
            return [Aside(f"{why} So there are none to ban, force or move.")]
        actions = self._actions
        how = (
            "It trains again from that step"
            if project.training
            else "Its list is edited, and the tokens keep their ids"
        )
        return [
            Sentence.of(
                "{ban} or {move} the current merge, {force} a new one, or try {pattern}. {how}.",
                ban=link("Ban", actions.ban),
                move=link("move", actions.move),
                force=link("force", actions.force),
                pattern=link("another pattern", actions.workbench),
                how=how,
            ),
            Sentence.of(
                "{alphabet} and pick each merge yourself, or {rules}.",
                alphabet=link("Start from the alphabet", actions.from_alphabet),
                rules=link("type a list of rules", actions.rules),
            ),
            Sentence.of("{extend} it with merges from a new corpus.", extend=link("Extend", actions.extend)),
            Aside("Each starts a fork, and this panel shows what changed. The original stays as it is."),
        ]

    def _ask(self) -> None:
        project = self._workspace.project
        if project and project.fork:
            sides = (
                Side(each.tokenizer, each.stats, each.corpus and each.corpus.unread)
                for each in (project.family.original, project)
            )
            self._asker.ask(
                difference_of, (*sides, self._text.data, self._text.recognises_specials), self._show
            )

    def _show(self, difference: Difference) -> None:
        project = self._workspace.project
        assert project and project.fork
        said = (
            told(difference, bool(project.training) or project.fork.is_by_hand) if project.fork.edits else ()
        )
        self.difference.say(*said, *_edits_of(project.fork))


def _edits_of(fork: Fork) -> list[Block]:
    if not fork.edits:
        return [Aside("This fork has no changes yet. Choose one under Change.")]
    numbered = [(Aside(f"{number}."), str(edit)) for number, edit in enumerate(fork.edits, 1)]
    return [Heading("Your changes"), ProseTable(numbered[-_MOST_EDITS:])]
