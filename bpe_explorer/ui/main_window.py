"""Puts the panels together. It holds no state of its own but the layout."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QCheckBox, QMainWindow, QTabBar

from bpe_explorer.core.kernels.scanner import COMPILED
from bpe_explorer.project.project import Project
from bpe_explorer.ui import menus
from bpe_explorer.ui.compare.tab import HAS_CONTEXT, CompareTab
from bpe_explorer.ui.dialogs.files import Button, ask
from bpe_explorer.ui.docks import Dock, arrange, padded, paged
from bpe_explorer.ui.editor.text_panel import TextPanel
from bpe_explorer.ui.file_actions import FileActions
from bpe_explorer.ui.panels.chart import Chart
from bpe_explorer.ui.panels.corpus_panel import CorpusPanel
from bpe_explorer.ui.panels.merge_table import MergeTable
from bpe_explorer.ui.panels.next_pairs import NextPairs
from bpe_explorer.ui.panels.settings_form import SettingsForm
from bpe_explorer.ui.panels.step_bar import StepBar
from bpe_explorer.ui.panels.switcher import Switcher
from bpe_explorer.ui.panels.word_list import WordList
from bpe_explorer.ui.questions.questions import Questions
from bpe_explorer.ui.state.autosave import Autosave
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.document import Document
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.session import Session
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.worker import Worker
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.what_if_actions import WhatIfActions
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.banner import Banner
from bpe_explorer.ui.widgets.card import Late
from bpe_explorer.ui.widgets.labels import plain_label

if TYPE_CHECKING:
    from bpe_explorer.ui.compare.panel import ComparePanel
    from bpe_explorer.ui.panels.vocabulary_panel import VocabularyPanel
    from bpe_explorer.ui.panels.what_if_panel import WhatIfPanel

_STATUS_MILLISECONDS = 8000


class MainWindow(QMainWindow):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowTitle("BPE Explorer")
        self._preferences = preferences
        self.workspace = workspace = Workspace(Worker(self))
        self.text = text = UserText(workspace)
        self.session = Session(preferences.state_folder)
        self.document = Document(workspace, text, self.session)
        self._autosave = Autosave(workspace, text, self.document, self.session)
        self._facts = facts = CorpusFacts(workspace)
        self.what_if = what_if = WhatIf(workspace, facts)
        self.banner = Banner()
        self.steps = StepBar(workspace, text)
        self.vocabulary = Late(self._make_vocabulary)
        self.compare = CompareTab(self)
        self.text_panel = TextPanel(workspace, text, self.compare, self.vocabulary)
        self.corpus = CorpusPanel(workspace, what_if, SettingsForm(), WordList(workspace, facts))
        self.files = FileActions(
            self, workspace, self.document, what_if, self.corpus.settings_for_new_corpus, preferences
        )
        self.changes = WhatIfActions(self, workspace, text, what_if, self.files.folder)
        self.merges = MergeTable(workspace)
        self.next_pairs = NextPairs(workspace, facts, what_if, self.changes.from_alphabet)
        self.questions = Questions(workspace, text, facts, what_if)
        self.switcher = Switcher(self.document, self.files.close_tokenizer)
        self.chart = Chart(workspace, text)
        self.forks = Late(self._make_forks)
        self.merge_tabs, self.chart_tabs = QTabBar(drawBase=False), QTabBar(drawBase=False)
        self.log_scale = QCheckBox("Log scale")
        self._noted: object = None  # the corpus whose notes were shown last
        self._switches = {
            "log_scale": self.log_scale,
            "specials": self.text_panel.specials,
            "template": self.text_panel.template,
        }
        self._docks = self._make_docks()
        self.compare.build_with(self.text_panel, self._docks, self._make_comparison)
        self._connect()
        self._connect_questions()
        self._make_menus()
        self._restore_layout()
        # Last, as a style sheet is applied again each time that a widget gets a new parent.
        theme.apply(preferences.get("theme", "System"))
        self.text_panel.editor.setFocus()

    def choose_theme(self, choice: str) -> None:
        self._preferences.set("theme", choice)
        theme.apply(choice)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        dropped = event.mimeData()
        if paths := [Path(url.toLocalFile()) for url in dropped.urls() if url.isLocalFile()]:
            self.files.open_paths(paths)
        elif dropped.hasUrls():
            self.banner.show_error("That is a link, not a file. Download it first, then drop the file.")
        else:
            self.files.open_text(dropped.text())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.workspace.worker.isRunning():
            if failure := self._autosave.keep_for_closing():
                question = f"Your work could not be kept. {failure}\n\nClose, and lose what is not saved?"
                if ask(self, "Close BPE Explorer", question, Button.Discard) != Button.Discard:
                    event.ignore()
                    return
            self.compare.leave()
            self._preferences.set("geometry", self.saveGeometry())
            self._preferences.set("layout", self.saveState())
            for key, box in self._switches.items():
                self._preferences.set(key, box.isChecked())
            self.workspace.worker.close()
            self._preferences.flush()
            self.session.release()
        event.accept()

    def _make_docks(self) -> list[Dock]:
        pages = paged(self.merge_tabs, {"Merges": self.merges, "Next pairs": self.next_pairs})
        self.steps.lead_with(self.switcher, self.files.models)
        self.addToolBar(self.steps)
        self.setCentralWidget(padded(self.banner, self.text_panel))
        charts = paged(self.chart_tabs, {"Chart": self.chart, "What if": self.forks})
        self.corpus.setMinimumWidth(236)
        pages.setMinimumWidth(340)
        return [
            Dock("Corpus", self.corpus),
            Dock("Why", self.questions, self.questions.tabs),
            Dock("Merges", padded(pages, right=8), self.merge_tabs),
            Dock("Chart", padded(charts, right=8), self.chart_tabs, self.log_scale),
        ]

    def _make_vocabulary(self) -> "VocabularyPanel":
        from bpe_explorer.ui.panels.vocabulary_panel import VocabularyPanel

        panel = VocabularyPanel(self.workspace, self._facts)
        panel.story_wanted.connect(self.questions.asks["story"].trigger)
        return panel

    def _make_forks(self) -> "WhatIfPanel":
        from bpe_explorer.ui.panels.what_if_panel import WhatIfPanel

        return WhatIfPanel(self.workspace, self.text, self.what_if, self.changes)

    def _make_comparison(self) -> "ComparePanel":
        from bpe_explorer.ui.compare.comparison import Comparison
        from bpe_explorer.ui.compare.panel import ComparePanel

        comparison = Comparison(self.workspace, self.document, self._facts, self._preferences)
        panel = ComparePanel(comparison, self.text, self.text_panel.editor, self.files)
        panel.said.connect(self._say)
        comparison.said.connect(self.banner.show_note)
        return panel

    def _connect(self) -> None:
        self.what_if.other_model_wanted.connect(lambda job, failed: self.document.open(job, on_error=failed))
        self.corpus.offer_sources(
            self.files.open, self.files.paste, self.files.samples, self.files.attach, self.files.sources.edit
        )
        self.corpus.words.word_chosen.connect(self.text_panel.append_word)
        self.log_scale.toggled.connect(self.chart.set_logarithmic)
        self.workspace.worker.failed.connect(self.banner.show_error)
        self.workspace.load_started.connect(self.banner.hide)
        self.workspace.loaded.connect(self._show_notes)
        self.document.arrived.connect(self.corpus.show_settings_of)
        if self._preferences.get(HAS_CONTEXT, False):
            self.document.arrived.connect(self.compare.build, Qt.ConnectionType.QueuedConnection)
        self.document.said.connect(self.banner.show_note)
        self.document.changed.connect(self._show_title)
        for signal in (self.files.said, self.text_panel.said):
            signal.connect(self._say)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        self.statusBar().setSizeGripEnabled(False)
        if not COMPILED:
            slow = "The kernels are not compiled, so training is slow. Install a C compiler, then reinstall."
            self.statusBar().addPermanentWidget(plain_label(slow, muted=True))

    def _connect_questions(self) -> None:
        questions, changes = self.questions, self.changes
        self.text_panel.word_actions = [questions.asks[page] for page in ("why_not", "contexts", "story")]
        self.text_panel.word_actions += [changes.ban, changes.move]
        self.merges.offer(questions.asks["story"], changes.ban, changes.move)
        questions.wanted.connect(self.compare.leave)
        questions.wanted.connect(self._docks[1].show)
        questions.move_wanted.connect(changes.ask_to_move)
        questions.workbench_wanted.connect(changes.workbench.trigger)
        questions.word_wanted.connect(self.text_panel.show_word)
        changes.picking_started.connect(lambda: self._bring_up(2, self.merge_tabs, 1))
        self.what_if.changed.connect(self._show_fork)
        self.what_if.said.connect(self.banner.show_note)
        self.chart_tabs.currentChanged.connect(lambda page: self.log_scale.setVisible(not page))

    def _make_menus(self) -> None:
        files, steps, bar = self.files, self.steps, self.menuBar()
        sources: list[menus.Entry] = [
            files.open,
            files.models,
            files.open_folder,
            files.open_counts,
            files.sources.edit,
            files.recent,
            files.paste,
            files.samples,
        ]
        quit_ = action(self, "&Quit", self.close, "Ctrl+Q")
        menus.add_menu(
            bar,
            "&File",
            [*sources, None, files.save, files.save_as, files.export, None, quit_],
        )
        find = action(self, "&Find a Merge", self._find_merge, QKeySequence.StandardKey.Find)
        editing = menus.editing_actions(
            self, self.text_panel.editor, {"undo": self.changes.undo, "redo": self.changes.redo}
        )
        menus.add_menu(bar, "&Edit", [*editing, None, *self.text_panel.token_actions, None, find])
        themes = menus.theme_menu(self, self._preferences.get("theme", "System"), self.choose_theme)
        reset = action(self, "&Reset Layout", self._reset_layout)
        menus.add_menu(
            bar, "&View", [*(dock.toggleViewAction() for dock in self._docks), reset, None, themes]
        )
        switching = [
            self.switcher.next,
            self.switcher.previous,
            self.switcher.close_one,
            self.switcher.reopen,
        ]
        menus.add_menu(
            bar, "&Tokenizer", [self.corpus.train, self.corpus.cancel, files.attach, None, *switching]
        )
        moves = [steps.first, steps.back, steps.forward, steps.last, steps.type_step]
        menus.add_menu(
            bar, "&Step", [steps.play, None, *moves, None, steps.next_change, steps.previous_change]
        )
        self.find_token = action(self, "Search the &Vocabulary", self._show_vocabulary, "Ctrl+Shift+F")
        menus.add_menu(bar, "&Ask", [*self.questions.asks.values(), None, self.find_token])
        bar.addMenu(self.changes.menu)
        menus.add_menu(bar, "&Compare", self.compare.pages)
        menus.add_menu(bar, "&Help", menus.help_actions(self))

    def _restore_layout(self) -> None:
        self.resize(1280, 720)
        self.restoreGeometry(self._preferences.get("geometry", QByteArray()))
        arrange(self, *self._docks)
        self.restoreState(self._preferences.get("layout", QByteArray()))
        for key, box in self._switches.items():
            box.setChecked(self._preferences.get(key, box is not self.text_panel.template))

    def _reset_layout(self) -> None:
        self.compare.leave()
        arrange(self, *self._docks)

    def _follow_system_theme(self) -> None:
        self.choose_theme(self._preferences.get("theme", "System"))

    def _find_merge(self) -> None:
        self._bring_up(2, self.merge_tabs, 0)
        self.merges.focus_search()

    def _bring_up(self, dock: int, tabs: QTabBar, page: int) -> None:
        self.compare.leave()
        self._docks[dock].show()
        tabs.setCurrentIndex(page)

    def _show_vocabulary(self) -> None:
        self.text_panel.tabs.setCurrentIndex(self.text_panel.tabs.count() - 1)
        self.vocabulary.content.focus_search()

    def _show_fork(self, project: Project) -> None:
        self.corpus.show_settings_of(project)
        self._bring_up(3, self.chart_tabs, 1)
        # So that Undo takes back this change, and not the last typing.
        if self.text_panel.editor.hasFocus():
            self.forks.content.difference.setFocus()

    def _show_notes(self, project: Project) -> None:
        if project.corpus and project.corpus.notes and not (project.forks and project.corpus == self._noted):
            self.banner.show_note(" ".join(project.corpus.notes), self.files.sources.edit)
        self._noted = project.corpus

    def _say(self, message: str) -> None:
        self.statusBar().showMessage(message, _STATUS_MILLISECONDS)

    def _show_title(self) -> None:
        if project := self.workspace.project:
            name = self.document.path.name if self.document.path else project.name
            self._docks[0].heading.setText("Corpus" if project.training else "Tokenizer")
            self.setWindowTitle(f"{name}{'*' * self.document.modified} – BPE Explorer")
