"""Puts the panels together. It holds no state of its own but the layout."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QCheckBox, QMainWindow, QTabBar, QWidget

from bpe_explorer.core.kernels.scanner import COMPILED
from bpe_explorer.project.project import Project
from bpe_explorer.ui.actions.file_actions import FileActions
from bpe_explorer.ui.actions.what_if_actions import WhatIfActions
from bpe_explorer.ui.charts.step_chart import Chart
from bpe_explorer.ui.compare.tab import HAS_CONTEXT, CompareTab
from bpe_explorer.ui.dialogs.files import Button, ask
from bpe_explorer.ui.editor.text_panel import TextPanel
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.figures.actions import FigureActions
from bpe_explorer.ui.panels.corpus_panel import CorpusPanel
from bpe_explorer.ui.panels.merge_table import MergeTable
from bpe_explorer.ui.panels.next_pairs import NextPairs
from bpe_explorer.ui.panels.settings_form import SettingsForm
from bpe_explorer.ui.panels.step_bar import StepBar
from bpe_explorer.ui.panels.switcher import Switcher
from bpe_explorer.ui.panels.word_list import WordList
from bpe_explorer.ui.questions.questions import Questions
from bpe_explorer.ui.state.autosave import Autosave
from bpe_explorer.ui.state.autosave_store import AutosaveStore
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.open_tokenizers import OpenTokenizers
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.worker import Worker
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.banner import Banner
from bpe_explorer.ui.widgets.card import Late
from bpe_explorer.ui.widgets.labels import named, plain_label
from bpe_explorer.ui.window.appearance import Appearance
from bpe_explorer.ui.window.docks import padded
from bpe_explorer.ui.window.menu_bar import fill_menu_bar
from bpe_explorer.ui.window.missing_fonts import advice_on_fonts
from bpe_explorer.ui.window.places import Places
from bpe_explorer.ui.window.presentation import Presentation

if TYPE_CHECKING:
    from bpe_explorer.lessons.lesson import Lesson
    from bpe_explorer.ui.compare.panel import ComparePanel
    from bpe_explorer.ui.panels.vocabulary_panel import VocabularyPanel
    from bpe_explorer.ui.panels.what_if_panel import WhatIfPanel

_STATUS_MILLISECONDS = 8000


class MainWindow(QMainWindow):
    def __init__(self, preferences: Preferences, appearance: Appearance | None = None) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowTitle("BPE Explorer")
        self.preferences = preferences
        self.appearance = appearance or Appearance(self, preferences)
        self.stand_in: MainWindow | None = None  # a lesson's window, while this one is hidden
        self.sidebars: list[QWidget] = []  # panels that are not docks
        self.workspace = workspace = Workspace(Worker(self))
        self.text = text = UserText(workspace)
        self.session = AutosaveStore(preferences.state_folder)
        self.document = OpenTokenizers(workspace, text, self.session)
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
        self.merge_tabs = named(QTabBar(drawBase=False), "Merges or next pairs")
        self.chart_tabs = named(QTabBar(drawBase=False), "Chart or forks")
        self.log_scale = QCheckBox("Log scale")
        self._noted: object = None  # the corpus whose notes were shown last
        self._switches = {
            "log_scale": self.log_scale,
            "specials": self.text_panel.specials,
            "template": self.text_panel.template,
        }
        self.steps.lead_with(self.switcher, self.files.models)
        self.addToolBar(self.steps)
        self.setCentralWidget(padded(self.banner, self.text_panel))
        self.places = Places(self)
        self.presentation = Presentation(self)
        self.compare.build_with(self.text_panel, self.places.docks, self._make_comparison)
        self.figures = FigureActions(self)
        self._connect()
        self._connect_questions()
        fill_menu_bar(self)
        self._restore_layout()
        # Last, as a style sheet is applied again each time that a widget gets a new parent.
        self.appearance.apply()
        self.text_panel.editor.setFocus()

    def say(self, message: str) -> None:
        self.statusBar().showMessage(message, _STATUS_MILLISECONDS)

    def start_lesson(self, lesson: "Lesson") -> None:
        from bpe_explorer.ui.lessons.window import LessonWindow

        LessonWindow(self).start_lesson(lesson)

    @guarded
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    @guarded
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

    @guarded
    def closeEvent(self, event: QCloseEvent) -> None:
        if self.workspace.worker.isRunning():
            if failure := self._autosave.keep_for_closing():
                question = f"Your work could not be kept. {failure}\n\nClose, and lose what is not saved?"
                if ask(self, "Close BPE Explorer", question, Button.Discard) != Button.Discard:
                    event.ignore()
                    return
            self.presentation.end()
            self.compare.leave()
            self.preferences.set("geometry", self.saveGeometry())
            self.preferences.set("layout", self.saveState())
            for key, box in self._switches.items():
                self.preferences.set(key, box.isChecked())
            self.workspace.worker.close()
            self.preferences.flush()
            self.session.release()
        event.accept()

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

        comparison = Comparison(self.workspace, self.document, self._facts, self.preferences)
        panel = ComparePanel(comparison, self.text, self.text_panel.editor, self.files)
        panel.said.connect(self.say)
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
        if self.preferences.get(HAS_CONTEXT, False):
            self.document.arrived.connect(self.compare.build, Qt.ConnectionType.QueuedConnection)
        self.document.said.connect(self.banner.show_note)
        self.document.changed.connect(self._show_title)
        for signal in (self.files.said, self.text_panel.said, self.appearance.said):
            signal.connect(self.say)
        self.text_panel.editor.zoom_wanted.connect(self.appearance.zoom_by)
        self.text.encoded.connect(self._check_fonts)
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
        questions.wanted.connect(self.places.docks[1].show)
        questions.move_wanted.connect(changes.ask_to_move)
        questions.workbench_wanted.connect(changes.workbench.trigger)
        questions.word_wanted.connect(self.text_panel.show_word)
        changes.picking_started.connect(lambda: self.places.bring_up("next_pairs"))
        self.what_if.changed.connect(self._show_fork)
        self.what_if.said.connect(self.banner.show_note)
        self.chart_tabs.currentChanged.connect(lambda page: self.log_scale.setVisible(not page))

    def _restore_layout(self) -> None:
        if self.preferences.get("layout", QByteArray()).isEmpty():
            self.statusBar().showMessage(
                "New to tokenizers? Start with the Lessons menu. F1 opens the user guide."
            )
        self.resize(1280, 720)
        self.restoreGeometry(self.preferences.get("geometry", QByteArray()))
        self.places.reset()
        self.restoreState(self.preferences.get("layout", QByteArray()))
        for key, box in self._switches.items():
            box.setChecked(self.preferences.get(key, box is not self.text_panel.template))

    def _show_fork(self, project: Project) -> None:
        self.corpus.show_settings_of(project)
        self.places.bring_up("what_if")
        # So that Undo takes back this change, and not the last typing.
        if self.text_panel.editor.hasFocus():
            self.forks.content.difference.setFocus()

    def _show_notes(self, project: Project) -> None:
        if project.corpus and project.corpus.notes and not (project.forks and project.corpus == self._noted):
            self.banner.show_note(" ".join(project.corpus.notes), self.files.sources.edit)
        self._noted = project.corpus

    def _check_fonts(self) -> None:
        if advice := advice_on_fonts(self.text.text):
            self.say(advice)

    def _show_title(self) -> None:
        if project := self.workspace.project:
            name = self.document.path.name if self.document.path else project.name
            self.places.docks[0].heading.setText("Corpus" if project.training else "Tokenizer")
            self.setWindowTitle(f"{name}{'*' * self.document.modified} – BPE Explorer")
