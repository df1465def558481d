"""Writes the open tokenizers and the text to disk, a moment after each change and when the window closes.

This file decides when to write, and what. The `AutosaveStore` knows the files.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEventLoop, QObject, QTimer

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.corpus.corpus import stamp_of
from bpe_explorer.project.project import Project
from bpe_explorer.ui.state.autosave_store import AutosaveResult, AutosaveStore, Unwritten
from bpe_explorer.ui.state.earlier_texts import EarlierTexts
from bpe_explorer.ui.state.file_writer import FileWriter
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer
from bpe_explorer.ui.state.open_tokenizers import OpenTokenizers
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.window_list import WindowList, as_listed
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace

DELAY_MILLISECONDS = 2000
_POLL_MILLISECONDS = 2


class Autosave(QObject):
    def __init__(
        self,
        workspace: Workspace,
        text: UserText,
        earlier_texts: EarlierTexts,
        tokenizers: OpenTokenizers,
        store: AutosaveStore,
        writer: FileWriter,
    ) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._text = text
        self._earlier_texts = earlier_texts
        self._tokenizers = tokenizers
        self._store = store
        self._writer = writer
        # This is the priority of training, so an autosave takes turns with a long run and does not wait.
        self._channel = Channel(workspace.worker, Priority.TASK)
        self._users_own_in_lesson: Callable[[], list[OpenTokenizer]] | None = None
        self._failure: UserError | None = None
        self._is_closing = False
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MILLISECONDS)
        self._timer.timeout.connect(self.keep_now)
        tokenizers.changed.connect(self._keep_soon)
        workspace.step_changed.connect(self._keep_soon)
        earlier_texts.added.connect(self._keep_soon)

    def serve_lesson(self, users_own: Callable[[], list[OpenTokenizer]]) -> None:
        """From now on, keep only these tokenizers, and a text only if the user wrote it."""
        self._users_own_in_lesson = users_own

    def keep_for_closing(self) -> UserError | None:
        """Finish the user's own saves, and autosave a last time. Return the error, if either failed."""
        self._workspace.cancel()
        self._is_closing = True
        self._timer.stop()
        self._writer.take_failure()  # The user has already seen any earlier failure.
        self._wait_for_writes()
        failure_of_a_save = self._writer.take_failure()
        self.keep_now()
        self._wait_for_writes()
        self._is_closing = False
        if self._users_own_in_lesson:  # A lesson loses nothing, as it hands its work to the user's window.
            return failure_of_a_save
        return failure_of_a_save or self._failure

    def stop(self) -> None:
        """Write no more. The window has closed, and its slot may soon be another's."""
        self._is_closing = True
        self._timer.stop()

    def keep_now(self) -> None:
        """Start an autosave, or ask for another one soon if one is under way."""
        if self._channel.busy:
            self._keep_soon()
            return
        files: dict[OpenTokenizer, Path] = {}
        unwritten: dict[Path, Unwritten] = {}
        for opened in self._entries():
            if content := self._content_to_write(opened):
                files[opened] = self._store.new_file()
                unwritten[files[opened]] = Unwritten(content, older_file=opened.autosave_file)
            elif opened.autosave_file:
                files[opened] = opened.autosave_file
        window_list = self._list_of(files)
        earlier_texts = list(self._earlier_texts.unwritten)
        if files or window_list["text"] or earlier_texts or self._store.is_in_use:
            self._channel.submit(
                self._store.keep(window_list, unwritten, earlier_texts),
                partial(self._on_kept, files, unwritten, earlier_texts),
                on_error=self._on_failure,
            )

    def _wait_for_writes(self) -> None:
        """Wait with the window still drawn, but deaf to the user."""
        loop = QEventLoop()
        while self._channel.busy or self._writer.is_writing or self._workspace.retraining.busy:
            QTimer.singleShot(_POLL_MILLISECONDS, loop.quit)
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)

    def _keep_soon(self) -> None:
        if not self._timer.isActive() and not self._is_closing:
            self._timer.start()

    def _entries(self) -> list[OpenTokenizer]:
        return self._users_own_in_lesson() if self._users_own_in_lesson else self._tokenizers.all

    def _content_to_write(self, opened: OpenTokenizer) -> Project | bytes | None:
        """Return what must go into a new file for this entry, or None if its file will do."""
        # A training in progress is not written. The tokenizer before it stays on disk, if there was one.
        is_growing = opened is self._tokenizers.current and self._workspace.growing
        if opened.project is not opened.autosaved_project and not is_growing:
            return opened.project
        if opened.autosave_file and stamp_of(opened.autosave_file) != opened.autosave_stamp:
            return opened.autosaved_project or opened.spare_copy  # Its file has been removed or damaged.
        return None

    def _list_of(self, files: dict[OpenTokenizer, Path]) -> WindowList:
        listed = list(files)
        current = self._tokenizers.current or self._tokenizers.resumed
        is_lesson = self._users_own_in_lesson is not None
        return WindowList(
            works=[as_listed(opened, file, self._text.text) for opened, file in files.items()],
            current=listed.index(current) if current in files else len(listed) - 1,
            text=self._earlier_texts.own_text if is_lesson else self._text.text,
            closed=self._is_closing,
            lesson=is_lesson,
        )

    def _on_kept(
        self,
        files: dict[OpenTokenizer, Path],
        unwritten: dict[Path, Unwritten],
        earlier_texts: list[str],
        result: AutosaveResult,
    ) -> None:
        """Note in each entry what is on disk now."""
        self._earlier_texts.note_as_written(earlier_texts)
        failure = None
        for opened, file in files.items():
            if file in result.failures:
                failure = UserError(f"Your text is kept, but {opened.title} is not. {result.failures[file]}")
            elif file in result.stamps:
                opened.autosave_file = file
                opened.autosave_stamp = result.stamps[file]
                content = unwritten[file].content
                if isinstance(content, Project):
                    opened.autosaved_project = content
        if failure:
            self._on_failure(failure)
        else:
            self._failure = None

    def _on_failure(self, error: UserError) -> None:
        """Tell the user once, and not at every later try."""
        if not self._failure and not self._is_closing:
            self._workspace.worker.failed.emit(f"Autosave failed, so save your work somewhere else. {error}")
        self._failure = error
