"""Puts each panel in the tab and the dock that its row names, and brings any panel up by its `PanelId`.

Any area can fill the window. Compare, Lengths and the audit need so much room that they do this whenever
they are chosen.
"""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QMainWindow, QWidget
from shiboken6 import isValid

from bpe_explorer.ui.compare.page_list import COMPARE_PAGES
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.widgets.containers import column_of
from bpe_explorer.ui.widgets.panel_tabs import PanelTabs
from bpe_explorer.ui.window.docks import Dock, Docks, arrange
from bpe_explorer.ui.window.fill_button import FillButton
from bpe_explorer.ui.window.filling import Filling
from bpe_explorer.ui.window.panel_row import Area, PanelRow
from bpe_explorer.ui.window.panels import Panels
from bpe_explorer.ui.window.proportions import Proportions

_MARGIN = 8  # This many pixels stay free between a panel and the window's edge.


class Places:
    def __init__(self, window: QMainWindow, panels: Panels, banner: QWidget) -> None:
        self._window = window
        self._panels = panels
        self._rows = {row.panel: row for row in panels.rows}
        self._is_filled_for_page = False  # The middle fills the window only because a large page is on show.
        self.sidebar: QWidget | None = None  # A lesson puts its guide here, at the left edge.
        self.tabs = _tabs_for(panels.rows)
        self._middle = self.tabs[Area.MIDDLE]
        self.fill_buttons = {Area.MIDDLE: FillButton()}
        self._lay_out_middle(banner)
        window.addToolBar(panels.steps)
        self.docks = self._make_docks()
        self._dock_of = {
            Area.CORPUS: self.docks.corpus,
            Area.QUESTIONS: self.docks.questions,
            Area.MERGES: self.docks.merges,
            Area.CHART: self.docks.chart,
        }
        self.filling = Filling(window, panels.text, self._dock_of)
        self.proportions = Proportions(window, panels.text, self._middle, self.docks, self.filling)
        arrange(window, self.docks, shown=self.docks)

        for area, dock in self._dock_of.items():
            dock.visibilityChanged.connect(self._keep_margins)
            dock.topLevelChanged.connect(self._keep_margins)
            self.fill_buttons[area] = dock.fill_button
        for area, button in self.fill_buttons.items():
            button.wanted.connect(partial(self._fill_or_come_back, area))
        self.filling.changed.connect(self._show_filling)
        self._middle.panel_changed.connect(self._follow_middle_tab)
        panels.large_page_toggled.connect(self._make_room_for_large_page)
        panels.wanted.connect(self.bring_up)
        panels.compare.wanted.connect(lambda: self.bring_up(PanelId.COMPARE))

    @property
    def is_in_lesson(self) -> bool:
        return self.sidebar is not None

    def bring_up(self, panel: PanelId) -> QWidget:
        """Put the panel on show, and return its widget."""
        if panel in COMPARE_PAGES:
            return self._panels.compare.show_page(panel)
        row = self._rows[panel]
        self._uncover(row.area)
        if row.inside:
            self.bring_up(row.inside)
        if row.reveal:
            row.reveal()
        if row.tab:
            self.tabs[row.area].bring_up(panel)
        if dock := self._dock_of.get(row.area):
            dock.show()
        if panel is PanelId.SETTINGS:
            self._panels.corpus.controls.show()  # A lesson may have hidden them.
        return row.widget

    def show_only(self, panels: Sequence[PanelId]) -> list[QWidget]:
        """Bring these panels up in their usual places, close the other docks, and return the widgets."""
        self.bring_up(PanelId.TEXT)
        self.filling.end()
        areas = {self._rows[panel].area for panel in panels if panel not in COMPARE_PAGES}
        arrange(self._window, self.docks, [dock for area, dock in self._dock_of.items() if area in areas])
        self.proportions.reset()
        return [self.bring_up(panel) for panel in panels]

    def parts_on_show(self) -> list[QWidget]:
        """Return the window's main parts that are visible, in the order in which F6 visits them."""
        parts = [
            self.sidebar,
            self._panels.steps,
            self.docks.corpus.widget(),
            self._panels.text,
            self.docks.questions.widget(),
            self.docks.merges.widget(),
            self.docks.chart.widget(),
        ]
        return [part for part in parts if part and part.isVisible()]

    def reset(self) -> None:
        """Put every dock back in its usual place."""
        self.filling.end()
        arrange(self._window, self.docks, shown=self.docks)
        self.proportions.reset()

    def area_of(self, widget: QWidget | None) -> Area:
        """Return the area of the dock that holds this widget, or else the middle."""
        for area, dock in self._dock_of.items():
            if widget and dock.isAncestorOf(widget):
                return area
        return Area.MIDDLE

    def leave_compare(self) -> None:
        """Go back to the Text tab if Compare is on show, so that the docks come back."""
        if self._middle.current is PanelId.COMPARE:
            self._middle.bring_up(PanelId.TEXT)

    def _uncover(self, area: Area) -> None:
        """Shrink any other area that fills the window."""
        if self.filling.area and area not in (self.filling.area, Area.TOOLBAR):
            if self._is_filled_for_page:
                self.leave_compare()
            self.filling.end()

    def _lay_out_middle(self, banner: QWidget) -> None:
        text = self._panels.text
        button = self.fill_buttons[Area.MIDDLE]
        button.watch(self._middle)
        button.watch(text.caption)
        text.lay_out_around(self._middle, button)
        self._window.setCentralWidget(column_of(banner, text))

    def _make_docks(self) -> Docks:
        questions = self.tabs[Area.QUESTIONS]
        merges = self.tabs[Area.MERGES]
        chart = self.tabs[Area.CHART]
        return Docks(
            corpus=Dock(self._window, "Corpus", self._panels.corpus),
            questions=Dock(self._window, "Why", questions.stack, questions),
            merges=Dock(self._window, "Merges", column_of(merges.stack, right=_MARGIN), merges),
            chart=Dock(self._window, "Chart", column_of(chart.stack, right=_MARGIN), chart),
        )

    def _fill_or_come_back(self, area: Area, should_fill: bool) -> None:
        if should_fill:
            self.filling.begin(area)
        else:
            self.filling.end()

    def _show_filling(self) -> None:
        for area, button in self.fill_buttons.items():
            button.show_filled(area is self.filling.area)
        self._keep_margins()

    def _follow_middle_tab(self) -> None:
        """Lend the editor to Compare while that is on show, and give the tab its room."""
        if self._middle.current is PanelId.COMPARE:
            self._make_room_for_large_page()
            self._panels.compare.content.take_editor()
        else:
            self._panels.text.take_editor_back()
            self._make_room_for_large_page()

    def _make_room_for_large_page(self) -> None:
        """Give the docks' room to Compare, Lengths or the audit when it is chosen, and take it back after."""
        if self._panels.is_large_page(self._middle.current):
            if self.filling.area is not Area.MIDDLE:
                self._is_filled_for_page = True
                self.filling.begin(Area.MIDDLE)
        elif self._is_filled_for_page:
            self._is_filled_for_page = False
            self.filling.end()

    def _keep_margins(self) -> None:
        """Give the middle a margin on each side where no dock stands between it and the window's edge."""
        if not isValid(self._window):  # The docks also hide while the window is being deleted.
            return
        is_left_bare = self.docks.corpus.isHidden() and not self.sidebar
        is_right_bare = self.docks.merges.isHidden() and self.docks.chart.isHidden()
        left = _MARGIN if is_left_bare else 0
        right = _MARGIN if is_right_bare else 0
        if centre := self._window.centralWidget():
            centre.setContentsMargins(left, 0, right, 0)
        self.docks.questions.set_side_margins(left, right)
        # These docks stand at a window's left edge only while they fill it, or float.
        for dock in (self.docks.merges, self.docks.chart):
            dock.set_side_margins(_MARGIN if self.filling.area or dock.isFloating() else 0, 0)


def _tabs_for(rows: Sequence[PanelRow]) -> dict[Area, PanelTabs]:
    tabs = {
        Area.MIDDLE: PanelTabs("Views of the text"),
        Area.QUESTIONS: PanelTabs("Questions"),
        Area.MERGES: PanelTabs("Merges"),
        Area.CHART: PanelTabs("Chart or forks"),
    }
    for row in rows:
        if row.tab and row.section:
            tabs[row.area].add_section(row.panel, row.tab, row.section, row.widget)
        elif row.tab:
            tabs[row.area].add(row.panel, row.tab, row.widget, row.control)
    return tabs
