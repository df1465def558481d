"""The Learn menu, which lists the lessons. It reads the lessons' files when it is first opened."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from bpe_explorer.ui.widgets.actions import action


class LessonsMenu(QMenu):
    """The lessons stand above a separator. A lesson's window adds its own entries below that."""

    chosen = Signal(object)  # It carries a Lesson.

    def __init__(self, window: QWidget) -> None:
        super().__init__("&Learn", window, toolTipsVisible=True)
        self._separator = self.addSeparator()
        self._is_filled = False
        self.aboutToShow.connect(self._list_lessons)

    def _list_lessons(self) -> None:
        # Importing the lessons here, with their TOML parser, saves a launch about 10 ms.
        from bpe_explorer.lessons.reading import all_lessons

        if self._is_filled:
            return
        self._is_filled = True
        for number, lesson in enumerate(all_lessons(), start=1):
            entry = action(self, f"{number}. {lesson.title}", partial(self.chosen.emit, lesson))
            entry.setToolTip(lesson.summary)
            self.insertAction(self._separator, entry)
