"""The panel at the left of the window, which says where the tokenizer came from.

For a tokenizer that was trained here, it shows the corpus, the settings and the Train button. For one that
was opened from a file, it shows a summary, and the same button attaches a corpus to count tokens in.
"""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QVBoxLayout, QWidget

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.display import byte_size, counted
from bpe_explorer.core.training.result import Training
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.corpora.samples import sample_of
from bpe_explorer.project.project import Project
from bpe_explorer.ui.panels.settings_form import SettingsForm
from bpe_explorer.ui.panels.summary_card import SummaryCard
from bpe_explorer.ui.panels.word_list import WordList
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action, button_for
from bpe_explorer.ui.widgets.labels import ElidedLabel, as_tooltip, plain_label
from bpe_explorer.ui.widgets.progress_line import ProgressLine

_MOST_PATHS_IN_TOOLTIP = 10


class CorpusPanel(QWidget):
    """The controls, above the word list. Its three actions go into the Tokenizer menu."""

    def __init__(self, workspace: Workspace, what_if: WhatIf, form: SettingsForm, words: WordList) -> None:
        super().__init__()
        self._workspace = workspace
        self._settings_of_sample: Settings | None = None  # A sample put these into the form.

        self.train = action(self, "&Train", lambda: self._train_with(what_if.train), "Ctrl+T")
        self.train_another = action(
            self, "Train &Beside This One", lambda: self._train_with(what_if.train_another), "Ctrl+N"
        )
        self.cancel = action(self, "Cance&l", workspace.cancel, "Esc")
        self._attach: QAction | None = None  # It comes with `offer_sources`.

        self.controls = QWidget()  # It holds everything but the word list.
        self._source_buttons = QHBoxLayout()
        self.name = ElidedLabel(heading=True)
        self.size_line = ElidedLabel(muted=True)
        self._size_row = QHBoxLayout()
        self.form = form
        self.summary = SummaryCard()
        self.train_button = QPushButton("Train")
        self._progress = ProgressLine()
        self.status = plain_label(muted=True, wraps=True)
        self.words = words
        self._layout = QVBoxLayout(self)
        self._lay_out_controls()
        self._lay_out()

        self.train_button.clicked.connect(lambda: self._action_of_button.trigger())
        workspace.project_changed.connect(self._show_project)
        workspace.progress_changed.connect(self._show_progress)
        form.changed.connect(self._show_progress)
        self._show_progress()

    def offer_sources(
        self, open_files: QAction, paste: QAction, samples: QMenu, attach: QAction, sources: QAction
    ) -> None:
        """Add the buttons for the File menu's ways to get a corpus."""
        self._attach = attach
        self._size_row.addWidget(button_for(sources))
        self._source_buttons.addWidget(_push_button("Open…", open_files))
        self._source_buttons.addWidget(_push_button("Paste", paste))
        samples_button = QPushButton("Samples")
        samples_button.setMenu(samples)
        self._source_buttons.addWidget(samples_button)

    def show_settings_of(self, project: Project) -> None:
        if project.training:
            self.form.show_settings(project.training.settings, len(project.training.recipe.alphabet))
            self._settings_of_sample = self.form.settings() if sample_of(project.original) else None

    def settings_for_new_corpus(self) -> Settings:
        """Return what the form says, or the defaults if it is still as a sample left it."""
        settings = self.form.settings()
        # A toy sample's vocabulary of a few tokens would be of no use for a real corpus.
        return Settings.of() if settings == self._settings_of_sample else settings

    def _lay_out_controls(self) -> None:
        self.summary.hide()
        self.train_button.setProperty("primary", True)
        self.status.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._size_row.addWidget(self.size_line, stretch=1)

        layout = QVBoxLayout(self.controls)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(self._source_buttons)
        layout.addSpacing(2)
        layout.addWidget(self.name)
        layout.addLayout(self._size_row)
        layout.addWidget(self.form)
        layout.addWidget(self.summary, stretch=1)
        layout.addWidget(self.train_button)
        layout.addWidget(self._progress)
        layout.addWidget(self.status)

    def _lay_out(self) -> None:
        self._layout.setContentsMargins(8, 2, 2, 0)
        self._layout.setSpacing(4)
        self._layout.addWidget(self.controls)
        self._layout.addWidget(self.words, stretch=1)

    @property
    def _action_of_button(self) -> QAction:
        """What the large button does now: cancel, attach a corpus, or train."""
        project = self._workspace.project
        if self._workspace.progress:
            return self.cancel
        if self._attach and project and not project.training:
            return self._attach
        return self.train

    def _train_with(self, train: Callable[[Settings], None]) -> None:
        try:
            train(self.form.settings())
        except UserError as error:
            self._workspace.worker.failed.emit(str(error))

    def _show_project(self) -> None:
        project = self._workspace.project
        assert project
        was_trained = project.training is not None
        self.form.setVisible(was_trained)
        self.summary.setVisible(not was_trained)
        self.words.setVisible(project.stats is not None)
        # The summary can use more height, but the form cannot.
        self._layout.setStretchFactor(self.controls, 0 if was_trained else 1)
        if project.corpus and project.training:
            self._show_corpus(project.name, project.corpus, project.training.pieces)
        else:
            self._show_opened_tokenizer(project)

    def _show_corpus(self, name: str, corpus: Corpus, pieces: PieceCounts) -> None:
        paths = [str(path) for path in corpus.paths[:_MOST_PATHS_IN_TOOLTIP]]
        self.name.setText(f"{name} · {byte_size(corpus.size)}")
        self.name.setToolTip(as_tooltip(name, *paths, *corpus.notes))
        distinct = len(pieces.counts)
        self.size_line.setText(f"{distinct:,} distinct pieces")
        self.size_line.setToolTip(f"{counted(pieces.total, 'piece')} in all, {distinct:,} distinct")

    def _show_opened_tokenizer(self, project: Project) -> None:
        paths = [str(path) for path in project.files]
        self.name.setText(project.name)
        self.name.setToolTip(as_tooltip(project.name, *paths))
        if project.fork and project.fork.edits:
            self.size_line.setText(f"{project.fork.name}, with its list edited")
        else:
            self.size_line.setText(project.tokenizer.details.format)
        self.summary.show_tokenizer(project.tokenizer)

    def _show_progress(self) -> None:
        progress = self._workspace.progress
        self._enable_actions()
        chosen = self._action_of_button
        self.train_button.setText(chosen.text().replace("&", ""))
        self.train_button.setToolTip(chosen.toolTip())
        self.train_button.setEnabled(chosen.isEnabled())
        self._progress.show_fraction(progress.fraction if progress else None)
        self.status.setText(self._status_text())

    def _enable_actions(self) -> None:
        project = self._workspace.project
        is_loading = self._workspace.progress is not None
        was_trained = project is not None and project.training is not None
        was_opened = project is not None and project.training is None
        self.train.setEnabled(was_trained and not is_loading)
        self.train_another.setEnabled(was_trained and not is_loading)
        self.cancel.setEnabled(is_loading)
        if self._attach:
            self._attach.setEnabled(was_opened and not is_loading)

    def _status_text(self) -> str:
        project = self._workspace.project
        if self._workspace.progress:
            return str(self._workspace.progress)
        if not project:
            return ""
        if project.training:
            if self._form_matches(project.training):
                return project.training.outcome
            return "The settings have changed. Press Train to apply them."
        if project.corpus and project.stats:
            tokens = counted(int(project.stats.totals[-1]), "token")
            return f"{project.corpus.name}: {byte_size(project.corpus.size)}, {tokens}."
        return "A corpus gives it a chart, counts and a word list."

    def _form_matches(self, training: Training) -> bool:
        trained_with = training.settings.by_size(len(training.recipe.alphabet))
        try:
            return self.form.settings() == trained_with
        except UserError:  # The pattern may be half typed, for example.
            return False


def _push_button(title: str, triggered: QAction) -> QPushButton:
    button = QPushButton(title)
    button.setToolTip(triggered.toolTip())
    button.setMinimumWidth(50)
    button.clicked.connect(triggered.trigger)
    return button
