"""The docks and the middle of the window each have this row of tabs, whose panels go by their `PanelId`."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.widgets.containers import ScrollsIfCramped
from bpe_explorer.ui.widgets.sections import Sections


class PanelTabs(QTabBar):
    """A row of tabs that stands apart from its panels, in a dock's title bar or a row of controls.

    So whoever lays them out must also give a place to `stack`, which holds the panels, and to `controls`.
    The style sheet draws a tab that has no neighbour as a plain heading.
    """

    panel_changed = Signal()

    def __init__(self, accessible_name: str) -> None:
        super().__init__(drawBase=False, expanding=False, usesScrollButtons=False)
        self.setElideMode(Qt.TextElideMode.ElideRight)  # Short of room, every tab still stays in reach.
        self.setAccessibleName(accessible_name)
        self.stack = QStackedWidget()
        self.controls: dict[PanelId, QWidget] = {}  # Each is on show only while its panel is.
        self._tab_of: dict[PanelId, int] = {}
        self._sections: dict[int, Sections] = {}  # It has each tab that holds several panels.
        self.currentChanged.connect(self._show_current)

    @property
    def current(self) -> PanelId:
        """The panel on show. In a tab with sections, that is the chosen section."""
        tab = self.currentIndex()
        if tab in self._sections:
            return self._sections[tab].current
        return next(panel for panel in self._tab_of if self._tab_of[panel] == tab)

    @property
    def panels(self) -> list[PanelId]:
        return list(self._tab_of)

    def add(self, panel: PanelId, title: str, widget: QWidget, control: QWidget | None = None) -> None:
        """Add a tab at the end. `control` is a small widget that stands beside the tabs."""
        self._tab_of[panel] = self._add_tab(title, widget)
        if control:
            self.controls[panel] = control
            if panel is not self.current:
                control.hide()

    def add_section(self, panel: PanelId, tab_title: str, section_title: str, widget: QWidget) -> None:
        """Add a section to the last tab if that has this title, and otherwise to a new tab."""
        tab = self.count() - 1
        if self.tabText(tab) != tab_title:
            sections = Sections()
            sections.changed.connect(self.panel_changed)
            tab = self._add_tab(tab_title, sections)
            self._sections[tab] = sections
        self._sections[tab].add(panel, section_title, widget)
        self._tab_of[panel] = tab

    def bring_up(self, panel: PanelId) -> None:
        tab = self._tab_of[panel]
        # The section is chosen first, so that the one before it is not shown, and does no work.
        if tab in self._sections:
            self._sections[tab].bring_up(panel)
        self.setCurrentIndex(tab)

    def set_tip(self, panel: PanelId, tip: str) -> None:
        tab = self._tab_of[panel]
        if tab in self._sections:
            self._sections[tab].buttons[panel].setToolTip(tip)
        if not self.tabToolTip(tab):
            self.setTabToolTip(tab, tip)

    def _add_tab(self, title: str, widget: QWidget) -> int:
        tab = self.addTab(title)
        self.stack.addWidget(ScrollsIfCramped(self.stack, widget))
        has_a_choice = self.count() > 1
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if has_a_choice else Qt.FocusPolicy.NoFocus)
        return tab

    def _show_current(self) -> None:
        if not self._tab_of:  # Qt also calls this while the first tab is being added.
            return
        self.stack.setCurrentIndex(self.currentIndex())
        for panel, control in self.controls.items():
            control.setVisible(panel is self.current)
        self.panel_changed.emit()
