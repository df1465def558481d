"""The panel at the left of the window, which says where the tokenizer came from.

For a tokenizer that was trained here, it shows the corpus, the settings and the Train button. A typed corpus
is edited right in it. For a tokenizer that was opened from a file, it shows a summary, and the same button
attaches a corpus to count tokens in.
"""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.display import byte_size, counted
from bpe_explorer.core.training.result import Training
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.corpora.new_settings import settings_after_typing, settings_for_real_corpus
from bpe_explorer.project.corpora.text_size import text_bytes
from bpe_explorer.project.project import Project
from bpe_explorer.project.training import AlphabetSize, alphabet_size_for, has_same_alphabet
from bpe_explorer.ui.actions.file_actions import FileActions
from bpe_explorer.ui.actions.typing_actions import TypingActions
from bpe_explorer.ui.panels.settings_form import SettingsForm
from bpe_explorer.ui.panels.summary_card import SummaryCard
from bpe_explorer.ui.panels.train_controls import TrainControls
from bpe_explorer.ui.panels.typing_box import TypingBox
from bpe_explorer.ui.panels.word_list import WordList
from bpe_explorer.ui.state.corpus_typing import CorpusTyping
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import button_for
from bpe_explorer.ui.widgets.labels import ElidedLabel, as_tooltip
from bpe_explorer.ui.widgets.scrolling_column import FlexibleRoom, ScrollingColumn

_MOST_PATHS_IN_TOOLTIP = 10
_FEWEST_LINES_OF_A_LIST = 5


