"""Makes Windows' and macOS's icon files from the SVG. Each is a list of PNG pictures with a header."""

import struct
from pathlib import Path

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgRenderer

ICO_SIZES = (16, 24, 32, 48, 64, 256)
ICNS_SIZES = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024}


def write_ico(svg: Path, folder: Path) -> Path:
    header, pictures = struct.pack("<3H", 0, 1, len(ICO_SIZES)), b""
    for size in ICO_SIZES:
        picture, offset = _png(svg, size), 6 + 16 * len(ICO_SIZES) + len(pictures)
        header += struct.pack("<4B2H2I", size % 256, size % 256, 0, 0, 1, 32, len(picture), offset)
        pictures += picture
    (path := folder / "icon.ico").write_bytes(header + pictures)
    return path


def write_icns(svg: Path, folder: Path) -> Path:
    def block(kind: bytes, data: bytes) -> bytes:
        return kind + struct.pack(">I", 8 + len(data)) + data

    pictures = b"".join(block(kind, _png(svg, size)) for kind, size in ICNS_SIZES.items())
    (path := folder / "icon.icns").write_bytes(block(b"icns", pictures))
    return path


def _png(svg: Path, size: int) -> bytes:
    image = QImage(size, size, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(svg)).render(painter)
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())
