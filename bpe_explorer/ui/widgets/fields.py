"""The fields of all panels get the same look and the same limits from here."""

from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QSpinBox

from bpe_explorer.ui.error_guard import guarded

LARGEST_IN_SPIN_BOX = 2**31 - 1  # Qt's spin boxes go no higher.


class NumberBox(QSpinBox):
    """A box with a unit, or with words such as "Off". Qt would ignore a digit that is typed among those."""

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text().isdigit():
            field = self.lineEdit()
            end_of_number = len(self.text()) - len(self.suffix())
            if self.text() == self.specialValueText():
                self.selectAll()
            elif field.cursorPosition() > end_of_number and not field.hasSelectedText():
                field.setCursorPosition(end_of_number)
        super().keyPressEvent(event)


def search_box(hint: str) -> QLineEdit:
    """Return a box with a button that clears it. The hint stands in the empty box, and is its name too."""
    box = QLineEdit(placeholderText=hint, clearButtonEnabled=True)
    box.setAccessibleName(hint)
    box.setProperty("search", True)  # The style sheet gives it a rounded border.
    return box


def set_width_in_characters(box: QComboBox, characters: int) -> None:
    """Keep a combo box at one width, however long its items are."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(characters)
