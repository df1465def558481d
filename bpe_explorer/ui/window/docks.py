"""The panels' places around the editor."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDockWidget,
    QHBoxLayout,
    QMainWindow,
    QStackedWidget,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from bpe_explorer.ui.widgets.labels import ElidedLabel

_AREA = Qt.DockWidgetArea


class Dock(QDockWidget):
    """Its title bar is a quiet heading, or else tabs, and may have a control at its end."""

    def __init__(
        self, name: str, content: QWidget, tabs: QTabBar | None = None, end: QWidget | None = None
    ) -> None:
        super().__init__(name)
        self.setObjectName(name)
        self.toggleViewAction().setText(f"{name} Panel")
        self.heading = ElidedLabel(heading=True)
        self.heading.setText("" if tabs else name)
        bar = QWidget(minimumHeight=self.fontMetrics().height() + 14)
        layout = QHBoxLayout(bar)
        layout.setContentsMargins(0 if tabs else 8, 0, 6, 2)
        for widget in filter(None, (tabs, self.heading, end)):
            layout.addWidget(widget, int(widget is self.heading))
        self.setTitleBarWidget(bar)
        self.setWidget(content)


def padded(*widgets: QWidget, right: int = 0) -> QWidget:
    """One above another, the last taking the room that is left."""
    holder = QWidget()
    layout = QVBoxLayout(holder)
    layout.setContentsMargins(0, 0, right, 0)
    layout.setSpacing(4)
    for widget in widgets:
        layout.addWidget(widget, int(widget is widgets[-1]))
    return holder


def paged(tabs: QTabBar, pages: dict[str, QWidget]) -> QStackedWidget:
    """The tabs stand apart from their pages, in a title bar or a row of controls."""
    stack = QStackedWidget()
    for title, page in pages.items():
        tabs.addTab(title)
        stack.addWidget(page)
    tabs.currentChanged.connect(stack.setCurrentIndex)
    return stack


def arrange(window: QMainWindow, corpus: Dock, why: Dock, merges: Dock, chart: Dock) -> None:
    window.setCorner(Qt.Corner.BottomLeftCorner, _AREA.LeftDockWidgetArea)
    window.setCorner(Qt.Corner.BottomRightCorner, _AREA.RightDockWidgetArea)
    for dock, area in (
        (corpus, _AREA.LeftDockWidgetArea),
        (why, _AREA.BottomDockWidgetArea),
        (merges, _AREA.RightDockWidgetArea),
        (chart, _AREA.RightDockWidgetArea),
    ):
        dock.setFloating(False)
        window.addDockWidget(area, dock)
        dock.show()
    width, height = window.width(), window.height() - 90
    window.resizeDocks(
        [corpus, merges], [max(240, width * 19 // 100), width * 34 // 100], Qt.Orientation.Horizontal
    )
    window.resizeDocks(
        [why, merges, chart],
        [height * 52 // 100, height * 52 // 100, height * 48 // 100],
        Qt.Orientation.Vertical,
    )
