"""The actions that start a typed corpus: from nothing, from a sample, or from the editor's text.

Each starts a new tokenizer beside those that are open. One more reads pasted text again as a table of counts.
"""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.corpus.pasted_counts import looks_like_counts
from bpe_explorer.project.corpora.drafts import MAX_TYPED_BYTES, Draft, editable_copy_of
from bpe_explorer.project.corpora.new_settings import settings_for_typing
from bpe_explorer.ui.state.corpus_typing import CorpusTyping
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.platform_keys import key_name


class TypingActions(QObject):
    """`settings` returns the settings on show, or raises a UserError if they are bad."""

    typing_wanted = Signal()  # The user is about to type, so the place for it needs the focus.
    long_corpus_wanted = Signal(object)  # It carries a corpus that is too long to be edited.
    changed = Signal()  # The offer to read counts may have come or gone.

    def __init__(
        self,
        workspace: Workspace,
        typing: CorpusTyping,
        text: UserText,
        what_if: WhatIf,
        settings: Callable[[], Settings],
    ) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._typing = typing
        self._text = text
        self._what_if = what_if
        self._settings = settings
        self._last_checked: Corpus | None = None  # This corpus was last checked for being a table of counts.

        self.type_new = action(self, "T&ype a Corpus", partial(self._run, self._type_new), "Ctrl+Shift+N")
        self.type_new.setIconText("Type")
        self.type_new.setToolTip(
            f"Write a text, or words with counts, and watch it train ({key_name('Ctrl+Shift+N')})"
        )
        self.edit = action(self, "Ed&it This Corpus", partial(self._run, self._edit))
        self.edit.setIconText("Edit")
        self.edit.setToolTip("Change a copy of this corpus, and watch it train")
        self.train_on_text = action(
            self,
            "Train on the &Editor's Text",
            partial(self._run, self._train_on_text),
            "Ctrl+Return",
            "Ctrl+Enter",
        )
        self.train_on_text.setIconText("Train on the editor's text")
        self.read_counts = action(self, "Read the Text as Cou&nts", partial(self._run, self._read_counts))
        self.read_counts.setIconText("Read it as counts")

        workspace.project_changed.connect(self._enable)
        typing.replaced.connect(self._enable)
        self._enable()

    @property
    def has_own_text(self) -> bool:
        """Whether the editor holds a text that the user wrote, and that is not the corpus already."""
        project = self._workspace.project
        if not self._text.text.strip() or not self._text.is_users_own:
            return False
        return not (project and project.corpus and project.corpus.text == self._text.data)

    @property
    def _corpus_without_files(self) -> Corpus | None:
        """The corpus on show, if the project holds its text: a sample, or what was pasted or typed."""
        project = self._workspace.project
        if self._typing.draft and not self._typing.has_tokenizer:
            return None
        corpus = project.family.original.corpus if project and project.training else None
        return corpus if corpus and not corpus.sources else None

    def _run(self, command: Callable[[], None]) -> None:
        """Run the command once the last keys have been trained on, and show any error in the banner."""

        def run_now() -> None:
            try:
                command()
            except UserError as error:
                self._workspace.worker.failed.emit(error)

        self._typing.when_trained(run_now)

    def _type_new(self) -> None:
        draft = self._typing.draft
        if not draft or self._typing.has_tokenizer:
            empty = Draft(is_table=bool(draft and draft.is_table))
            self._typing.start(empty, settings_for_typing(self._settings()))
        self.typing_wanted.emit()

    def _edit(self) -> None:
        corpus = self._corpus_without_files
        if corpus and not self._typing.draft:
            is_at_last_step = self._workspace.step == self._workspace.last_step
            step = None if is_at_last_step else self._workspace.step
            self._typing.start(editable_copy_of(corpus), self._settings(), step)
        self._typing.when_trained(self.typing_wanted.emit)

    def _train_on_text(self) -> None:
        text = self._text.text
        if not text.strip():
            raise UserError("The editor is empty. Type some text in it first.")
        if len(self._text.data) > MAX_TYPED_BYTES:
            self.long_corpus_wanted.emit(Corpus("The editor's text", text=self._text.data))
        elif not self._typing.draft or self._typing.draft.text != text:
            self._typing.start(Draft(text=text), settings_for_typing(self._settings()))

    def _read_counts(self) -> None:
        corpus = self._corpus_without_files
        if not corpus:
            return
        if len(corpus.text) > MAX_TYPED_BYTES:
            self._what_if.train(self._settings(), Corpus(corpus.name, text=corpus.text, is_count_table=True))
        else:
            self._typing.read_as_counts(utf8.to_text(corpus.text), self._settings())
            self.typing_wanted.emit()

    def _enable(self) -> None:
        corpus = self._corpus_without_files
        self.edit.setEnabled(corpus is not None)
        if not corpus or corpus.is_count_table:
            self.read_counts.setEnabled(False)
        elif corpus is not self._last_checked:
            self.read_counts.setEnabled(looks_like_counts(utf8.to_text(corpus.text[:MAX_TYPED_BYTES])))
        self._last_checked = corpus
        self.changed.emit()
