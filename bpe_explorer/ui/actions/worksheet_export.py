"""Exports a worksheet and its answer key: it asks what is to be on them, then where they go."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.lessons.worksheet.pages import answer_key_path, write_worksheet
from bpe_explorer.lessons.worksheet.rounds import Worksheet
from bpe_explorer.project.project import Project
from bpe_explorer.ui.dialogs.files import ask_to_save, may_replace
from bpe_explorer.ui.dialogs.worksheet import WorksheetDialog
from bpe_explorer.ui.state.file_writer import FileWriter
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.worker import Worker


def export_worksheet(
    window: QWidget,
    worker: Worker,
    writer: FileWriter,
    project: Project,
    preferences: Preferences,
    say: Callable[[str], None],
) -> None:
    """Open the dialog, or say why this project has no worksheet."""

    def write(sheet: Worksheet) -> None:
        suggested = preferences.usual_folder() / f"{project.file_stem}-worksheet.html"
        path = ask_to_save(window, "Export a Worksheet", "Web page", suggested)
        # The file dialog has asked about replacing the worksheet, but knows nothing of the key.
        if path and may_replace(window, [answer_key_path(path)]):
            preferences.last_folder = path.parent
            message = f"Exported {path}. Its answer key is {answer_key_path(path).name}, in the same folder."
            writer.write(write_worksheet(sheet, path, project.inputs), lambda: say(message))

    try:
        dialog = WorksheetDialog(window, worker, project)
    except UserError as error:
        worker.failed.emit(error)
        return
    dialog.chosen.connect(write)
    dialog.open()
