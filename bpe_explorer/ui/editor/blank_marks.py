"""This file draws a mark on each character in the editor that has no ink of its own.

A space gets a dot. A line end and a tab get arrows, another kind of space gets an open box, and an invisible
joiner or direction mark gets an upright line.
"""

from functools import lru_cache

import regex
from PySide6.QtCore import QLineF, QPointF
from PySide6.QtGui import QColor, QPainter, QPen

from bpe_explorer.ui.editor.screen_cells import ScreenCell
from bpe_explorer.ui.widgets import theme

_ANY_SPACE = regex.compile(r"\p{Zs}")
# Joiners and direction marks shape the text around them, so the editor cannot swap them for visible ones.
_HAS_INVISIBLE = regex.compile(
    r"^\P{Extended_Pictographic}*?"  # Inside an emoji they need no mark, as their work is plain to see.
    r"(?![\xad\u200b\u2060\ufeff])"  # The editor does swap these four.
    r"\p{Default_Ignorable_Code_Point}"
)

# A stroke goes from (x1, y1) to (x2, y2). These are pixels from the character's centre, before the zoom.
_Stroke = tuple[float, float, float, float]
_RETURN_ARROW: list[_Stroke] = [(3, -4, 3, 2), (3, 2, -3, 2), (-3, 2, -1, 0), (-3, 2, -1, 4)]
_OPEN_BOX: list[_Stroke] = [(-3, 2, -3, 5), (-3, 5, 3, 5), (3, 5, 3, 2)]
_DOT_SIZE = 2


class BlankMarks:
    """The marks for some characters on screen. They are worked out once, and painted at every step."""

    def __init__(self, cells: list[ScreenCell]) -> None:
        self._dots: list[QPointF] = []
        self._lines: list[QLineF] = []
        for cell in cells:
            if cell.text == " ":
                self._dots.append(QPointF(cell.box.center().toPoint()))
            elif _needs_lines(cell.text):
                self._lines += _lines_for(cell)

    def paint(self, painter: QPainter, colour: QColor) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(colour, _DOT_SIZE * theme.zoom()))
        painter.drawPoints(self._dots)
        painter.setPen(QPen(colour, theme.zoom()))
        painter.drawLines(self._lines)


@lru_cache(maxsize=4096)
def _needs_lines(text: str) -> bool:
    return text in ("\n", "\t") or bool(_ANY_SPACE.fullmatch(text) or _HAS_INVISIBLE.match(text))


def _lines_for(cell: ScreenCell) -> list[QLineF]:
    # The centre is moved to the middle of a pixel, where a thin line is sharp.
    centre = cell.box.center()
    x = round(centre.x()) - 0.5
    y = round(centre.y()) + 0.5
    zoom = theme.zoom()
    return [
        QLineF(x + x1 * zoom, y + y1 * zoom, x + x2 * zoom, y + y2 * zoom)
        for x1, y1, x2, y2 in _strokes_for(cell)
    ]


def _strokes_for(cell: ScreenCell) -> list[_Stroke]:
    if cell.text == "\n":
        return _RETURN_ARROW
    if _ANY_SPACE.fullmatch(cell.text):
        return _OPEN_BOX
    half_width = cell.box.width() / theme.zoom() / 2
    half_height = cell.box.height() / theme.zoom() / 2
    if cell.text == "\t":
        return _tab_arrow(tip=max(2, half_width - 4))
    # The invisible character follows the visible one, so its line stands at the edge that is read last.
    x = 1 - half_width if cell.leftward else half_width - 1
    return _upright_line(x, reach=half_height - 1)


def _tab_arrow(tip: float) -> list[_Stroke]:
    shaft = (-tip, 0, tip, 0)
    return [shaft, (tip, 0, tip - 3, -3), (tip, 0, tip - 3, 3)]


def _upright_line(x: float, reach: float) -> list[_Stroke]:
    stem = (x, -reach, x, reach)
    cap = (x - 2, -reach, x + 2, -reach)
    return [stem, cap]
