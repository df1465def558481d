"""This file makes Windows' and macOS's icon files from the SVG. bpe-explorer.spec uses it.

Each kind of file is a list of PNG pictures of several sizes, with a header.
"""

import struct
from pathlib import Path

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgRenderer

ICO_SIZES = (16, 24, 32, 48, 64, 256)
_ICO_HEADER = struct.Struct("<3H")  # zero, the type of file, and the number of pictures
_ICO_TYPE_ICON = 1
# An entry has a picture's width, height, palette size, a zero, planes, bits per pixel, length and offset.
_ICO_ENTRY = struct.Struct("<4B2H2I")
_ICO_PLANES = 1
_ICO_BITS_PER_PIXEL = 32

# In a macOS file, each size has a code of four letters.
ICNS_SIZES = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024}
_ICNS_BLOCK_HEADER = struct.Struct(">4sI")  # the block's code, and its length with this header


def write_ico(svg: Path, folder: Path) -> Path:
    """Write Windows' icon.ico in a folder: a header, an entry for each picture, and then the pictures."""
    header = _ICO_HEADER.pack(0, _ICO_TYPE_ICON, len(ICO_SIZES))
    pictures_start = _ICO_HEADER.size + _ICO_ENTRY.size * len(ICO_SIZES)
    entries = b""
    pictures = b""
    for size in ICO_SIZES:
        picture = _png(svg, size)
        side = size % 256  # It must fit in a byte, so 256 is written as 0.
        offset = pictures_start + len(pictures)
        entries += _ICO_ENTRY.pack(side, side, 0, 0, _ICO_PLANES, _ICO_BITS_PER_PIXEL, len(picture), offset)
        pictures += picture
    path = folder / "icon.ico"
    path.write_bytes(header + entries + pictures)
    return path


def write_icns(svg: Path, folder: Path) -> Path:
    """Write macOS's icon.icns in a folder: one block, which holds a block for each picture."""
    pictures = b"".join(_icns_block(code, _png(svg, size)) for code, size in ICNS_SIZES.items())
    path = folder / "icon.icns"
    path.write_bytes(_icns_block(b"icns", pictures))
    return path


def _icns_block(code: bytes, data: bytes) -> bytes:
    return _ICNS_BLOCK_HEADER.pack(code, _ICNS_BLOCK_HEADER.size + len(data)) + data


def _png(svg: Path, size: int) -> bytes:
    """Draw the SVG as a square PNG that is `size` pixels wide."""
    image = QImage(size, size, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(svg)).render(painter)
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())
