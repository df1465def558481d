"""Opens the dialog of a corpus's sources, which are its files and folders and the way to read each.

It opens when the user asks for it, and when a corpus cannot be read without a choice.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.project import Project
from bpe_explorer.project.training import check_suits_parity
from bpe_explorer.ui.state.what_if import CorpusQuestion, WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action

if TYPE_CHECKING:
    from bpe_explorer.ui.dialogs.sources import SourcesDialog

# The dialog's buttons. Each has its text, and what it does with the corpus that the user has put together.
Buttons = dict[str, Callable[[Corpus], None]]


class SourceActions(QObject):
    """`settings` returns the settings to train with, and `train_new` opens a new tokenizer on a corpus."""

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        what_if: WhatIf,
        settings: Callable[[], Settings],
        train_new: Callable[[Corpus], None],
    ) -> None:
        super().__init__(window)
        self._window = window
        self._workspace = workspace
        self._what_if = what_if
        self._settings = settings
        self._train_new = train_new
        self.edit = action(self, "Corpus So&urces…", self._edit, "Ctrl+Shift+D")
        self.edit.setIconText("Sources…")
        self.edit.setToolTip(
            "Add files and folders to the corpus, choose how each is read and how much it counts, "
            "or make the tokenizer fair between languages"
        )
        self.make_fair = action(self, "Train Fairly Between Lan&guages…", self._make_fair)
        self.make_fair.setIconText("Languages…")
        self.make_fair.setToolTip(
            "Parity-aware BPE: make each source a language, and let the costliest one choose each merge"
        )
        what_if.choice_needed.connect(self.ask_how_to_read)

    def ask_how_to_read(self, question: CorpusQuestion) -> None:
        """Open the dialog for the user to choose. A corpus that is not of files only gets the error."""
        error = question.error
        buttons = {question.button: question.try_again}
        if not question.corpus.sources:
            self._workspace.worker.failed.emit(error)
        elif error.sample:  # The corpus is too large, so a sample that fits is proposed.
            self._make_dialog(replace(question.corpus, sample=error.sample), buttons, why=str(error)).open()
        else:  # Any other choice is about one source, whose preview in the dialog gives the reason.
            self._make_dialog(question.corpus, buttons).open()

    def _edit(self) -> None:
        if project := self._workspace.project:
            self._dialog_for(project).open()

    def _make_fair(self) -> None:
        if project := self._workspace.project:
            dialog = self._dialog_for(project)
            dialog.parity.setChecked(True)
            dialog.open()

    def _dialog_for(self, project: Project) -> "SourcesDialog":
        # A corpus that is not of files, such as a sample, gives way to a new and empty one.
        corpus = project.corpus if project.corpus and project.corpus.sources else Corpus("")
        return self._make_dialog(corpus, self._buttons_for(project, corpus))

    def _buttons_for(self, project: Project, corpus: Corpus) -> Buttons:
        if not project.training:
            return {"Attach": self._what_if.attach, "Train a New Tokenizer": self._train_new}
        if not corpus.sources:
            return {"Train": self._train_new}
        buttons: Buttons = {"Train": partial(self._train, self._what_if.train)}
        if not project.fork and project.tokenizer.model.is_editable:
            buttons["Train in a Fork"] = partial(self._train, self._what_if.retrain)
        return buttons

    def _make_dialog(self, corpus: Corpus, buttons: Buttons, why: str = "") -> "SourcesDialog":
        # Importing the dialog here saves a launch about 10 ms.
        from bpe_explorer.ui.dialogs.sources import SourcesDialog

        return SourcesDialog(
            self._window, self._workspace.worker, corpus, buttons, why, self._why_no_parity()
        )

    def _why_no_parity(self) -> str:
        """Return why the form's settings cannot be trained with parity, or "" if they can."""
        try:
            check_suits_parity(self._settings())
        except UserError as error:
            return f"{error} The settings are in the Corpus panel."
        return ""

    def _train(self, train: Callable[[Settings, Corpus], None], corpus: Corpus) -> None:
        try:
            train(self._settings(), corpus)
        except UserError as error:
            self._workspace.worker.failed.emit(error)
