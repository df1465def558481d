"""The four docks around the middle of the window, and their usual arrangement."""

from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QHBoxLayout, QMainWindow, QWidget

from bpe_explorer.ui.widgets.labels import ElidedLabel
from bpe_explorer.ui.widgets.panel_tabs import PanelTabs

_TITLE_PADDING = 14  # A title bar is this many pixels taller than its text.
_HEIGHT_OF_BARS = 90  # The menu bar, the toolbar and the status bar take about this many pixels.
_LEAST_USUAL_CORPUS_WIDTH = 240
# These are percentages of the window's width, and of the height between its bars.
_CORPUS_WIDTH_PERCENT = 19
_MERGES_WIDTH_PERCENT = 34
_QUESTIONS_HEIGHT_PERCENT = 52
_MERGES_HEIGHT_PERCENT = 52
_CHART_HEIGHT_PERCENT = 48


class Dock(QDockWidget):
    """A dock whose title bar holds its tabs, or else a quiet heading.

    Qt saves the layout under each dock's name, so a name must never change.
    """

    def __init__(self, name: str, content: QWidget, tabs: PanelTabs | None = None) -> None:
        super().__init__(name)
        self.setObjectName(name)
        self.toggleViewAction().setText(f"{name} Panel")
        self.heading = ElidedLabel(heading=True)
        title_bar = QWidget(minimumHeight=self.fontMetrics().height() + _TITLE_PADDING)
        layout = QHBoxLayout(title_bar)
        if tabs:
            layout.setContentsMargins(0, 0, 6, 2)
            layout.addWidget(tabs)
            layout.addWidget(self.heading, stretch=1)  # It is empty, and pushes the controls to the end.
            for control in tabs.controls.values():
                layout.addWidget(control)
        else:
            layout.setContentsMargins(8, 0, 6, 2)
            layout.addWidget(self.heading, stretch=1)
            self.heading.setText(name)
        self.setTitleBarWidget(title_bar)
        self.setWidget(content)


class Docks(NamedTuple):
    corpus: Dock
    questions: Dock
    merges: Dock
    chart: Dock


def arrange(window: QMainWindow, docks: Docks) -> None:
    """Show every dock in its usual place, at a size that suits the window."""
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
        dock.show()

    widths = {
        docks.corpus: max(_LEAST_USUAL_CORPUS_WIDTH, window.width() * _CORPUS_WIDTH_PERCENT // 100),
        docks.merges: window.width() * _MERGES_WIDTH_PERCENT // 100,
    }
    room = window.height() - _HEIGHT_OF_BARS
    heights = {
        docks.questions: room * _QUESTIONS_HEIGHT_PERCENT // 100,
        docks.merges: room * _MERGES_HEIGHT_PERCENT // 100,
        docks.chart: room * _CHART_HEIGHT_PERCENT // 100,
    }
    window.resizeDocks(list(widths), list(widths.values()), Qt.Orientation.Horizontal)
    window.resizeDocks(list(heights), list(heights.values()), Qt.Orientation.Vertical)
