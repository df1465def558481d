"""The mode for a projector: the whole screen, in large type, with only the text and the questions."""

from typing import NamedTuple

from PySide6.QtCore import QByteArray, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMainWindow

from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.window.appearance import Appearance, Occasion
from bpe_explorer.ui.window.places import Places

_RESIZE_MILLISECONDS = 150  # The window manager takes its time to change the window's size.
_QUESTIONS_HEIGHT_PERCENT = 54


class _Before(NamedTuple):
    """What the end of the presentation puts back."""

    window_state: Qt.WindowState
    layout: QByteArray | None  # It is None if the docks were left as they were.


class Presentation(QObject):
    said = Signal(object)  # It carries a message for the status bar.

    def __init__(
        self, window: QMainWindow, places: Places, appearance: Appearance, workspace: Workspace
    ) -> None:
        super().__init__(window)
        self._window = window
        self._places = places
        self._appearance = appearance
        self._workspace = workspace
        self._before: _Before | None = None
        self.toggle = action(self, "&Presentation", self._toggle, "F5", QKeySequence.StandardKey.FullScreen)
        self.toggle.setCheckable(True)
        self._escape = action(self, "End the Presentation", self.end, "Esc")
        window.addAction(self._escape)
        workspace.progress_changed.connect(self._update_actions)
        self._update_actions()

    @property
    def is_on(self) -> bool:
        return self._before is not None

    def begin(self) -> None:
        window_state = self._window.windowState()
        # In a lesson, the page has chosen the panels, so they stay.
        layout = None if self._places.sidebar else self._hide_side_docks()
        self._before = _Before(window_state, layout)
        self._window.showFullScreen()
        self._appearance.begin(Occasion.PRESENTATION)
        self.said.emit("Esc ends the presentation. View brings other panels back, and zooms.")
        QTimer.singleShot(_RESIZE_MILLISECONDS, self, self._share_height)
        self._update_actions()

    def end(self) -> None:
        """Put the window back as it was. This does nothing if no presentation is going on."""
        before = self._before
        if not before:
            return
        self._before = None
        self._appearance.end(Occasion.PRESENTATION)
        self._window.setWindowState(before.window_state)
        if before.layout:
            with self._places.rearranging():
                self._window.restoreState(before.layout)
        self._window.statusBar().clearMessage()
        self._update_actions()

    def _toggle(self) -> None:
        if self.is_on:
            self.end()
        else:
            self.begin()

    def _hide_side_docks(self) -> QByteArray:
        """Hide every dock but the questions, and return the layout as it was."""
        docks = self._places.docks
        with self._places.rearranging():
            layout = self._window.saveState()
            for dock in docks:
                if dock is not docks.questions:
                    dock.hide()
        return layout

    def _share_height(self) -> None:
        if self.is_on:
            height = self._window.height() * _QUESTIONS_HEIGHT_PERCENT // 100
            self._window.resizeDocks([self._places.docks.questions], [height], Qt.Orientation.Vertical)

    def _update_actions(self) -> None:
        self.toggle.setChecked(self.is_on)
        # Esc also cancels a training, which comes first.
        self._escape.setEnabled(self.is_on and not self._workspace.progress)
