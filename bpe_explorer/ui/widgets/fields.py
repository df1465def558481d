"""The fields of all panels get the same look and the same limits from here."""

from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QSpinBox

from bpe_explorer.ui.error_guard import guarded

LARGEST_IN_SPIN_BOX = 2**31 - 1  # Qt's spin boxes go no higher.


class OptionalNumberBox(QSpinBox):
    """A box whose lowest value is shown as words, such as "Off". A digit that is typed replaces them."""

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text().isdigit() and self.text() == self.specialValueText():
            self.selectAll()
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
