"""The dialog that asks at which step to force a merge: a new one, or one that the tokenizer has already."""

from typing import NamedTuple

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from bpe_explorer.analysis.forks.rule_list import parse_rules, written_rules
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokens.forms import Rule, token_for
from bpe_explorer.project.edits import Force
from bpe_explorer.project.forking.fork_jobs import checked_force
from bpe_explorer.project.project import Project
from bpe_explorer.ui.dialogs.checked import CheckedDialog
from bpe_explorer.ui.state.worker import Worker
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.fields import NumberBox


class _CheckedForce(NamedTuple):
    force: Force
    spans_pieces: bool  # The pre-tokenizer cuts the text of the token that the merge would make.


class ForceMergeDialog(CheckedDialog):
    """The choice is a `Force`: a merge, and the step at which it must be made.

    `dialog_to_add` and `dialog_to_move` each make one, and fill it in.
    """

    def __init__(self, parent: QWidget, worker: Worker, project: Project, title: str, verb: str) -> None:
        super().__init__(parent, worker, title, verb)
        self._project = project
        self.rule = QLineEdit(placeholderText="·book + s")
        self.rule.setFont(theme.token_font())
        self.step = NumberBox(minimum=1)
        self.step.setGroupSeparatorShown(True)

        form = QFormLayout()
        form.addRow("Merge", self.rule)
        form.addRow("At step", self.step)
        self.lay_out(form)
        self.setMinimumWidth(theme.scaled(440))

    def start_with(self, rule: str, step: int, last_step: int) -> None:
        """Fill the fields in, and check them now and at each edit."""
        self.rule.setText(rule)
        self.step.setMaximum(last_step)
        self.step.setSuffix(f" of {last_step:,}")
        self.step.setValue(step)
        self.rule.textChanged.connect(self._check)
        self.step.valueChanged.connect(self._check)
        self._check()

    def _check(self) -> None:
        if self.rule.text().strip():
            self.check(_check_force(self._project, self.rule.text(), self.step.value()), self._on_passed)
        else:
            self.offer(None, "Type two tokens with + between them. Write a space as · or as \\x20.")

    def _on_passed(self, checked: _CheckedForce) -> None:
        force = checked.force
        if force.step == force.old_step:
            self.offer(
                None, f"This merge is at step {force.step:,} now. Choose an earlier step, or a later one."
            )
        elif checked.spans_pieces:
            self.offer(force, f"{force}. The pre-tokenizer cuts that text, so the merge may never apply.")
        elif self._project.training:
            self.offer(force, f"{force}. In a fork, training then runs again from that step.")
        else:
            self.offer(force, f"{force}. In a fork, the other merges keep their order.")


def dialog_to_add(parent: QWidget, worker: Worker, project: Project, after_step: int) -> ForceMergeDialog:
    """Return a dialog that asks which pair to join, and offers to do that just after this step."""
    dialog = ForceMergeDialog(parent, worker, project, "Force a Merge", "Force")
    dialog.start_with("", after_step + 1, last_step=project.tokenizer.last_step + 1)
    return dialog


def dialog_to_move(parent: QWidget, worker: Worker, project: Project, step: int) -> ForceMergeDialog:
    """Return a dialog that asks where the merge of this step should go instead."""
    dialog = ForceMergeDialog(parent, worker, project, "Move a Merge", "Move")
    rule = written_rules(project.tokenizer, range(step, step + 1)).strip()
    dialog.start_with(rule, step, last_step=project.tokenizer.last_step)
    dialog.step.setFocus()
    dialog.step.selectAll()
    return dialog


def _check_force(project: Project, typed: str, step: int) -> Job[_CheckedForce]:
    """Check that the typed merge can be made at this step, or raise a UserError that says why not."""
    rule = _only_rule_in(project, typed)
    force = checked_force(project, rule, step)
    data = token_for(rule.result).data
    pieces = yield from project.tokenizer.pipeline.prepare(data, specials=False)
    # A token that holds part of a character is not a text, so its pieces say nothing.
    is_whole_characters = data.decode(errors="ignore").encode() == data
    return _CheckedForce(force, spans_pieces=len(pieces) > 1 and is_whole_characters)


def _only_rule_in(project: Project, typed: str) -> Rule:
    advice = "Type two tokens with + between them, as in “t + h”, with · for a space."
    try:
        numbered_rules = parse_rules(project.tokenizer, typed)
    except (UserError, ValueError):
        raise UserError(advice) from None
    if len(numbered_rules) != 1:
        raise UserError(advice)
    _line, rule = numbered_rules[0]
    return rule
