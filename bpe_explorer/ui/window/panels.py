"""Makes every panel of the window, and says where each one goes.

To add a panel, write its widget, add a member to `PanelId`, and add a row to the table in `_rows`. The tabs,
the menus, the keys, the figures and the lessons all follow from that row.

A panel is made with the window, before any project is open, so it has only to listen to the state. Those
that would slow the launch are wrapped in `LazyPanel`, which builds them when they are first shown. Such a
panel must also catch up with what is open by then.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from bpe_explorer.project.project import Project
from bpe_explorer.ui.actions.file_actions import FileActions
from bpe_explorer.ui.actions.what_if_actions import WhatIfActions
from bpe_explorer.ui.charts.step_chart import StepChart
from bpe_explorer.ui.compare.tab import CompareTab
from bpe_explorer.ui.editor.text_panel import TextPanel
from bpe_explorer.ui.figures.kinds import FigureKind
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.panels.corpus_panel import CorpusPanel
from bpe_explorer.ui.panels.merge_table import MergeTable
from bpe_explorer.ui.panels.step_bar import StepBar
from bpe_explorer.ui.panels.switcher import Switcher
from bpe_explorer.ui.panels.word_list import WordList
from bpe_explorer.ui.questions.why_panel import WhyPanel
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.window_state import WindowState
from bpe_explorer.ui.step.panel import StepActions, StepPanel
from bpe_explorer.ui.widgets.containers import LazyPanel
from bpe_explorer.ui.window.panel_row import Area, Ask, GoTo, PanelRow

if TYPE_CHECKING:
    from bpe_explorer.analysis.tokens.sightings import Sighting
    from bpe_explorer.compare.verdict.witness import Witness
    from bpe_explorer.ui.compare.panel import ComparePanel
    from bpe_explorer.ui.corpus.tab import CorpusTab
    from bpe_explorer.ui.panels.what_if_panel import WhatIfPanel
    from bpe_explorer.ui.questions.story_panel import StoryPanel


class Panels(QObject):
    """A panel is an attribute here only if something outside its own row needs it."""

    wanted = Signal(object)  # It carries the PanelId of a panel to which another one leads.
    said = Signal(object)  # It carries a message for the status bar.
    noted = Signal(object)  # It carries a note for the banner.
    large_page_toggled = Signal()  # A tab has turned to Lengths or to the audit, or away from it.

    def __init__(
        self,
        parent: QObject,
        state: WindowState,
        preferences: Preferences,
        files: FileActions,
        changes: WhatIfActions,
        close_tokenizer: Callable[[], None],
    ) -> None:
        super().__init__(parent)
        self._state = state
        self._preferences = preferences
        self._is_audit_shown = False
        self._files = files
        self._changes = changes

        self.steps = StepBar(state.workspace, state.text, state.phases)
        self.switcher = Switcher(state.tokenizers, close_tokenizer)
        self.text = TextPanel(state.workspace, state.text)
        self.compare = CompareTab(self._build_compare)
        words = WordList(state.workspace, state.facts)
        self.corpus = CorpusPanel(state.workspace, state.what_if, state.typing, state.text, files, words)
        self.merges = MergeTable(state.workspace)
        step_actions = StepActions(
            self.steps.play, self.steps.forward, files.open, files.attach, changes.from_alphabet
        )
        self.step = StepPanel(state.workspace, state.facts, state.phases, state.what_if, step_actions)
        self.why = WhyPanel(state.workspace, state.text, state.facts)
        self.chart = StepChart(state.workspace, state.text, state.tokenizers, preferences)
        self.what_if = LazyPanel(self._build_what_if)
        self._corpus_tab = LazyPanel(self._build_corpus_tab)
        self.rows = self._rows()

        self.steps.lead_with(self.switcher, files.models)
        self.corpus.wanted.connect(lambda: self.wanted.emit(PanelId.SETTINGS))
        state.tokenizers.arrived.connect(self.corpus.take_new_tokenizer)
        state.what_if.changed.connect(self.corpus.show_settings_of)
        self.step.slow_mode.toggled.connect(self._show_step_for_slow_mode)
        words.word_chosen.connect(self.text.append_word)
        self.why.lift_wanted.connect(state.what_if.lift)
        self.text.said.connect(self.said)
        state.earlier_texts.conversation_wanted.connect(self._bring_back_conversation)

    @property
    def _is_corpus_tab_at_lengths(self) -> bool:
        return self._corpus_tab.is_built and self._corpus_tab.content.lengths_button.isChecked()

    def is_large_page(self, tab: PanelId | None) -> bool:
        """Return whether this tab of the middle shows a page that needs the whole window."""
        if tab is PanelId.CORPUS:
            return self._is_corpus_tab_at_lengths
        if tab is PanelId.VOCABULARY:
            return self._is_audit_shown
        return tab is PanelId.COMPARE

    def _rows(self) -> list[PanelRow]:
        """Return the table. Tabs and menu entries stand in the order of their rows."""
        story = LazyPanel(self._build_story)
        return [
            PanelRow(PanelId.STEPS, Area.TOOLBAR, None, self.steps),
            PanelRow(
                PanelId.TEXT,
                Area.MIDDLE,
                "Text",
                self.text.views,
                GoTo("&Text", "Ctrl+E"),
                reveal=lambda: self.text.show_ids.setChecked(False),
                figures={FigureKind.TEXT: self.text.offer_figure},
            ),
            PanelRow(
                PanelId.IDS,
                Area.MIDDLE,
                None,
                self.text.ids_view,
                GoTo("&Ids", "Ctrl+I"),
                inside=PanelId.TEXT,
                reveal=lambda: self.text.show_ids.setChecked(True),
                figures={FigureKind.TEXT: self.text.offer_figure},
            ),
            PanelRow(
                PanelId.CORPUS,
                Area.MIDDLE,
                "Corpus",
                self._corpus_tab,
                GoTo("C&orpus", "Ctrl+U"),
                figures={FigureKind.LENGTHS: self._offer_lengths_figure},
            ),
            PanelRow(
                PanelId.VOCABULARY,
                Area.MIDDLE,
                "Vocabulary",
                LazyPanel(self._build_vocabulary),
                GoTo("&Vocabulary"),
            ),
            PanelRow(PanelId.COMPARE, Area.MIDDLE, "Compare", self.compare),
            PanelRow(PanelId.SETTINGS, Area.CORPUS, None, self.corpus.form, GoTo("Training &Settings")),
            PanelRow(PanelId.WORDS, Area.CORPUS, None, self.corpus.words, GoTo("&Word List")),
            PanelRow(
                PanelId.STEP,
                Area.QUESTIONS,
                "Step",
                self.step,
                Ask("What This &Merge Does", "Ctrl+7"),
                control=self.step.switches,
                figures={FigureKind.STEP: self.step.offer_figure},
            ),
            PanelRow(
                PanelId.NEXT_PAIRS,
                Area.QUESTIONS,
                None,
                self.step.count,
                GoTo("&Next Pairs"),
                inside=PanelId.STEP,
                reveal=lambda: self.step.next_pairs.setChecked(True),
            ),
            PanelRow(
                PanelId.WHY,
                Area.QUESTIONS,
                "Why",
                self.why,
                Ask("&Why It Splits There", "Ctrl+1"),
                section="Why this split",
                figures={
                    FigureKind.DIAGRAM: self.why.offer_diagram,
                    FigureKind.ROUNDS: self.why.offer_rounds,
                    FigureKind.STEPPING_PAGE: self.why.offer_stepping_page,
                },
            ),
            PanelRow(
                PanelId.WHY_NOT,
                Area.QUESTIONS,
                "Why",
                LazyPanel(self._build_why_not),
                Ask("Why &Not Another Split", "Ctrl+2"),
                section="Why not another",
            ),
            PanelRow(
                PanelId.CONTEXTS,
                Area.QUESTIONS,
                "Why",
                LazyPanel(self._build_contexts),
                Ask("The Word in Other &Contexts", "Ctrl+3"),
                section="Contexts",
            ),
            PanelRow(
                PanelId.COSTS,
                Area.QUESTIONS,
                "Why",
                LazyPanel(self._build_costs),
                Ask("Where the Tokens &Go", "Ctrl+5"),
                section="Costs",
            ),
            PanelRow(
                PanelId.STORY,
                Area.QUESTIONS,
                "Token",
                story,
                Ask("The Token's &Story", "Ctrl+4"),
                figures={
                    FigureKind.TREE: lambda project: story.content.offer_tree(project),
                    FigureKind.FREQUENCY: lambda project: story.content.offer_frequency_curve(project),
                },
            ),
            PanelRow(
                PanelId.PIPELINE,
                Area.QUESTIONS,
                "Pipeline",
                LazyPanel(self._build_pipeline),
                Ask("Each Stage of the &Pipeline", "Ctrl+6"),
            ),
            PanelRow(PanelId.MERGES, Area.MERGES, "Merges", self.merges, GoTo("&Merges")),
            PanelRow(
                PanelId.CHART,
                Area.CHART,
                "Chart",
                self.chart,
                GoTo("&Chart"),
                control=self.chart.log_scale,
                figures={FigureKind.CHART: self.chart.offer_figure},
            ),
            PanelRow(PanelId.WHAT_IF, Area.CHART, "What if", self.what_if, GoTo("What I&f")),
        ]

    def _show_step_for_slow_mode(self, is_on: bool) -> None:
        """Bring the Step panel up when slow mode is turned on from the menu, as it is seen only there."""
        if is_on:
            self.wanted.emit(PanelId.STEP)

    def _keep_conversation(self, text: str) -> None:
        """Keep a chat among the earlier texts at once, as its only other copy is being written over."""
        self._state.earlier_texts.add(text)
        self._state.autosave.keep_now()

    def _bring_back_conversation(self, text: str) -> None:
        if self.compare.content.chat.bring_back(text):
            self.wanted.emit(PanelId.COMPARE_CHAT)
        else:  # The text only starts like a conversation.
            self._state.text.replacement_wanted.emit(text)

    def _explain_witness(self, witness: "Witness") -> None:
        """Put a text on which two tokenizers differ in the editor, with the switches that it needs."""
        self.wanted.emit(PanelId.TEXT)
        project = self._state.workspace.project
        added = project.tokenizer.pipeline.added if project else ()
        if witness.specials or any(token.special and token.content in witness.text for token in added):
            self.text.specials.setChecked(witness.specials)
        if witness.template:
            self.text.template.setChecked(True)
        self._state.text.replacement_wanted.emit(witness.text)
        self.wanted.emit(PanelId.WHY)

    def _offer_lengths_figure(self, project: Project) -> FigureOffer:
        if not self._corpus_tab.isVisible() or not self._is_corpus_tab_at_lengths:
            raise NoFigure("open Lengths in the Corpus tab first")
        return self._corpus_tab.content.lengths.offer_figure(project)

    def _show_in_corpus(self, sighting: "Sighting") -> None:
        self.wanted.emit(PanelId.CORPUS)
        self._corpus_tab.content.show_sighting(sighting)

    def _note_audit(self, is_shown: bool) -> None:
        self._is_audit_shown = is_shown
        self.large_page_toggled.emit()

    # The rest are built late. Each saves a launch 5 to 20 ms, and Compare several times that.

    def _build_contexts(self) -> QWidget:
        from bpe_explorer.ui.questions.contexts_panel import ContextsPanel

        return ContextsPanel(self._state.workspace, self._state.text)

    def _build_pipeline(self) -> QWidget:
        from bpe_explorer.ui.questions.pipeline_view import PipelineView

        return PipelineView(self._state.workspace, self._state.text)

    def _build_costs(self) -> QWidget:
        from bpe_explorer.ui.questions.costs_panel import CostsPanel

        def explain_word(offset: int) -> None:
            self.wanted.emit(PanelId.TEXT)
            self.text.show_word(offset)
            self.wanted.emit(PanelId.WHY)

        panel = CostsPanel(self._state.workspace, self._state.text)
        panel.word_wanted.connect(explain_word)
        return panel

    def _build_corpus_tab(self) -> "CorpusTab":
        from bpe_explorer.ui.corpus.tab import CorpusTab

        tab = CorpusTab(
            self._state.workspace, self._state.text.quoted, self._state.what_if, self._preferences
        )
        tab.why_wanted.connect(lambda: self.wanted.emit(PanelId.WHY))
        tab.lengths_button.toggled.connect(self.large_page_toggled)
        tab.notice.attach_wanted.connect(self._files.attach.trigger)
        tab.notice.sources_wanted.connect(self._files.sources.edit.trigger)
        tab.view.zoom_wanted.connect(self.text.editor.zoom_wanted)
        return tab

    def _build_why_not(self) -> QWidget:
        from bpe_explorer.ui.questions.why_not_panel import WhyNotPanel

        state = self._state
        panel = WhyNotPanel(state.workspace, state.text, state.facts, state.what_if)
        panel.workbench_wanted.connect(self._changes.workbench.trigger)
        return panel

    def _build_story(self) -> "StoryPanel":
        from bpe_explorer.ui.questions.story_panel import StoryPanel

        state = self._state
        panel = StoryPanel(state.workspace, state.text, state.facts, state.what_if)
        panel.move_wanted.connect(self._changes.ask_to_move)
        panel.line_wanted.connect(self._show_in_corpus)
        return panel

    def _build_vocabulary(self) -> QWidget:
        from bpe_explorer.ui.panels.vocabulary_panel import VocabularyPanel

        state = self._state
        panel = VocabularyPanel(
            state.workspace, state.facts, state.what_if, state.writer, self._preferences.usual_folder
        )
        panel.audit_toggled.connect(self._note_audit)
        panel.offer(self._changes.add_specials, self._changes.rename_special)
        panel.said.connect(self.said)
        panel.text_wanted.connect(self.text.append_word)
        panel.text_wanted.connect(lambda: self.wanted.emit(PanelId.WHY))
        panel.story_wanted.connect(lambda: self.wanted.emit(PanelId.STORY))
        return panel

    def _build_what_if(self) -> "WhatIfPanel":
        from bpe_explorer.ui.panels.what_if_panel import WhatIfPanel

        return WhatIfPanel(self._state.workspace, self._state.text, self._state.what_if, self._changes)

    def _build_compare(self) -> "ComparePanel":
        from bpe_explorer.ui.compare.comparison import Comparison
        from bpe_explorer.ui.compare.panel import ComparePanel

        state = self._state
        comparison = Comparison(state.workspace, state.tokenizers, state.facts, self._preferences)
        openers = [self._files.models, self._files.open]
        panel = ComparePanel(
            comparison,
            state.text,
            self.text.editor,
            self._preferences,
            state.writer,
            openers,
            self._keep_conversation,
        )
        panel.open_wanted.connect(self._files.open_paths)
        panel.verdict.why_wanted.connect(self._explain_witness)
        panel.said.connect(self.said)
        comparison.noted.connect(self.noted)
        return panel
