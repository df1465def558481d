"""The user's choice of colours and zoom, with its menu entries. A lesson's window shares the same object."""

from enum import Enum
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.actions import action, choice_of, switch
from bpe_explorer.ui.widgets.menus import SEPARATOR, fill
from bpe_explorer.ui.window.screen_fit import usual_zooms

_ZOOM_PERCENTS = (80, 90, 100, 110, 125, 150, 175, 200, 250, 300)


class Occasion(Enum):
    """What the window is being used for. Each has a zoom of its own, which is saved under the value's key."""

    WORK = "work_zoom"
    LESSON = "lesson_zoom"
    PRESENTATION = "presentation_zoom"


class Appearance(QObject):
    said = Signal(object)  # It carries a message for the status bar.
    zoomed = Signal()  # The user has chosen another zoom, and it is now in force.

    def __init__(self, window: QWidget, preferences: Preferences) -> None:
        super().__init__(window)
        self._window = window
        self._preferences = preferences
        self._going_on: set[Occasion] = set()
        # Applying a style takes long enough for more keys to queue up, and once will do for all of them.
        self._apply_soon = QTimer(self, singleShot=True, interval=0)
        self._apply_soon.timeout.connect(self.apply)
        self._apply_soon.timeout.connect(self.zoomed)

        keys = QKeySequence.StandardKey
        self.zoom_in = action(self, "Zoom &In", partial(self.zoom_by, 1), keys.ZoomIn, "Ctrl+=")
        self.zoom_out = action(self, "Zoom &Out", partial(self.zoom_by, -1), keys.ZoomOut)
        self.usual_size = action(self, "&Usual Size", self._zoom_as_usual, "Ctrl+0")
        self._colour_blind = switch(
            self, "For &Colour-Blind Eyes", is_on=preferences.get("colour_blind", False)
        )
        self._colour_blind.toggled.connect(self._choose_colour_blind)
        self.themes = QMenu("&Theme", window)
        schemes = choice_of(self, theme.SCHEMES, self._scheme, self.choose_theme)
        fill(self.themes, [*schemes, SEPARATOR, self._colour_blind])
        QGuiApplication.styleHints().colorSchemeChanged.connect(self.apply)

    def choose_theme(self, scheme: str) -> None:
        """Use "Light", "Dark", or "System" to follow the desktop."""
        self._preferences.set("theme", scheme)
        self.apply()

    def zoom_by(self, notches: int) -> None:
        """Zoom in by so many sizes, or out if the number is negative."""
        place = _ZOOM_PERCENTS.index(self._percent) + notches
        place = max(0, min(place, len(_ZOOM_PERCENTS) - 1))
        self._zoom_to(_ZOOM_PERCENTS[place])

    def begin(self, occasion: Occasion) -> None:
        """Use this occasion's zoom until `end` is called."""
        self._going_on.add(occasion)
        self.apply()

    def end(self, occasion: Occasion) -> None:
        self._going_on.discard(occasion)
        self.apply()

    def apply(self) -> None:
        """Restyle every window with the choices that are in force."""
        theme.apply(self._scheme, colour_blind=self._colour_blind.isChecked(), zoom=self._percent / 100)

    @property
    def _scheme(self) -> str:
        return self._preferences.get("theme", "System")

    @property
    def _occasion(self) -> Occasion:
        if Occasion.PRESENTATION in self._going_on:
            return Occasion.PRESENTATION
        return self._occasion_without_presentation

    @property
    def _occasion_without_presentation(self) -> Occasion:
        return Occasion.LESSON if Occasion.LESSON in self._going_on else Occasion.WORK

    @property
    def _percent(self) -> int:
        return self._percent_for(self._occasion)

    def _percent_for(self, occasion: Occasion) -> int:
        saved = self._preferences.get(occasion.value, "")
        for percent in _ZOOM_PERCENTS:
            if saved == str(percent):
                return percent
        return self._usual_percent_for(occasion)

    def _usual_percent_for(self, occasion: Occasion) -> int:
        zooms = usual_zooms(self._window.screen().size())
        if occasion is Occasion.PRESENTATION:  # It never makes the type smaller than it was.
            return max(zooms.presentation, self._percent_for(self._occasion_without_presentation))
        if occasion is Occasion.LESSON:
            return zooms.lesson
        return zooms.work

    def _zoom_as_usual(self) -> None:
        self._zoom_to(self._usual_percent_for(self._occasion))

    def _zoom_to(self, percent: int) -> None:
        self._preferences.set(self._occasion.value, str(percent))  # An ini file gives numbers back as text.
        self._apply_soon.start()
        self.said.emit(f"Zoom {percent}%")

    def _choose_colour_blind(self, is_on: bool) -> None:
        self._preferences.set("colour_blind", is_on)
        self.apply()
