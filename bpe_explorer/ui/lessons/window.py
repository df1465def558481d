"""A lesson runs in a second window that stands in for the user's, so their work is never touched."""

import tempfile
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QToolBar

from bpe_explorer.lessons.lesson import Lesson, all_lessons
from bpe_explorer.lessons.preparing import Scene, prepare_lesson
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.lessons.guide import Guide
from bpe_explorer.ui.lessons.stage import LessonStage
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.window.lessons_menu import LessonsMenu
from bpe_explorer.ui.window.main_window import MainWindow


class LessonWindow(MainWindow):
    def __init__(self, home: MainWindow) -> None:
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        preferences = Preferences(Path(self._scratch.name), Path(self._scratch.name))
        preferences.set_json("compared", [])  # or Compare would add a row of its own
        preferences.set("recent", list(map(str, home.preferences.recent_files)))
        super().__init__(preferences, home.appearance)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._home = home
        self._lessons = all_lessons()
        self._number = 0  # of the lesson, from 0
        self._page = 0
        self._scenes: list[Scene] = []
        self._preparing = Channel(self.workspace.worker, Priority.TASK)
        self.stage = LessonStage(self)
        self.guide = Guide(self.workspace)
        self._next = action(self, "&Next Page", partial(self._turn, 1), "PgDown", "Alt+PgDown")
        self._back = action(self, "&Previous Page", partial(self._turn, -1), "PgUp", "Alt+PgUp")
        self._again = action(self, "&Set This Page Up Again", partial(self._turn, 0))
        self._leave = action(self, "&Leave the Lesson", self._go_home, "Ctrl+Shift+L")
        self._add_guide()
        self._take_over()
        theme.on_change(self._follow_zoom)

    @property
    def scene(self) -> Scene:
        return self._scenes[self._page]

    def start_lesson(self, lesson: Lesson) -> None:
        self._number = [each.title for each in self._lessons].index(lesson.title)
        self._scenes = []
        self.guide.show_waiting(self._number + 1, lesson.title)
        self._enable()
        self._preparing.submit(prepare_lesson(lesson), self._begin)

    @guarded
    def closeEvent(self, event: QCloseEvent) -> None:
        """To the user there is one window, so closing this one closes theirs."""
        super().closeEvent(event)
        if event.isAccepted():
            self._home.document.take_in(self.stage.brought)
            self._home.stand_in = None
            self.appearance.enlarge_for("lesson", False)
            self._scratch.cleanup()
            if self._home.isHidden() and not self._home.close():
                self._home.show()

    def _follow_zoom(self) -> None:
        self.stage.fit_words()

    def _add_guide(self) -> None:
        column = QToolBar("Lesson", movable=False)
        column.setObjectName("lesson")
        column.toggleViewAction().setVisible(False)
        column.addWidget(self.guide)
        self.addToolBar(Qt.ToolBarArea.LeftToolBarArea, column)
        self.sidebars.append(self.guide)
        for button, does in (
            (self.guide.next, self._next),
            (self.guide.back, self._back),
            (self.guide.leave, self._leave),
        ):
            button.clicked.connect(does.trigger)
        self.guide.predicted.connect(lambda: self.stage.show_merge(self.scene.step + 1))
        menu = self.findChild(LessonsMenu)
        assert menu
        menu.addActions([self._next, self._back, self._again, self._leave])
        self.statusBar().clearMessage()

    def _take_over(self) -> None:
        home = self._home
        home.stand_in = self
        home.steps.pause()
        was_presenting = home.presentation.toggle.isChecked()
        home.presentation.end()
        self.restoreGeometry(home.saveGeometry())
        self.appearance.enlarge_for("lesson", True)
        self.places.show_only([])
        self.show()
        home.hide()
        if was_presenting:
            self.presentation.toggle.trigger()

    def _go_home(self) -> None:
        self.presentation.end()
        self._home.show()
        self._home.activateWindow()
        self.close()

    def _begin(self, scenes: list[Scene]) -> None:
        self._scenes, self._page = scenes, 0
        self._turn(0)
        self.guide.next.setFocus()

    def _turn(self, by: int) -> None:
        if self._page + by < len(self._scenes):
            self._page += by
            self.stage.set_up(self.scene)
            self.guide.show_scene(self.scene, self._number + 1, self._page, len(self._scenes))
            self._enable()
        elif self._number + 1 < len(self._lessons):
            self.start_lesson(self._lessons[self._number + 1])
        else:
            self._go_home()

    def _enable(self) -> None:
        is_ready, is_last = bool(self._scenes), self._page + 1 == len(self._scenes)
        for each in (self._next, self._again, self.guide.next):
            each.setEnabled(is_ready)
        for each in (self._back, self.guide.back):
            each.setEnabled(is_ready and self._page > 0)
        ending = "Next lesson" if self._number + 1 < len(self._lessons) else "Finish"
        self.guide.next.setText(ending if is_last else "Next")
