"""Puts the Compare tab together: the lists on the left, the pages, their progress, and their export."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QMenu, QPushButton, QVBoxLayout, QWidget

from bpe_explorer.compare.sheet import Sheet
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.project.atomic_write import atomic_write
from bpe_explorer.project.files.opening import FileKind, kind_of
from bpe_explorer.project.files.saving import check_target
from bpe_explorer.ui.actions.file_actions import FileActions
from bpe_explorer.ui.compare.chat_page import ChatPage
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.compare.cost_page import CostPage
from bpe_explorer.ui.compare.file_list import FileList
from bpe_explorer.ui.compare.measures_page import MeasuresPage
from bpe_explorer.ui.compare.page import ComparePage, controls, divided
from bpe_explorer.ui.compare.page_list import COMPARE_PAGES
from bpe_explorer.ui.compare.row_list import RowList
from bpe_explorer.ui.compare.size_page import SizePage
from bpe_explorer.ui.compare.splits_page import SplitsPage
from bpe_explorer.ui.compare.vocabularies_page import VocabulariesPage
from bpe_explorer.ui.dialogs.files import ask_to_save
from bpe_explorer.ui.editor.token_editor import TokenEditor
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.state.file_writer import FileWriter
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.widgets.actions import action, button_for
from bpe_explorer.ui.widgets.card import Slot
from bpe_explorer.ui.widgets.labels import ElidedLabel
from bpe_explorer.ui.widgets.panel_tabs import PanelTabs
from bpe_explorer.ui.widgets.progress_line import ProgressLine

Writer = Callable[[Sheet], Job[str]]


class ComparePanel(QWidget):
    said = Signal(object)

    def __init__(
        self,
        comparison: Comparison,
        text: UserText,
        editor: TokenEditor,
        files: FileActions,
        writer: FileWriter,
    ) -> None:
        super().__init__(acceptDrops=True)
        self.comparison = comparison
        self._editor = editor
        self._files = files
        self._writer = writer
        self._copying = comparison.activity.task()
        self.rows = RowList(comparison, [files.models, files.open])
        self.held_out = FileList(comparison.files, comparison.preferences.usual_folder)
        self.splits = SplitsPage(comparison, text)
        self.measures = MeasuresPage(comparison)
        self.sizes = SizePage(comparison)
        self.vocabularies = VocabulariesPage(comparison)
        self.cost = CostPage(comparison, text, editor)
        self.chat = ChatPage(comparison, comparison.preferences.usual_folder)
        self._pages: dict[PanelId, ComparePage] = {
            PanelId.COMPARE_SPLITS: self.splits,
            PanelId.COMPARE_MEASURES: self.measures,
            PanelId.COMPARE_SIZE: self.sizes,
            PanelId.COMPARE_VOCABULARIES: self.vocabularies,
            PanelId.COMPARE_COST: self.cost,
            PanelId.COMPARE_CHAT: self.chat,
        }
        self.tabs = PanelTabs("Pages of Compare")
        self.tabs.setExpanding(False)
        for panel, row in COMPARE_PAGES.items():
            self.tabs.add(panel, row.tab, self._pages[panel])
        self.status = ElidedLabel(muted=True)
        self.cancel = action(self, "Cancel Comparing", comparison.activity.cancel)
        self.export = QPushButton("Export")
        self._progress = ProgressLine()
        self._cancel_button = button_for(self.cancel)
        self._lay_out()
        self.chat.said.connect(self.said)
        self.tabs.panel_changed.connect(self.take_editor)
        comparison.activity.changed.connect(self._show_progress)
        self._show_progress()

    @property
    def page(self) -> ComparePage:
        return self._pages[self.tabs.current]

    @property
    def inputs(self) -> tuple[Path, ...]:
        """What an export must never write over."""
        projects = filter(None, map(self.comparison.project_of, self.comparison.open_tokenizers.all))
        return *self.comparison.files.paths, *(each for project in projects for each in project.inputs)

    def take_editor(self) -> None:
        """There is one editor, and it goes where it is needed."""
        self.held_out.setVisible(self.page.uses_files)
        if slot := self.page.editor_slot:
            slot.rows.addWidget(self._editor)

    @guarded
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(self.page.uses_files and any(url.isLocalFile() for url in event.mimeData().urls()))

    @guarded
    def dropEvent(self, event: QDropEvent) -> None:
        """Here, text is to be measured on, not trained on."""
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        try:
            are_texts = all(kind_of(path) is FileKind.CORPUS for path in paths)
        except UserError as error:
            self.comparison.workspace.worker.failed.emit(error)
        else:
            (self.comparison.files.add if are_texts else self._files.open_paths)(paths)

    def _lay_out(self) -> None:
        menu = QMenu(self)
        menu.addAction(action(self, "Save as &CSV…", partial(self._save, Sheet.as_csv, "CSV", ".csv")))
        menu.addAction(
            action(self, "Save as &Markdown…", partial(self._save, Sheet.as_markdown, "Markdown", ".md"))
        )
        menu.addAction(action(self, "C&opy as Markdown", self._copy))
        self.export.setMenu(menu)
        self.export.setToolTip("This page's table")
        self.cancel.setIconText("Cancel")
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._progress.setFixedWidth(90)
        lists, pages = Slot(), Slot()
        lists.rows.addWidget(self.rows, 1)
        lists.rows.addWidget(self.held_out)
        header = controls(self.tabs, self.status, self._progress, self._cancel_button, self.export)
        header.setStretch(1, 1)
        header.setSpacing(6)
        pages.rows.setSpacing(5)
        pages.rows.addLayout(header)
        pages.rows.addWidget(self.tabs.stack, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 2, 0, 0)
        layout.addWidget(divided({lists: 19, pages: 81}, Qt.Orientation.Horizontal))

    def _show_progress(self) -> None:
        progress = self.comparison.activity.progress
        self.status.setText(str(progress or ""))
        self._progress.show_fraction(progress.fraction if progress else None)
        self._cancel_button.setVisible(bool(progress))

    def _sheet(self) -> Sheet | None:
        if not (sheet := self.page.sheet):
            self.comparison.workspace.worker.failed.emit("This page has no table to export yet.")
        return sheet

    def _save(self, write: Writer, kind: str, suffix: str) -> None:
        name = COMPARE_PAGES[self.tabs.current].tab.lower() + suffix
        if (sheet := self._sheet()) and (
            path := ask_to_save(
                self, f"Save as {kind}", kind, self.comparison.preferences.usual_folder() / name
            )
        ):
            self._writer.write(
                _saving(write(sheet), path, self.inputs), lambda: self.said.emit(f"Saved {path}.")
            )

    def _copy(self) -> None:
        def copy(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            self.said.emit("Copied the table as Markdown.")

        if sheet := self._sheet():
            self._copying.run(sheet.as_markdown(), copy)


def _saving(writing: Job[str], path: Path, inputs: tuple[Path, ...]) -> Job[None]:
    check_target(path, inputs)
    text = yield from writing
    with atomic_write(path) as stream:
        stream.write(text.encode(errors="backslashreplace"))
