"""The corpus that is being typed, and the training that follows each change to it or to its settings.

That training is quiet: it shows no progress, and a problem is a line in the panel and not a banner. A new
draft has no tokenizer at first, and the last one stays on show. Its first word gives it an entry of its own
in the list of open tokenizers, and every later training replaces that entry's project.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.settings import Settings
from bpe_explorer.project.corpora.draft_training import Retrained, train_draft
from bpe_explorer.project.corpora.drafts import TYPED_NAME, Draft, draft_of, is_typed
from bpe_explorer.project.project import Project
from bpe_explorer.ui.state.open_tokenizers import OpenTokenizers
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace

_TYPING_PAUSE_SECONDS = 0.12


class CorpusTyping(QObject):
    replaced = Signal()  # The draft is another one, or None. It is not emitted for what the user types.
    settings_replaced = Signal(object)  # It carries the settings that the form must show now.
    changed = Signal()  # Anything else that the panel shows has changed.

    def __init__(self, workspace: Workspace, text: UserText, tokenizers: OpenTokenizers) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._text = text
        self._tokenizers = tokenizers
        self.draft: Draft | None = None
        self.has_tokenizer = False  # The project on show is the draft's own.
        self.problem = ""  # This says why the draft could not be trained as the user asked.
        self.note = ""  # This says where earlier work has gone, until the next change.
        self._settings = Settings.of()
        self._before_switch: Draft | None = None  # Switching the mode back at once restores this.
        tokenizers.arrived.connect(self._take_project)

    @property
    def follows_settings(self) -> bool:
        """Whether a change of settings retrains. In a fork it is an edit, so there it waits for Train."""
        project = self._workspace.project
        is_in_fork = self.has_tokenizer and bool(project and project.fork)
        return self.draft is not None and not is_in_fork and not self._workspace.progress

    def when_trained(self, then: Callable[[], None]) -> None:
        """Call `then` once the last key has been trained on. Whatever replaces the draft must wait for it."""
        self._workspace.retraining.when_idle(then)

    def start(self, draft: Draft, settings: Settings, step: int | None = None) -> None:
        """Begin a new tokenizer, beside those that are open. It opens at `step`, or else at its last."""
        self._workspace.cancel()
        self.has_tokenizer = False
        self._settings = settings
        self._replace(draft)
        self.settings_replaced.emit(settings)
        self._retrain(after_seconds=0, first_step=step)

    def abandon(self) -> None:
        """Drop a new draft that has no tokenizer yet, and go back to the project on show."""
        if project := self._workspace.project:
            self._take_project(project)
            if project.training:
                self.settings_replaced.emit(project.training.settings)

    def edit(self, draft: Draft) -> None:
        """Take what the user has typed."""
        if draft != self.draft:
            self.draft = draft
            self._before_switch = None
            self.note = ""
            self._retrain()

    def set_settings(self, settings: Settings) -> None:
        if self.follows_settings:
            self._settings = settings
            self.note = ""
            self._retrain()

    def report(self, problem: str) -> None:
        self.problem = problem
        self.changed.emit()

    def read_as_counts(self, text: str, settings: Settings) -> None:
        """Make a table of this text, which is the corpus on show, and train on that in its place."""
        if self.draft:
            self._before_switch = None
            self.switch_mode()
            return
        self._workspace.cancel()
        self.has_tokenizer = True
        self._settings = settings
        self._replace(Draft(TYPED_NAME, text=text).as_table())
        self._retrain(after_seconds=0)

    def switch_mode(self) -> None:
        """Turn the text into a table, or the table into text, so that nothing is lost."""
        old = self.draft
        if not old:
            return
        try:
            new = self._before_switch or _in_other_mode(old)
        except UserError as error:
            self.replaced.emit()  # The panel goes back to the mode that it had.
            self.report(str(error))
            return
        loses_text = not self._before_switch and not old.is_table and not old.fits_in_a_table
        starts_beside = loses_text and self.has_tokenizer
        if starts_beside:
            self.has_tokenizer = False
        self._replace(new)
        self._before_switch = old
        if starts_beside:
            self.note = "A table has no sentences, so your text stays in the list at the top left."
        self._retrain(after_seconds=0)

    def _take_project(self, project: Project) -> None:
        """Show the draft of a project that was opened or switched to, if its corpus was typed."""
        self._workspace.retraining.cancel()  # Its result must not replace another tokenizer.
        original = project.original
        if original.training and original.corpus and is_typed(original.corpus):
            self.has_tokenizer = True
            self._settings = original.training.settings
            self._replace(draft_of(original.corpus))
        else:
            self.has_tokenizer = False
            self._replace(None)

    def _replace(self, draft: Draft | None) -> None:
        self.draft = draft
        self._before_switch = None
        self.problem = ""
        self.note = ""
        self.replaced.emit()
        self.changed.emit()

    def _retrain(self, after_seconds: float = _TYPING_PAUSE_SECONDS, first_step: int | None = None) -> None:
        if self.draft and self.draft.has_words:
            previous = self._workspace.project if self.has_tokenizer else None
            if previous and _forks_would_not_fit(previous, self._settings):
                previous = None
            self._workspace.retraining.submit(
                train_draft(self.draft, self._settings, previous),
                on_done=partial(self._on_trained, previous, first_step),
                on_error=self._on_failure,
                after_seconds=after_seconds,
            )
        else:
            self._workspace.retraining.cancel()
            self.problem = ""
        self.changed.emit()

    def _on_trained(self, previous: Project | None, first_step: int | None, result: Retrained) -> None:
        project = result.project
        self.problem = result.problem
        if previous:
            self._workspace.revise(project)
            if previous.fork:
                self.note = f"This is the original. {previous.fork.name} is kept, under What if."
                self.settings_replaced.emit(self._settings)
        else:
            if self.has_tokenizer:
                self.note = "A fork cannot change its model, so yours stay in the list at the top left."
            if first_step is not None:
                project = replace(project, step=min(first_step, project.step))
            self.has_tokenizer = True
            self._tokenizers.add_quietly(project)
        # A sample's sentence would show none of the new merges, unless the draft is a copy of that sample.
        if self.draft and self.draft.name == TYPED_NAME and self.draft.text != self._text.text:
            self._text.suggest(self.draft.first_words)
        self.changed.emit()

    def _on_failure(self, error: UserError) -> None:
        self.report(str(error))


def _in_other_mode(draft: Draft) -> Draft:
    return draft.as_text() if draft.is_table else draft.as_table()


def _forks_would_not_fit(project: Project, settings: Settings) -> bool:
    """Return whether the project has forks, and these settings are for another model than theirs."""
    training = project.family.original.training
    return bool(project.forks and training and training.settings.model is not settings.model)
