"""The boxes under Compare's list of rows, which set the selected row's numbers, such as its step or seed."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout

from bpe_explorer.ui.compare.controls import number_box
from bpe_explorer.ui.compare.row_choice import MOST_PARAMETERS, Parameter, RowChoice, RowKind
from bpe_explorer.ui.widgets.labels import plain_label


class ParameterForm(QFormLayout):
    """The form has enough boxes for any kind of row, and hides those that the selected one does not need."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.boxes = [number_box(QDoubleSpinBox()) for _ in range(MOST_PARAMETERS)]
        self._labels = [plain_label() for _ in range(MOST_PARAMETERS)]
        self._used_count = 0
        for label, box in zip(self._labels, self.boxes, strict=True):
            self.addRow(label, box)
            box.valueChanged.connect(self.edited)

    @property
    def values(self) -> list[float]:
        return [box.value() for box in self.boxes[: self._used_count]]

    def show_choice(self, choice: RowChoice | None, last_step: int) -> None:
        """Show the numbers of one line of the list. `last_step` is that of its tokenizer."""
        self._used_count = len(choice.parameters) if choice else 0
        for index, box in enumerate(self.boxes):
            self.setRowVisible(box, index < self._used_count)
        if not choice:
            return
        for index, parameter in enumerate(choice.parameters):
            highest = last_step if choice.kind is RowKind.STEP else parameter.highest
            self._show_parameter(index, parameter, highest, choice.values[index])

    def _show_parameter(self, index: int, parameter: Parameter, highest: float, value: float) -> None:
        self._labels[index].setText(parameter.title)
        box = self.boxes[index]
        box.setAccessibleName(parameter.title)
        box.setToolTip(parameter.tip)
        with QSignalBlocker(box):
            box.setDecimals(0 if parameter.stride == 1 else 2)
            box.setRange(parameter.lowest, highest)
            box.setSingleStep(parameter.stride)
            box.setValue(value)
