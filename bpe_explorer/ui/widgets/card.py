"""Containers."""

from collections.abc import Callable
from functools import cached_property
from typing import Generic, TypeVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QBoxLayout, QScrollArea, QWidget

from bpe_explorer.ui.error_guard import guarded

Content = TypeVar("Content", bound=QWidget)


class Card(QScrollArea):
    """A white page that scrolls as a whole."""

    def __init__(self, name: str) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName(name)
        self.setProperty("card", True)
        page = QWidget()
        self.rows = tight(QBoxLayout.Direction.TopToBottom)
        page.setLayout(self.rows)
        self.setWidget(page)
        page.setAutoFillBackground(False)


class Slot(QWidget):
    """The place of a widget that comes later, or comes and goes."""

    def __init__(self) -> None:
        super().__init__()
        self.rows = tight(QBoxLayout.Direction.TopToBottom)
        self.setLayout(self.rows)


class Late(Slot, Generic[Content]):
    """Builds its content when that is first shown or asked for, so that a launch does not wait for it."""

    def __init__(self, build: Callable[[], Content]) -> None:
        super().__init__()
        self._build = build

    @cached_property
    def content(self) -> Content:
        self.rows.addWidget(content := self._build())
        return content

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self.content.show()


def tight(direction: QBoxLayout.Direction) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    return layout
