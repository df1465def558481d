"""Undo, Cut, Copy and the like in the Edit menu, which act on whichever field has the focus."""

from PySide6.QtGui import QAction, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QTableView, QTextEdit, QWidget

from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.chip_table import ChipTable
from bpe_explorer.ui.widgets.menus import SEPARATOR, MenuEntry

TextField = QLineEdit | QPlainTextEdit | QTextEdit


def edit_actions(
    parent: QWidget, editor: QPlainTextEdit, *, undo_change: QAction, redo_change: QAction
) -> list[MenuEntry]:
    """Return the entries. If no field has the focus, they act on the editor.

    In that case Undo and Redo first try `undo_change` and `redo_change`, which act on a fork's edits.
    In a table, Copy takes the current row.
    """

    def field() -> TextField:
        return _focused_field() or editor

    def undo() -> None:
        if not _focused_field() and undo_change.isEnabled():
            undo_change.trigger()
        else:
            field().undo()

    def redo() -> None:
        if not _focused_field() and redo_change.isEnabled():
            redo_change.trigger()
        else:
            field().redo()

    def copy() -> None:
        focused = QApplication.focusWidget()
        if isinstance(focused, ChipTable):
            focused.copy()
        elif isinstance(focused, QTableView):
            _copy_current_row(focused)
        else:
            field().copy()

    def select_all() -> None:
        focused = QApplication.focusWidget()
        if isinstance(focused, ChipTable) and focused.selectionMode() != QTableView.SelectionMode.NoSelection:
            focused.selectAll()
        else:
            field().selectAll()

    keys = QKeySequence.StandardKey
    clipboard_entries = [
        action(parent, "Cu&t", lambda: field().cut(), keys.Cut),
        action(parent, "&Copy", copy, keys.Copy),
        action(parent, "&Paste", lambda: field().paste(), keys.Paste),
        action(parent, "Select &All", select_all, keys.SelectAll),
    ]
    for entry in clipboard_entries:
        # On macOS, Qt must know these four by their titles, for their keys to work in a file dialog.
        entry.setMenuRole(QAction.MenuRole.TextHeuristicRole)
    return [
        action(parent, "&Undo", undo, keys.Undo),
        action(parent, "&Redo", redo, keys.Redo),
        SEPARATOR,
        *clipboard_entries,
    ]


def _copy_current_row(table: QTableView) -> None:
    current = table.currentIndex()
    if current.isValid():
        cells = []
        for column in range(table.model().columnCount()):
            if not table.isColumnHidden(column):
                cells.append(str(current.siblingAtColumn(column).data() or ""))
        QGuiApplication.clipboard().setText("\t".join(cells))


def _focused_field() -> TextField | None:
    focused = QApplication.focusWidget()
    return focused if isinstance(focused, TextField) else None
