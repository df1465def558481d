"""The foot of the corpus panel's controls: the Train button, the progress, and a line on how things stand.

A typed corpus needs no Train button, as it trains by itself. A notice may take the place of the line, to
name a problem or to make an offer. A second button accepts the offer, or else trains on the editor's text.
"""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QVBoxLayout, QWidget

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.display import byte_size, counted
from bpe_explorer.core.training.result import StopReason, Training
from bpe_explorer.project.corpora.text_size import text_bytes
from bpe_explorer.ui.actions.typing_actions import TypingActions
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.panels.settings_form import SettingsForm
from bpe_explorer.ui.state.corpus_typing import CorpusTyping
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.labels import Notice, as_menu_text, plain_label
from bpe_explorer.ui.widgets.progress_line import ProgressLine

_BUTTON_PADDING_IN_LINES = 2.2


class _Message(NamedTuple):
    text: str = ""
    is_error: bool = False
    offer: QAction | None = None


class TrainControls(QWidget):
    """The three actions go into the Tokenizer menu. `attach` gives a corpus to an opened tokenizer."""

    def __init__(
        self,
        workspace: Workspace,
        what_if: WhatIf,
        typing: CorpusTyping,
        form: SettingsForm,
        typing_actions: TypingActions,
        attach: QAction,
    ) -> None:
        super().__init__()
        self._workspace = workspace
        self._what_if = what_if
        self._typing = typing
        self._form = form
        self._typing_actions = typing_actions
        self._attach = attach
        self._offers_editor_text = False  # Train was pressed, and the user may have meant the editor's text.

        self.train = action(self, "&Train", self._train, "Ctrl+T")
        self.train_another = action(
            self, "Train &Beside This One", lambda: self._train_with(what_if.train_another), "Ctrl+N"
        )
        self.cancel = action(self, "Cance&l", workspace.cancel, "Esc")

        self.button = QPushButton("Train")
        self._progress = ProgressLine()
        self.status = plain_label(muted=True, wraps=True)
        self.notice = Notice(lines=1)
        self.other_button = QPushButton()
        self._other_action: QAction | None = None
        self._lay_out()

        self.button.clicked.connect(lambda: self._action_of_button.trigger())
        self.other_button.clicked.connect(self._trigger_other_action)
        form.advanced.toggled.connect(self._refresh)
        form.edited.connect(self._follow_form)
        for signal in (form.changed, typing.replaced):
            signal.connect(self._withdraw_offer)
        for signal in (workspace.progress_changed, typing.changed, typing_actions.changed):
            signal.connect(self._refresh)
        self._refresh()

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._label_button()

    def _lay_out(self) -> None:
        self.button.setProperty("primary", True)
        # The button's text is cut to the panel's width, so a long name must not widen the panel.
        for button in (self.button, self.other_button):
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        theme.keep_fitted(self, lambda: self.status.setMinimumHeight(2 * self.fontMetrics().lineSpacing()))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        for widget in (self.button, self.notice, self.other_button, self._progress, self.status):
            layout.addWidget(widget)

    @property
    def _action_of_button(self) -> QAction:
        """What the large button does now: cancel, attach a corpus, or train."""
        project = self._workspace.project
        if self._workspace.progress:
            return self.cancel
        if project and not project.training:
            return self._attach
        return self.train

    def _train(self) -> None:
        project = self._workspace.project
        if self._typing.follows_settings:
            self._train_with(self._typing.set_settings)
        elif project and project.training and project.corpus:
            is_up_to_date = (
                self._form_matches(project.training) and project.training.stop != StopReason.CANCELLED
            )
            # Files may have changed since they were read, so only for them is there a point in training.
            if is_up_to_date and self._typing_actions.has_own_text and not project.corpus.sources:
                self._offer_editor_text()
                return
            self._train_with(self._what_if.train)
            if is_up_to_date and self._typing_actions.has_own_text:
                self._offer_editor_text()

    def _train_with(self, train: Callable[[Settings], None]) -> None:
        try:
            train(self._form.settings())
        except UserError as error:
            self._workspace.worker.failed.emit(str(error))

    def _follow_form(self) -> None:
        if not self._problem_in_form():
            self._typing.set_settings(self._form.settings())

    def _offer_editor_text(self) -> None:
        self._offers_editor_text = True
        self._refresh()

    def _withdraw_offer(self) -> None:
        self._offers_editor_text = False
        self._refresh()

    def _refresh(self) -> None:
        progress = self._workspace.progress
        self._enable_actions()
        self._label_button()
        self.button.setVisible(not self._typing.follows_settings)
        self._progress.show_fraction(progress.fraction if progress else None)
        self.status.setText(self._status_text())
        self._show_notice(self._most_urgent_message())

    def _enable_actions(self) -> None:
        project = self._workspace.project
        is_loading = self._workspace.progress is not None
        was_trained = project is not None and project.training is not None
        was_opened = project is not None and project.training is None
        awaits_first_word = self._typing.draft is not None and not self._typing.has_tokenizer
        self.train.setEnabled(was_trained and not is_loading)
        self.train_another.setEnabled(was_trained and not is_loading and not awaits_first_word)
        self.cancel.setEnabled(is_loading)
        self._attach.setEnabled(was_opened and not is_loading)

    def _label_button(self) -> None:
        chosen = self._action_of_button
        project = self._workspace.project
        title = chosen.text().replace("&", "")
        if chosen is self.train and project and project.corpus:
            title = f"Train on {project.corpus.name}"
        metrics = self.button.fontMetrics()
        room = self.width() - round(_BUTTON_PADDING_IN_LINES * metrics.height())
        title = metrics.elidedText(title, Qt.TextElideMode.ElideRight, room)
        self.button.setText(as_menu_text(title))
        self.button.setToolTip(chosen.toolTip())
        self.button.setEnabled(chosen.isEnabled())

    def _most_urgent_message(self) -> _Message:
        """Return what the notice should say: a problem, an offer, a note, or nothing."""
        project = self._workspace.project
        if self._workspace.progress:
            return _Message()
        if self._typing.follows_settings and self._problem_in_form():
            return _Message(self._problem_in_form(), is_error=True)
        if self._typing.problem:
            return _Message(self._typing.problem, is_error=True)
        if self._offers_editor_text and project and project.corpus:
            text = f"No setting has changed. Train learns from {project.corpus.name}, not from the editor."
            return _Message(text, offer=self._typing_actions.train_on_text)
        if self._typing_actions.read_counts.isEnabled():
            text = "This looks like a table of words and counts, but it was read as text."
            return _Message(text, offer=self._typing_actions.read_counts)
        return _Message(self._typing.note)

    def _show_notice(self, message: _Message) -> None:
        self.status.setVisible(not message.text)
        self.notice.setVisible(bool(message.text))
        if message.text and message.text != self.notice.text():
            self.notice.say(message.text, message.is_error)

        project = self._workspace.project
        has_room = not self._typing.draft and not self._form.advanced.isChecked()
        self._other_action = message.offer
        if not message.offer and project and project.training and has_room:
            self._other_action = self._typing_actions.train_on_text
        self.other_button.setVisible(self._other_action is not None)
        if self._other_action:
            self.other_button.setText(self._other_action.iconText())
            self.other_button.setToolTip(self._other_action.toolTip())

    def _trigger_other_action(self) -> None:
        if self._other_action:
            self._other_action.trigger()

    def _status_text(self) -> str:
        project = self._workspace.project
        draft = self._typing.draft
        if self._workspace.progress:
            return str(self._workspace.progress)
        if draft and not (draft.has_words and self._typing.has_tokenizer):
            return "Type some words above. The merges are learned as you type."
        if not project:
            return ""
        if project.training:
            if self._typing.follows_settings or self._form_matches(project.training):
                return project.training.outcome
            return "The settings have changed. Press Train to apply them."
        if project.corpus and project.stats:
            tokens = counted(int(project.stats.totals[-1]), "token")
            return f"{project.corpus.name}: {byte_size(text_bytes(project.corpus, project.stats))}, {tokens}."
        return "Attach a corpus to see this tokenizer's chart, counts and word list."

    def _problem_in_form(self) -> str:
        """Return why the form's settings cannot be used, or "". A pattern may be half typed, for example."""
        try:
            self._form.settings()
        except UserError as error:
            return str(error)
        return ""

    def _form_matches(self, training: Training) -> bool:
        if self._problem_in_form():
            return False
        alphabet_size = len(training.recipe.alphabet)
        return self._form.settings().by_size(alphabet_size) == training.settings.by_size(alphabet_size)
