"""The dialog in which the user types or pastes a list of merges, and sees it applied to their text."""

from typing import NamedTuple

from PySide6.QtWidgets import QDialogButtonBox, QGridLayout, QPlainTextEdit, QWidget

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.forks.rule_list import parse_rules, written_rules
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.editing.merge_editor import RuleError
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.core.tokens.forms import Rule
from bpe_explorer.project.edits import ByHand
from bpe_explorer.project.forking.rebuild import rebuild
from bpe_explorer.project.forks import Snapshot
from bpe_explorer.project.project import Project
from bpe_explorer.ui.dialogs.checked import CheckedDialog
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.containers import resize_for_zoom
from bpe_explorer.ui.widgets.labels import plain_label
from bpe_explorer.ui.widgets.prose import Coloured, Prose

_MOST_FILLED_IN = 2000  # This many of the tokenizer's merges may be copied into the list.
_PREVIEW_CHARACTERS = 200


class _TriedRules(NamedTuple):
    rules: tuple[Rule, ...]
    tokens: Coloured  # These are the tokens of the user's text under those rules.


class RulesDialog(CheckedDialog):
    """The choice is a tuple of rules. A rule is a merge, written as the two tokens that it joins."""

    def __init__(self, parent: QWidget, workspace: Workspace, project: Project, text: str) -> None:
        super().__init__(parent, workspace.worker, "Write the Rules", "Apply in a Fork")
        self._project = project
        self._text = utf8.to_bytes(text[:_PREVIEW_CHARACTERS])
        self.rules = QPlainTextEdit(placeholderText="a + m\nr + a\nra + m", tabChangesFocus=True)
        self.preview = Prose("Your text under these rules", workspace)
        self._lay_out()
        if workspace.step > 0:
            self._add_fill_in_button(min(workspace.step, _MOST_FILLED_IN))
        last_step = project.tokenizer.last_step
        if project.fork and project.fork.is_by_hand and last_step <= _MOST_FILLED_IN:
            self._fill_in(last_step)
        self.rules.textChanged.connect(self._check)
        self._check()
        self.rules.setFocus()

    def _lay_out(self) -> None:
        self.rules.setFont(theme.token_font(1))
        self.rules.setAccessibleName("The rules")
        self.rules.setProperty("card", True)
        grid = QGridLayout()
        grid.addWidget(plain_label("Rules, in order", muted=True), 0, 0)
        grid.addWidget(self.rules, 1, 0)
        grid.addWidget(plain_label("Your text", muted=True), 0, 1)
        grid.addWidget(self.preview, 1, 1)
        grid.setColumnStretch(0, 2)
        grid.setColumnStretch(1, 3)
        self.lay_out(grid)
        resize_for_zoom(self, 680, 440)

    def _add_fill_in_button(self, last_step: int) -> None:
        title = f"Fill in Steps 1 to {last_step:,}"
        button = self.buttons.addButton(title, QDialogButtonBox.ButtonRole.ResetRole)
        button.setAutoDefault(False)
        button.clicked.connect(lambda: self._fill_in(last_step))

    def _fill_in(self, last_step: int) -> None:
        """Replace the list by the tokenizer's own merges up to this step, in a way that can be undone."""
        self.rules.selectAll()
        self.rules.insertPlainText(written_rules(self._project.tokenizer, range(1, last_step + 1)))

    def _check(self) -> None:
        self.check(_try_rules(self._project, self.rules.toPlainText(), self._text), self._on_passed)

    def _on_passed(self, tried: _TriedRules) -> None:
        self.preview.say(tried.tokens)
        if tried.rules:
            self.offer(tried.rules, f"{counted(len(tried.rules), 'rule')}, applied in this order.")
        else:
            hint = "Write one merge on each line, such as t + h, with · for a space. Or paste a merges.txt."
            self.offer(None, hint)


def _try_rules(project: Project, typed: str, text: bytes) -> Job[_TriedRules]:
    """Give the project's alphabet the typed merges, and encode the text. An error names its line."""
    numbered_rules = parse_rules(project.tokenizer, typed)
    rules = tuple(rule for _line, rule in numbered_rules)
    without_corpus = Snapshot(project.tokenizer, None, None)
    try:
        rebuilt = yield from rebuild(without_corpus, [ByHand(rules)])
    except RuleError as error:
        line, _rule = numbered_rules[error.number]
        raise UserError(f"Line {line:,}: {error}") from None
    tokenizer = rebuilt.tokenizer
    ids = yield from tokenizer.encoding(text, tokenizer.last_step, specials=False)
    return _TriedRules(rules, Coloured(naming.split(tokenizer, ids.tolist()).labels))
