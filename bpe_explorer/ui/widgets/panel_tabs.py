"""The docks and the middle of the window each have this row of tabs, whose panels go by their `PanelId`."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from bpe_explorer.ui.panel_id import PanelId


class PanelTabs(QTabBar):
    """A row of tabs that stands apart from its panels, in a dock's title bar or a row of controls.

    So whoever lays them out must also give a place to `stack`, which holds the panels, and to `controls`.
    """

    panel_changed = Signal()

    def __init__(self, accessible_name: str) -> None:
        super().__init__(drawBase=False)
        self.setAccessibleName(accessible_name)
        self.stack = QStackedWidget()
        self.controls: dict[PanelId, QWidget] = {}  # Each is on show only while its panel is.
        self._panels: list[PanelId] = []
        self.currentChanged.connect(self._show_current)

    @property
    def current(self) -> PanelId:
        return self._panels[self.currentIndex()]

    def add(self, panel: PanelId, title: str, widget: QWidget, control: QWidget | None = None) -> None:
        """Add a tab at the end. `control` is a small widget that stands beside the tabs."""
        self.addTab(title)
        self.stack.addWidget(widget)
        self._panels.append(panel)
        if control:
            self.controls[panel] = control
            if panel is not self.current:
                control.hide()

    def bring_up(self, panel: PanelId) -> None:
        self.setCurrentIndex(self._panels.index(panel))

    def set_tip(self, panel: PanelId, tip: str) -> None:
        self.setTabToolTip(self._panels.index(panel), tip)

    def _show_current(self) -> None:
        if not self._panels:  # Qt also calls this while the first tab is being added.
            return
        self.stack.setCurrentIndex(self.currentIndex())
        for panel, control in self.controls.items():
            control.setVisible(panel is self.current)
        self.panel_changed.emit()
