"""The mode for a projector: the whole screen, in large type, with a slide clicker's keys to step.

It shows the text and the questions, and also the merges and the chart if the screen has room for them.
"""

from typing import NamedTuple

from PySide6.QtCore import QByteArray, QEvent, QObject, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QAbstractButton, QMainWindow

from bpe_explorer.ui.error_guard import guarded_returning
from bpe_explorer.ui.panels.step_bar import StepBar
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.window.appearance import Appearance, Occasion
from bpe_explorer.ui.window.places import Places
from bpe_explorer.ui.window.screen_fit import is_wayland

_STEP_WIDTH = 730  # The Step tab needs this many pixels for its three columns, before the zoom.


class _Before(NamedTuple):
    """What the end of the presentation puts back."""

    window_state: Qt.WindowState
    size: QSize
    layout: QByteArray | None  # It is None in a lesson, where the page has chosen the panels, and they stay.
    is_divider_dragged: bool


class Presentation(QObject):
    said = Signal(object)  # It carries a message for the status bar.
    changed = Signal()  # A presentation has begun or ended.

    def __init__(self, window: QMainWindow, places: Places, appearance: Appearance, steps: StepBar) -> None:
        super().__init__(window)
        self._window = window
        self._places = places
        self._appearance = appearance
        self._before: _Before | None = None
        self._returning_to: _Before | None = None  # It is set from the end until the window has its old size.
        self.toggle = action(self, "&Presentation", self._toggle, "F5", QKeySequence.StandardKey.FullScreen)
        self.toggle.setCheckable(True)
        # These stay enabled at the first and the last step, or the key would go to the widget with the focus.
        self._clicker = [
            action(self, "Clicker Forward", steps.forward.trigger, "PgDown"),
            action(self, "Clicker Back", steps.back.trigger, "PgUp"),
        ]
        window.addActions(self._clicker)
        window.installEventFilter(self)
        self._update_actions()

    @property
    def is_on(self) -> bool:
        return self._before is not None

    def begin(self) -> None:
        places = self._places
        with places.filling.paused():
            layout = None if places.is_in_lesson else self._window.saveState()
        window = self._window
        self._before = _Before(
            window.windowState(), window.size(), layout, places.proportions.is_divider_dragged
        )
        places.proportions.is_divider_dragged = False
        self._window.showFullScreen()
        self._appearance.begin(Occasion.PRESENTATION)
        self.choose_docks()
        if isinstance(window.focusWidget(), QAbstractButton):
            window.setFocus()  # A presenter may press Space to go on, which would click that button.
        keys = "turn the pages" if places.is_in_lesson else "step"
        way_out = "F5" if places.filling.area else "Esc"  # Esc first brings the other panels back.
        self.said.emit(f"PgDown and PgUp {keys}. {way_out} ends the presentation.")
        self._update_actions()

    def end(self) -> None:
        """Put the window back as it was. This does nothing if no presentation is going on."""
        before = self._before
        if not before:
            return
        self._before = None
        self._appearance.end(Occasion.PRESENTATION)
        self._window.setWindowState(before.window_state)
        self._places.proportions.is_divider_dragged = before.is_divider_dragged
        self._put_docks_back(before)
        self._window.statusBar().clearMessage()
        self._update_actions()

    def choose_docks(self) -> None:
        """Show the docks that suit the window's size and its zoom."""
        places = self._places
        docks = places.docks
        focused = self._window.focusWidget()
        with places.filling.paused():
            if not places.is_in_lesson:
                docks.corpus.hide()
                docks.questions.show()
                for dock in (docks.merges, docks.chart):
                    dock.setVisible(places.proportions.has_room_for_merges(_STEP_WIDTH))
            places.proportions.fit_side_docks()
        if focused and not focused.isVisible():
            # Qt would pass the focus on to some button, where a stray key could change the tokenizer.
            self._window.setFocus()

    @guarded_returning(False)
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # The desktop changes the window's size some time after it is asked to.
        if event.type() == QEvent.Type.Resize:
            QTimer.singleShot(0, self, self._follow_size)
        return False

    def _follow_size(self) -> None:
        before = self._returning_to
        if self.is_on:
            self.choose_docks()
        elif before and before.size == self._window.size():
            self._put_docks_back(before)
        elif before and before.window_state == Qt.WindowState.WindowNoState and is_wayland():
            self._window.resize(before.size)  # There, the window comes back smaller by the size of its frame.

    def _put_docks_back(self, before: _Before) -> None:
        with self._places.filling.paused():
            if before.layout:
                self._window.restoreState(before.layout)
            else:
                self._places.proportions.fit_side_docks()
        has_old_size = self._window.size() == before.size
        self._returning_to = None if has_old_size else before

    def _toggle(self) -> None:
        if self.is_on:
            self.end()
        else:
            self.begin()

    def _update_actions(self) -> None:
        self.toggle.setChecked(self.is_on)
        for key in self._clicker:
            key.setEnabled(self.is_on and not self._places.is_in_lesson)  # There, the keys turn the pages.
        self.changed.emit()
