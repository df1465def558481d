"""Works out a panel's answer, but only while the panel is on show and only if the question has changed."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QWidget

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.ui.error_guard import guarded_returning
from bpe_explorer.ui.state.worker import Channel, Priority, Worker


class Asker(QObject):
    """Runs one question at a time for a panel, on the background thread.

    A hidden panel's questions are ignored. So `on_show` is called each time that the panel appears, and
    should ask again.
    """

    def __init__(self, panel: QWidget, worker: Worker, on_show: Callable[[], None] | None = None) -> None:
        super().__init__(panel)
        self._panel = panel
        self._channel = Channel(worker, Priority.TASK)
        self._on_show = on_show
        self._last_asked: object = None
        if on_show:
            panel.installEventFilter(self)

    def ask(
        self,
        question: Callable[..., Job[Any]],
        arguments: tuple[object, ...],
        on_answer: Callable[[Any], None],
        on_error: Callable[[UserError], None] | None = None,
    ) -> None:
        """Run the job `question(*arguments)`, unless that is the one that was run last."""
        if (question, arguments) == self._last_asked:
            return
        self.forget()
        if self._panel.isVisible():
            self._last_asked = (question, arguments)
            self._channel.submit(question(*arguments), on_answer, on_error=on_error)

    def forget(self) -> None:
        """Drop any answer that is on its way, and let the same question be asked again."""
        self._last_asked = None
        self._channel.cancel()

    @guarded_returning(False)
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show and self._on_show:
            self._on_show()
        return False
