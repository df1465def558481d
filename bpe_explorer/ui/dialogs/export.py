"""Chooses a format and a step, and says before anything is written whether the format can hold them."""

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
from bpe_explorer.formats.export_table import EXPORT_FORMATS
from bpe_explorer.project.files.exporting import Export, prepare_export
from bpe_explorer.project.project import Project
from bpe_explorer.ui.dialogs.files import ask_for_folder, ask_to_save, may_replace
from bpe_explorer.ui.state.worker import Channel, Priority, Worker
from bpe_explorer.ui.widgets.labels import Notice, plain_label


class ExportDialog(QDialog):
    wanted = Signal(object, object)  # an export, and its path

    def __init__(self, parent: QWidget, worker: Worker, project: Project, step: int, folder: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Export {project.name}" + (f", {project.fork.name}" if project.fork else ""))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._project = project
        self._folder = folder
        self._channel = Channel(worker, Priority.TASK)
        self._ready: Export | None = None
        self.formats = QButtonGroup(self)
        self.step = QSpinBox()
        self.verdict = Notice(lines=4)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.export = buttons.addButton("Export…", QDialogButtonBox.ButtonRole.AcceptRole)
        self._lay_out(step, buttons)
        buttons.accepted.connect(self._ask_where)
        buttons.rejected.connect(self.reject)
        self.finished.connect(self._channel.cancel)
        self.formats.idToggled.connect(self._check)
        self.step.valueChanged.connect(self._check)
        self.formats.button(0).setChecked(True)

    def _lay_out(self, step: int, buttons: QDialogButtonBox) -> None:
        last = self._project.tokenizer.last_step
        self.step.setRange(0, last)
        self.step.setValue(step)
        self.step.setGroupSeparatorShown(True)
        self.step.setEnabled(last > 0)
        self.step.setAccessibleName("Step")
        self.export.setProperty("primary", True)
        grid, steps, layout = QGridLayout(), QHBoxLayout(), QVBoxLayout(self)
        for row, target in enumerate(EXPORT_FORMATS):
            self.formats.addButton(button := QRadioButton(target.title), row)
            grid.addWidget(button, row, 0)
            grid.addWidget(plain_label(target.purpose, muted=True), row, 1)
        grid.setHorizontalSpacing(18)
        after = f"of {last:,}. Every token keeps its id." if last else "This tokenizer has no merges."
        for widget in (plain_label("At step"), self.step, plain_label(after, muted=True)):
            steps.addWidget(widget)
        steps.addStretch()
        layout.setSpacing(12)
        layout.addLayout(grid)
        layout.addLayout(steps)
        layout.addWidget(self.verdict, 1)
        layout.addWidget(buttons)

    def _check(self) -> None:
        self._ready = None
        self.export.setEnabled(False)
        self.verdict.say("Checking…")
        job = prepare_export(self._project, EXPORT_FORMATS[self.formats.checkedId()], self.step.value())
        self._channel.submit(job, self._checked, on_error=self._refused)

    def _checked(self, export: Export) -> None:
        self._ready = export
        self.export.setEnabled(True)
        passed = "Ready. This format holds it exactly." if export.target.read_back_as else "Ready."
        self.verdict.say(" ".join([passed, *export.remarks]))

    def _refused(self, error: UserError) -> None:
        self.verdict.say(str(error), error=True)

    def _ask_where(self) -> None:
        if not (export := self._ready):
            return
        target = export.target
        if target.is_folder:
            path = ask_for_folder(self, "Export to a Folder", self._folder)
        else:
            name = (
                target.file_name
                if target.needs_file_name
                else self._project.file_stem + Path(target.file_name).suffix
            )
            if (self._folder / name).absolute() in self._project.inputs:
                name = f"exported-{name}"
            path = ask_to_save(self, "Export", target.title, self._folder / name)
        if path and may_replace(self, [each for each in export.files(path) if each != path]):
            self.wanted.emit(export, path)
            self.accept()
