"""The actions that write the tokenizer on show: as a project, an export, a worksheet or a command.

A project keeps everything, for this program. An export is a tokenizer's files, for another library.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.corpus.corpus import NO_STAMP, stamp_of
from bpe_explorer.project.files.exporting import Export
from bpe_explorer.project.files.saving import write_export
from bpe_explorer.project.project import PROJECT_SUFFIX
from bpe_explorer.ui.dialogs.export import ExportDialog
from bpe_explorer.ui.dialogs.files import Button, ask, ask_to_save
from bpe_explorer.ui.state.file_writer import FileWriter
from bpe_explorer.ui.state.open_tokenizers import OpenTokenizers
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action


class SaveActions(QObject):
    said = Signal(object)  # It carries a message for the status bar.
    noted = Signal(object)  # It carries a warning, for the banner.

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        tokenizers: OpenTokenizers,
        writer: FileWriter,
        preferences: Preferences,
    ) -> None:
        super().__init__(window)
        self._window = window
        self._workspace = workspace
        self._tokenizers = tokenizers
        self._writer = writer
        self._preferences = preferences
        self.save = action(self, "&Save Project", self._save, QKeySequence.StandardKey.Save)
        self.save_as = action(self, "Save Project &As…", self._save_as, "Ctrl+Shift+S")
        self.export = action(self, "&Export…", self._export, "Ctrl+Shift+E")
        self.worksheet = action(self, "Export a &Worksheet…", self._export_worksheet)
        self.command = action(self, "Comman&d for This Run…", self._show_command)

    def close_tokenizer(self) -> None:
        """Close the tokenizer on show. If that would lose work, first offer to save it."""
        closing = self._tokenizers.current
        if not closing:
            return
        if not closing.is_unsaved:
            self._tokenizers.close_current()
            return

        def close_if_still_on_show() -> None:
            if self._tokenizers.current is closing:
                self._tokenizers.close_current()

        question = f"{closing.title} is not saved. Save it as a project before it is closed?"
        answer = ask(self._window, "Close Tokenizer", question, Button.Save | Button.Discard)
        if answer == Button.Save:
            self._save(then=close_if_still_on_show)
        elif answer == Button.Discard:
            self._tokenizers.close_current()

    def _save(self, then: Callable[[], None] = lambda: None) -> None:
        """Save to the project's own file, or ask for a name if it has none."""
        opened = self._tokenizers.current
        if not opened or not opened.path:
            self._save_as(then)
            return
        # While one of this window's own writes is under way, the stamp lags behind the file.
        has_changed = stamp_of(opened.path) not in (opened.stamp, NO_STAMP) and not self._writer.is_writing
        if not has_changed:
            self._save_to(opened.path, then)
            return
        question = (
            f"{opened.path.name} has changed since this window opened or saved it. Save over it?\n"
            "Choose No to save under another name."
        )
        answer = ask(self._window, "Save Project", question, Button.Yes | Button.No)
        if answer == Button.Yes:
            self._save_to(opened.path, then)
        elif answer == Button.No:
            self._save_as(then)

    def _save_as(self, then: Callable[[], None] = lambda: None) -> None:
        project = self._workspace.project
        if not project or not self._tokenizers.current:
            return
        suggested = self._tokenizers.path
        if not suggested:
            suggested = self._preferences.usual_folder() / (project.file_stem + PROJECT_SUFFIX)
        if path := ask_to_save(self._window, "Save Project", "BPE Explorer project", suggested):
            self._save_to(path, then)

    def _save_to(self, path: Path, then: Callable[[], None]) -> None:
        def on_saved() -> None:
            self._preferences.add_recent_file(path)
            self.said.emit(f"Saved {path}.")
            then()

        self._tokenizers.save_to(path, on_saved)

    def _export(self) -> None:
        project = self._workspace.project
        if not project:
            return
        current = self._tokenizers.current
        title = self._tokenizers.distinct_titles()[current] if current else project.name
        folder = self._preferences.usual_folder()
        step = self._workspace.step
        dialog = ExportDialog(self._window, self._workspace.worker, project, title, step, folder)
        dialog.wanted.connect(partial(self._write_export, project.inputs))
        dialog.open()

    def _export_worksheet(self) -> None:
        # A launch need not import this, with its template engine.
        from bpe_explorer.ui.actions.worksheet_export import export_worksheet

        if project := self._workspace.project:
            export_worksheet(
                self._window, self._workspace.worker, self._writer, project, self._preferences, self.said.emit
            )

    def _show_command(self) -> None:
        from bpe_explorer.ui.dialogs.repeat import RepeatDialog  # A launch need not import this.

        project = self._workspace.project
        if not project:
            return
        try:
            RepeatDialog(self._window, self._writer, project, self._preferences.usual_folder()).open()
        except UserError as error:
            self._workspace.worker.failed.emit(error)

    def _write_export(self, inputs: tuple[Path, ...], export: Export, path: Path) -> None:
        """Write the export, unless `path` is one of `inputs`, the files that the project was made from."""
        message = f"Exported {counted(export.step, 'merge')} to {path}."
        warnings: list[str] = []
        self._preferences.last_folder = path.parent

        def write() -> None:
            warnings.extend(write_export(export, path, inputs))

        def on_written() -> None:
            self.said.emit(message)
            if warnings:
                self.noted.emit(" ".join(warnings))

        self._writer.write(at_once(write), on_written)
