"""The Compare tab's place in the window. It is built when first needed, and takes the docks' room too."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDockWidget, QMainWindow, QSizePolicy

from bpe_explorer.ui.editor.text_panel import TextPanel
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.card import Slot

if TYPE_CHECKING:
    from bpe_explorer.ui.compare.panel import ComparePanel

# Each page's tab, and its entry in the menu.
PAGES = {
    "Splits": "&Splits of My Text",
    "Measures": "&Measures on Held-Out Files",
    "Size": "Choosing a Vocabulary Si&ze",
    "Vocabularies": "Two &Vocabularies",
    "Cost": "&Cost and Context",
    "Chat": "C&hat Templates",
}
HAS_CONTEXT = "has_context"  # a preference: some row may put a mark in the editor, so a launch builds the tab
_PLACE = 2  # among the text panel's tabs


class CompareTab(Slot):
    def __init__(self, window: QMainWindow) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._window = window
        self._usual_layout: QByteArray | None = None  # while the docks are put away
        self.panel: ComparePanel | None = None
        self.pages: list[QAction] = [
            action(self, title, partial(self.show_page, page), f"Alt+{page + 1}")
            for page, title in enumerate(PAGES.values())
        ]
        self.tools = [
            action(self, "&Add a Row…", lambda: self._shown().rows.add.showMenu()),
            action(self, "Add Held-Out &Files…", self._add_files),
            action(self, "&Export the Table…", lambda: self._shown().export.showMenu()),
        ]

    def build_with(
        self, text_panel: TextPanel, docks: Sequence[QDockWidget], build: Callable[[], "ComparePanel"]
    ) -> None:
        self._text_panel = text_panel
        self._docks = docks
        self._build = build
        text_panel.tabs.currentChanged.connect(self._follow_tabs)

    def show_page(self, page: int) -> None:
        self._shown().tabs.setCurrentIndex(page)

    def build(self) -> "ComparePanel":
        if not self.panel:
            self.panel = self._build()
            self.rows.addWidget(self.panel)
        return self.panel

    def leave(self) -> None:
        if self._usual_layout is not None:
            self._text_panel.tabs.setCurrentIndex(0)

    def _shown(self) -> "ComparePanel":
        self._text_panel.tabs.setCurrentIndex(_PLACE)
        return self.build()

    def _add_files(self) -> None:
        if not (panel := self._shown()).page.uses_files:
            self.show_page(list(PAGES).index("Measures"))
        panel.held_out.add.click()

    def _follow_tabs(self, place: int) -> None:
        if place == _PLACE:
            self._usual_layout = self._window.saveState()
            for dock in self._docks:
                dock.hide()
            self.build().take_editor()
        elif self._usual_layout is not None:
            self._text_panel.take_editor_back()
            self._window.restoreState(self._usual_layout)
            self._usual_layout = None
