"""Copies a figure, or opens its dialog and saves it."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QFont, QFontInfo, QGuiApplication

from bpe_explorer.ui.dialogs.files import ask_to_save
from bpe_explorer.ui.figures.choices import Choices
from bpe_explorer.ui.figures.clipboard import put_on_clipboard
from bpe_explorer.ui.figures.dialog import FigureDialog
from bpe_explorer.ui.figures.kinds import FigureKind
from bpe_explorer.ui.figures.rendering import Exportable, Rendered, render, save
from bpe_explorer.ui.figures.subjects import NoFigure, subject_of
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.widgets import theme

if TYPE_CHECKING:
    from bpe_explorer.ui.window.main_window import MainWindow


class Exporter:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        self._making = Channel(window.workspace.worker, Priority.TYPING)
        self._copying = Channel(window.workspace.worker, Priority.TYPING)
        self._folder: Path | None = None  # of the last figure saved
        if sys.platform != "linux":  # only there are there fonts by the generic names that the SVG uses
            for generic, font in (("monospace", theme.token_font()), ("sans-serif", QGuiApplication.font())):
                QFont.insertSubstitution(generic, QFontInfo(font).family())

    def why_not(self, kind: FigureKind) -> str:
        """Empty if there is such a figure now."""
        try:
            subject_of(kind, self._window)
        except NoFigure as why:
            return str(why)
        return ""

    def copy(self, kind: FigureKind) -> None:
        self._make(kind, lambda what: self._copy(kind, what, self._usual_choices()))

    def open(self, kind: FigureKind) -> None:
        self._make(kind, partial(self._show, kind))

    def _usual_choices(self) -> Choices:
        choices = Choices.remembered(self._window.preferences)
        return replace(choices, ids=True) if self._window.text_panel.ids_view.isVisible() else choices

    def _make(self, kind: FigureKind, then: Callable[[Exportable], None]) -> None:
        try:
            subject = subject_of(kind, self._window)
        except NoFigure as why:
            self._window.banner.show_error(f"There is no {kind.noun.lower()}: {why}.")
        else:
            self._making.submit(subject.making, lambda figure: then(Exportable(figure, subject.page)))

    def _show(self, kind: FigureKind, what: Exportable) -> None:
        window = self._window
        dialog = FigureDialog(window, window.workspace.worker, kind, what, self._usual_choices())

        def copy() -> None:
            self._copy(kind, what, dialog.choices)
            dialog.accept()

        dialog.copy_wanted.connect(copy)
        dialog.save_wanted.connect(partial(self._save, kind, what, dialog))
        dialog.accepted.connect(lambda: dialog.choices.remember(window.preferences))
        dialog.open()

    def _copy(self, kind: FigureKind, what: Exportable, choices: Choices) -> None:
        def copied(rendered: Rendered) -> None:
            put_on_clipboard(rendered)
            self._window.say(f"Copied the {kind.noun.lower()}, as SVG and PNG.")

        self._copying.submit(render(what.figure, choices.look), copied)

    def _save(self, kind: FigureKind, what: Exportable, dialog: FigureDialog) -> None:
        window, form = self._window, dialog.format
        name = kind.noun.lower().replace(" ", "-") + form.suffix
        suggested, forms = (
            (self._folder or window.files.folder()) / name,
            {each.suffix: each for each in what.formats},
        )
        if path := ask_to_save(dialog, "Save Figure", form.value, suggested, forms):
            self._folder = path.parent
            job = save(what, dialog.choices.look, forms[path.suffix.lower()], path, self._inputs())
            window.document.write(job, lambda _: window.say(f"Saved {path}."))
            dialog.accept()

    def _inputs(self) -> tuple[Path, ...]:
        """What must never be written over: a corpus or a held-out file may well be CSV."""
        project, panel = self._window.workspace.project, self._window.compare.panel
        return *(project.inputs if project else ()), *(panel.inputs if panel else ())
