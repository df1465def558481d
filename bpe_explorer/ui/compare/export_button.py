"""Compare's Export button, whose menu saves or copies the table of the page that is on show."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QPushButton

from bpe_explorer.compare.sheet import Sheet
from bpe_explorer.core.base.job import Job
from bpe_explorer.project.atomic_write import atomic_write
from bpe_explorer.project.files.saving import check_target
from bpe_explorer.ui.compare.activity import Task
from bpe_explorer.ui.dialogs.files import ask_to_save
from bpe_explorer.ui.state.file_writer import FileWriter
from bpe_explorer.ui.widgets.actions import action


class _TableFormat(NamedTuple):
    name: str
    suffix: str
    text_of: Callable[[Sheet], Job[str]]


_CSV = _TableFormat("CSV", ".csv", Sheet.as_csv)
_MARKDOWN = _TableFormat("Markdown", ".md", Sheet.as_markdown)


class ExportButton(QPushButton):
    """The button is given functions, as their answers depend on the page that is on show at a click."""

    said = Signal(object)  # It carries a message for the status bar.
    failed = Signal(object)  # It carries a message for the banner.

    def __init__(
        self,
        writer: FileWriter,
        copying: Task,
        sheet: Callable[[], Sheet | None],
        suggested_path: Callable[[str], Path],  # It is given a suffix, such as ".csv".
        protected_paths: Callable[[], tuple[Path, ...]],  # An export must never write over these.
    ) -> None:
        super().__init__("Export")
        self._writer = writer
        self._copying = copying
        self._sheet = sheet
        self._suggested_path = suggested_path
        self._protected_paths = protected_paths
        menu = QMenu(self)
        menu.addAction(action(self, "Save as &CSV…", partial(self._save, _CSV)))
        menu.addAction(action(self, "Save as &Markdown…", partial(self._save, _MARKDOWN)))
        menu.addAction(action(self, "C&opy as Markdown", self._copy))
        self.setMenu(menu)
        self.setToolTip("Save or copy this page's table")

    def _sheet_or_complain(self) -> Sheet | None:
        sheet = self._sheet()
        if not sheet:
            self.failed.emit("This page has no table to export yet.")
        return sheet

    def _save(self, table_format: _TableFormat) -> None:
        sheet = self._sheet_or_complain()
        if not sheet:
            return
        suggested = self._suggested_path(table_format.suffix)
        path = ask_to_save(self, f"Save as {table_format.name}", table_format.name, suggested)
        if path:
            job = _write_text(table_format.text_of(sheet), path, self._protected_paths())
            self._writer.write(job, lambda: self.said.emit(f"Saved {path}."))

    def _copy(self) -> None:
        sheet = self._sheet_or_complain()
        if sheet:
            self._copying.run(sheet.as_markdown(), self._put_on_clipboard)

    def _put_on_clipboard(self, markdown: str) -> None:
        QGuiApplication.clipboard().setText(markdown)
        self.said.emit("Copied the table as Markdown.")


def _write_text(making_text: Job[str], path: Path, protected_paths: tuple[Path, ...]) -> Job[None]:
    check_target(path, protected_paths)
    text = yield from making_text
    with atomic_write(path) as stream:
        stream.write(text.encode(errors="backslashreplace"))
