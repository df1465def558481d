"""Opens the dialog of a corpus's sources: when the user asks, and when a corpus needs a choice."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.corpus import ChoiceNeeded, Corpus
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action

Use = Callable[[Corpus], None]


class SourceActions(QObject):
    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        what_if: WhatIf,
        settings: Callable[[], Settings],
        train_new: Use,
    ) -> None:
        super().__init__(window)
        self._window = window
        self._workspace = workspace
        self._what_if = what_if
        self._settings = settings
        self._train_new = train_new
        self.edit = action(self, "Corpus So&urces…", self._edit, "Ctrl+Shift+D")
        self.edit.setIconText("Sources…")
        self.edit.setToolTip("Add files and folders, weigh them, and choose their fields and encodings")
        what_if.choice_needed.connect(self.ask_how_to_read)

    def ask_how_to_read(self, error: ChoiceNeeded, corpus: Corpus, verb: str, again: Use) -> None:
        if not corpus.sources:
            self._workspace.worker.failed.emit(error)
            return
        # Any other choice is about one source, and its preview says it again.
        proposed, why = replace(corpus, sample=error.sample or corpus.sample), str(error) * bool(error.sample)
        self._open(proposed, {verb: again}, why)

    def _edit(self) -> None:
        """A corpus that is not of files, such as a sample, gives way to a new one."""
        if not (project := self._workspace.project):
            return
        corpus = project.corpus if project.corpus and project.corpus.sources else Corpus("")
        uses: dict[str, Use] = {"Train": self._train_new}
        if not project.training:
            uses = {"Attach": self._what_if.attach, "Train a New Tokenizer": self._train_new}
        elif corpus.sources:
            uses = {"Train": partial(self._train, self._what_if.train)}
            uses |= (
                {}
                if project.fork or not project.tokenizer.model.is_editable
                else {"Train in a Fork": partial(self._train, self._what_if.retrain)}
            )
        self._open(corpus, uses)

    def _open(self, corpus: Corpus, uses: dict[str, Use], why: str = "") -> None:
        from bpe_explorer.ui.dialogs.sources import SourcesDialog

        SourcesDialog(self._window, self._workspace.worker, corpus, uses, why).open()

    def _train(self, train: Callable[[Settings, Corpus], None], corpus: Corpus) -> None:
        try:
            train(self._settings(), corpus)
        except UserError as error:
            self._workspace.worker.failed.emit(error)
