"""The main window. It makes the parts, gives each what it needs, and passes their messages to the user.

No part is given this class. Those that need a parent for a dialog, or move the docks, see a plain Qt window.
"""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow

from bpe_explorer.core.kernels import why_interpreted
from bpe_explorer.core.kernels.scanner import COMPILED
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.project import Project
from bpe_explorer.ui.actions.earlier_texts_menu import WHERE_TEXTS_ARE, EarlierTextsMenu
from bpe_explorer.ui.actions.file_actions import FileActions
from bpe_explorer.ui.actions.save_actions import SaveActions
from bpe_explorer.ui.actions.what_if_actions import WhatIfActions
from bpe_explorer.ui.compare.page_list import HAS_CONTEXT
from bpe_explorer.ui.dialogs.files import Button, ask
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.figures.actions import FigureActions
from bpe_explorer.ui.figures.exporter import FigureExporter
from bpe_explorer.ui.figures.kinds import FigureKind
from bpe_explorer.ui.help.actions import HelpMenu
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.window_state import WindowState
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.banner import Banner
from bpe_explorer.ui.widgets.labels import as_wrapped_tooltip, plain_label
from bpe_explorer.ui.widgets.mouse import dropped_files
from bpe_explorer.ui.window import menu_bar
from bpe_explorer.ui.window.appearance import Appearance
from bpe_explorer.ui.window.escape_key import EscapeKey
from bpe_explorer.ui.window.lessons_menu import LessonsMenu
from bpe_explorer.ui.window.missing_fonts import advice_on_fonts
from bpe_explorer.ui.window.navigation import Navigation
from bpe_explorer.ui.window.panels import Panels
from bpe_explorer.ui.window.places import Places
from bpe_explorer.ui.window.practice_actions import PracticeActions
from bpe_explorer.ui.window.presentation import Presentation
from bpe_explorer.ui.window.saved_layout import SavedLayout, SavedSwitch
from bpe_explorer.ui.window.window_keys import WindowKeys

_STATUS_MILLISECONDS = 8000


