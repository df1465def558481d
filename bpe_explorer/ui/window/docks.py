"""The four docks around the middle of the window, and their usual places. `proportions.py` sizes them."""

from collections.abc import Collection
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QDockWidget, QHBoxLayout, QMainWindow, QWidget

from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import ElidedLabel
from bpe_explorer.ui.widgets.panel_tabs import PanelTabs
from bpe_explorer.ui.window.fill_button import FillButton


class Dock(QDockWidget):
    """A dock whose title bar holds its tabs, or else a quiet heading, and then its fill button.

    Qt saves the layout under each dock's name, so a name must never change.
    """

    def __init__(
        self, window: QMainWindow, name: str, content: QWidget, tabs: PanelTabs | None = None
    ) -> None:
        super().__init__(name, window)
        self.setObjectName(name)
        self.toggleViewAction().setText(f"{name} Panel")
        self.heading = ElidedLabel(heading=True)
        self.heading.setProperty("dock_title", True)  # The style sheet makes it as tall as a tab.
        self.fill_button = FillButton()
        self.fill_button.watch(self.heading)
        title_bar = QWidget()
        layout = QHBoxLayout(title_bar)
        if tabs:
            layout.setContentsMargins(0, 0, 6, 2)
            layout.addWidget(tabs)
            layout.addWidget(self.heading, stretch=1)  # It is empty, and pushes the controls to the end.
            for control in tabs.controls.values():
                layout.addWidget(control)
            self.fill_button.watch(tabs)
        else:
            layout.setContentsMargins(8, 0, 2, 2)
            layout.addWidget(self.heading, stretch=1)
            self.heading.setText(name)
        layout.addWidget(self.fill_button)
        self.setTitleBarWidget(title_bar)
        self.setWidget(content)

    def set_side_margins(self, left: int, right: int) -> None:
        """Keep the title bar and the content this far from the dock's sides."""
        # Qt would not move the title bar for a margin of the dock itself.
        for part in (self.titleBarWidget(), self.widget()):
            if part:
                part.setContentsMargins(left, 0, right, 0)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw a border while it floats. Qt draws none around a dock that has its own title bar."""
        if self.isFloating():
            with QPainter(self) as painter:
                painter.setPen(theme.current().muted)
                painter.drawRect(self.rect().adjusted(0, 0, -1, -1))


class Docks(NamedTuple):
    corpus: Dock
    questions: Dock
    merges: Dock
    chart: Dock


def arrange(window: QMainWindow, docks: Docks, shown: Collection[Dock]) -> None:
    """Put every dock in its usual place, and close those that are not to be `shown`."""
    # They close first, as Qt would widen the window to fit them all.
    for dock in docks:
        if dock not in shown:
            dock.hide()
    area = Qt.DockWidgetArea
    # The side docks reach down to the status bar, so the questions are only as wide as the editor.
    window.setCorner(Qt.Corner.BottomLeftCorner, area.LeftDockWidgetArea)
    window.setCorner(Qt.Corner.BottomRightCorner, area.RightDockWidgetArea)
    for dock, side in (
        (docks.corpus, area.LeftDockWidgetArea),
        (docks.questions, area.BottomDockWidgetArea),
        (docks.merges, area.RightDockWidgetArea),
        (docks.chart, area.RightDockWidgetArea),
    ):
        dock.setFloating(False)
        window.addDockWidget(side, dock)
        dock.setVisible(dock in shown)
