"""The dialog that asks for a format and a step, and checks before anything is written that they fit."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QButtonGroup,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QHBoxLayout,
    QRadioButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.formats.export_table import EXPORT_FORMATS, HUGGING_FACE, TRANSFORMERS, ExportFormat
from bpe_explorer.project.files.exporting import Export, prepare_export
from bpe_explorer.project.files.new_ids import needs_id_map
from bpe_explorer.project.project import Project
from bpe_explorer.ui.dialogs.files import ask_for_folder, ask_to_save, may_replace
from bpe_explorer.ui.state.worker import Channel, Priority, Worker
from bpe_explorer.ui.widgets.labels import Notice, plain_label


class ExportDialog(QDialog):
    """Each choice is exported in memory, and read back. The dialog writes no file itself."""

    wanted = Signal(object, object)  # It carries an export that is ready, and the path to write it to.

    def __init__(
        self, parent: QWidget, worker: Worker, project: Project, title: str, step: int, folder: Path
    ) -> None:
        """`title` is the tokenizer's, as the list of open tokenizers has it."""
        super().__init__(parent)
        self.setWindowTitle(f"Export {title}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._project = project
        self._folder = folder
        self._channel = Channel(worker, Priority.TASK)
        self.finished.connect(self._channel.cancel)
        self._ready: Export | None = None
        self.notice = Notice(lines=4)

        layout = QVBoxLayout(self)
        layout.setSpacing(12)
        layout.addLayout(self._make_format_buttons())
        layout.addLayout(self._make_step_row(step))
        layout.addWidget(self.notice, 1)
        layout.addWidget(self._make_buttons())
        first_choice = TRANSFORMERS if needs_id_map(project) else HUGGING_FACE  # Only a folder has the map.
        self.formats.button(EXPORT_FORMATS.index(first_choice)).setChecked(True)

    def _make_format_buttons(self) -> QGridLayout:
        self.formats = QButtonGroup(self)  # A button's id is the place of its format in EXPORT_FORMATS.
        self.formats.idToggled.connect(self._check)
        grid = QGridLayout()
        grid.setHorizontalSpacing(18)
        for row, target in enumerate(EXPORT_FORMATS):
            button = QRadioButton(target.title)
            self.formats.addButton(button, row)
            grid.addWidget(button, row, 0)
            grid.addWidget(plain_label(target.purpose, muted=True), row, 1)
        return grid

    def _make_step_row(self, step: int) -> QHBoxLayout:
        last = self._project.tokenizer.last_step
        self.step = QSpinBox(minimum=0, maximum=last, value=step)
        self.step.setGroupSeparatorShown(True)
        self.step.setEnabled(last > 0)
        self.step.setAccessibleName("Step")
        self.step.valueChanged.connect(self._check)
        if last == 0:
            remark = "This tokenizer has no merges."
        elif self._project.is_pruned:
            remark = f"of {last:,}. Ids are as at the last step."
        else:
            remark = f"of {last:,}. Every token keeps its id."
        row = QHBoxLayout()
        row.addWidget(plain_label("At step"))
        row.addWidget(self.step)
        row.addWidget(plain_label(remark, muted=True))
        row.addStretch()
        return row

    def _make_buttons(self) -> QDialogButtonBox:
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.export = buttons.addButton("Export…", QDialogButtonBox.ButtonRole.AcceptRole)
        self.export.setProperty("primary", True)
        buttons.accepted.connect(self._ask_where)
        buttons.rejected.connect(self.reject)
        return buttons

    def _check(self) -> None:
        self._ready = None
        self.export.setEnabled(False)
        self.notice.say("Checking…")
        job = prepare_export(self._project, EXPORT_FORMATS[self.formats.checkedId()], self.step.value())
        self._channel.submit(job, self._on_ready, on_error=self._on_refused)

    def _on_ready(self, export: Export) -> None:
        self._ready = export
        self.export.setEnabled(True)
        passed = "Ready. This format holds the tokenizer exactly." if export.is_exact else "Ready."
        self.notice.say(" ".join([passed, *export.remarks]))

    def _on_refused(self, error: UserError) -> None:
        self.notice.say(str(error), error=True)

    def _ask_where(self) -> None:
        export = self._ready
        if not export:
            return
        if export.target.is_folder:
            path = ask_for_folder(self, "Export to a Folder", self._folder)
        else:
            path = ask_to_save(self, "Export", export.target.title, self._suggested_path(export.target))
        if not path:
            return
        # The file dialog has asked about replacing `path` itself.
        other_files = [file for file in export.files(path) if file != path]
        if may_replace(self, other_files):
            self.wanted.emit(export, path)
            self.accept()

    def _suggested_path(self, target: ExportFormat) -> Path:
        """Return a path named after the project, but never that of a file from which it was opened."""
        name = target.file_name
        if not target.needs_file_name:
            name = self._project.file_stem + Path(target.file_name).suffix
        if (self._folder / name).absolute() in self._project.inputs:
            name = f"exported-{name}"
        return self._folder / name
