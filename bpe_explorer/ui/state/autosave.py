"""Keeps the open work in the session, a moment after each change and when the window closes."""

from pathlib import Path

from PySide6.QtCore import QEventLoop, QObject, QTimer

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.project.project import Project
from bpe_explorer.ui.state.autosave_store import AutosaveStore, row_for
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer
from bpe_explorer.ui.state.open_tokenizers import OpenTokenizers
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace

DELAY_MILLISECONDS = 2000


class Autosave(QObject):
    def __init__(
        self, workspace: Workspace, text: UserText, document: OpenTokenizers, session: AutosaveStore
    ) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._text = text
        self._document = document
        self._session = session
        self._channel = Channel(
            workspace.worker, Priority.TASK
        )  # so that it takes turns with a long training
        self._failure: UserError | None = None
        self._is_closing = False
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MILLISECONDS)
        self._timer.timeout.connect(self._keep)
        for signal in (document.changed, workspace.step_changed):
            signal.connect(self._keep_soon)

    def keep_for_closing(self) -> UserError | None:
        """Waits for every write, with the window still drawn. Gives the error, if one failed."""
        self._workspace.cancel()
        self._is_closing = True
        self._timer.stop()
        self._document.take_write_failure()
        self._wait()
        failure = self._document.take_write_failure()
        self._keep()
        self._wait()
        self._is_closing = False
        return failure or self._failure

    def _wait(self) -> None:
        loop = QEventLoop()
        while self._channel.busy or self._document.is_writing:
            QTimer.singleShot(10, loop.quit)
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)

    def _keep_soon(self) -> None:
        if not self._timer.isActive() and not self._is_closing:
            self._timer.start()

    def _keep(self) -> None:
        current = self._document.current
        if self._channel.busy or not current:
            self._keep_soon()
            return
        # A training in progress is kept as the tokenizer before it, if there was one.
        growing = current if self._workspace.growing else None
        new = {
            work: (self._session.new_file(), work.project)
            for work in self._document.works
            if work.project and work.project is not work.kept_project and work is not growing
        }
        files = {
            work: file
            for work in self._document.works
            if (file := new[work][0] if work in new else work.kept)
        }
        listed = {
            "works": [row_for(work, file, self._text.text) for work, file in files.items()],
            "current": list(files).index(current) if current in files else len(files) - 1,
            "text": self._text.text,
            "closed": self._is_closing,
        }
        if files:
            job = self._session.keep(listed, dict(new.values()))
            self._channel.submit(job, lambda _: self._kept(new, set(files)), on_error=self._failed)

    def _kept(self, new: dict[OpenTokenizer, tuple[Path, Project]], listed: set[OpenTokenizer]) -> None:
        self._failure = None
        for work, (file, project) in new.items():
            work.kept, work.kept_project = file, project
        # The file of one that was closed is gone now, and it may yet be opened again.
        for work in filter(None, (self._document.last_closed, *self._document.works)):
            if work not in listed:
                work.kept = work.kept_project = None

    def _failed(self, error: UserError) -> None:
        if not self._failure and not self._is_closing:
            self._workspace.worker.failed.emit(f"Autosave failed, so save your work somewhere else. {error}")
        self._failure = error
