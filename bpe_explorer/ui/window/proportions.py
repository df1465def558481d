"""Shares the window's room among its areas, so that the space goes where the content is.

The side docks get the width that they need, and the middle gets the rest. The editor is as tall as its text,
and the questions under it get the rest, unless the user has dragged the divider between those two.
"""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QMainWindow

from bpe_explorer.ui.editor.text_panel import TextPanel
from bpe_explorer.ui.error_guard import guarded_returning
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.panel_tabs import PanelTabs
from bpe_explorer.ui.window.docks import Dock, Docks
from bpe_explorer.ui.window.filling import Filling

# These are in pixels, before the zoom.
_CORPUS_WIDTH = 246
_MERGES_WIDTH = 340
_CRAMPED_MIDDLE_WIDTH = 600
_QUESTIONS_HEIGHT = 335  # The Step tab needs this much, with the row of tabs.

# In a wide window the side docks get these shares of its width, if that is more.
_CORPUS_SHARE = 0.16
_MERGES_SHARE = 0.25

# These are shares of the height that the middle and the questions have together.
_LEAST_TEXT_SHARE = 0.18
_SURE_TEXT_SHARE = 0.4  # A long text gets this much even if the questions are then cramped.
_MIDDLE_SHARE = 0.55  # The longest text gets this much, and so does each of the other tabs of the middle.
_PASTED_IDS_SHARE = 0.75  # Pasted ids need the room more than the questions do.


class Proportions(QObject):
    def __init__(
        self, window: QMainWindow, text: TextPanel, middle_tabs: PanelTabs, docks: Docks, filling: Filling
    ) -> None:
        super().__init__(window)
        self._window = window
        self._text = text
        self._middle_tabs = middle_tabs
        self._docks = docks
        self._filling = filling
        self.is_divider_dragged = False
        self.crowded_out: set[str] = set()  # These docks were closed by a zoom, and not by the user.
        self._height_at_press: int | None = None  # It is None unless the user is holding a divider.
        self._last_height = 0  # The Text tab was last given this height.
        self._last_conditions: object = None  # That height was for this text, this view and this room.

        # The reasons to fit the height come in bursts, and in the middle of Qt's own layout.
        self._fit_soon = QTimer(self, singleShot=True, interval=0)
        self._fit_soon.timeout.connect(self._fit_height)
        for signal in (text.height_needed_changed, middle_tabs.panel_changed):
            signal.connect(self._fit_soon.start)
        text.installEventFilter(self)
        window.installEventFilter(self)

    def reset(self) -> None:
        """Forget what the user has dragged, and give every dock its usual size."""
        self.is_divider_dragged = False
        self.crowded_out.clear()
        self.fit_side_docks()
        half = self._window.height() // 2
        right_side = [self._docks.merges, self._docks.chart]
        self._window.resizeDocks(right_side, [half, half], Qt.Orientation.Vertical)
        self._fit_soon.start()

    def fit_side_docks(self) -> None:
        """Give the side docks their usual widths at the zoom that is in force."""
        docks = self._docks
        window_width = self._window.width()
        corpus = max(theme.scaled(_CORPUS_WIDTH), round(window_width * _CORPUS_SHARE))
        merges = max(theme.scaled(_MERGES_WIDTH), round(window_width * _MERGES_SHARE))
        self._window.resizeDocks(
            [docks.corpus, docks.merges, docks.chart], [corpus, merges, merges], Qt.Orientation.Horizontal
        )

    def has_room_for_merges(self, middle_width: int) -> bool:
        """Return whether the merges fit beside a middle of this width, which is before the zoom."""
        return self._window.width() >= theme.scaled(middle_width + _MERGES_WIDTH)

    def follow_zoom(self) -> None:
        """Close the side docks for which a new zoom leaves no room, and reopen those that fit again."""
        docks = self._docks
        with self._filling.paused():
            self._show_if(docks.corpus, self.has_room_for_merges(_CRAMPED_MIDDLE_WIDTH + _CORPUS_WIDTH))
            for dock in (docks.merges, docks.chart):
                self._show_if(dock, self.has_room_for_merges(_CRAMPED_MIDDLE_WIDTH))
            self.fit_side_docks()

    @guarded_returning(False)
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit_soon.start()
        elif watched is self._window and isinstance(event, QMouseEvent):
            self._watch_for_drag(event)
        return False

    def _show_if(self, dock: Dock, has_room: bool) -> None:
        name = dock.objectName()
        if has_room or theme.zoom() <= 1:  # At 100%, a lack of room is not the zoom's fault.
            if name in self.crowded_out:
                self.crowded_out.remove(name)
                dock.show()
        elif not dock.isHidden() and not dock.isFloating():
            self.crowded_out.add(name)
            dock.hide()

    def _watch_for_drag(self, event: QMouseEvent) -> None:
        """Note if the user drags the divider. Qt has no signal for that, and a divider is not a widget."""
        height = self._docks.questions.height()
        is_on_divider = not self._window.childAt(event.position().toPoint())
        if event.type() == QEvent.Type.MouseButtonPress and is_on_divider:
            self._height_at_press = height
        elif event.type() == QEvent.Type.MouseButtonRelease and self._height_at_press is not None:
            if height != self._height_at_press:
                self.is_divider_dragged = True
            self._height_at_press = None
            self._fit_soon.start()

    def _fit_height(self) -> None:
        if self.is_divider_dragged or self._height_at_press is not None or not self._has_divider():
            return
        questions = self._docks.questions
        room = self._text.height() + questions.height()
        wanted = room - self._height_of_middle(room)
        if wanted != questions.height():
            self._window.resizeDocks([questions], [wanted], Qt.Orientation.Vertical)

    def _has_divider(self) -> bool:
        """Return whether the questions stand under the middle, as they usually do."""
        questions = self._docks.questions
        if self._filling.area or not questions.isVisible() or questions.isFloating():
            return False
        if self._window.tabifiedDockWidgets(questions):  # Behind another dock's tab, its height is stale.
            return False
        return self._window.dockWidgetArea(questions) == Qt.DockWidgetArea.BottomDockWidgetArea

    def _height_of_middle(self, room: int) -> int:
        most = round(room * _MIDDLE_SHARE)
        if self._middle_tabs.current is not PanelId.TEXT:
            return most
        if self._text.shows_pasted_ids:
            most = round(room * _PASTED_IDS_SHARE)
        else:
            spared_by_questions = room - theme.scaled(_QUESTIONS_HEIGHT)
            most = min(most, max(spared_by_questions, round(room * _SURE_TEXT_SHARE)))
        height = max(self._text.height_needed(most), round(room * _LEAST_TEXT_SHARE))
        # A step can move a token to another line. So that Play does not shake the window, the editor shrinks
        # only when something else has changed.
        text = self._text
        conditions = (text.editor.document().revision(), text.show_ids.isChecked(), text.width(), room, most)
        if conditions == self._last_conditions:
            height = max(height, self._last_height)
        self._last_conditions = conditions
        self._last_height = height
        return height
