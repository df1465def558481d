"""Keeps the window's own shortcuts working while a text field has the focus.

On Linux, Qt's fields take Ctrl+E for "go to the end of the line", and Ctrl+U for "delete the line".
"""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QTextEdit,
    QWidget,
)

from bpe_explorer.ui.error_guard import guarded_returning

_Field = QLineEdit | QAbstractSpinBox | QComboBox | QPlainTextEdit | QTextEdit


class WindowKeys(QObject):
    """The shortcuts of `actions` go to those actions, and never to a field of `window`."""

    def __init__(self, window: QWidget, actions: Iterable[QAction]) -> None:
        super().__init__(window)
        self._window = window
        self._keys = [key for action in actions for key in action.shortcuts()]
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        # Only the field with the focus is watched, as a filter on the application would slow every event.
        application.focusChanged.connect(self._follow_focus)

    @guarded_returning(False)
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        return QKeySequence(event.keyCombination()) in self._keys

    def _follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        if old:
            old.removeEventFilter(self)
        if isinstance(new, _Field) and self._window.isAncestorOf(new):
            new.installEventFilter(self)
