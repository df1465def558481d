"""A dialog whose choice is tried as it is typed, and can be taken only once it has passed."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLayout, QVBoxLayout, QWidget

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.ui.state.worker import Channel, Priority, Worker
from bpe_explorer.ui.widgets.labels import Notice


class CheckedDialog(QDialog):
    chosen = Signal(object)

    def __init__(self, parent: QWidget, worker: Worker, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._channel = Channel(worker, Priority.TYPING)
        self._choice: object = None
        self._is_wanted = False  # Enter came while it was being checked
        self.verdict = Notice(lines=2)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.take = self.buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.take.setProperty("primary", True)
        self.take.setDefault(True)
        self.buttons.accepted.connect(self._take)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(self._channel.cancel)

    def lay_out(self, content: QLayout) -> None:
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        layout.addLayout(content, 1)
        layout.addWidget(self.verdict)
        layout.addWidget(self.buttons)

    def check(self, job: Job[Any], on_pass: Callable[[Any], None]) -> None:
        self._channel.submit(job, on_pass, on_error=self._refuse)

    def offer(self, choice: object, message: str) -> None:
        """None leaves nothing to take."""
        self._channel.cancel()
        self._choice = choice
        self.take.setEnabled(choice is not None)
        self.verdict.say(message)
        if self._is_wanted:
            self._take()

    def _refuse(self, error: UserError) -> None:
        self._choice, self._is_wanted = None, False
        self.take.setEnabled(False)
        self.verdict.say(str(error), error=True)

    def _take(self) -> None:
        self._is_wanted = self._channel.busy
        if not self._is_wanted and self._choice is not None:
            self.accept()
            self.chosen.emit(self._choice)
