"""Making an action in one line."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QToolButton


def action(
    parent: QObject, text: str, run: Callable[[], object], *keys: str | QKeySequence.StandardKey
) -> QAction:
    made = QAction(text, parent)
    made.triggered.connect(lambda: run())  # without the `checked` that Qt would pass
    made.setShortcuts([QKeySequence(key) for key in keys])
    if keys:
        made.setToolTip(
            f"{made.iconText()} ({made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
        )
    return made


def button_for(chosen: QAction) -> QToolButton:
    button = QToolButton(autoRaise=True)
    button.setDefaultAction(chosen)
    return button
