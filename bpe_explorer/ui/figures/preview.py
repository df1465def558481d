"""A figure as it will be saved, made small enough to see."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QLabel, QScrollArea

from bpe_explorer.core.base.job import Job
from bpe_explorer.figures.canvas import Look, Picture
from bpe_explorer.figures.figure import Figure
from bpe_explorer.ui.figures.rendering import pixels_of, png_scale

_SIZE = QSize(720, 400)
_EDGE = 28  # room for the frame and a scroll bar
_SMALLEST = 0.4  # below this nothing could be read, so the preview scrolls instead
_SQUARE = 8


class FigurePreview(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Preview")
        self.setMinimumSize(_SIZE)
        self.label = QLabel("Drawing…", alignment=Qt.AlignmentFlag.AlignCenter)
        self.setWidget(self.label)

    def show_image(self, image: QImage) -> None:
        self.label.setPixmap(QPixmap.fromImage(image))


def previewing(figure: Figure, look: Look, pixel_ratio: float) -> Job[tuple[Picture, QImage]]:
    picture = figure.picture(look)
    yield None
    across, down = (_SIZE.width() - _EDGE) / picture.width, (_SIZE.height() - _EDGE) / picture.height
    scale = min(1, max(_SMALLEST, across), down if down >= _SMALLEST else 1)
    image = pixels_of(picture, min(scale * pixel_ratio, png_scale(picture)))
    if look.is_transparent:
        with QPainter(image) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationOver)
            painter.fillRect(image.rect(), _chequers(look))
    image.setDevicePixelRatio(pixel_ratio)
    return picture, image


def _chequers(look: Look) -> QBrush:
    tile = QImage(2 * _SQUARE, 2 * _SQUARE, QImage.Format.Format_RGB32)
    tile.fill(QColor(look.colours.surface))
    with QPainter(tile) as painter:
        for corner in (0, _SQUARE):
            painter.fillRect(corner, corner, _SQUARE, _SQUARE, QColor(look.colours.chip))
    return QBrush(tile)
