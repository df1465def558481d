"""The questions as tabs, each with an action that brings it up. All but Why are built on first use."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from bpe_explorer.ui.questions.why_panel import WhyPanel
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.labels import named

if TYPE_CHECKING:
    from bpe_explorer.ui.questions.contexts_panel import ContextsPanel
    from bpe_explorer.ui.questions.costs_panel import CostsPanel
    from bpe_explorer.ui.questions.pipeline_view import PipelineView
    from bpe_explorer.ui.questions.story_panel import StoryPanel
    from bpe_explorer.ui.questions.why_not_panel import WhyNotPanel

Page = TypeVar("Page", bound=QWidget)

# Each page's attribute, with its tab and its entry in the menu.
PAGES = {
    "why": ("Why", "&Why It Splits There"),
    "why_not": ("Why not", "Why &Not Another Split"),
    "contexts": ("Contexts", "The Word in Other &Contexts"),
    "story": ("Story", "The Token's &Story"),
    "costs": ("Costs", "Where the Tokens &Go"),
    "pipeline": ("Pipeline", "Each Stage of the &Pipeline"),
}


class Questions(QStackedWidget):
    wanted = Signal()
    workbench_wanted = Signal()
    move_wanted = Signal(object)  # a step
    word_wanted = Signal(object)  # its offset in the text

    def __init__(self, workspace: Workspace, text: UserText, facts: CorpusFacts, what_if: WhatIf) -> None:
        super().__init__()
        self._workspace = workspace
        self._text = text
        self._facts = facts
        self._what_if = what_if
        self.tabs = named(QTabBar(drawBase=False), "Questions")
        self.why = self._added(WhyPanel(workspace, text, facts))
        self.asks = {}
        for number, (page, (tab, title)) in enumerate(PAGES.items(), 1):
            self.asks[page] = action(self, title, partial(self.bring_up, page), f"Ctrl+{number}")
            self.tabs.setTabToolTip(self.tabs.addTab(tab), self.asks[page].toolTip())
        self.tabs.currentChanged.connect(lambda at: self.setCurrentWidget(getattr(self, list(PAGES)[at])))
        self.why.sentences.followed.connect(what_if.lift)

    def bring_up(self, page: str) -> None:
        self.tabs.setCurrentIndex(list(PAGES).index(page))
        self.wanted.emit()

    @cached_property
    def why_not(self) -> "WhyNotPanel":
        from bpe_explorer.ui.questions.why_not_panel import WhyNotPanel

        page = WhyNotPanel(self._workspace, self._text, self._facts, self._what_if)
        page.workbench_wanted.connect(self.workbench_wanted)
        return self._added(page)

    @cached_property
    def contexts(self) -> "ContextsPanel":
        from bpe_explorer.ui.questions.contexts_panel import ContextsPanel

        return self._added(ContextsPanel(self._workspace, self._text))

    @cached_property
    def story(self) -> "StoryPanel":
        from bpe_explorer.ui.questions.story_panel import StoryPanel

        page = StoryPanel(self._workspace, self._text, self._facts, self._what_if)
        page.move_wanted.connect(self.move_wanted)
        return self._added(page)

    @cached_property
    def costs(self) -> "CostsPanel":
        from bpe_explorer.ui.questions.costs_panel import CostsPanel

        page = CostsPanel(self._workspace, self._text)
        page.word_wanted.connect(self.word_wanted)
        page.word_wanted.connect(lambda: self.bring_up("why"))
        return self._added(page)

    @cached_property
    def pipeline(self) -> "PipelineView":
        from bpe_explorer.ui.questions.pipeline_view import PipelineView

        return self._added(PipelineView(self._workspace, self._text))

    def _added(self, page: Page) -> Page:
        self.addWidget(page)
        return page
