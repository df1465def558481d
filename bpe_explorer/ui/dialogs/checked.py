"""The base of the dialogs that try the user's input as it is typed, and accept it only once it has passed."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLayout, QVBoxLayout, QWidget

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.ui.state.worker import Channel, Priority, Worker
from bpe_explorer.ui.widgets.labels import Notice


class CheckedDialog(QDialog):
    """A subclass calls `check` at each edit, and then `offer` with what the check has found.

    `verb` is the label of the main button, such as "Move".
    """

    chosen = Signal(object)  # It carries the choice last offered, when the user presses the main button.

    def __init__(self, parent: QWidget, worker: Worker, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._channel = Channel(worker, Priority.TYPING)
        self._choice: object = None
        self._accepts_after_check = False  # The user pressed Enter while a check was still running.
        self.notice = Notice(lines=2)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.main_button = self.buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.main_button.setProperty("primary", True)
        self.main_button.setDefault(True)
        self.buttons.accepted.connect(self._accept_choice)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(self._channel.cancel)

    def lay_out(self, content: QLayout) -> None:
        """Put the subclass's fields above the notice and the buttons."""
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        layout.addLayout(content, 1)
        layout.addWidget(self.notice)
        layout.addWidget(self.buttons)

    def check(self, job: Job[Any], on_pass: Callable[[Any], None]) -> None:
        """Run the job in the background, in place of the last one. If it fails, show why."""
        self._channel.submit(job, on_pass, on_error=self._refuse)

    def offer(self, choice: object, message: str) -> None:
        """Show the message, and let the main button accept this choice. None disables the button."""
        self._channel.cancel()
        self._choice = choice
        self.main_button.setEnabled(choice is not None)
        self.notice.say(message)
        if self._accepts_after_check:
            self._accept_choice()

    def _refuse(self, error: UserError) -> None:
        self._choice = None
        self._accepts_after_check = False
        self.main_button.setEnabled(False)
        self.notice.say(str(error), error=True)

    def _accept_choice(self) -> None:
        self._accepts_after_check = self._channel.busy
        if not self._accepts_after_check and self._choice is not None:
            self.accept()
            self.chosen.emit(self._choice)
