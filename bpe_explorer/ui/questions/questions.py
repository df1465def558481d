"""The questions as tabs, each with an action that brings it up."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from bpe_explorer.ui.questions.contexts_panel import ContextsPanel
from bpe_explorer.ui.questions.costs_panel import CostsPanel
from bpe_explorer.ui.questions.pipeline_view import PipelineView
from bpe_explorer.ui.questions.story_panel import StoryPanel
from bpe_explorer.ui.questions.why_not_panel import WhyNotPanel
from bpe_explorer.ui.questions.why_panel import WhyPanel
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action


class Questions(QStackedWidget):
    wanted = Signal()

    def __init__(self, workspace: Workspace, text: UserText, facts: CorpusFacts, what_if: WhatIf) -> None:
        super().__init__()
        self.tabs = QTabBar(drawBase=False)
        self.why = WhyPanel(workspace, text, facts)
        self.why_not = WhyNotPanel(workspace, text, facts, what_if)
        self.contexts = ContextsPanel(workspace, text)
        self.story = StoryPanel(workspace, text, facts, what_if)
        self.costs = CostsPanel(workspace, text)
        self.pipeline = PipelineView(workspace, text)
        pages: list[tuple[QWidget, str, str]] = [
            (self.why, "Why", "Why It Splits There"),
            (self.why_not, "Why not", "Why Not Another Split"),
            (self.contexts, "Contexts", "The Word in Other Contexts"),
            (self.story, "Story", "The Token's Story"),
            (self.costs, "Costs", "Where the Tokens Go"),
            (self.pipeline, "Pipeline", "Each Stage of the Pipeline"),
        ]
        self.asks = {}
        for number, (page, tab, title) in enumerate(pages, 1):
            self.addWidget(page)
            self.asks[page] = action(self, title, partial(self.bring_up, page), f"Ctrl+{number}")
            self.tabs.setTabToolTip(self.tabs.addTab(tab), self.asks[page].toolTip())
        self.tabs.currentChanged.connect(self.setCurrentIndex)
        self.why.sentences.followed.connect(what_if.lift)

    def bring_up(self, page: QWidget) -> None:
        self.tabs.setCurrentIndex(self.indexOf(page))
        self.wanted.emit()
