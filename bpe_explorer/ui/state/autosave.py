"""Writes the open tokenizers and the text to disk, a moment after each change and when the window closes.

This file decides when to write, and what. The `AutosaveStore` knows the files.
"""

from pathlib import Path

from PySide6.QtCore import QEventLoop, QObject, QTimer

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.project.project import Project
from bpe_explorer.ui.state.autosave_store import AutosaveStore, WindowList, as_listed
from bpe_explorer.ui.state.file_writer import FileWriter
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer
from bpe_explorer.ui.state.open_tokenizers import OpenTokenizers
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace

DELAY_MILLISECONDS = 2000
_POLL_MILLISECONDS = 10


class Autosave(QObject):
    def __init__(
        self,
        workspace: Workspace,
        text: UserText,
        tokenizers: OpenTokenizers,
        store: AutosaveStore,
        writer: FileWriter,
    ) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._text = text
        self._tokenizers = tokenizers
        self._store = store
        self._writer = writer
        # This is the priority of training, so an autosave takes turns with a long run and does not wait.
        self._channel = Channel(workspace.worker, Priority.TASK)
        self._failure: UserError | None = None
        self._is_closing = False
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MILLISECONDS)
        self._timer.timeout.connect(self._keep)
        tokenizers.changed.connect(self._keep_soon)
        workspace.step_changed.connect(self._keep_soon)

    def keep_for_closing(self) -> UserError | None:
        """Finish the user's own saves, and autosave a last time. Return the error, if either failed."""
        self._workspace.cancel()
        self._is_closing = True
        self._timer.stop()
        self._writer.take_failure()  # The user has already seen any earlier failure.
        self._wait_for_writes()
        failure_of_a_save = self._writer.take_failure()
        self._keep()
        self._wait_for_writes()
        self._is_closing = False
        return failure_of_a_save or self._failure

    def _wait_for_writes(self) -> None:
        """Wait with the window still drawn, but deaf to the user."""
        loop = QEventLoop()
        while self._channel.busy or self._writer.is_writing or self._workspace.retraining.busy:
            QTimer.singleShot(_POLL_MILLISECONDS, loop.quit)
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)

    def _keep_soon(self) -> None:
        if not self._timer.isActive() and not self._is_closing:
            self._timer.start()

    def _keep(self) -> None:
        if self._channel.busy or not self._tokenizers.current:
            self._keep_soon()
            return
        files: dict[OpenTokenizer, Path] = {}
        unwritten: dict[Path, Project] = {}
        for opened in self._tokenizers.all:
            if opened.project and self._needs_writing(opened):
                file = self._store.new_file()
                files[opened] = file
                unwritten[file] = opened.project
            elif opened.autosave_file:
                files[opened] = opened.autosave_file
        if files:
            job = self._store.keep(self._list_of(files), unwritten)
            self._channel.submit(job, lambda _: self._on_kept(files, unwritten), on_error=self._on_failure)

    def _needs_writing(self, opened: OpenTokenizer) -> bool:
        # A training in progress is not written. The tokenizer before it stays on disk, if there was one.
        if opened is self._tokenizers.current and self._workspace.growing:
            return False
        return opened.project is not opened.autosaved_project

    def _list_of(self, files: dict[OpenTokenizer, Path]) -> WindowList:
        listed = list(files)
        current = self._tokenizers.current
        return WindowList(
            works=[as_listed(opened, file, self._text.text) for opened, file in files.items()],
            current=listed.index(current) if current in files else len(listed) - 1,
            text=self._text.text,
            closed=self._is_closing,
        )

    def _on_kept(self, files: dict[OpenTokenizer, Path], written: dict[Path, Project]) -> None:
        """Note in each entry what is on disk now."""
        self._failure = None
        for opened, file in files.items():
            if file in written:
                opened.autosave_file = file
                opened.autosaved_project = written[file]
        # The file of a closed tokenizer is gone now, and that tokenizer may yet be opened again.
        for entry in [self._tokenizers.last_closed, *self._tokenizers.all]:
            if entry and entry not in files:
                entry.autosave_file = None
                entry.autosaved_project = None

    def _on_failure(self, error: UserError) -> None:
        """Tell the user once, and not at every later try."""
        if not self._failure and not self._is_closing:
            self._workspace.worker.failed.emit(f"Autosave failed, so save your work somewhere else. {error}")
        self._failure = error
