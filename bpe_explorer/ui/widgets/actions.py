"""Making an action in one line."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QToolButton


def action(
    parent: QObject, text: str, run: Callable[[], object], *keys: str | QKeySequence.StandardKey
) -> QAction:
    made = QAction(text, parent)
    made.triggered.connect(lambda: run())  # without the `checked` that Qt would pass
    sequences = (QKeySequence(key) for key in keys)
    # A standard key may be none on this platform, or one that is listed already.
    made.setShortcuts(list({each.toString(): each for each in sequences if not each.isEmpty()}.values()))
    if made.shortcuts():
        made.setToolTip(
            f"{made.iconText()} ({made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
        )
    return made


def switch(parent: QObject, text: str, is_on: bool = False) -> QAction:
    return QAction(text, parent, checkable=True, checked=is_on)


def choice_of(
    parent: QObject, names: Iterable[str], chosen: str, choose: Callable[[str], object]
) -> list[QAction]:
    group = QActionGroup(parent)
    for name in names:
        entry = group.addAction(action(group, name, partial(choose, name)))
        entry.setCheckable(True)
        entry.setChecked(name == chosen)
    return group.actions()


def button_for(chosen: QAction) -> QToolButton:
    button = QToolButton(autoRaise=True)
    button.setDefaultAction(chosen)
    return button
