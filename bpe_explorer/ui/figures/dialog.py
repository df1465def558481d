"""The dialog that shows a figure, takes the choices of its look and format, and asks to copy or save it."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.figures.canvas import Picture
from bpe_explorer.ui.figures.choices import FigureChoices
from bpe_explorer.ui.figures.kinds import FigureKind
from bpe_explorer.ui.figures.preview import DrawnPreview, FigurePreview, draw_preview
from bpe_explorer.ui.figures.rendering import Exportable, FigureFormat, png_scale
from bpe_explorer.ui.state.worker import Channel, Priority, Worker
from bpe_explorer.ui.widgets.labels import ElidedLabel, plain_label

_ABOUT_FORMATS = {
    FigureFormat.SVG: "Sharp at any size, and its text stays text.",
    FigureFormat.CSV: "All the numbers, unrounded, for a spreadsheet.",
    FigureFormat.HTML: "One file that steps through the merges in any browser, offline.",
}


class FigureDialog(QDialog):
    """The dialog only asks. Its owner does the copying and the saving, and then closes it."""

    copy_wanted = Signal()
    save_wanted = Signal()

    def __init__(
        self,
        parent: QWidget,
        worker: Worker,
        kind: FigureKind,
        exportable: Exportable,
        choices: FigureChoices,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(kind.noun)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._kind = kind
        self._exportable = exportable
        self._worker = worker
        self._drawing = Channel(worker, Priority.TYPING)
        self.picture: Picture | None = None  # It is None until the first preview has been drawn.

        self.preview = FigurePreview()
        self.preview.setAccessibleDescription(exportable.figure.title)
        self.light = QRadioButton("&Light")
        self.dark = QRadioButton("&Dark")
        self.transparent = QCheckBox("&Transparent")
        self.transparent.setToolTip("Leave the background out, for a slide that has its own")
        self.caption = QCheckBox("Ca&ption")
        self.ids = QCheckBox("&Ids")
        self.formats = QComboBox()
        self.formats.setAccessibleName("Format")
        self.about = ElidedLabel(muted=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.copy = buttons.addButton("&Copy Picture", QDialogButtonBox.ButtonRole.ActionRole)
        self.copy.setToolTip(
            "Copy the figure as both SVG and PNG. The program that you paste into picks one."
        )
        self.copy.setAutoDefault(False)
        self.save = buttons.addButton("&Save As…", QDialogButtonBox.ButtonRole.AcceptRole)
        self.save.setProperty("primary", True)
        self._show_choices(choices)
        self._lay_out(buttons)

        for box in (self.dark, self.transparent, self.caption, self.ids):
            box.toggled.connect(self._draw)
        self.formats.currentIndexChanged.connect(self._describe)
        self.copy.clicked.connect(self.copy_wanted)
        buttons.accepted.connect(self.save_wanted)
        buttons.rejected.connect(self.reject)
        self.finished.connect(self._drawing.cancel)
        self._draw()

    @property
    def choices(self) -> FigureChoices:
        return FigureChoices(
            dark=self.dark.isChecked(),
            transparent=self.transparent.isChecked(),
            caption=self.caption.isChecked(),
            ids=self.ids.isChecked(),
        )

    @property
    def format(self) -> FigureFormat:
        return self._exportable.formats[self.formats.currentIndex()]

    def _show_choices(self, choices: FigureChoices) -> None:
        self.light.setChecked(not choices.dark)
        self.dark.setChecked(choices.dark)
        self.transparent.setChecked(choices.transparent)
        self.caption.setChecked(choices.caption)
        self.ids.setChecked(choices.ids)
        self.formats.addItems([each.value for each in self._exportable.formats])
        usual_format = FigureFormat.HTML if self._kind is FigureKind.STEPPING_PAGE else FigureFormat.SVG
        self.formats.setCurrentText(usual_format.value)

    def _lay_out(self, buttons: QDialogButtonBox) -> None:
        look_row = QHBoxLayout()
        look_row.setSpacing(14)
        for widget in (plain_label("Background"), self.light, self.dark, self.transparent):
            look_row.addWidget(widget)
        look_row.addStretch()
        look_row.addWidget(self.ids)
        look_row.addWidget(self.caption)

        format_label = plain_label("&Format")
        format_label.setBuddy(self.formats)
        format_row = QHBoxLayout()
        format_row.addWidget(format_label)
        format_row.addWidget(self.formats)
        format_row.addWidget(self.about, stretch=1)

        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        layout.addWidget(self.preview, stretch=1)
        layout.addLayout(look_row)
        layout.addLayout(format_row)
        layout.addWidget(buttons)
        self.ids.setVisible(self._kind is FigureKind.TEXT)
        self.save.setDefault(True)
        self.save.setFocus()

    def _draw(self) -> None:
        job = draw_preview(self._exportable.figure, self.choices.look, self.devicePixelRatioF())
        self._drawing.submit(job, self._on_drawn, on_error=self._on_failure)

    def _on_drawn(self, drawn: DrawnPreview) -> None:
        self.picture = drawn.picture
        self.preview.show_image(drawn.image)
        self._describe()

    def _on_failure(self, error: UserError) -> None:
        self._worker.failed.emit(error)
        self.reject()

    def _describe(self) -> None:
        """Write a line about the chosen format beside it, or a warning about the figure's shape."""
        picture = self.picture
        is_of_text = self._kind in (FigureKind.TEXT, FigureKind.COMPARISON)
        if picture and is_of_text and picture.height > picture.width:
            self.about.setText(
                "This figure is too tall for a slide. Select a part of the text first, to draw only that."
            )
        elif picture and self.format is FigureFormat.PNG:
            width = round(picture.width * png_scale(picture))
            height = round(picture.height * png_scale(picture))
            self.about.setText(f"{width:,} × {height:,} pixels. It looks the same on every computer.")
        else:
            self.about.setText(_ABOUT_FORMATS.get(self.format, ""))
