"""The actions that lead from one panel to another, and move the keyboard's focus there."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QLineEdit, QWidget

from bpe_explorer.ui.charts.chart_view import ChartView
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.searchable_table import SearchableTable
from bpe_explorer.ui.window.fill_button import FILL_KEY
from bpe_explorer.ui.window.panel_row import Ask, GoTo, PanelRow
from bpe_explorer.ui.window.places import Places


class Navigation(QObject):
    """`go_to` and `ask` have an action for each row with a `GoTo` or an `Ask` as its menu entry."""

    def __init__(self, parent: QObject, places: Places, rows: Sequence[PanelRow]) -> None:
        super().__init__(parent)
        self._places = places
        self.go_to: dict[PanelId, QAction] = {}
        self.ask: dict[PanelId, QAction] = {}
        for row in rows:
            self._add_entry_of(row)
        # F6 is the way out of the editor, where Tab types a tab.
        self.next_panel = action(self, "Ne&xt Panel", partial(self._move_focus, 1), "F6")
        self.previous_panel = action(self, "&Previous Panel", partial(self._move_focus, -1), "Shift+F6")
        self.fill = action(self, "&Fill the Window with This Panel", self._toggle_filling, FILL_KEY)
        self.fill.setCheckable(True)
        places.filling.changed.connect(lambda: self.fill.setChecked(bool(places.filling.area)))
        self.find_merge = action(
            self, "&Find a Merge", partial(self._search, PanelId.MERGES), QKeySequence.StandardKey.Find
        )
        self.find_token = action(
            self, "Search the &Vocabulary", partial(self._search, PanelId.VOCABULARY), "Ctrl+Shift+F"
        )

    def _add_entry_of(self, row: PanelRow) -> None:
        entry = row.menu_entry
        if isinstance(entry, GoTo):
            self.go_to[row.panel] = action(self, entry.title, partial(self._focus, row.panel), entry.key)
        elif isinstance(entry, Ask):
            ask = action(self, entry.title, partial(self._places.bring_up, row.panel), entry.key)
            self.ask[row.panel] = ask
            if row.tab:
                self._places.tabs[row.area].set_tip(row.panel, ask.toolTip())

    def _focus(self, panel: PanelId) -> None:
        _focus_in(self._places.bring_up(panel))

    def _search(self, panel: PanelId) -> None:
        """Bring the panel up, with the cursor in its search field."""
        if field := self._places.bring_up(panel).findChild(QLineEdit):
            if isinstance(owner := field.parentWidget(), SearchableTable):
                owner.show_table()
            field.setFocus()
            field.selectAll()

    def _toggle_filling(self) -> None:
        """Fill the window with the panel that has the focus, or come back."""
        filling = self._places.filling
        if filling.area:
            filling.end()
        else:
            filling.begin(self._places.area_of(QApplication.focusWidget()))

    def _move_focus(self, by: int) -> None:
        """Give the focus to the next part of the window, or to the previous one if `by` is -1."""
        parts = self._places.parts_on_show()
        place = _place_of_focus(parts)
        _focus_in(parts[(place + by) % len(parts)])


def _place_of_focus(parts: list[QWidget]) -> int:
    """Return the place in the list of the part that holds the focus, or -1 if none does."""
    if focused := QApplication.focusWidget():
        for place, part in enumerate(parts):
            if part.isAncestorOf(focused):
                return place
    return -1


def _focus_in(panel: QWidget) -> None:
    """Give the focus to the panel's tallest view, such as its table; or else to its first control."""
    focusable = [widget for widget in (panel, *panel.findChildren(QWidget)) if _takes_focus(widget)]
    if not focusable:
        return
    views = [widget for widget in focusable if isinstance(widget, QAbstractScrollArea | ChartView)]
    chosen = max(views, key=lambda view: view.height()) if views else focusable[0]
    chosen.window().activateWindow()  # A dock may float in a window of its own.
    chosen.setFocus(Qt.FocusReason.TabFocusReason)


def _takes_focus(widget: QWidget) -> bool:
    return widget.isVisible() and widget.isEnabled() and bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus)
