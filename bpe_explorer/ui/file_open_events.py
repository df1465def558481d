"""macOS does not name a double-clicked file on the command line. It sends the program an event for each file.

It does the same for files that are dropped on the program's icon, whether or not the program is running yet.
"""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from bpe_explorer.ui.error_guard import guarded_returning

_GATHERING_MILLISECONDS = 100  # Files that come this close together were chosen together.


class FileOpeningApplication(QApplication):
    """An application that keeps the files of those events until there is a window that can open them."""

    def __init__(self, arguments: list[str]) -> None:
        self._paths: list[Path] = []
        self._open_paths: Callable[[list[Path]], None] | None = None
        super().__init__(arguments)
        self._gathering = QTimer(self, singleShot=True, interval=_GATHERING_MILLISECONDS)
        self._gathering.timeout.connect(self._hand_over)

    def open_files_with(self, open_paths: Callable[[list[Path]], None]) -> None:
        """Give this function the files that have come so far, and all that come later."""
        self._open_paths = open_paths
        self._gathering.start()

    @guarded_returning(False)
    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent) or not event.file():
            return super().event(event)
        self._paths.append(Path(event.file()))
        self._gathering.start()
        return True

    def _hand_over(self) -> None:
        if not self._paths or not self._open_paths:
            return
        if self.activeModalWidget():  # A dialog is about the tokenizer on show, so that must stay for now.
            self._gathering.start()
            return
        paths = self._paths
        self._paths = []
        self._open_paths(paths)
