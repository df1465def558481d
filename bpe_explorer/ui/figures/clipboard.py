"""Puts a figure on the clipboard as SVG and as PNG, for the program that pastes it to choose."""

from functools import cache

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from bpe_explorer.ui.figures.rendering import Rendered


class _CopiedFigure(QMimeData):
    pass


def put_on_clipboard(rendered: Rendered) -> None:
    data = _CopiedFigure()
    data.setData("image/svg+xml", rendered.picture.svg.encode())
    data.setData("image/png", rendered.png)
    data.setImageData(rendered.image)
    QGuiApplication.clipboard().setMimeData(data)
    _release_on_quitting()


@cache
def _release_on_quitting() -> None:
    """Qt would delete data made in Python only after Python has ended, and crash."""

    def release() -> None:
        clipboard = QGuiApplication.clipboard()
        if isinstance(clipboard.mimeData(), _CopiedFigure):
            clipboard.setImage(clipboard.image())

    application = QGuiApplication.instance()
    assert application
    application.aboutToQuit.connect(release)
