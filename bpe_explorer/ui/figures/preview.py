"""Shows a figure in its dialog as it will be saved, but small enough to see."""

from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QLabel, QScrollArea

from bpe_explorer.core.base.job import Job
from bpe_explorer.figures.canvas import Look, Picture
from bpe_explorer.figures.figure import Figure
from bpe_explorer.ui.figures.rendering import pixels_of, png_scale

_SIZE = QSize(720, 400)
_EDGE = 28  # The frame and a scroll bar take this many pixels.
_SMALLEST_SCALE = 0.4  # Below this nothing could be read, so the preview scrolls instead.
_CHEQUER_SIDE = 8


class FigurePreview(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Preview")
        self.setMinimumSize(_SIZE)
        self.label = QLabel("Drawing…", alignment=Qt.AlignmentFlag.AlignCenter)
        self.setWidget(self.label)

    def show_image(self, image: QImage) -> None:
        self.label.setPixmap(QPixmap.fromImage(image))


class DrawnPreview(NamedTuple):
    picture: Picture  # This is the figure's SVG, with its full size.
    image: QImage


def draw_preview(figure: Figure, look: Look, pixel_ratio: float) -> Job[DrawnPreview]:
    """Draw the figure for a screen that has `pixel_ratio` real pixels to each of Qt's."""
    picture = figure.picture(look)
    yield None
    image = pixels_of(picture, min(_scale_to_fit(picture) * pixel_ratio, png_scale(picture)))
    if look.is_transparent:
        with QPainter(image) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationOver)
            painter.fillRect(image.rect(), _chequers(look))
    image.setDevicePixelRatio(pixel_ratio)
    return DrawnPreview(picture, image)


def _scale_to_fit(picture: Picture) -> float:
    to_fit_width = (_SIZE.width() - _EDGE) / picture.width
    to_fit_height = (_SIZE.height() - _EDGE) / picture.height
    scale = min(1, max(_SMALLEST_SCALE, to_fit_width))
    if to_fit_height < _SMALLEST_SCALE:  # It must scroll anyway, so it need not shrink.
        return scale
    return min(scale, to_fit_height)


def _chequers(look: Look) -> QBrush:
    """Return the pattern that shows through where the figure is transparent."""
    tile = QImage(2 * _CHEQUER_SIDE, 2 * _CHEQUER_SIDE, QImage.Format.Format_RGB32)
    tile.fill(QColor(look.colours.surface))
    with QPainter(tile) as painter:
        for corner in (0, _CHEQUER_SIDE):
            painter.fillRect(corner, corner, _CHEQUER_SIDE, _CHEQUER_SIDE, QColor(look.colours.chip))
    return QBrush(tile)
