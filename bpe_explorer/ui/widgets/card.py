"""A white page that scrolls as a whole."""

from PySide6.QtWidgets import QBoxLayout, QScrollArea, QWidget


class Card(QScrollArea):
    def __init__(self, name: str) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName(name)
        self.setProperty("card", True)
        page = QWidget()
        self.rows = tight(QBoxLayout.Direction.TopToBottom)
        page.setLayout(self.rows)
        self.setWidget(page)
        page.setAutoFillBackground(False)


def tight(direction: QBoxLayout.Direction) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    return layout
