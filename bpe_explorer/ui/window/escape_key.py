"""Decides what Esc does in the main window, where it has three uses."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.window.filling import Filling
from bpe_explorer.ui.window.presentation import Presentation


class EscapeKey(QObject):
    """Esc cancels a training, or else shrinks a panel that fills the window, or else ends a presentation."""

    def __init__(
        self, window: QWidget, workspace: Workspace, filling: Filling, presentation: Presentation
    ) -> None:
        super().__init__(window)
        self._workspace = workspace
        self._filling = filling
        self._presentation = presentation
        self._action = action(self, "Come Back", self._come_back, "Esc")
        window.addAction(self._action)
        for signal in (workspace.progress_changed, filling.changed, presentation.changed):
            signal.connect(self._enable)
        self._enable()

    def _come_back(self) -> None:
        if self._filling.area:
            self._filling.end()
        else:
            self._presentation.end()

    def _enable(self) -> None:
        # Cancel has the same key, and Qt triggers neither of two actions that are both enabled.
        is_away = bool(self._filling.area) or self._presentation.is_on
        self._action.setEnabled(is_away and not self._workspace.progress)
