"""One tab can hold several panels, which are then called its sections. The Why tab does so."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QToolButton, QVBoxLayout, QWidget

from bpe_explorer.ui.panel_id import PanelId

_GAP = 4  # pixels


class Sections(QWidget):
    """Shows one section at a time. Under it is a quiet row of buttons, with one for each section."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.buttons: dict[PanelId, QToolButton] = {}
        self._stack = QStackedWidget()
        self._button_row = QHBoxLayout()
        self._button_row.setSpacing(_GAP)
        self._button_row.addStretch(1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(_GAP)
        layout.addWidget(self._stack, stretch=1)
        layout.addLayout(self._button_row)

    @property
    def current(self) -> PanelId:
        return list(self.buttons)[self._stack.currentIndex()]

    def add(self, panel: PanelId, title: str, widget: QWidget) -> None:
        button = QToolButton()
        button.setText(title)
        button.setCheckable(True)
        button.setAutoExclusive(True)
        button.setProperty("section", True)  # The style sheet draws it as a pill.
        button.setChecked(not self.buttons)
        button.toggled.connect(partial(self._on_toggled, widget))
        self._button_row.insertWidget(len(self.buttons), button)
        self._stack.addWidget(widget)
        self.buttons[panel] = button

    def bring_up(self, panel: PanelId) -> None:
        self.buttons[panel].setChecked(True)

    def _on_toggled(self, widget: QWidget, is_chosen: bool) -> None:
        if is_chosen:
            self._stack.setCurrentWidget(widget)
            self.changed.emit()
