"""These functions fill a menu, and make the entries that stand for a control elsewhere in the window."""

from collections.abc import Iterable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QComboBox, QMenu

from bpe_explorer.ui.widgets.actions import choice_of, switch

SEPARATOR = None
MenuEntry = QAction | QMenu | None  # An entry is an action, a submenu, or SEPARATOR.


def fill(menu: QMenu, entries: Iterable[MenuEntry]) -> None:
    for entry in entries:
        if entry is SEPARATOR:
            menu.addSeparator()
        elif isinstance(entry, QMenu):
            menu.addMenu(entry)
        else:
            menu.addAction(entry)


def mirror_of(box: QCheckBox, title: str, menu: QMenu) -> QAction:
    """Return an entry for `menu` that is ticked and unticked together with the box."""
    entry = switch(menu, title, is_on=box.isChecked())
    entry.toggled.connect(box.setChecked)
    box.toggled.connect(entry.setChecked)
    # A box is hidden when it does not apply.
    menu.aboutToShow.connect(lambda: entry.setEnabled(not box.isHidden()))
    return entry


def menu_of(box: QComboBox, title: str) -> QMenu:
    """Return a submenu that has the same choices as the box, and follows it."""
    menu = QMenu(title, box)
    choices = [box.itemText(row) for row in range(box.count())]
    entries = choice_of(menu, choices, box.currentText(), box.setCurrentText)
    box.currentIndexChanged.connect(lambda row: entries[row].setChecked(True))
    menu.addActions(entries)
    return menu
