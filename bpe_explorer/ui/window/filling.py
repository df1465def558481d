"""Lets one area of the window take the room of all the others, and then puts them back as they were."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from PySide6.QtCore import QByteArray, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QDockWidget, QMainWindow, QSizePolicy, QWidget
from shiboken6 import isValid

from bpe_explorer.ui.window.panel_row import Area

_Feature = QDockWidget.DockWidgetFeature
_USUAL_FEATURES = _Feature.DockWidgetClosable | _Feature.DockWidgetMovable | _Feature.DockWidgetFloatable


class Filling(QObject):
    """`middle` is the part of the window's central widget that lies under the banner."""

    changed = Signal()

    def __init__(self, window: QMainWindow, middle: QWidget, docks: Mapping[Area, QDockWidget]) -> None:
        super().__init__(window)
        self._window = window
        self._middle = middle
        self._docks = docks
        self._layout_before = QByteArray()
        self._focus_before: QWidget | None = None  # It is None unless the filling has hidden that widget.
        self.area: Area | None = None  # This area fills the window now.

    def begin(self, area: Area) -> None:
        if area is self.area:
            return
        self.end()
        self._layout_before = self._window.saveState()
        focused = self._window.focusWidget()
        self.area = area
        for each, dock in self._docks.items():
            dock.setVisible(each is area)
        if area is not Area.MIDDLE:
            self._put_in_place_of_middle(self._docks[area])
        for dock in self._docks.values():
            dock.setFeatures(_Feature.NoDockWidgetFeatures)  # Any move would be undone at the end.
        if focused and not focused.isVisible():
            # Qt would pass the focus on to some control, where a stray key could change the tokenizer.
            self._focus_before = focused
            self._docks.get(area, self._middle).setFocus()
        self.changed.emit()

    def end(self) -> None:
        """Bring the other areas back. This does nothing if no area fills the window."""
        if not self.area:
            return
        self.area = None
        for dock in self._docks.values():
            dock.setFeatures(_USUAL_FEATURES)
        self._middle.show()
        self._set_height_policy_of_centre(QSizePolicy.Policy.Preferred)
        self._window.restoreState(self._layout_before)
        if self._focus_before and isValid(self._focus_before):
            self._focus_before.setFocus()
        self._focus_before = None
        self.changed.emit()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Bring all areas back while the docks are moved, or `end` would later undo the moves.

        The same area fills the window afterwards, so `changed` is not sent.
        """
        area = self.area
        focused = self._window.focusWidget()
        with QSignalBlocker(self):
            self.end()
            yield
            if area:
                self.begin(area)
        if area and focused and focused.isVisible():
            focused.setFocus()

    def _put_in_place_of_middle(self, dock: QDockWidget) -> None:
        """Shrink the central widget to its banner, so that errors still show, and put the dock under that."""
        dock.setFloating(False)
        if self._window.dockWidgetArea(dock) != Qt.DockWidgetArea.BottomDockWidgetArea:
            self._window.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, dock)
        self._middle.hide()
        self._set_height_policy_of_centre(QSizePolicy.Policy.Fixed)

    def _set_height_policy_of_centre(self, policy: QSizePolicy.Policy) -> None:
        centre = self._window.centralWidget()
        if centre is not None:
            centre.setSizePolicy(QSizePolicy.Policy.Preferred, policy)
