"""Takes a figure that a panel has offered, and copies it, or opens its dialog and saves it."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QFont, QFontInfo, QGuiApplication
from PySide6.QtWidgets import QWidget

from bpe_explorer.figures.figure import Figure
from bpe_explorer.ui.dialogs.files import ask_to_save
from bpe_explorer.ui.figures.choices import FigureChoices
from bpe_explorer.ui.figures.clipboard import put_on_clipboard
from bpe_explorer.ui.figures.dialog import FigureDialog
from bpe_explorer.ui.figures.kinds import FigureKind
from bpe_explorer.ui.figures.offer import FigureOffer
from bpe_explorer.ui.figures.rendering import Exportable, Rendered, render, save
from bpe_explorer.ui.state.file_writer import FileWriter
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.worker import Channel, Priority, Worker
from bpe_explorer.ui.widgets import theme


class FigureExporter(QObject):
    """`input_files` returns the user's own files that are in use, which must never be written over."""

    said = Signal(object)  # It carries a message for the status bar.

    def __init__(
        self,
        window: QWidget,
        worker: Worker,
        writer: FileWriter,
        preferences: Preferences,
        input_files: Callable[[], tuple[Path, ...]],
    ) -> None:
        super().__init__(window)
        self._window = window
        self._worker = worker
        self._writer = writer
        self._preferences = preferences
        self._input_files = input_files
        self._making = Channel(worker, Priority.TYPING)
        self._copying = Channel(worker, Priority.TYPING)

    def copy(self, kind: FigureKind, offer: FigureOffer) -> None:
        """Put the figure on the clipboard, with its usual look."""
        _name_generic_fonts()
        self._making.submit(offer.making, partial(self._copy, kind, choices=self._usual_choices(offer)))

    def open_dialog(self, kind: FigureKind, offer: FigureOffer) -> None:
        _name_generic_fonts()
        self._making.submit(offer.making, partial(self._show_dialog, kind, offer))

    def _usual_choices(self, offer: FigureOffer) -> FigureChoices:
        choices = FigureChoices.remembered(self._preferences)
        return replace(choices, ids=True) if offer.shows_ids else choices

    def _show_dialog(self, kind: FigureKind, offer: FigureOffer, figure: Figure) -> None:
        exportable = Exportable(figure, offer.stepping_page)
        dialog = FigureDialog(self._window, self._worker, kind, exportable, self._usual_choices(offer))

        def copy_and_close() -> None:
            self._copy(kind, figure, dialog.choices)
            dialog.accept()

        dialog.copy_wanted.connect(copy_and_close)
        dialog.save_wanted.connect(partial(self._save, kind, exportable, dialog))
        dialog.accepted.connect(lambda: dialog.choices.remember(self._preferences))
        dialog.open()

    def _copy(self, kind: FigureKind, figure: Figure, choices: FigureChoices) -> None:
        def on_rendered(rendered: Rendered) -> None:
            put_on_clipboard(rendered)
            self.said.emit(f"Copied the {kind.noun.lower()}, as SVG and PNG.")

        self._copying.submit(render(figure, choices.look), on_rendered)

    def _save(self, kind: FigureKind, exportable: Exportable, dialog: FigureDialog) -> None:
        """Ask for a file, and write it. A suffix that the user types overrides the dialog's format."""
        folder = self._preferences.usual_folder()
        name = kind.noun.lower().replace(" ", "-") + dialog.format.suffix
        formats_by_suffix = {each.suffix: each for each in exportable.formats}
        path = ask_to_save(dialog, "Save Figure", dialog.format.value, folder / name, formats_by_suffix)
        if not path:
            return
        self._preferences.last_folder = path.parent
        file_format = formats_by_suffix[path.suffix.lower()]
        job = save(exportable, dialog.choices.look, file_format, path, self._input_files())
        self._writer.write(job, lambda: self.said.emit(f"Saved {path}."))
        dialog.accept()


def _name_generic_fonts() -> None:
    """Tell Qt which fonts a figure's SVG means by its generic names. Only Linux knows that already."""
    if sys.platform != "linux":
        QFont.insertSubstitution("monospace", QFontInfo(theme.token_font()).family())
        QFont.insertSubstitution("sans-serif", QFontInfo(QGuiApplication.font()).family())
