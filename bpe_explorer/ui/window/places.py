"""Puts each panel in the tab and the dock that its row names, and brings any panel up by its `PanelId`.

The Compare tab needs the whole window. So the docks are put away while it is on show, and come back after.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QMainWindow, QWidget
from shiboken6 import isValid

from bpe_explorer.ui.compare.page_list import COMPARE_PAGES
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.widgets.containers import column_of
from bpe_explorer.ui.widgets.panel_tabs import PanelTabs
from bpe_explorer.ui.window.docks import Dock, Docks, arrange
from bpe_explorer.ui.window.panel_row import Area
from bpe_explorer.ui.window.panels import Panels

LEAST_CORPUS_WIDTH = 236
_LEAST_MERGES_WIDTH = 340
_MARGIN = 8  # This many pixels stay free between a panel and the window's edge.


class Places:
    def __init__(self, window: QMainWindow, panels: Panels, banner: QWidget) -> None:
        self._window = window
        self._panels = panels
        self._rows = {row.panel: row for row in panels.rows}
        self._layout_before_compare: QByteArray | None = None  # It is None unless Compare is on show.
        self.sidebar: QWidget | None = None  # A lesson puts its guide here, at the left edge.
        self.tabs = {
            Area.MIDDLE: PanelTabs("Views of the text"),
            Area.QUESTIONS: PanelTabs("Questions"),
            Area.MERGES: PanelTabs("Merges"),
            Area.CHART: PanelTabs("Chart or forks"),
        }
        for row in panels.rows:
            if row.tab and row.section:
                self.tabs[row.area].add_section(row.panel, row.tab, row.section, row.widget)
            elif row.tab:
                self.tabs[row.area].add(row.panel, row.tab, row.widget, row.control)
        self._middle = self.tabs[Area.MIDDLE]
        panels.text.lay_out_around(self._middle)
        window.addToolBar(panels.steps)
        window.setCentralWidget(column_of(banner, panels.text))
        self.docks = self._make_docks()
        self._dock_of = {
            Area.CORPUS: self.docks.corpus,
            Area.QUESTIONS: self.docks.questions,
            Area.MERGES: self.docks.merges,
            Area.CHART: self.docks.chart,
        }

        for dock in self.docks:
            dock.visibilityChanged.connect(self._keep_margins)
        self._middle.panel_changed.connect(self._make_room_for_compare)
        panels.wanted.connect(self.bring_up)
        panels.compare.wanted.connect(lambda: self._middle.bring_up(PanelId.COMPARE))

    def bring_up(self, panel: PanelId) -> QWidget:
        """Put the panel on show, and return its widget."""
        if panel in COMPARE_PAGES:
            return self._panels.compare.show_page(panel)
        row = self._rows[panel]
        if row.inside:
            self.bring_up(row.inside)
        if row.reveal:
            row.reveal()
        if row.tab:
            self.tabs[row.area].bring_up(panel)
        if dock := self._dock_of.get(row.area):
            self.leave_compare()
            dock.show()
        if panel is PanelId.SETTINGS:
            self._panels.corpus.controls.show()  # A lesson may have hidden them.
        return row.widget

    def show_only(self, panels: Sequence[PanelId]) -> list[QWidget]:
        """Bring these panels up in their usual places, close the other docks, and return the widgets."""
        self.bring_up(PanelId.TEXT)
        arrange(self._window, self.docks)
        areas = {self._rows[panel].area for panel in panels if panel not in COMPARE_PAGES}
        for area, dock in self._dock_of.items():
            dock.setVisible(area in areas)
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
        with self.rearranging():
            arrange(self._window, self.docks)

    def leave_compare(self) -> None:
        """Go back to the Text tab if Compare is on show, so that the docks come back."""
        if self._middle.current is PanelId.COMPARE:
            self._middle.bring_up(PanelId.TEXT)

    @contextmanager
    def rearranging(self) -> Iterator[None]:
        """Leave Compare while the docks are moved, or it would later put them back as they were."""
        panel = self._middle.current
        self.leave_compare()
        yield
        self._middle.bring_up(panel)

    def _make_docks(self) -> Docks:
        questions = self.tabs[Area.QUESTIONS]
        merges = self.tabs[Area.MERGES]
        chart = self.tabs[Area.CHART]
        self._panels.corpus.setMinimumWidth(LEAST_CORPUS_WIDTH)
        merges.stack.setMinimumWidth(_LEAST_MERGES_WIDTH)
        return Docks(
            corpus=Dock("Corpus", self._panels.corpus),
            questions=Dock("Why", questions.stack, questions),
            merges=Dock("Merges", column_of(merges.stack, right=_MARGIN), merges),
            chart=Dock("Chart", column_of(chart.stack, right=_MARGIN), chart),
        )

    def _make_room_for_compare(self) -> None:
        """Give Compare the docks' room and the editor when its tab is chosen, and take both back after."""
        if self._middle.current is PanelId.COMPARE:
            self._layout_before_compare = self._window.saveState()
            for dock in self.docks:
                dock.hide()
            self._panels.compare.content.take_editor()
        elif self._layout_before_compare is not None:
            self._panels.text.take_editor_back()
            self._window.restoreState(self._layout_before_compare)
            self._layout_before_compare = None

    def _keep_margins(self) -> None:
        """Give the middle a margin on each side where no dock stands between it and the window's edge."""
        if not isValid(self._window):  # The docks also hide while the window is being deleted.
            return
        is_left_bare = self.docks.corpus.isHidden() and not self.sidebar
        is_right_bare = self.docks.merges.isHidden() and self.docks.chart.isHidden()
        left = _MARGIN if is_left_bare else 0
        right = _MARGIN if is_right_bare else 0
        for widget in (self._window.centralWidget(), self.docks.questions):
            if widget:
                widget.setContentsMargins(left, 0, right, 0)
