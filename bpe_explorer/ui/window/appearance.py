"""The user's choice of colours and zoom, which is remembered, and which a lesson's window shares."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.widgets import menus, theme
from bpe_explorer.ui.widgets.actions import action, choice_of, switch

PERCENTS = (80, 90, 100, 110, 125, 150, 175, 200, 250, 300)
_USUAL = {"presentation": "175", "lesson": "125", "work": "100"}  # the first that is going on has its way


class Appearance(QObject):
    said = Signal(object)

    def __init__(self, window: QWidget, preferences: Preferences) -> None:
        super().__init__(window)
        self._preferences = preferences
        self._going_on = {"work"}
        # A new style takes long enough for more keys to queue, and one will do for all of them.
        self._zooming = QTimer(self, singleShot=True, interval=0)
        self._zooming.timeout.connect(self.apply)
        keys = QKeySequence.StandardKey
        self.zoom_in = action(self, "Zoom &In", partial(self.zoom_by, 1), keys.ZoomIn, "Ctrl+=")
        self.zoom_out = action(self, "Zoom &Out", partial(self.zoom_by, -1), keys.ZoomOut)
        self.actual_size = action(
            self, "&Usual Size", lambda: self._zoom_to(_USUAL[self._occasion]), "Ctrl+0"
        )
        self.colour_blind = switch(self, "For &Colour-Blind Eyes", preferences.get("colour_blind", False))
        self.colour_blind.toggled.connect(partial(self._choose, "colour_blind"))
        self.themes = QMenu("&Theme", window)
        schemes = choice_of(self, theme.SCHEMES, preferences.get("theme", "System"), self.choose_theme)
        menus.fill(self.themes, [*schemes, None, self.colour_blind])
        QGuiApplication.styleHints().colorSchemeChanged.connect(self.apply)

    def choose_theme(self, choice: str) -> None:
        self._choose("theme", choice)

    def zoom_by(self, notches: int) -> None:
        self._zoom_to(str(PERCENTS[max(0, min(PERCENTS.index(self._percent) + notches, len(PERCENTS) - 1))]))

    def enlarge_for(self, occasion: str, is_on: bool) -> None:
        """Each has a zoom of its own."""
        (self._going_on.add if is_on else self._going_on.discard)(occasion)
        self.apply()

    def apply(self) -> None:
        theme.apply(
            self._preferences.get("theme", "System"), self.colour_blind.isChecked(), self._percent / 100
        )

    @property
    def _occasion(self) -> str:
        return next(each for each in _USUAL if each in self._going_on)

    @property
    def _percent(self) -> int:
        kept = self._preferences.get(f"{self._occasion}_zoom", "")
        return int(kept if kept in map(str, PERCENTS) else _USUAL[self._occasion])

    def _zoom_to(self, percent: str) -> None:
        self._preferences.set(f"{self._occasion}_zoom", percent)
        self._zooming.start()
        self.said.emit(f"Zoom {percent}%")

    def _choose(self, key: str, value: object) -> None:
        self._preferences.set(key, value)
        self.apply()
