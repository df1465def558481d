"""The dialog that asks how long a worksheet is to be, and for a text to split at its end."""

from PySide6.QtWidgets import QFormLayout, QLineEdit, QSpinBox, QWidget

from bpe_explorer.core.tokens.display import counted
from bpe_explorer.lessons.worksheet.rounds import (
    Worksheet,
    make_worksheet,
    most_rounds,
    training_for_worksheet,
)
from bpe_explorer.lessons.worksheet.rules import note_on_unknown
from bpe_explorer.project.project import Project
from bpe_explorer.ui.dialogs.checked import CheckedDialog
from bpe_explorer.ui.state.worker import Worker
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import plain_label

_USUAL_ROUNDS = 6


class WorksheetDialog(CheckedDialog):
    """The choice is a `Worksheet`. Making the dialog raises a `UserError` if the project cannot have one."""

    def __init__(self, parent: QWidget, worker: Worker, project: Project) -> None:
        limit = most_rounds(training_for_worksheet(project))
        super().__init__(parent, worker, "Export a Worksheet", "Export…")
        self._project = project
        self.rounds = QSpinBox(minimum=1, maximum=limit, value=min(_USUAL_ROUNDS, limit))
        self.test_text = QLineEdit(placeholderText="Optional: a new word, to split with the merges")
        about = (
            f"Students train BPE by hand on {project.name}, one merge in each round. "
            "You get two files to print from a browser: the worksheet, and its answer key."
        )
        form = QFormLayout()
        form.setVerticalSpacing(10)
        form.addRow(plain_label(about, wraps=True))
        form.addRow("&Rounds", self.rounds)
        form.addRow("&Text to split", self.test_text)
        self.lay_out(form)
        self.setMinimumWidth(theme.scaled(460))
        self.rounds.valueChanged.connect(self._work_out)
        self.test_text.textChanged.connect(self._work_out)
        self._work_out()

    def _work_out(self) -> None:
        self.check(make_worksheet(self._project, self.rounds.value(), self.test_text.text()), self._describe)

    def _describe(self, sheet: Worksheet) -> None:
        first = sheet.rounds[0]
        size = f"The first round has {counted(len(first.pairs), 'pair')} to count."
        tied = [str(each.number) for each in sheet.rounds if each.is_tie]
        if not tied:
            ties = "No round has a tie."
        elif len(tied) == 1:
            ties = f"Round {tied[0]} has a tie. The worksheet states the rule for it."
        else:
            ties = f"Rounds {', '.join(tied)} have ties. The worksheet states the rule for them."
        message = f"{size} {ties}"
        if unknown := note_on_unknown(sheet):
            message += f"\n{unknown} Change the text, unless you want to show that."
        self.offer(sheet, message)
