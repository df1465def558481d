"""Turns a figure into pixels and into files. The jobs here run on the background thread.

A figure draws itself as a picture, which is SVG text with a size. A PNG is that SVG, painted by Qt.
"""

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

_PNG_SCALE = 2  # A figure as wide as a slide then has 2,560 pixels.
_MOST_PIXELS = 16_000_000
_LONGEST_SIDE = 16_000
_DOTS_PER_METRE = 96 / 0.0254  # An SVG has 96 pixels to the inch.


class FigureFormat(Enum):
    """Each value is the format's name in the dialog."""

    SVG = "SVG picture"
    PNG = "PNG picture"
    CSV = "CSV data"
    HTML = "HTML page that steps"

    @property
    def suffix(self) -> str:
        return f".{self.name.lower()}"


@dataclass(frozen=True)
class Exportable:
    """A figure, and the function that writes it as an HTML page, if it has one."""

    figure: Figure
    stepping_page: Callable[[Look], str] | None

    @property
    def formats(self) -> list[FigureFormat]:
        formats = [FigureFormat.SVG, FigureFormat.PNG]
        if self.figure.data:
            formats.append(FigureFormat.CSV)
        if self.stepping_page:
            formats.append(FigureFormat.HTML)
        return formats


@dataclass(frozen=True)
class Rendered:
    picture: Picture
    image: QImage
    png: bytes


def png_scale(picture: Picture) -> float:
    """Return the PNG's pixels for each of the SVG's. A very large picture gets fewer."""
    by_area = math.sqrt(_MOST_PIXELS / (picture.width * picture.height))
    by_length = _LONGEST_SIDE / max(picture.width, picture.height)
    return min(_PNG_SCALE, by_area, by_length)


def pixels_of(picture: Picture, scale: float) -> QImage:
    width = max(1, round(picture.width * scale))
    height = max(1, round(picture.height * scale))
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    if image.isNull():
        raise MemoryError
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(QByteArray(picture.svg.encode())).render(painter, QRectF(image.rect()))
    return image


def render(figure: Figure, look: Look) -> Job[Rendered]:
    picture = figure.picture(look)
    yield None
    scale = png_scale(picture)
    image = pixels_of(picture, scale)
    yield None
    # With this, a slide program gives the PNG the same size as it gives the SVG.
    image.setDotsPerMeterX(round(_DOTS_PER_METRE * scale))
    image.setDotsPerMeterY(round(_DOTS_PER_METRE * scale))
    buffer = QBuffer()
    writer = QImageWriter(buffer, QByteArray(b"png"))
    if not writer.write(image):
        raise UserError(f"Cannot make the PNG: {writer.errorString()}.")
    return Rendered(picture, image, png=bytes(buffer.data().data()))


def save(
    exportable: Exportable, look: Look, file_format: FigureFormat, path: Path, inputs: tuple[Path, ...]
) -> Job[None]:
    """Write the figure to `path`, unless that is one of `inputs`, the user's own files."""
    check_target(path, inputs)
    figure = exportable.figure
    if file_format is FigureFormat.PNG:
        rendered = yield from render(figure, look)
        data = rendered.png
    elif file_format is FigureFormat.CSV and figure.data:
        table = yield from figure.data().as_csv()
        data = table.encode(errors="backslashreplace")
    elif file_format is FigureFormat.HTML and exportable.stepping_page:
        data = exportable.stepping_page(look).encode()
    else:
        data = figure.picture(look).svg.encode()
    with atomic_write(path) as stream:
        stream.write(data)