class CorpusPanel(ScrollingColumn):
    """The controls, above the word list."""

    wanted = Signal()  # The user is about to type here, so the panel must be on show.

    def __init__(
        self,
        workspace: Workspace,
        what_if: WhatIf,
        typing: CorpusTyping,
        text: UserText,
        files: FileActions,
        words: WordList,
    ) -> None:
        super().__init__()
        self._workspace = workspace
        self._typing = typing
        self._measuring = Channel(workspace.worker, Priority.TYPING)
        self._last_trained: Project | None = None  # The form keeps its settings under an opened tokenizer.
        self._is_box_closed = False  # The user has pressed Done, which puts the typing box away.

        self.controls = QWidget()  # It holds everything but the word list.
        self.form = SettingsForm()
        self.typing_actions = TypingActions(workspace, typing, text, what_if, self.form.settings)
        self.type_button = button_for(self.typing_actions.type_new)
        self.name = ElidedLabel(heading=True)
        self.edit_button = button_for(self.typing_actions.edit)
        self.done_button = QToolButton()
        self.size_line = ElidedLabel(muted=True)
        self._sources_button = button_for(files.sources.edit)
        self.form.languages.setDefaultAction(files.sources.make_fair)
        self.box = TypingBox(typing)
        self.summary = SummaryCard(workspace)
        self.training = TrainControls(
            workspace, what_if, typing, self.form, self.typing_actions, files.attach
        )
        self.words = words
        self._lay_out_controls(files)
        self._lay_out()

        workspace.project_changed.connect(self._note_if_trained)
        self.done_button.clicked.connect(self._end_typing)
        self.typing_actions.typing_wanted.connect(self._start_typing)
        self.typing_actions.long_corpus_wanted.connect(files.open_corpus)
        self.form.changed.connect(self._measure_alphabet)
        self.form.advanced.toggled.connect(self._refresh)
        workspace.project_changed.connect(self._refresh)
        workspace.project_changed.connect(self._measure_alphabet)
        # What is typed during another training would have no project to go to.
        workspace.progress_changed.connect(lambda: self.box.setEnabled(not workspace.progress))
        typing.replaced.connect(self._reopen_box)
        typing.settings_replaced.connect(self.form.show_settings)
        self._refresh()

    def show_settings_of(self, project: Project) -> None:
        if project.training:
            self.form.show_settings(project.training.settings)

    def take_new_tokenizer(self, project: Project) -> None:
        """Show its settings, with any advanced ones. A change in a fork leaves Advanced as it is."""
        self.show_settings_of(project)
        if project.training and not self._typing.draft:  # A typed corpus needs the room.
            self.form.open_advanced_if_used()

    def settings_for_new_corpus(self) -> Settings:
        """Return the settings for a file or for pasted text. Raise `UserError` if the form's are bad."""
        settings = self.form.settings()
        if self._typing.draft:
            settings = settings_after_typing(settings)
        return settings_for_real_corpus(settings, self._last_trained)

    def _note_if_trained(self) -> None:
        project = self._workspace.project
        if project and project.training:
            self._last_trained = project

    def _row_of_sources(self, files: FileActions) -> QHBoxLayout:
        """Return the buttons for the File menu's ways to get a corpus."""
        samples_button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        samples_button.setText("Samples")
        samples_button.setMenu(files.samples)
        row = QHBoxLayout()
        row.setSpacing(3)
        for button in (button_for(files.open), button_for(files.paste), self.type_button, samples_button):
            button.setAutoRaise(False)
            button.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Fixed)
            row.addWidget(button)
        return row

    def _lay_out_controls(self, files: FileActions) -> None:
        self.edit_button.setAutoRaise(False)
        name_row = QHBoxLayout()
        name_row.addWidget(self.name, stretch=1)
        name_row.addWidget(self.edit_button)
        name_row.addWidget(self.done_button)
        size_row = QHBoxLayout()
        size_row.addWidget(self.size_line, stretch=1)
        size_row.addWidget(self._sources_button)
        heading = QVBoxLayout()
        heading.setSpacing(0)
        heading.addLayout(name_row)
        heading.addLayout(size_row)

        layout = QVBoxLayout(self.controls)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(self._row_of_sources(files))
        layout.addLayout(heading)
        layout.addWidget(self.box, stretch=1)
        layout.addWidget(self.form)
        layout.addLayout(FlexibleRoom(self.summary, _FEWEST_LINES_OF_A_LIST), stretch=1)
        layout.addWidget(self.training)

    def _lay_out(self) -> None:
        self.column.setContentsMargins(8, 2, 2, 0)
        self.column.setSpacing(4)
        self.column.addWidget(self.controls)
        self.column.addLayout(FlexibleRoom(self.words, _FEWEST_LINES_OF_A_LIST), stretch=1)

    def _start_typing(self) -> None:
        self.wanted.emit()
        self._reopen_box()
        self.box.start_typing()

    def _end_typing(self) -> None:
        if self._typing.has_tokenizer:
            if self.box.faults.isVisible():
                self._typing.report("")  # A message about the marked rows must not outstay them.
            self._is_box_closed = True
            self._refresh()
            self.edit_button.setFocus()
        else:
            self._typing.abandon()
            self.type_button.setFocus()

    def _reopen_box(self) -> None:
        self._is_box_closed = False
        self._refresh()

    def _refresh(self) -> None:
        project = self._workspace.project
        draft = self._typing.draft
        self._choose_parts(project)
        if draft and not self._typing.has_tokenizer:
            self.name.setText(draft.name)
            self.done_button.setText("Cancel")
            self.done_button.setToolTip("Go back to the tokenizer on show")
            return
        self.done_button.setText("Done")
        self.done_button.setToolTip("Close the typing box. Your corpus is kept, and Edit opens it again.")
        if project and project.corpus and project.training:
            self._show_corpus(project.name, project.corpus, project.training)
        elif project:
            self._show_opened_tokenizer(project)

    def _choose_parts(self, project: Project | None) -> None:
        """Show the parts that apply to what is open, and hide the others."""
        draft = self._typing.draft
        is_typing = draft is not None and not self._is_box_closed
        is_opened = project is not None and not project.training and not is_typing
        has_words = project is not None and project.stats is not None
        awaits_words = False
        if draft and is_typing:
            # A table lists the words itself, and the advanced settings leave no room for them.
            has_room = not draft.is_table and not self.form.advanced.isChecked()
            has_words = has_room and self._typing.has_tokenizer
            awaits_words = has_room and not self._typing.has_tokenizer
        # The list keeps its room until the first word, so that nothing jumps then.
        policy = self.words.sizePolicy()
        policy.setRetainSizeWhenHidden(awaits_words)
        self.words.setSizePolicy(policy)
        visibility: dict[QWidget, bool] = {
            self.edit_button: self.typing_actions.edit.isEnabled() and not is_typing,
            self.done_button: is_typing,
            self.size_line: not is_typing,
            self._sources_button: not is_typing,
            self.box: is_typing,
            self.form: not is_opened,
            self.summary: is_opened,
            self.words: has_words,
        }
        # Parts are hidden before others are shown, or the window would grow.
        for part, is_visible in visibility.items():
            if not is_visible:
                part.hide()
        for part, is_visible in visibility.items():
            if is_visible:
                part.show()
        # The summary and the typing box can use more height, but the form cannot.
        controls_grow = is_opened or not (has_words or awaits_words)
        self.column.setStretchFactor(self.controls, 1 if controls_grow else 0)

    def _show_corpus(self, name: str, corpus: Corpus, training: Training) -> None:
        pieces = training.pieces
        # The words of a table of counts stand for a longer text.
        size = text_bytes(corpus, training) if corpus.is_count_table else corpus.size
        paths = [str(path) for path in corpus.paths[:_MOST_PATHS_IN_TOOLTIP]]
        if self._typing.draft:
            self.name.setText(name)
        else:
            self.name.set_choices([f"{name} · {byte_size(size)}", name])
        self.name.setToolTip(as_tooltip(name, *paths, *corpus.notes))
        distinct = len(pieces.counts)
        scale = f"Counts ×{corpus.weight_scale:,} · " if corpus.weight_scale > 1 else ""
        about_pieces = f"{counted(pieces.total, 'piece')} in all, {distinct:,} distinct"
        if training.parity:
            names = training.parity.names
            choices = [f"Parity-aware, {len(names)} languages", "Parity-aware"]
            self.size_line.set_choices([scale + choice for choice in choices])
            self.size_line.setToolTip(as_tooltip(", ".join(names), about_pieces))
        else:
            self.size_line.setText(scale + counted(distinct, "distinct piece"))
            self.size_line.setToolTip(about_pieces)

    def _show_opened_tokenizer(self, project: Project) -> None:
        paths = [str(path) for path in project.files]
        self.name.setText(project.name)
        self.name.setToolTip(as_tooltip(project.name, *paths))
        if project.fork and project.fork.edits:
            self.size_line.setText(f"{project.fork.name}, with its list edited")
        else:
            self.size_line.setText(project.tokenizer.details.format)
        self.summary.show_tokenizer(project.tokenizer)

    def _measure_alphabet(self) -> None:
        """Tell the form how large an alphabet its settings give, which links the merges to the vocabulary."""
        project = self._workspace.project
        if not project or not project.training:
            return
        try:
            settings = self.form.settings()
        except UserError:
            return
        if has_same_alphabet(project.training.settings, settings):
            self._measuring.cancel()
            self._show_alphabet(AlphabetSize(len(project.training.recipe.alphabet), is_exact=True))
        else:
            job = alphabet_size_for(project.training, settings)
            # Bad settings are named when they are trained with.
            self._measuring.submit(job, self._show_alphabet, on_error=lambda _: None)

    def _show_alphabet(self, size: AlphabetSize) -> None:
        self.form.goal.set_alphabet_size(size.tokens, size.is_exact)
