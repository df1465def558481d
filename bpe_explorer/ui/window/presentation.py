"""For a projector: the whole screen, in large type, with only the text and the questions about it."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QObject, Qt, QTimer
from PySide6.QtGui import QKeySequence

from bpe_explorer.ui.widgets.actions import action

if TYPE_CHECKING:
    from bpe_explorer.ui.window.main_window import MainWindow

_RESIZE_MILLISECONDS = 150  # the window manager takes its time to change the window's size


class Presentation(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._before: tuple[QByteArray | None, Qt.WindowState] | None = None
        self.toggle = action(self, "&Presentation", self._toggle, "F5", QKeySequence.StandardKey.FullScreen)
        self.toggle.setCheckable(True)
        self._escape = action(self, "End the Presentation", self.end, "Esc")
        window.addAction(self._escape)
        window.workspace.progress_changed.connect(self._offer_escape)
        self._offer_escape()

    def end(self) -> None:
        if self._before:
            (layout, state), self._before = self._before, None
            self._window.appearance.enlarge_for("presentation", False)
            self._window.setWindowState(state)
            if layout:
                with self._window.places.rearranging():
                    self._window.restoreState(layout)
            self._window.statusBar().clearMessage()
            self._offer_escape()

    def _toggle(self) -> None:
        (self.end if self._before else self._begin)()

    def _begin(self) -> None:
        window = self._window
        if window.sidebars:  # a lesson's page has chosen the panels
            self._before = None, window.windowState()
        else:
            with window.places.rearranging():
                self._before = window.saveState(), window.windowState()
                for dock in window.places.docks:
                    dock.setVisible(dock.widget() is window.questions and not dock.isHidden())
        window.showFullScreen()
        window.appearance.enlarge_for("presentation", True)
        window.say("Esc ends the presentation. View brings other panels back, and zooms.")
        QTimer.singleShot(_RESIZE_MILLISECONDS, self, self._share_height)
        self._offer_escape()

    def _share_height(self) -> None:
        if self._before:
            window = self._window
            window.resizeDocks(
                [window.places.docks[1]], [window.height() * 54 // 100], Qt.Orientation.Vertical
            )

    def _offer_escape(self) -> None:
        """Esc cancels a training first."""
        self.toggle.setChecked(bool(self._before))
        self._escape.setEnabled(bool(self._before) and not self._window.workspace.progress)
