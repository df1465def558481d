"""The Lessons menu. It reads the lessons when it is first opened."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu, QWidget

from bpe_explorer.ui.widgets.actions import action

if TYPE_CHECKING:
    from bpe_explorer.lessons.lesson import Lesson


class LessonsMenu(QMenu):
    def __init__(self, window: QWidget, start: Callable[["Lesson"], None]) -> None:
        super().__init__("&Lessons", window, toolTipsVisible=True)
        self._start = start
        self._end = self.addSeparator()
        self.aboutToShow.connect(self._list)

    def _list(self) -> None:
        from bpe_explorer.lessons.lesson import all_lessons

        if self.actions()[0] is self._end:
            for number, lesson in enumerate(all_lessons(), 1):
                entry = action(self, f"{number}. {lesson.title}", partial(self._start, lesson))
                entry.setToolTip(lesson.summary)
                self.insertAction(self._end, entry)
