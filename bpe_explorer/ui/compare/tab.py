"""What the rest of the window knows of Compare: its pages, its menu entries and its figures.

Compare sets several tokenizers side by side. It is slow to import, so `ComparePanel` is only built when it is
first needed. This small widget holds its place until then.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bpe_explorer.project.project import Project
from bpe_explorer.ui.compare.page_list import COMPARE_PAGES
from bpe_explorer.ui.figures.kinds import FigureKind
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure, OfferFigure
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.containers import LazyPanel

if TYPE_CHECKING:
    from bpe_explorer.ui.compare.panel import ComparePanel


class CompareTab(LazyPanel["ComparePanel"]):
    """`content` is the `ComparePanel`, and builds it if need be. The actions are for the Compare menu."""

    wanted = Signal()  # The window must bring this tab up.

    def __init__(self, build: Callable[[], "ComparePanel"]) -> None:
        super().__init__(build)
        self.page_actions = [
            action(self, page.menu_entry, partial(self.show_page, panel), page.key)
            for panel, page in COMPARE_PAGES.items()
        ]
        self.tools = [
            action(self, "&Add a Row…", lambda: self._bring_up().rows.add.showMenu()),
            action(self, "Add Held-Out &Files…", self._add_held_out_files),
            action(self, "&Export the Table…", lambda: self._bring_up().export.showMenu()),
        ]
        self.figures: dict[FigureKind, OfferFigure] = {}
        for panel, page in COMPARE_PAGES.items():
            if page.figure:
                self.figures[page.figure] = partial(self._offer_figure, panel)

    def show_page(self, panel: PanelId) -> QWidget:
        """Bring up one of Compare's pages, and return it."""
        self._bring_up().tabs.bring_up(panel)
        return self.content.page

    def figures_on_page(self) -> list[FigureKind]:
        """Return the kinds of figure that the page on show has."""
        figure = COMPARE_PAGES[self.content.tabs.current].figure
        return [figure] if figure else []

    def _bring_up(self) -> "ComparePanel":
        self.wanted.emit()
        return self.content

    def _add_held_out_files(self) -> None:
        if not self._bring_up().page.uses_files:
            self.show_page(PanelId.COMPARE_MEASURES)
        self.content.held_out.add.click()

    def _offer_figure(self, panel: PanelId, project: Project) -> FigureOffer:
        # A page works only while it is on show, so the figure of any other would be out of date.
        if not self.isVisible() or self.content.tabs.current is not panel:
            raise NoFigure(f"open Compare's {COMPARE_PAGES[panel].tab} tab first")
        if self.content.page.task.busy:
            raise NoFigure("it is still being worked out")
        return self.content.page.offer_figure()
