"""Takes an ordered list of merges, typed or pasted, and shows it applied to the user's text."""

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
from bpe_explorer.ui.widgets.labels import plain_label
from bpe_explorer.ui.widgets.prose import Coloured, Prose

_MOST_FILLED_IN = 2000
_PREVIEW_CHARACTERS = 200


class RulesDialog(CheckedDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, project: Project, text: str) -> None:
        super().__init__(parent, workspace.worker, "Write the Rules", "Apply in a Fork")
        self._project = project
        self._text = utf8.to_bytes(text[:_PREVIEW_CHARACTERS])
        self.rules = QPlainTextEdit(placeholderText="a + m\nr + a\nra + m", tabChangesFocus=True)
        self.preview = Prose("Your text under these rules", workspace)
        self._lay_out()
        steps = min(workspace.step, _MOST_FILLED_IN)
        if steps:
            fill = self.buttons.addButton(
                f"Fill in Steps 1 to {steps:,}", QDialogButtonBox.ButtonRole.ResetRole
            )
            fill.setAutoDefault(False)
            fill.clicked.connect(lambda: self._fill_in(steps))
        if project.fork and project.fork.is_by_hand:
            self._fill_in(project.tokenizer.last_step * (project.tokenizer.last_step <= _MOST_FILLED_IN))
        self.rules.textChanged.connect(self._check)
        self._check()
        self.rules.setFocus()

    def _lay_out(self) -> None:
        self.rules.setFont(theme.token_font(1))
        self.rules.setAccessibleName("The rules")
        self.rules.setProperty("card", True)
        grid = QGridLayout()
        for column, (title, widget) in enumerate(
            (("Rules, in order", self.rules), ("Your text", self.preview))
        ):
            grid.addWidget(plain_label(title, muted=True), 0, column)
            grid.addWidget(widget, 1, column)
            grid.setColumnStretch(column, 2 + column)
        self.lay_out(grid)
        self.resize(680, 440)

    def _fill_in(self, steps: int) -> None:
        self.rules.selectAll()
        self.rules.insertPlainText(written_rules(self._project.tokenizer, range(1, steps + 1)))

    def _check(self) -> None:
        self.check(_applied(self._project, self.rules.toPlainText(), self._text), self._passed)

    def _passed(self, applied: tuple[tuple[Rule, ...], Coloured]) -> None:
        rules, split = applied
        self.preview.say(split)
        hint = "One merge on each line, from the alphabet up. · is a space. A merges.txt will do too."
        self.offer(rules or None, f"{counted(len(rules), 'rule')}, fired in this order." if rules else hint)


def _applied(project: Project, typed: str, text: bytes) -> Job[tuple[tuple[Rule, ...], Coloured]]:
    numbered = parse_rules(project.tokenizer, typed)
    rules = tuple(rule for _, rule in numbered)
    try:
        tokenizer = (yield from rebuild(Snapshot(project.tokenizer, None, None), [ByHand(rules)])).tokenizer
    except RuleError as error:
        raise UserError(f"Line {numbered[error.number][0]:,}: {error}") from None
    ids = yield from tokenizer.encoding(text, tokenizer.last_step, False)
    return rules, Coloured(naming.split(tokenizer, ids.tolist()).labels)
