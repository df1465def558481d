"""This file reads the open tokenizers that Compare needs, but that are still only on disk.

After a launch, an open tokenizer has no project until the user switches to it. Until then it is only in its
autosave file. Compare reads a copy of its own from there, so that it need not switch.
"""

from functools import partial

from PySide6.QtCore import QObject, Signal

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.project.project import Project
from bpe_explorer.ui.compare.activity import Task
from bpe_explorer.ui.state.autosave_reading import read_autosave
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer


class ProjectLoader(QObject):
    """Reads one project at a time, in the background, and tries each only once."""

    failed = Signal(object, object)  # It carries the open tokenizer, and a UserError.
    finished = Signal()  # A project has been read, or has failed. The next can be asked for.

    def __init__(self, parent: QObject, task: Task) -> None:
        super().__init__(parent)
        self._task = task
        # The value is None while the project is being read, and stays so if that fails.
        self._copies: dict[OpenTokenizer, Project | None] = {}

    def project_of(self, opened: OpenTokenizer) -> Project | None:
        """Return the tokenizer's own project, or else the copy, or None if there is neither yet."""
        return opened.project or self._copies.get(opened)

    def drop_unneeded(self, all_open: list[OpenTokenizer]) -> None:
        """Drop the copies of the tokenizers that have been closed, or that now have their own project."""
        for opened in list(self._copies):
            if opened.project or opened not in all_open:
                del self._copies[opened]

    def load_next(self, wanted: list[OpenTokenizer]) -> None:
        """Start to read the first of these that has no project and has not been tried."""
        untried = [opened for opened in wanted if not opened.project and opened not in self._copies]
        if not untried or self._task.busy:
            return
        opened = untried[0]
        if opened.autosave_file:
            self._copies[opened] = None
            keep = partial(self._keep, opened)
            self._task.run(read_autosave(opened), keep, partial(self._fail, opened), can_be_cancelled=False)

    def _keep(self, opened: OpenTokenizer, project: Project) -> None:
        self._copies[opened] = project
        self.finished.emit()

    def _fail(self, opened: OpenTokenizer, error: UserError) -> None:
        self.failed.emit(opened, error)
        self.finished.emit()