class MainWindow(QMainWindow):
    """The window is blank until `files.start` is called. Its autosave goes into `state_folder`."""

    def __init__(
        self, preferences: Preferences, state_folder: Path, appearance: Appearance | None = None
    ) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowTitle("BPE Explorer")
        self.stand_in: MainWindow | None = None  # This is a lesson's window, while this one is hidden.
        self._noted_corpus: Corpus | None = None  # The banner last showed the notes on this corpus.

        self.preferences = preferences
        self.appearance = appearance or Appearance(self, preferences)
        self.state = WindowState(self, state_folder)
        state = self.state

        self.files = FileActions(
            self, state.workspace, state.tokenizers, state.what_if, preferences, self._settings_for_new_corpus
        )
        self._saving = SaveActions(self, state.workspace, state.tokenizers, state.writer, preferences)
        self._changes = WhatIfActions(
            self, state.workspace, state.text, state.what_if, preferences.usual_folder
        )

        self.banner = Banner()
        self.panels = Panels(
            self, state, preferences, self.files, self._changes, self._saving.close_tokenizer
        )
        self.places = Places(self, self.panels, self.banner)
        self.presentation = Presentation(self, self.places, self.appearance, self.panels.steps)
        self._escape_key = EscapeKey(self, state.workspace, self.places.filling, self.presentation)
        self.lessons_menu = LessonsMenu(self)
        self.practice = PracticeActions(self, state, self.panels, self.places, preferences)
        self._navigation = Navigation(self, self.places, self.panels.rows)
        self._window_keys = WindowKeys(self, self._navigation.go_to.values())
        self._figures = self._make_figure_actions()
        self._saved_layout = self._make_saved_layout()

        self._connect_messages()
        self._connect_parts()
        self._fill_menu_bar()
        self._fill_status_bar()
        # This comes late, as a style sheet is applied again each time that a widget gets a new parent.
        self.appearance.apply()
        self._saved_layout.restore()
        self.panels.text.editor.setFocus()

    @property
    def window_on_show(self) -> "MainWindow":
        """This window, or the lesson's window that stands in for it."""
        return self.stand_in or self

    @guarded
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    @guarded
    def dropEvent(self, event: QDropEvent) -> None:
        dropped = event.mimeData()
        paths = dropped_files(dropped)
        if paths:
            self.files.open_paths(paths)
        elif dropped.hasUrls():
            self.banner.show_error("That is a link, not a file. Download it first, then drop the file.")
        else:
            self.files.open_text(dropped.text())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    @guarded
    def closeEvent(self, event: QCloseEvent) -> None:
        if self.state.is_closed:
            event.accept()
            return
        if failure := self.state.autosave.keep_for_closing():
            question = f"Your work could not be kept. {failure}\n\nClose, and lose what is not saved?"
            if ask(self, "Close BPE Explorer", question, Button.Discard) != Button.Discard:
                event.ignore()
                return
        self.presentation.end()
        self._saved_layout.save()
        self.preferences.flush()
        self.state.close()
        event.accept()

    def _make_figure_actions(self) -> FigureActions:
        workspace = self.state.workspace
        exporter = FigureExporter(
            self, workspace.worker, self.state.writer, self.preferences, self._input_files
        )
        exporter.said.connect(self._say)
        figures = FigureActions(self, workspace, exporter)
        for row in self.panels.rows:
            if row.figures:
                figures.add(row.widget, row.figures)
        compare = self.panels.compare
        figures.add(compare, compare.figures, kinds_on_show=compare.figures_on_page)
        # The editor has a context menu of its own, which the figure joins.
        self.panels.text.editor_menu_opening.connect(lambda menu: figures.extend(menu, [FigureKind.TEXT]))
        return figures

    def _make_saved_layout(self) -> SavedLayout:
        switches = [
            SavedSwitch("specials", self.panels.text.specials, default=True),
            SavedSwitch("template", self.panels.text.template, default=False),
        ]
        return SavedLayout(self, self.places, self.preferences, switches)

    def _connect_messages(self) -> None:
        """Send errors and notes to the banner, and passing remarks to the status bar."""
        state = self.state
        state.workspace.worker.failed.connect(self.banner.show_error)
        state.workspace.worker.mended.connect(self.banner.withdraw)
        state.tokenizers.damage_found.connect(self.banner.show_whole)
        self.practice.refused.connect(self.banner.show_error)
        state.workspace.load_started.connect(self.banner.hide)
        state.workspace.loaded.connect(self._show_notes_on_corpus)
        for signal in (state.tokenizers.noted, state.what_if.noted, self.panels.noted, self._saving.noted):
            signal.connect(self.banner.show_note)
        for signal in (self._saving.said, self.panels.said, self.appearance.said, self.presentation.said):
            signal.connect(self._say)
        state.earlier_texts.added.connect(lambda: self._say(WHERE_TEXTS_ARE))
        state.text.encoded.connect(self._check_fonts)
        state.tokenizers.changed.connect(self._show_title)

    def _connect_parts(self) -> None:
        """Give the panels the actions that lead to other panels, and follow changes to a fork."""
        asks = self._navigation.ask
        changes = self._changes
        questions = [asks[PanelId.WHY_NOT], asks[PanelId.CONTEXTS], asks[PanelId.STORY]]
        self.panels.text.word_actions = [*questions, changes.ban, changes.move]
        self.panels.merges.offer(asks[PanelId.STORY], changes.ban, changes.move)
        self.panels.text.editor.zoom_wanted.connect(self.appearance.zoom_by)
        self.appearance.zoomed.connect(self._follow_zoom)
        changes.picking_started.connect(lambda: self.places.bring_up(PanelId.NEXT_PAIRS))
        self.state.what_if.changed.connect(self._announce_fork)
        # Compare marks in the editor where a context is full, so it must be built if one has been set.
        if self.preferences.get(HAS_CONTEXT, False):
            self.state.tokenizers.arrived.connect(
                self.panels.compare.build, Qt.ConnectionType.QueuedConnection
            )

    def _fill_menu_bar(self) -> None:
        bar = self.menuBar()
        panels = self.panels
        menu_bar.fill_file_menu(
            bar.addMenu("&File"),
            self.files,
            EarlierTextsMenu(self, self.state.earlier_texts),
            panels.corpus.typing_actions,
            self._saving,
            self._figures.menu,
            self.close,
        )
        menu_bar.fill_edit_menu(bar.addMenu("&Edit"), panels.text, self._changes, self._navigation)
        menu_bar.fill_view_menu(
            bar.addMenu("&View"),
            self._navigation,
            self.places,
            self.appearance,
            self.presentation.toggle,
            panels.chart.log_scale,
        )
        menu_bar.fill_tokenizer_menu(
            bar.addMenu("&Tokenizer"),
            panels.corpus,
            self.files,
            self._saving.command,
            panels.text,
            panels.switcher,
            self._changes.menu,
            panels.compare,
        )
        menu_bar.fill_step_menu(bar.addMenu("&Step"), panels.steps, panels.step, panels.merges.only_new)
        self.lessons_menu.addActions([self.practice.quiz_me, self.practice.check])
        bar.addMenu(self.lessons_menu)
        bar.addMenu(HelpMenu(self))

    def _fill_status_bar(self) -> None:
        bar = self.statusBar()
        bar.setSizeGripEnabled(False)
        if not COMPILED:
            slow = plain_label("Training is slow without compiled code. Point here to see why.", muted=True)
            slow.setToolTip(as_wrapped_tooltip(why_interpreted()))
            bar.addPermanentWidget(slow)
        if not self._saved_layout.exists:
            bar.showMessage("New to tokenizers? Start with the Learn menu. F1 opens the user guide.")

    def _settings_for_new_corpus(self) -> Settings:
        return self.panels.corpus.settings_for_new_corpus()

    def _input_files(self) -> tuple[Path, ...]:
        """Return the files that a figure must never be saved over. A corpus, like a chart, may be CSV."""
        inputs: tuple[Path, ...] = ()
        if project := self.state.workspace.project:
            inputs += project.inputs
        if self.panels.compare.is_built:
            inputs += self.panels.compare.content.inputs
        return inputs

    def _say(self, message: str) -> None:
        self.statusBar().showMessage(message, _STATUS_MILLISECONDS)

    def _follow_zoom(self) -> None:
        """Fit the docks to a zoom that the user has chosen. A lesson keeps the docks that its page needs."""
        proportions = self.places.proportions
        if self.stand_in:
            return
        if self.presentation.is_on:
            self.presentation.choose_docks()
        elif self.places.is_in_lesson:
            proportions.fit_side_docks()
        else:
            proportions.follow_zoom()
            if proportions.crowded_out:
                self._say(f"Zoom {theme.zoom():.0%}. View → Panels has the panels that no longer fit.")

    def _announce_fork(self, project: Project) -> None:
        """Say where to read about a change. The tabs stay as the user has them."""
        if project.fork and not self.panels.what_if.isVisible():
            edits = project.fork.edits
            changes = counted(len(edits), "change") if edits else "no changes"
            message = f"You are in {project.fork.name}, which has {changes}."
            if edits and self.places.docks.chart.isVisible():  # That dock has the tab.
                message += " The What if tab says how it differs from the original."
            self._say(message)
        # The focus leaves the editor, so that Undo does not take back the last typing.
        if self.panels.text.editor.hasFocus():
            table = self.panels.merges.table
            if table.isVisible():
                table.setFocus()
            else:  # From a hidden table, Qt would pass the focus on to a button such as Ban.
                self.setFocus()

    def _show_notes_on_corpus(self, project: Project) -> None:
        """Show what was noticed in reading the corpus, but not again at each edit of a fork."""
        is_repeat = bool(project.forks) and project.corpus == self._noted_corpus
        if project.corpus and project.corpus.notes and not is_repeat:
            self.banner.show_note(" ".join(project.corpus.notes), self.files.sources.edit)
        self._noted_corpus = project.corpus

    def _check_fonts(self) -> None:
        if advice := advice_on_fonts(self.state.text.text):
            self._say(advice)

    def _show_title(self) -> None:
        project = self.state.workspace.project
        if not project:
            return
        tokenizers = self.state.tokenizers
        name = tokenizers.path.name if tokenizers.path else project.name
        star = "*" if tokenizers.is_modified else ""
        title = f"{name}{star} – BPE Explorer"
        if tokenizers.path and (project.is_renamed or project.source):
            title = f"{name}{star} – {project.name} – BPE Explorer"
        self.setWindowTitle(title.replace("[*]", "[*][*]"))  # Qt would drop a single [*].
        self.places.docks.corpus.heading.setText("Corpus" if project.training else "Tokenizer")
