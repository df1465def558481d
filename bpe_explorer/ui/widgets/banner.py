"""The one place where errors and notes are shown. It never blocks, so what was open stays usable."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSizePolicy, QToolButton

from bpe_explorer.ui.widgets.labels import plain_label

_LONGEST = 600


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.label = plain_label(wraps=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        self.remedy = QToolButton()
        dismiss = QToolButton(autoRaise=True)
        dismiss.setText("Dismiss")
        dismiss.clicked.connect(self.hide)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 6, 4, 6)
        layout.addWidget(self.label, 1)
        layout.addWidget(self.remedy)
        layout.addWidget(dismiss)
        self.hide()

    def show_error(self, error: object) -> None:
        self.remedy.hide()
        self._show(str(error), error=True)

    def show_note(self, message: str, remedy: QAction | None = None) -> None:
        """A note is added to what is on show, as that may still matter."""
        if remedy:
            self.remedy.setDefaultAction(remedy)
        if remedy or self.isHidden():
            self.remedy.setVisible(remedy is not None)
        if self.isHidden():
            self._show(message, error=False)
        else:
            self._show(f"{self.label.text()} {message}", self.property("error"))

    def _show(self, message: str, error: bool) -> None:
        self.label.setText(message[:_LONGEST] + "…" * (len(message) > _LONGEST))
        self.setProperty("error", error)
        self.style().unpolish(self)
        self.style().polish(self)
        self.show()
