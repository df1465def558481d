"""A lesson runs in a second main window, which stands in for the user's own while that is hidden.

Its settings are never written, and it autosaves only what the user brings to it, as another window would.
The `Guide` shows each page's text, and the `LessonStage` sets up its panels.
"""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QToolBar

from bpe_explorer.core.settings import Settings
from bpe_explorer.lessons.lesson import Lesson
from bpe_explorer.lessons.preparing import Scene, prepare_lesson
from bpe_explorer.lessons.reading import all_lessons
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.lessons.file_loading import LoadedLesson, load_lesson_file
from bpe_explorer.ui.lessons.guide import Guide
from bpe_explorer.ui.lessons.panel_ring import PanelRing
from bpe_explorer.ui.lessons.stage import LessonStage
from bpe_explorer.ui.state.preferences import TemporaryPreferences
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.window.appearance import Occasion
from bpe_explorer.ui.window.main_window import MainWindow


class LessonWindow(MainWindow):
    """A window that takes the place of `home`, the user's own. Call `start_lesson` or `show_loaded` next."""

    def __init__(self, home: MainWindow) -> None:
        home_layout = home.saveState()  # The lesson's zoom also moves the hidden window's dividers.
        was_presenting = home.presentation.is_on
        home.presentation.end()
        # The zoom comes first, as a change of font does not reach all of a window that has never been shown.
        home.appearance.begin(Occasion.LESSON)

        preferences = TemporaryPreferences()
        preferences.set_json("compared", [])  # Otherwise Compare would add a row of its own.
        preferences.set_recent_files(home.preferences.recent_files)
        super().__init__(preferences, home.state.folder, home.appearance)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._home = home
        self._home_layout = home_layout
        self._lessons = all_lessons()
        self._lesson_number: int | None = None  # It counts from 1. A lesson from a user's file has none.
        self._file: Path | None = None  # The lesson on show is from this file of the user's.
        self._page_index = 0
        self._scenes: list[Scene] = []  # There is one for each page, once the tokenizers have been trained.
        self._preparing = Channel(self.state.workspace.worker, Priority.TASK)
        self.stage = LessonStage(self.state, self.panels, self.places, PanelRing(self))
        self.state.autosave.serve_lesson(lambda: self.stage.users_own)
        self.guide = Guide(self.state.workspace)
        self._next = action(self, "&Next Page", partial(self._turn, 1), "PgDown", "Alt+PgDown")
        self._back = action(self, "&Previous Page", partial(self._turn, -1), "PgUp", "Alt+PgUp")
        self._again = action(self, "&Set This Page Up Again", self._show_page)
        self._reload = action(self, "Read the Lesson's &File Again", self._read_file_again)
        self._leave = action(self, "&Leave the Lesson", self._go_home, "Ctrl+Shift+L")
        self.lessons_menu.addActions([self._next, self._back, self._again, self._reload, self._leave])
        self.lessons_menu.chosen.connect(self.start_lesson)
        self.files.lesson_opened.connect(partial(open_lesson_file, home))
        self.statusBar().clearMessage()  # It suggests the lessons to a new user.
        self._add_guide()
        self._take_over()
        if was_presenting:
            self.presentation.begin()

    def start_lesson(self, lesson: Lesson) -> None:
        """Train a bundled lesson's tokenizers in the background, and then show its first page."""
        titles = [each.title for each in self._lessons]
        self._lesson_number = titles.index(lesson.title) + 1
        self._file = None
        self._scenes = []
        self.guide.show_waiting(self._lesson_number, lesson.title)
        self._enable()
        self._preparing.submit(prepare_lesson(lesson), self._on_prepared)

    def show_loaded(self, loaded: LoadedLesson) -> None:
        """Show a lesson from a user's file. If that file was on show already, stay on the same page."""
        self._preparing.cancel()
        page_index = 0
        if loaded.path == self._file:
            page_index = min(self._page_index, len(loaded.scenes) - 1)
        self._lesson_number = None
        self._file = loaded.path
        self.guide.title.setText(loaded.title)
        self._on_prepared(loaded.scenes, page_index)

    @guarded
    def closeEvent(self, event: QCloseEvent) -> None:
        was_closed = self.state.is_closed
        super().closeEvent(event)
        if was_closed or not event.isAccepted():
            return
        self._home.state.take_in(self.state, self.stage.users_own)
        self._home.stand_in = None
        self.appearance.end(Occasion.LESSON)
        # To the user there is one window. So unless they are going back to theirs, that closes too.
        if self._home.isHidden():
            has_closed = self._home.close()
            if not has_closed:
                self._home.show()

    @property
    def _scene(self) -> Scene:
        return self._scenes[self._page_index]

    @property
    def _next_lesson(self) -> Lesson | None:
        if self._lesson_number is None or self._lesson_number == len(self._lessons):
            return None
        return self._lessons[self._lesson_number]  # The numbers count from 1, and the list from 0.

    def _settings_for_new_corpus(self) -> Settings:
        """Return the defaults while the page hides the form, whose settings suit only the lesson's corpus."""
        if not self.panels.corpus.form.isVisible():
            return Settings.of()
        return super()._settings_for_new_corpus()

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
        self.restoreGeometry(home.saveGeometry())
        self.places.show_only([])
        self.show()
        home.hide()

    def _go_home(self) -> None:
        self.presentation.end()
        self.appearance.end(Occasion.LESSON)
        self._home.show()
        self._home.restoreState(self._home_layout)
        self._home.activateWindow()
        self.close()

    def _read_file_again(self) -> None:
        if self._file:
            open_lesson_file(self._home, self._file)

    def _on_prepared(self, scenes: list[Scene], page_index: int = 0) -> None:
        self._scenes = scenes
        self._page_index = page_index
        self._show_page()
        self.guide.next.setFocus()

    def _turn(self, by: int) -> None:
        """Go a page forward or back. After the last page comes the next lesson, or else the user's window."""
        if self._page_index + by < len(self._scenes):
            self._page_index += by
            self._show_page()
        elif self._next_lesson:
            self.start_lesson(self._next_lesson)
        else:
            self._go_home()

    def _show_page(self) -> None:
        self.stage.set_up(self._scene)
        self.guide.show_scene(
            self._scene,
            lesson_number=self._lesson_number,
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
        self._reload.setVisible(self._file is not None)
        is_last_page = self._page_index + 1 == len(self._scenes)
        if not is_last_page:
            self.guide.next.setText("Next")
        elif self._next_lesson:
            self.guide.next.setText("Next lesson")
        else:
            self.guide.next.setText("Finish")


def open_lesson_file(home: MainWindow, path: Path) -> None:
    """Run a lesson from anywhere. The window on show stays until the whole lesson has proved to be right."""

    def show(loaded: LoadedLesson) -> None:
        home.preferences.add_recent_file(loaded.path)
        window = home.stand_in if isinstance(home.stand_in, LessonWindow) else LessonWindow(home)
        window.preferences.add_recent_file(loaded.path)
        window.show_loaded(loaded)

    load_lesson_file(home.window_on_show, path.absolute(), show)
