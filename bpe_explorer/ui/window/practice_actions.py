"""Quiz Me and Check My Merges, as entries of the Learn menu.

Nearly every panel would give a quiz's answers away. So the quiz takes the place of the Step panel's content,
and that panel fills the window. Whatever brings another panel back ends the quiz.
"""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.window_state import WindowState
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.containers import LazyPanel
from bpe_explorer.ui.window.panel_row import Area
from bpe_explorer.ui.window.panels import Panels
from bpe_explorer.ui.window.places import Places

if TYPE_CHECKING:
    from bpe_explorer.ui.practice.quiz import Quiz


class PracticeActions(QObject):
    refused = Signal(object)  # It carries the UserError that says why no list can be checked.

    def __init__(
        self, window: QWidget, state: WindowState, panels: Panels, places: Places, preferences: Preferences
    ) -> None:
        super().__init__(window)
        self._window = window
        self._state = state
        self._panels = panels
        self._places = places
        self._preferences = preferences
        self._is_quizzing = False
        self._last_list = ""  # The next check starts with it, so that it can be tried with other settings.
        self.quiz = LazyPanel(self._build_quiz)

        self.quiz_me = action(self, "&Quiz Me", self._begin_quiz)
        self.quiz_me.setIconText("Quiz me")
        self.quiz_me.setToolTip("Predict the next merge or a word's split, with the answers hidden")
        self.check = action(self, "&Check My Merges…", self._open_check)
        self.check.setToolTip("Find the first wrong step in a list of merges that you worked out yourself")
        panels.step.offer_quiz(self.quiz_me, self.quiz)
        places.filling.changed.connect(self._end_quiz)

    def _begin_quiz(self) -> None:
        self._panels.steps.pause()
        self._places.bring_up(PanelId.STEP)
        self._places.filling.begin(Area.QUESTIONS)
        self._is_quizzing = True
        self._panels.step.show_quiz(True)
        self.quiz.content.begin()

    def _end_quiz(self) -> None:
        if self._is_quizzing:
            self._is_quizzing = False
            self._panels.step.show_quiz(False)
            if self._places.filling.area is Area.QUESTIONS:
                self._places.filling.end()

    # These two import late, which saves a launch about 40 ms.

    def _build_quiz(self) -> "Quiz":
        from bpe_explorer.ui.practice.quiz import Quiz

        quiz = Quiz(self._state.workspace, self._state.facts, self._state.text)
        quiz.end_wanted.connect(self._end_quiz)
        return quiz

    def _open_check(self) -> None:
        from bpe_explorer.ui.practice.check_dialog import CheckDialog

        workspace = self._state.workspace
        if not workspace.project:
            return
        try:
            dialog = CheckDialog(
                self._window, workspace, workspace.project, self._preferences, self._last_list
            )
        except UserError as error:
            self.refused.emit(error)
            return

        def keep_list() -> None:
            self._last_list = dialog.merges.true_text()

        dialog.finished.connect(keep_list)
        dialog.accepted.connect(lambda: self._panels.wanted.emit(PanelId.STEP))
        dialog.open()
