"""This file draws the icons of the buttons in the theme's ink, and the coloured squares of a legend."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap

from bpe_explorer.ui.widgets import theme

_PIXELS = 64  # This is the side of every picture. Qt scales it down as needed.
_GRID = 16  # The shapes below are on a grid with this many units to a side.
_PIXELS_PER_UNIT = _PIXELS // _GRID
_PEN_UNITS = 1.7
_SWATCH_MARGIN_UNITS = 3
_DISABLED_OPACITY = 0.28

# A stroke is a line through some (x, y) points. One that ends where it began is filled.
_Stroke = list[tuple[float, float]]
_STROKES: dict[str, list[_Stroke]] = {
    "first": [[(4, 3.5), (4, 12.5)], [(12, 3.5), (7.5, 8), (12, 12.5)]],
    "back": [[(10, 3.5), (5.5, 8), (10, 12.5)]],
    "play": [[(4.5, 3), (13, 8), (4.5, 13), (4.5, 3)]],
    "pause": [
        [(4, 3.5), (5.5, 3.5), (5.5, 12.5), (4, 12.5), (4, 3.5)],
        [(10.5, 3.5), (12, 3.5), (12, 12.5), (10.5, 12.5), (10.5, 3.5)],
    ],
    "forward": [[(6, 3.5), (10.5, 8), (6, 12.5)]],
    "up": [[(3.5, 10), (8, 5.5), (12.5, 10)]],
    "down": [[(3.5, 6), (8, 10.5), (12.5, 6)]],
    "last": [[(12, 3.5), (12, 12.5)], [(4, 3.5), (8.5, 8), (4, 12.5)]],
    "expand": [
        [(9.5, 2.5), (13.5, 2.5), (13.5, 6.5)],
        [(13.5, 2.5), (9.5, 6.5)],
        [(2.5, 9.5), (2.5, 13.5), (6.5, 13.5)],
        [(2.5, 13.5), (6.5, 9.5)],
    ],
    "shrink": [
        [(9.5, 2.5), (9.5, 6.5), (13.5, 6.5)],
        [(13.5, 2.5), (9.5, 6.5)],
        [(2.5, 9.5), (6.5, 9.5), (6.5, 13.5)],
        [(2.5, 13.5), (6.5, 9.5)],
    ],
    "change": [[(3, 3.5), (7.5, 8), (3, 12.5)], [(8.5, 3.5), (13, 8), (8.5, 12.5)]],
}


def swatch(colour: QColor) -> QIcon:
    """Return a square of this colour."""
    margin = _SWATCH_MARGIN_UNITS * _PIXELS_PER_UNIT
    side = _PIXELS - 2 * margin
    picture = _blank_picture()
    with QPainter(picture) as painter:
        painter.fillRect(margin, margin, side, side, colour)
    square = QIcon(picture)
    square.addPixmap(picture, QIcon.Mode.Selected)  # Otherwise Qt tints it in a selected row.
    return square


def icon(name: str, colour: QColor | None = None) -> QIcon:
    """Return the icon of a button, such as "play". By default it has the theme's ink."""
    picture = _drawn(_STROKES[name], colour or theme.current().ink)
    button_icon = QIcon(picture)
    button_icon.addPixmap(_faded(picture), QIcon.Mode.Disabled)
    return button_icon


def _drawn(strokes: list[_Stroke], ink: QColor) -> QPixmap:
    picture = _blank_picture()
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(_PIXELS_PER_UNIT, _PIXELS_PER_UNIT)
        painter.setPen(QPen(ink, _PEN_UNITS, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
        painter.setBrush(ink)
        for stroke in strokes:
            points = [QPointF(x, y) for x, y in stroke]
            if stroke[0] == stroke[-1]:
                painter.drawPolygon(points)
            else:
                painter.drawPolyline(points)
    return picture


def _faded(picture: QPixmap) -> QPixmap:
    faded = _blank_picture()
    with QPainter(faded) as painter:
        painter.setOpacity(_DISABLED_OPACITY)
        painter.drawPixmap(0, 0, picture)
    return faded


def _blank_picture() -> QPixmap:
    picture = QPixmap(_PIXELS, _PIXELS)
    picture.fill(Qt.GlobalColor.transparent)
    return picture
