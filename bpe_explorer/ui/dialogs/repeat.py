"""The dialog that shows the commands which repeat a run."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QVBoxLayout, QWidget

from bpe_explorer.core.base.job import at_once
from bpe_explorer.project.atomic_write import write_together
from bpe_explorer.project.files.saving import check_target
from bpe_explorer.project.project import Project
from bpe_explorer.project.repeating import repeat_of
from bpe_explorer.ui.dialogs.files import ask_to_save, may_replace
from bpe_explorer.ui.state.file_writer import FileWriter
from bpe_explorer.ui.widgets.labels import named, plain_label

_WIDTH_IN_LETTERS = 80
_LINES = 8


class RepeatDialog(QDialog):
    """Making the dialog raises `UserError` if there is no run to repeat.

    If the corpus has no file, the dialog offers to save it in `folder`.
    """

    def __init__(self, parent: QWidget, writer: FileWriter, project: Project, folder: Path) -> None:
        self._text_file = folder / f"{project.file_stem}.txt"
        self._repeat = repeat_of(project, self._text_file)
        super().__init__(parent)
        self.setWindowTitle("The Command for This Run")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._writer = writer
        self._project = project
        self._is_text_saved = False

        self.about = plain_label(wraps=True)
        self.command = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Command")
        self.command.document().setDefaultFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        metrics = self.fontMetrics()
        width = _WIDTH_IN_LETTERS * metrics.horizontalAdvance("n")
        self.command.setMinimumSize(width, _LINES * metrics.lineSpacing())
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.save_text = buttons.addButton("&Save the Corpus…", QDialogButtonBox.ButtonRole.ActionRole)
        self.save_text.setVisible(bool(self._repeat.texts))
        self.copy = buttons.addButton("Copy", QDialogButtonBox.ButtonRole.AcceptRole)
        self.copy.setProperty("primary", True)
        layout = QVBoxLayout(self)
        for widget in (self.about, self.command, buttons):
            layout.addWidget(widget)

        self.save_text.clicked.connect(self._save_text)
        buttons.accepted.connect(self._copy)
        buttons.rejected.connect(self.reject)
        self._show()
        self.resize(self.minimumSizeHint())

    def _show(self) -> None:
        if len(self._repeat.commands) == 1:
            sentences = ["In a terminal, this command repeats the run."]
        else:
            sentences = ["In a terminal, these commands, in turn, repeat the run."]
        sentences += self._repeat.notes
        if self._repeat.texts and not self._is_text_saved:
            sentences.append("The corpus is not in a file yet, so save it first.")
        self.about.setText(" ".join(sentences))
        self.command.setPlainText(self._repeat.script)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self._repeat.script)
        self.accept()

    def _save_text(self) -> None:
        path = ask_to_save(self, "Save the Corpus", "Text", self._text_file)
        if not path:
            return
        repeat = repeat_of(self._project, path)
        # The file dialog has asked about replacing `path` itself.
        if may_replace(self, [file for file in repeat.texts if file != path]):
            self._writer.write(at_once(_write_texts, repeat.texts, self._project.inputs))
            self._text_file = path
            self._repeat = repeat
            self._is_text_saved = True
            self._show()


def _write_texts(texts: dict[Path, bytes], inputs: tuple[Path, ...]) -> None:
    for path in texts:
        check_target(path, inputs)
    write_together(texts)
