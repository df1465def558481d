"""Keeps the window's size, its docks, its tabs and its check boxes from one launch to the next."""

from typing import NamedTuple

from PySide6.QtCore import QByteArray, QTimer
from PySide6.QtWidgets import QCheckBox, QMainWindow

from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.window.places import Places
from bpe_explorer.ui.window.screen_fit import first_geometry, free_part_of


class SavedSwitch(NamedTuple):
    key: str
    box: QCheckBox
    default: bool


class SavedLayout:
    def __init__(
        self, window: QMainWindow, places: Places, preferences: Preferences, switches: list[SavedSwitch]
    ) -> None:
        self._window = window
        self._places = places
        self._preferences = preferences
        self._switches = switches

    @property
    def exists(self) -> bool:
        """Whether an earlier launch has saved a layout."""
        return not self._preferences.get("layout", QByteArray()).isEmpty()

    def restore(self) -> None:
        # Qt ignores a saved value that is missing or damaged, so the usual one is always set first.
        self._window.setGeometry(first_geometry(free_part_of(self._window.screen())))
        self._window.restoreGeometry(self._preferences.get("geometry", QByteArray()))
        self._places.reset()
        self._window.restoreState(self._preferences.get("layout", QByteArray()))
        self._restore_proportions()
        self._restore_tabs()
        for switch in self._switches:
            switch.box.setChecked(self._preferences.get(switch.key, switch.default))
        QTimer.singleShot(0, self._window, self._put_floating_docks_on_top)

    def save(self) -> None:
        self._places.leave_compare()  # It would slow the next launch, and hide the docks there.
        self._places.filling.end()  # Otherwise the docks would be saved as hidden.
        self._preferences.set("divider_dragged", self._places.proportions.is_divider_dragged)
        self._preferences.set("crowded_out", sorted(self._places.proportions.crowded_out))
        self._preferences.set("geometry", self._window.saveGeometry())
        self._preferences.set("layout", self._window.saveState())
        for switch in self._switches:
            self._preferences.set(switch.key, switch.box.isChecked())
        self._preferences.set("tabs", [tabs.current.value for tabs in self._places.tabs.values()])

    def _put_floating_docks_on_top(self) -> None:
        """Show them again. They were shown before the window was, so the desktop has put them behind it."""
        for dock in self._places.docks:
            if dock.isFloating() and dock.isVisible():
                dock.hide()
                dock.show()

    def _restore_proportions(self) -> None:
        proportions = self._places.proportions
        proportions.is_divider_dragged = self._preferences.get("divider_dragged", False)
        proportions.crowded_out = set(self._preferences.get("crowded_out", []))
        # The first release saved no tabs. Its widths leave too little room for the Step tab.
        if not self._preferences.get("tabs", []):
            proportions.fit_side_docks()

    def _restore_tabs(self) -> None:
        chosen: list[str] = self._preferences.get("tabs", [])
        for tabs in self._places.tabs.values():
            for panel in tabs.panels:
                if panel.value in chosen:
                    tabs.bring_up(panel)
