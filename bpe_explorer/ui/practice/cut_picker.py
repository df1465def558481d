"""The word in which a student puts cuts, by the mouse or by the keys."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent

from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.questions.split_picker import SplitPicker

_DIRECTION_OF_KEY = {Qt.Key.Key_Left.value: -1, Qt.Key.Key_Right.value: 1}


class CutPicker(SplitPicker):
    """Left and Right go from gap to gap, and Space does what a click there does."""

    entered = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Your split. Left and Right choose a place, and Space cuts there.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        gaps = self._inner_gaps
        gap = self._hovered_gap
        if event.key() in _DIRECTION_OF_KEY and gaps:
            place = 0 if gap is None else gaps.index(gap) + _DIRECTION_OF_KEY[event.key()]
            self._hovered_gap = gaps[place % len(gaps)]
        elif event.key() == Qt.Key.Key_Space and gap is not None:
            self.toggled.emit(gap)
            self._hovered_gap = gap  # Showing the new cuts has forgotten it.
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered.emit()
        else:
            super().keyPressEvent(event)
        self.update()
