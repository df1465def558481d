"""Puts the Compare tab together.

┌───────┬──────────────────────────────────────┐
│ Rows  │ the verdict on two tokenizers        │
│       ├──────────────────────────────────────┤
│       │ tabs      progress   Cancel   Export │
│       ├──────────────────────────────────────┤
├───────┤ the page that is on show             │
│ Files ├──────────────────────────────────────┤
│       │ any notes on the rows                │
└───────┴──────────────────────────────────────┘
"""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.project.files.opening import FileKind, kind_of
from bpe_explorer.ui.compare.chat_page import ChatPage
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.compare.controls import line_of, splitter_of
from bpe_explorer.ui.compare.cost_page import CostPage
from bpe_explorer.ui.compare.export_button import ExportButton
from bpe_explorer.ui.compare.file_list import FileList
from bpe_explorer.ui.compare.measures_page import MeasuresPage
from bpe_explorer.ui.compare.page import ComparePage
from bpe_explorer.ui.compare.page_list import COMPARE_PAGES
from bpe_explorer.ui.compare.row_list import RowList
from bpe_explorer.ui.compare.row_notes import RowNotes
from bpe_explorer.ui.compare.size_page import SizePage
from bpe_explorer.ui.compare.splits_page import SplitsPage
from bpe_explorer.ui.compare.verdict_strip import VerdictStrip
from bpe_explorer.ui.compare.vocabularies_page import VocabulariesPage
from bpe_explorer.ui.editor.token_editor import TokenEditor
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.state.file_writer import FileWriter
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.widgets.actions import action, button_for
from bpe_explorer.ui.widgets.containers import Holder
from bpe_explorer.ui.widgets.labels import ElidedLabel
from bpe_explorer.ui.widgets.mouse import dropped_files
from bpe_explorer.ui.widgets.panel_tabs import PanelTabs
from bpe_explorer.ui.widgets.progress_line import ProgressLine
from bpe_explorer.ui.widgets.scrolling_column import FlexibleRoom, ScrollingColumn

_FEWEST_LINES_OF_PAGE = 22


class ComparePanel(QWidget):
    """The whole tab. `openers` are the window's actions that open a tokenizer, for the Add menu.

    `keep_text` adds a text to the earlier texts.
    """

    said = Signal(object)  # It carries a message for the status bar.
    open_wanted = Signal(object)  # It carries the paths of dropped files, which the window must open.

    def __init__(
        self,
        comparison: Comparison,
        text: UserText,
        editor: TokenEditor,
        preferences: Preferences,
        writer: FileWriter,
        openers: list[QAction],
        keep_text: Callable[[str], None],
    ) -> None:
        super().__init__(acceptDrops=True)
        self.comparison = comparison
        self._editor = editor
        self._preferences = preferences

        self.export = ExportButton(
            writer,
            comparison.activity.new_task(),
            sheet=lambda: self.page.sheet,
            suggested_path=self._export_path,
            protected_paths=lambda: self.inputs,
        )
        self.rows = RowList(comparison, openers)
        self.held_out = FileList(comparison.files, preferences.usual_folder)
        self.splits = SplitsPage(comparison, text)
        self.measures = MeasuresPage(comparison)
        self.sizes = SizePage(comparison)
        self.vocabularies = VocabulariesPage(comparison)
        self.cost = CostPage(comparison, text, editor)
        self.chat = ChatPage(comparison, preferences, keep_text)
        self.verdict = VerdictStrip(comparison, text, preferences.usual_folder)
        self.notes = RowNotes(comparison)
        self._pages: dict[PanelId, ComparePage] = {
            PanelId.COMPARE_SPLITS: self.splits,
            PanelId.COMPARE_MEASURES: self.measures,
            PanelId.COMPARE_SIZE: self.sizes,
            PanelId.COMPARE_VOCABULARIES: self.vocabularies,
            PanelId.COMPARE_COST: self.cost,
            PanelId.COMPARE_CHAT: self.chat,
        }
        self.tabs = PanelTabs("Pages of Compare")
        self.status = ElidedLabel(muted=True)
        self.cancel = action(self, "Cancel Comparing", comparison.activity.cancel)
        self._progress = ProgressLine()
        self._cancel_button = button_for(self.cancel)
        self._lay_out()

        self.chat.said.connect(self.said)
        self.export.said.connect(self.said)
        self.export.failed.connect(comparison.failed)
        self.tabs.panel_changed.connect(self._show_file_list_if_used)
        self.tabs.panel_changed.connect(self.take_editor)
        comparison.activity.changed.connect(self._show_progress)
        self._show_file_list_if_used()
        self._show_progress()

    @property
    def page(self) -> ComparePage:
        """The page that is on show."""
        return self._pages[self.tabs.current]

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The files that the comparison reads, which an export must never write over."""
        paths = list(self.comparison.files.paths)
        for opened in self.comparison.open_tokenizers.all:
            project = self.comparison.project_of(opened)
            if project:
                paths += project.inputs
        return tuple(paths)

    def take_editor(self) -> None:
        """Move the window's one editor into the page on show, if that has a place for it."""
        if self.page.editor_slot:
            self.page.editor_slot.rows.addWidget(self._editor)

    @guarded
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(self.page.uses_files and bool(dropped_files(event.mimeData())))

    @guarded
    def dropEvent(self, event: QDropEvent) -> None:
        """Take dropped text files as held-out files. Elsewhere in the window they would be trained on."""
        paths = dropped_files(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        try:
            are_texts = all(kind_of(path) is FileKind.CORPUS for path in paths)
        except UserError as error:
            self.comparison.failed.emit(error)
            return
        if are_texts:
            self.comparison.files.add(paths)
        else:
            self.open_wanted.emit(paths)

    def _lay_out(self) -> None:
        lists = Holder()
        pages = Holder()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 2, 0, 0)
        layout.addWidget(splitter_of({lists: 19, pages: 81}, Qt.Orientation.Horizontal))

        lists.rows.addWidget(self.rows, stretch=1)
        lists.rows.addWidget(self.held_out)
        pages.rows.setSpacing(5)
        pages.rows.addWidget(self.verdict)
        pages.rows.addLayout(self._header())
        scroller = ScrollingColumn()  # The verdict's details can leave a page too little room.
        scroller.column.setContentsMargins(0, 0, 0, 0)
        scroller.column.addLayout(FlexibleRoom(self.tabs.stack, _FEWEST_LINES_OF_PAGE))
        pages.rows.addWidget(scroller, stretch=1)
        for panel, row in COMPARE_PAGES.items():
            self.tabs.add(panel, row.tab, self._pages[panel])
        pages.rows.addWidget(self.notes)

    def _header(self) -> QHBoxLayout:
        self.cancel.setIconText("Cancel")
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._progress.setFixedWidth(90)
        header = line_of(self.tabs, self.status, self._progress, self._cancel_button, self.export)
        header.setStretchFactor(self.status, 1)
        header.setSpacing(6)
        return header

    def _show_file_list_if_used(self) -> None:
        self.held_out.setVisible(self.page.uses_files)

    def _show_progress(self) -> None:
        progress = self.comparison.activity.progress
        self.status.setText(str(progress) if progress else "")
        self._progress.show_fraction(progress.fraction if progress else None)
        self._cancel_button.setVisible(progress is not None)

    def _export_path(self, suffix: str) -> Path:
        """Return the path that the save dialog suggests, such as "measures.csv" in the usual folder."""
        name = COMPARE_PAGES[self.tabs.current].tab.lower() + suffix
        return self._preferences.usual_folder() / name
