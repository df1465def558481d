"""Shows a figure, takes the choices of its look and format, and asks for it to be copied or saved."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage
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
from bpe_explorer.ui.figures.choices import Choices
from bpe_explorer.ui.figures.kinds import FigureKind
from bpe_explorer.ui.figures.preview import FigurePreview, previewing
from bpe_explorer.ui.figures.rendering import Exportable, FigureFormat, png_scale
from bpe_explorer.ui.state.worker import Channel, Priority, Worker
from bpe_explorer.ui.widgets.labels import ElidedLabel, plain_label

_ABOUT = {
    FigureFormat.SVG: "Sharp at any size, and its text stays text.",
    FigureFormat.CSV: "All the numbers, unrounded, for a spreadsheet.",
    FigureFormat.HTML: "One file that steps through the merges in any browser, offline.",
}


class FigureDialog(QDialog):
    copy_wanted = Signal()
    save_wanted = Signal()

    def __init__(
        self, parent: QWidget, worker: Worker, kind: FigureKind, what: Exportable, choices: Choices
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(kind.noun)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._what = what
        self._is_of_text = kind in (FigureKind.TEXT, FigureKind.COMPARISON)
        self._worker = worker
        self._drawing = Channel(worker, Priority.TYPING)
        self.picture: Picture | None = None
        self.preview = FigurePreview()
        self.light, self.dark = QRadioButton("&Light"), QRadioButton("&Dark")
        self.transparent = QCheckBox("&Transparent")
        self.caption, self.ids = QCheckBox("Ca&ption"), QCheckBox("&Ids")
        self.formats = QComboBox()
        self.about = ElidedLabel(muted=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.copy = buttons.addButton("&Copy Picture", QDialogButtonBox.ButtonRole.ActionRole)
        self.save = buttons.addButton("&Save As…", QDialogButtonBox.ButtonRole.AcceptRole)
        self._lay_out(kind, choices, buttons)
        for box in (self.dark, self.transparent, self.caption, self.ids):
            box.toggled.connect(self._draw)
        self.formats.currentIndexChanged.connect(self._describe)
        self.copy.clicked.connect(self.copy_wanted)
        buttons.accepted.connect(self.save_wanted)
        buttons.rejected.connect(self.reject)
        self.finished.connect(self._drawing.cancel)
        self._draw()

    @property
    def choices(self) -> Choices:
        return Choices(*(box.isChecked() for box in (self.dark, self.transparent, self.caption, self.ids)))

    @property
    def format(self) -> FigureFormat:
        return self._what.formats[self.formats.currentIndex()]

    def _lay_out(self, kind: FigureKind, choices: Choices, buttons: QDialogButtonBox) -> None:
        (self.dark if choices.dark else self.light).setChecked(True)
        self.transparent.setChecked(choices.transparent)
        self.caption.setChecked(choices.caption)
        self.ids.setChecked(choices.ids)
        self.transparent.setToolTip("For a slide with a background of its own, light or dark as chosen")
        self.formats.addItems([each.value for each in self._what.formats])
        self.formats.setCurrentText(
            (FigureFormat.HTML if kind is FigureKind.STEPPING_PAGE else FigureFormat.SVG).value
        )
        self.formats.setAccessibleName("Format")
        self.copy.setToolTip("As SVG and as PNG, for the program that pastes it to choose")
        self.copy.setAutoDefault(False)
        self.save.setProperty("primary", True)
        self.preview.setAccessibleDescription(self._what.figure.title)
        (format_label := plain_label("&Format")).setBuddy(self.formats)
        looks, saving, layout = QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        for widget in (plain_label("Background"), self.light, self.dark, self.transparent):
            looks.addWidget(widget)
        looks.addStretch()
        looks.addWidget(self.ids)
        looks.addWidget(self.caption)
        looks.setSpacing(14)
        saving.addWidget(format_label)
        saving.addWidget(self.formats)
        saving.addWidget(self.about, 1)
        layout.setSpacing(10)
        layout.addWidget(self.preview, 1)
        layout.addLayout(looks)
        layout.addLayout(saving)
        layout.addWidget(buttons)
        self.ids.setVisible(kind is FigureKind.TEXT)
        self.save.setDefault(True)
        self.save.setFocus()

    def _draw(self) -> None:
        job = previewing(self._what.figure, self.choices.look, self.devicePixelRatioF())
        self._drawing.submit(job, self._show, on_error=self._fail)

    def _show(self, drawn: tuple[Picture, QImage]) -> None:
        self.picture = drawn[0]
        self.preview.show_image(drawn[1])
        self._describe()

    def _fail(self, error: UserError) -> None:
        self._worker.failed.emit(error)
        self.reject()

    def _describe(self) -> None:
        picture = self.picture
        if picture and self._is_of_text and picture.height > picture.width:
            self.about.setText("Too tall for a slide. Select a part of the text first, to draw only that.")
        elif picture and self.format is FigureFormat.PNG:
            width, height = (round(side * png_scale(picture)) for side in (picture.width, picture.height))
            self.about.setText(f"{width:,} × {height:,} pixels. It looks the same on every computer.")
        else:
            self.about.setText(_ABOUT.get(self.format, ""))
