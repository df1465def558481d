"""Filling a menu, and the entries that stand for something elsewhere in the window."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QMenu, QWidget

from bpe_explorer.ui.widgets.actions import action, choice_of, switch

MenuEntry = QAction | QMenu | None  # None is a separator


def fill(menu: QMenu, entries: Iterable[MenuEntry]) -> None:
    for entry in entries:
        if isinstance(entry, QMenu):
            menu.addMenu(entry)
        elif entry:
            menu.addAction(entry)
        else:
            menu.addSeparator()


def editing_actions(parent: QWidget, editor: QWidget, changes: dict[str, QAction]) -> list[MenuEntry]:
    """Each goes to the field that has the focus; or else to a fork's `changes`; or else to the editor."""

    def run(method: str) -> None:
        focused = QApplication.focusWidget()
        if not hasattr(focused, "undo") and method in changes and changes[method].isEnabled():
            changes[method].trigger()
        else:
            getattr(focused if hasattr(focused, "undo") else editor, method)()

    keys = QKeySequence.StandardKey
    undo, redo, *others = (
        action(parent, title, partial(run, method), key)
        for title, method, key in (
            ("&Undo", "undo", keys.Undo),
            ("&Redo", "redo", keys.Redo),
            ("Cu&t", "cut", keys.Cut),
            ("&Copy", "copy", keys.Copy),
            ("&Paste", "paste", keys.Paste),
            ("Select &All", "selectAll", keys.SelectAll),
        )
    )
    return [undo, redo, None, *others]


def mirror_of(box: QCheckBox, title: str, menu: QMenu) -> QAction:
    """It is disabled while the box is put away, as that means that it does not apply."""
    entry = switch(menu, title, box.isChecked())
    entry.toggled.connect(box.setChecked)
    box.toggled.connect(entry.setChecked)
    menu.aboutToShow.connect(lambda: entry.setEnabled(not box.isHidden()))
    return entry


def menu_of(box: QComboBox, title: str) -> QMenu:
    menu = QMenu(title, box)
    entries = choice_of(menu, map(box.itemText, range(box.count())), box.currentText(), box.setCurrentText)
    box.currentIndexChanged.connect(lambda at: entries[at].setChecked(True))
    menu.addActions(entries)
    return menu
