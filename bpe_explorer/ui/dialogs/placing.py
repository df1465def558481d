"""Asks at which step to put a merge: a new one, or one that is in the list."""

from PySide6.QtWidgets import QFormLayout, QLineEdit, QSpinBox, QWidget

from bpe_explorer.analysis.forks.rule_list import parse_rules, written_rules
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokens.forms import token_for
from bpe_explorer.project.edits import Force
from bpe_explorer.project.forking.fork_jobs import checked_force
from bpe_explorer.project.project import Project
from bpe_explorer.ui.dialogs.checked import CheckedDialog
from bpe_explorer.ui.state.worker import Worker
from bpe_explorer.ui.widgets import theme

_NEVER_FIRES = "The pre-tokenizer cuts that text, so the merge may never fire"


class PlacingDialog(CheckedDialog):
    def __init__(self, parent: QWidget, worker: Worker, project: Project, moved: int, step: int) -> None:
        """`moved` is the merge's step, or 0 for a new one, which goes after `step`."""
        super().__init__(parent, worker, *(("Move a Merge", "Move") if moved else ("Force a Merge", "Force")))
        self._project = project
        last = project.tokenizer.last_step + (not moved)
        self.rule = QLineEdit(written_rules(project.tokenizer, range(moved, moved + bool(moved))).strip())
        self.rule.setPlaceholderText("·book + s")
        self.rule.setFont(theme.token_font())
        self.step = QSpinBox(minimum=1, maximum=last, value=moved or step + 1, suffix=f" of {last:,}")
        self.step.setGroupSeparatorShown(True)
        form = QFormLayout()
        form.addRow("Merge", self.rule)
        form.addRow("At step", self.step)
        self.lay_out(form)
        self.setMinimumWidth(440)
        self.rule.textChanged.connect(self._check)
        self.step.valueChanged.connect(self._check)
        self._check()
        if moved:
            self.step.setFocus()
            self.step.selectAll()

    def _check(self) -> None:
        if self.rule.text().strip():
            self.check(_placed(self._project, self.rule.text(), self.step.value()), self._passed)
        else:
            self.offer(None, "Type two tokens with + between them. · is a space, and \\x20 is too.")

    def _passed(self, placed: tuple[Force, bool]) -> None:
        force, is_cut = placed
        if force.step == force.old_step:
            self.offer(None, f"It is at step {force.step:,} now. Choose an earlier step, or a later one.")
        else:
            then = (
                "A fork trains on from there"
                if self._project.training
                else "In a fork, the others keep their order"
            )
            self.offer(force, f"{force}. {_NEVER_FIRES if is_cut else then}.")


def _placed(project: Project, typed: str, step: int) -> Job[tuple[Force, bool]]:
    """And whether the pre-tokenizer cuts the token that it would make."""
    try:
        ((_, rule),) = parse_rules(project.tokenizer, typed)
    except (UserError, ValueError):
        raise UserError("Type two tokens with + between them, as in “t + h”, with · for a space.") from None
    force, data = checked_force(project, rule, step), token_for(rule.result).data
    pieces = yield from project.tokenizer.pipeline.prepare(data, specials=False)
    return force, len(pieces) > 1 and data.decode(errors="ignore").encode() == data
