"""The dialog that asks which file of the corpus to go to, and which line or row of it."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QSpinBox, QWidget

from bpe_explorer.ui.widgets.fields import LARGEST_IN_SPIN_BOX, set_width_in_characters
from bpe_explorer.ui.widgets.labels import named

_NAME_CHARACTERS = 36


class GoToLineDialog(QDialog):
    """`names` are the files that are known so far, and `current` is the one in view."""

    chosen = Signal(object, object)  # It carries a file's name, or a part of one, and a number.

    def __init__(self, parent: QWidget, names: list[str], current: str, is_table: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle("Go to a Place in the Corpus")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.file = named(QComboBox(editable=True), "File")
        set_width_in_characters(self.file, _NAME_CHARACTERS)
        self.file.addItems(names)
        self.file.setCurrentIndex(self.file.findText(current))
        if completer := self.file.completer():
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            completer.setCompletionMode(completer.CompletionMode.PopupCompletion)
        unit = "Row" if is_table else "Line"
        self.number = named(QSpinBox(minimum=1, maximum=LARGEST_IN_SPIN_BOX), unit)
        self.number.setGroupSeparatorShown(True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Go", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self._choose)
        buttons.rejected.connect(self.reject)

        form = QFormLayout(self)
        form.addRow("&File", self.file)
        form.addRow(f"&{unit}", self.number)
        form.addRow(buttons)
        self.number.setFocus()
        self.number.selectAll()

    def _choose(self) -> None:
        self.number.interpretText()
        self.accept()
        self.chosen.emit(self.file.currentText(), self.number.value())
