"""Puts a figure on the clipboard both as SVG and as PNG, so that the program that pastes it can choose."""

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from bpe_explorer.ui.figures.rendering import Rendered


class _CopiedFigure(QMimeData):
    """A figure on the clipboard. The class only lets `release_copied_figure` recognise it."""


def put_on_clipboard(rendered: Rendered) -> None:
    data = _CopiedFigure()
    data.setData("image/svg+xml", rendered.picture.svg.encode())
    data.setData("image/png", rendered.png)
    data.setImageData(rendered.image)
    QGuiApplication.clipboard().setMimeData(data)


def release_copied_figure() -> None:
    """Put a plain image in place of a copied figure. This must be called before Python ends.

    Otherwise Qt would delete the data, which was made in Python, only afterwards, and crash.
    """
    clipboard = QGuiApplication.clipboard()
    if isinstance(clipboard.mimeData(), _CopiedFigure):
        clipboard.setImage(clipboard.image())
