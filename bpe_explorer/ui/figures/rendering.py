"""The jobs that turn a figure into pixels and into files. They run on the worker's thread."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from PySide6.QtCore import QBuffer, QByteArray, QRectF, Qt
from PySide6.QtGui import QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgRenderer

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.figures.canvas import Look, Picture
from bpe_explorer.figures.figure import Figure
from bpe_explorer.project.atomic_write import atomic_write
from bpe_explorer.project.files.saving import check_target

_PNG_SCALE = 2  # so that a figure as wide as a slide has 2,560 pixels
_MOST_PIXELS, _LONGEST_SIDE = 16_000_000, 16_000
_DOTS_PER_METRE = 96 / 0.0254


class FigureFormat(Enum):
    SVG = "SVG picture"
    PNG = "PNG picture"
    CSV = "CSV data"
    HTML = "HTML page that steps"

    @property
    def suffix(self) -> str:
        return f".{self.name.lower()}"


@dataclass(frozen=True)
class Exportable:
    figure: Figure
    page: Callable[[Look], str] | None

    @property
    def formats(self) -> list[FigureFormat]:
        return [
            FigureFormat.SVG,
            FigureFormat.PNG,
            *[FigureFormat.CSV] * bool(self.figure.data),
            *[FigureFormat.HTML] * bool(self.page),
        ]


@dataclass(frozen=True)
class Rendered:
    picture: Picture
    image: QImage
    png: bytes


def png_scale(picture: Picture) -> float:
    by_area = math.sqrt(_MOST_PIXELS / (picture.width * picture.height))
    return min(_PNG_SCALE, by_area, _LONGEST_SIDE / max(picture.width, picture.height))


def pixels_of(picture: Picture, scale: float) -> QImage:
    size = (max(1, round(side * scale)) for side in (picture.width, picture.height))
    image = QImage(next(size), next(size), QImage.Format.Format_ARGB32_Premultiplied)
    if image.isNull():
        raise MemoryError
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(QByteArray(picture.svg.encode())).render(painter, QRectF(image.rect()))
    return image


def render(figure: Figure, look: Look) -> Job[Rendered]:
    picture = figure.picture(look)
    yield None
    image = pixels_of(picture, scale := png_scale(picture))
    yield None
    # So that a slide program gives it the size that it gives the SVG.
    image.setDotsPerMeterX(round(_DOTS_PER_METRE * scale))
    image.setDotsPerMeterY(round(_DOTS_PER_METRE * scale))
    buffer = QBuffer()
    writer = QImageWriter(buffer, QByteArray(b"png"))
    if not writer.write(image):
        raise UserError(f"Cannot make the PNG: {writer.errorString()}.")
    return Rendered(picture, image, bytes(buffer.data().data()))


def save(what: Exportable, look: Look, form: FigureFormat, path: Path, inputs: tuple[Path, ...]) -> Job[None]:
    check_target(path, inputs)
    if form is FigureFormat.PNG:
        data = (yield from render(what.figure, look)).png
    elif form is FigureFormat.CSV and what.figure.data:
        data = (yield from what.figure.data().as_csv()).encode(errors="backslashreplace")
    elif form is FigureFormat.HTML and what.page:
        data = what.page(look).encode()
    else:
        data = what.figure.picture(look).svg.encode()
    with atomic_write(path) as stream:
        stream.write(data)
