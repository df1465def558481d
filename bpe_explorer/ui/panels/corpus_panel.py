"""The corpus, the settings, and the button that trains; or an opened tokenizer, and its attached corpus."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QVBoxLayout, QWidget

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.display import byte_size, counted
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


class CorpusPanel(QWidget):
    def __init__(self, workspace: Workspace, what_if: WhatIf, form: SettingsForm, words: WordList) -> None:
        super().__init__()
        self._workspace = workspace
        self._from_sample: Settings | None = None  # what a sample put in the form
        self.form = form
        self.words = words
        self.name = ElidedLabel(heading=True)
        self.size_line = ElidedLabel(muted=True)
        self.train = action(self, "&Train", partial(self._train, what_if.train), "Ctrl+T")
        self.train_another = action(
            self, "Train &Beside This One", partial(self._train, what_if.train_another), "Ctrl+N"
        )
        self.cancel = action(self, "Cance&l", workspace.cancel, "Esc")
        self.train_button = QPushButton("Train")
        self.status = plain_label(muted=True, wraps=True)
        self.summary = SummaryCard()
        self._attach: QAction | None = None
        self._progress = ProgressLine()
        self.controls = QWidget()  # all but the word list
        self._sources = QHBoxLayout()
        self._sizes = QHBoxLayout()
        self._whole = QVBoxLayout(self)
        self._lay_out()
        self.train_button.clicked.connect(lambda: self._main_action.trigger())
        workspace.project_changed.connect(self._show_corpus)
        for signal in (workspace.progress_changed, form.changed):
            signal.connect(self._show_progress)
        self._show_progress()

    def offer_sources(
        self, open_files: QAction, paste: QAction, samples: QMenu, attach: QAction, sources: QAction
    ) -> None:
        self._attach = attach
        self._sizes.addWidget(button_for(sources))
        for title, source in (("Open…", open_files), ("Paste", paste)):
            button = QPushButton(title)
            button.setToolTip(source.toolTip())
            button.setMinimumWidth(50)
            button.clicked.connect(source.trigger)
            self._sources.addWidget(button)
        button = QPushButton("Samples")
        button.setMenu(samples)
        self._sources.addWidget(button)

    def show_settings_of(self, project: Project) -> None:
        if project.training:
            self.form.show_settings(project.training.settings, len(project.training.recipe.alphabet))
            self._from_sample = self.form.settings() if sample_of(project.original) else None

    def settings_for_new_corpus(self) -> Settings:
        # A toy sample's vocabulary of a few tokens would be no use for a real corpus.
        settings = self.form.settings()
        return Settings.of() if settings == self._from_sample else settings

    @property
    def _main_action(self) -> QAction:
        project = self._workspace.project
        if self._workspace.progress:
            return self.cancel
        return self._attach if self._attach and project and not project.training else self.train

    def _form_is_applied(self) -> bool:
        project = self._workspace.project
        if not project or not project.training:
            return False
        trained_with = project.training.settings.by_size(len(project.training.recipe.alphabet))
        try:
            return self.form.settings() == trained_with
        except UserError:
            return False

    def _lay_out(self) -> None:
        self.train_button.setProperty("primary", True)
        self.status.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        whole, layout = self._whole, QVBoxLayout(self.controls)
        whole.setContentsMargins(8, 2, 2, 0)
        layout.setContentsMargins(0, 0, 0, 0)
        for each in (whole, layout):
            each.setSpacing(4)
        layout.addLayout(self._sources)
        layout.addSpacing(2)
        self.summary.hide()
        self._sizes.addWidget(self.size_line, 1)
        layout.addWidget(self.name)
        layout.addLayout(self._sizes)
        for widget in (self.form, self.summary, self.train_button, self._progress, self.status):
            layout.addWidget(widget, int(widget is self.summary))
        whole.addWidget(self.controls)
        whole.addWidget(self.words, 1)

    def _train(self, train: Callable[[Settings], None]) -> None:
        try:
            train(self.form.settings())
        except UserError as error:
            self._workspace.worker.failed.emit(str(error))

    def _show_corpus(self) -> None:
        project = self._workspace.project
        assert project
        self.form.setVisible(bool(project.training))
        self.summary.setVisible(not project.training)
        self.words.setVisible(bool(project.stats))
        self._whole.setStretchFactor(self.controls, int(not project.training))
        if project.corpus and project.training:
            pieces = project.training.pieces
            self.name.setText(f"{project.name} · {byte_size(project.corpus.size)}")
            self.name.setToolTip(
                as_tooltip(project.name, *map(str, project.corpus.paths[:10]), *project.corpus.notes)
            )
            self.size_line.setText(f"{len(pieces.counts):,} distinct pieces")
            self.size_line.setToolTip(
                f"{counted(pieces.total, 'piece')} in all, {len(pieces.counts):,} distinct"
            )
        else:
            self.name.setText(project.name)
            self.name.setToolTip(as_tooltip(project.name, *map(str, project.files)))
            edited = (
                f"{project.fork.name}, with its list edited" if project.fork and project.fork.edits else ""
            )
            self.size_line.setText(edited or project.tokenizer.details.format)
            self.summary.show_tokenizer(project.tokenizer)

    def _show_progress(self) -> None:
        progress, project = self._workspace.progress, self._workspace.project
        for each in (self.train, self.train_another):
            each.setEnabled(not progress and bool(project and project.training))
        self.cancel.setEnabled(bool(progress))
        if self._attach:
            self._attach.setEnabled(not progress and bool(project and not project.training))
        self.train_button.setText(self._main_action.text().replace("&", ""))
        self.train_button.setToolTip(self._main_action.toolTip())
        self.train_button.setEnabled(self._main_action.isEnabled())
        self._progress.show_fraction(progress.fraction if progress else None)
        if progress:
            self.status.setText(str(progress))
        elif project and project.training:
            stale = "The settings have changed. Press Train to apply them."
            self.status.setText(project.training.outcome if self._form_is_applied() else stale)
        elif project and project.corpus and project.stats:
            tokens = counted(int(project.stats.totals[-1]), "token")
            self.status.setText(f"{project.corpus.name}: {byte_size(project.corpus.size)}, {tokens}.")
        else:
            self.status.setText("A corpus gives it a chart, counts and a word list." * bool(project))
