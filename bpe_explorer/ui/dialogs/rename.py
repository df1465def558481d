"""The dialog that asks for a tokenizer's new name."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QLineEdit, QWidget

_MOST_CHARACTERS = 80
_WIDTH_IN_LETTERS = 40


def ask_for_name(parent: QWidget, name: str, rename: Callable[[str], None]) -> None:
    """Open the dialog, and call `rename` if the user gives a name that is not blank."""

    def on_accepted(typed: str) -> None:
        one_line = " ".join(typed.split())
        if one_line:
            rename(one_line)

    dialog = QInputDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("Rename Tokenizer")
    dialog.setLabelText("The tokenizer's name:")
    dialog.setOkButtonText("Rename")
    dialog.setTextValue(name)
    for field in dialog.findChildren(QLineEdit):
        field.setMaxLength(max(_MOST_CHARACTERS, len(name)))
        field.setMinimumWidth(_WIDTH_IN_LETTERS * field.fontMetrics().horizontalAdvance("n"))
    dialog.textValueSelected.connect(on_accepted)
    dialog.open()
