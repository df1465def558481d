"""The What if tab. It chooses among the original and its forks, and shows what a fork's edits changed.

A fork is a copy of the tokenizer with a list of edits, such as a banned merge. While the original is on show,
the tab lists the ways to start one.
"""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from bpe_explorer.analysis.forks.difference import ForkDifference, Side, difference_of
from bpe_explorer.analysis.sentence import Aside, Link, Sentence
from bpe_explorer.analysis.text.summary import why_not_editable
from bpe_explorer.project.forks import Fork, Snapshot
from bpe_explorer.project.project import Project
from bpe_explorer.ui.actions.what_if_actions import WhatIfActions
from bpe_explorer.ui.panels.difference_text import describe_difference
from bpe_explorer.ui.state.asker import Asker
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import button_for
from bpe_explorer.ui.widgets.cells import NumberCell, PhraseCell
from bpe_explorer.ui.widgets.full_list import FullList, open_full_lists
from bpe_explorer.ui.widgets.labels import as_tooltip, named
from bpe_explorer.ui.widgets.prose import Block, Heading, Prose, ProseTable
from bpe_explorer.ui.widgets.table_rows import Column, TableRow

_MOST_EDITS = 30
_LONGEST_EDIT_IN_TITLE = 60
_NUMBER_OF_ORIGINAL = 0  # The forks are numbered from 1.


class WhatIfPanel(QWidget):
    """The list of forks and the buttons that edit one, above a few paragraphs."""

    def __init__(self, workspace: Workspace, text: UserText, what_if: WhatIf, actions: WhatIfActions) -> None:
        super().__init__()
        self._workspace = workspace
        self._text = text
        self._actions = actions
        self._asker = Asker(self, workspace.worker, on_show=self._ask)
        self.forks = named(QComboBox(), "The original and its forks")
        self.difference = Prose("What the fork changed", workspace)
        self._lay_out()

        open_full_lists(self.difference, workspace)
        self.forks.activated.connect(lambda row: what_if.show(self.forks.itemData(row)))
        workspace.project_changed.connect(self._take_project)
        workspace.progress_changed.connect(self._list_forks)
        text.encoded.connect(self._ask)

        # The panel is built when it is first shown, so a project may be open already.
        self._list_forks()
        if workspace.project:
            self._take_project()

    def _lay_out(self) -> None:
        self.forks.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        change = QPushButton("Change")
        change.setMenu(self._actions.menu)
        header = QHBoxLayout()
        header.addWidget(self.forks, stretch=1)
        header.addWidget(button_for(self._actions.undo))
        header.addWidget(button_for(self._actions.redo))
        header.addWidget(change)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(header)
        layout.addWidget(self.difference)

    def _list_forks(self) -> None:
        project = self._workspace.project
        is_loading = self._workspace.progress is not None
        self.forks.setEnabled(not is_loading)
        if not project or is_loading:
            return
        self.forks.clear()
        self.forks.addItem("Original", _NUMBER_OF_ORIGINAL)
        for fork in project.forks:
            self.forks.addItem(_title_of(fork), fork.number)
        self.forks.setCurrentIndex(self.forks.findData(project.family.shown))
        self.forks.setToolTip(as_tooltip(self.forks.currentText()))

    def _take_project(self) -> None:
        project = self._workspace.project
        assert project
        self._asker.forget()
        self.difference.verticalScrollBar().setValue(0)
        if project.fork:
            self.difference.say(Aside("Comparing…"))
        else:
            self.difference.say(*_ways_to_fork(project, self._actions))
        self._ask()

    def _ask(self) -> None:
        project = self._workspace.project
        if not project or not project.fork:
            return
        original = _side_of(project.family.original)
        arguments = (original, _side_of(project), self._text.data, self._text.recognises_specials)
        self._asker.ask(difference_of, arguments, self._show)

    def _show(self, difference: ForkDifference) -> None:
        project = self._workspace.project
        assert project and project.fork
        fork = project.fork
        if not fork.edits:
            self.difference.say(Aside("This fork has no changes yet. Press Change, above, to make one."))
            return
        was_retrained = bool(project.training) or fork.is_by_hand
        self.difference.say(*describe_difference(difference, was_retrained=was_retrained), *_edits_of(fork))


def _edits_of(fork: Fork) -> list[Block]:
    """Return a list of the fork's latest edits, with a link to all of them if there are more."""

    def cells_of(row: int) -> TableRow:
        return NumberCell(f"{row + 1:,}"), PhraseCell(str(fork.edits[row]))

    numbered = [(Aside(f"{number}."), str(edit)) for number, edit in enumerate(fork.edits, start=1)]
    blocks: list[Block] = [Heading("Your changes"), ProseTable(numbered[-_MOST_EDITS:])]
    if len(numbered) > _MOST_EDITS:
        columns = (Column("Number", "Its place in the order"), Column("Change", "What you did", share=1))
        blocks.append(
            Sentence((FullList(f"Your changes in {fork.name}", columns, len(numbered), cells_of).link,))
        )
    return blocks


def _title_of(fork: Fork) -> str:
    """Return the fork's name, followed by its first edit and the number of its other edits."""
    if not fork.edits:
        return fork.name
    first_edit = str(fork.edits[0])[:_LONGEST_EDIT_IN_TITLE]
    title = f"{fork.name}: {first_edit}"
    if len(fork.edits) > 1:
        title += f" and {len(fork.edits) - 1:,} more"
    return title


def _side_of(version: Snapshot | Project) -> Side:
    """Return the original, or the fork that a project has on show, as one side of a comparison."""
    corpus = version.corpus.unread if version.corpus else None
    return Side(version.tokenizer, version.stats, corpus)


def _ways_to_fork(project: Project, actions: WhatIfActions) -> list[Block]:
    """Return sentences with a link for each way to start a fork, or say why there is no way."""

    def link(text: str, action: QAction) -> Link:
        return Link(text, action.trigger)

    if why_not := why_not_editable(project.tokenizer):
        return [Aside(f"{why_not} To ban, force or move a merge, open a BPE tokenizer that has some.")]
    if project.training:
        how = "Training then runs again from that step"
    else:
        how = "That edits the list of merges, and the tokens keep their ids"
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
            rules=link("type a list of merges", actions.rules),
        ),
        Sentence.of(
            "{extend} this tokenizer with merges from a new corpus.", extend=link("Extend", actions.extend)
        ),
        Sentence.of("{add} of your own.", add=link("Add special tokens", actions.add_specials)),
        Aside("Each of these starts a fork, which is a copy with your changes. The original stays as it is."),
    ]
