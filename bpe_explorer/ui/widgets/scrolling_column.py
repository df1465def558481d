"""A column of controls that scrolls when it has too little room, and so never makes the window grow."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QVBoxLayout, QWidget

from bpe_explorer.ui.widgets import theme


class ScrollingColumn(QScrollArea):
    """Fill its `column`. It scrolls as soon as the parts cannot have the heights that they prefer."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        content = QWidget()
        self.column = QVBoxLayout(content)
        self.setWidget(content)


class FlexibleRoom(QVBoxLayout):
    """Holds a part of such a column that takes whatever height is left, but asks for only a few lines."""

    def __init__(self, part: QWidget, fewest_lines: int) -> None:
        super().__init__()
        self._part = part
        self._fewest_lines = fewest_lines
        part.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.addWidget(part)
        self._follow_zoom()
        theme.on_change(self._follow_zoom)

    def _follow_zoom(self) -> None:
        self._part.setMinimumHeight(self._fewest_lines * QFontMetrics(theme.window_font()).lineSpacing())
