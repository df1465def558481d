"""A lesson runs in a second main window, which stands in for the user's own while that is hidden.

It has settings and an autosave of its own, in a temporary folder. So the user's work is never touched.
The `Guide` shows each page's text, and the `LessonStage` sets up its panels.
"""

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
from bpe_explorer.ui.lessons.pointer import Pointer
from bpe_explorer.ui.lessons.stage import LessonStage
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.window.appearance import Occasion
from bpe_explorer.ui.window.main_window import MainWindow


class LessonWindow(MainWindow):
    """Making one hides `home`, the user's own window. Call `start_lesson` next."""

    def __init__(self, home: MainWindow) -> None:
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        folder = Path(self._scratch.name)
        preferences = Preferences(folder)
        preferences.set_json("compared", [])  # Otherwise Compare would add a row of its own.
        preferences.set_recent_files(home.preferences.recent_files)
        super().__init__(preferences, folder, home.appearance)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._home = home
        self._home_layout = home.saveState()  # The lesson's zoom also moves the hidden window's dividers.
        self._lessons = all_lessons()
        self._lesson_index = 0
        self._page_index = 0
        self._scenes: list[Scene] = []  # There is one for each page, once the tokenizers have been trained.
        self._preparing = Channel(self.state.workspace.worker, Priority.TASK)
        self.stage = LessonStage(self.state, self.panels, self.places, Pointer(self))
        self.guide = Guide(self.state.workspace)
        self._next = action(self, "&Next Page", partial(self._turn, 1), "PgDown", "Alt+PgDown")
        self._back = action(self, "&Previous Page", partial(self._turn, -1), "PgUp", "Alt+PgUp")
        self._again = action(self, "&Set This Page Up Again", self._show_page)
        self._leave = action(self, "&Leave the Lesson", self._go_home, "Ctrl+Shift+L")
        self.lessons_menu.addActions([self._next, self._back, self._again, self._leave])
        self.lessons_menu.chosen.connect(self.start_lesson)
        self.statusBar().clearMessage()  # It suggests the lessons to a new user.
        self._add_guide()
        self._take_over()

    def start_lesson(self, lesson: Lesson) -> None:
        """Train the lesson's tokenizers in the background, and then show its first page."""
        titles = [each.title for each in self._lessons]
        self._lesson_index = titles.index(lesson.title)
        self._scenes = []
        self.guide.show_waiting(self._lesson_index + 1, lesson.title)
        self._enable()
        self._preparing.submit(prepare_lesson(lesson), self._on_prepared)

    @guarded
    def closeEvent(self, event: QCloseEvent) -> None:
        super().closeEvent(event)
        if not event.isAccepted():
            return
        self._home.state.tokenizers.take_in(self.stage.users_own)
        self._home.stand_in = None
        self.appearance.end(Occasion.LESSON)
        self._scratch.cleanup()
        # To the user there is one window. So unless they are going back to theirs, that closes too.
        if self._home.isHidden():
            has_closed = self._home.close()
            if not has_closed:
                self._home.show()

    @property
    def _scene(self) -> Scene:
        return self._scenes[self._page_index]

    @property
    def _has_next_lesson(self) -> bool:
        return self._lesson_index + 1 < len(self._lessons)

    def _add_guide(self) -> None:
        # As a toolbar, the column stays when the docks are closed, moved or put away.
        column = QToolBar("Lesson", movable=False)
        column.setObjectName("lesson")
        column.toggleViewAction().setVisible(False)
        column.addWidget(self.guide)
        self.addToolBar(Qt.ToolBarArea.LeftToolBarArea, column)
        self.places.sidebar = self.guide
        self.guide.next.clicked.connect(self._next.trigger)
        self.guide.back.clicked.connect(self._back.trigger)
        self.guide.leave.clicked.connect(self._leave.trigger)
        self.guide.predicted.connect(lambda: self.stage.show_merge(self._scene.step + 1))

    def _take_over(self) -> None:
        """Appear in the place of the user's window, and hide that."""
        home = self._home
        home.stand_in = self
        home.panels.steps.pause()
        was_presenting = home.presentation.is_on
        home.presentation.end()
        self.restoreGeometry(home.saveGeometry())
        self.appearance.begin(Occasion.LESSON)
        self.places.show_only([])
        self.show()
        home.hide()
        if was_presenting:
            self.presentation.begin()

    def _go_home(self) -> None:
        self.presentation.end()
        self.appearance.end(Occasion.LESSON)
        self._home.show()
        self._home.restoreState(self._home_layout)
        self._home.activateWindow()
        self.close()

    def _on_prepared(self, scenes: list[Scene]) -> None:
        self._scenes = scenes
        self._page_index = 0
        self._show_page()
        self.guide.next.setFocus()

    def _turn(self, by: int) -> None:
        """Go a page forward or back. After the last page comes the next lesson, or else the user's window."""
        if self._page_index + by < len(self._scenes):
            self._page_index += by
            self._show_page()
        elif self._has_next_lesson:
            self.start_lesson(self._lessons[self._lesson_index + 1])
        else:
            self._go_home()

    def _show_page(self) -> None:
        self.stage.set_up(self._scene)
        self.guide.show_scene(
            self._scene,
            lesson_number=self._lesson_index + 1,
            page_number=self._page_index + 1,
            page_count=len(self._scenes),
        )
        self._enable()

    def _enable(self) -> None:
        is_ready = bool(self._scenes)
        for control in (self._next, self._again, self.guide.next):
            control.setEnabled(is_ready)
        for control in (self._back, self.guide.back):
            control.setEnabled(is_ready and self._page_index > 0)
        is_last_page = self._page_index + 1 == len(self._scenes)
        if not is_last_page:
            self.guide.next.setText("Next")
        elif self._has_next_lesson:
            self.guide.next.setText("Next lesson")
        else:
            self.guide.next.setText("Finish")
