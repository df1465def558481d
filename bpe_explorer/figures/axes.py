"""Draws what every chart has: a frame with its ticks, and a key to its colours."""

from collections.abc import Iterable
from dataclasses import dataclass

from bpe_explorer.figures.canvas import WIDTH, Canvas
from bpe_explorer.figures.fonts import Font
from bpe_explorer.figures.geometry import Point, Rect
from bpe_explorer.figures.plots import Axis

TICKS, TITLE = Font(11), Font(13, is_bold=True)
AXIS_WIDTH, TITLE_HEIGHT = 42, 26
_SWATCH = 11


@dataclass(frozen=True)
class Axes:
    x: Axis
    y: Axis
    area: Rect

    def point(self, x: float, y: float) -> Point:
        across, up = self.x.share(x), self.y.share(y)
        return self.area.left + across * self.area.width, self.area.bottom - up * self.area.height

    def draw_grid(self, canvas: Canvas) -> None:
        """With the title, above it."""
        area, colours = self.area, canvas.colours
        title = TITLE.elided(self.y.title, area.width / 2)
        canvas.text((0, area.top - TITLE_HEIGHT + 8), title, TITLE, anchor="start", leftward=False)
        for value, text in self.y.ticks:
            y = self.point(0, value)[1]
            canvas.line([(area.left, y), (area.right, y)], colours.line, 0.7)
            canvas.text((area.left - 7, y), text, TICKS, colours.muted, "end")

    def draw_foot(self, canvas: Canvas, is_labelled: bool = True, room: float = WIDTH) -> None:
        """`room` is for each tick's label."""
        area, colours = self.area, canvas.colours
        canvas.line([(area.left, area.bottom), (area.right, area.bottom)], colours.muted)
        for value, text in self.x.ticks:
            x = self.point(value, 0)[0]
            canvas.line([(x, area.bottom), (x, area.bottom + 4)], colours.muted)
            if is_labelled:
                canvas.text((x, area.bottom + 14), TICKS.elided(text, room), TICKS, colours.muted)
        if is_labelled and self.x.title:
            canvas.text((area.centre[0], area.bottom + 32), self.x.title, Font(12), colours.muted)


def draw_key(canvas: Canvas, entries: Iterable[tuple[str, str, bool]]) -> None:
    """Under all else. An entry is a name, its colour, and whether its curve is dashed."""
    x, y, right = float(AXIS_WIDTH), canvas.bottom + 18, canvas.right
    for name, colour, is_dashed in entries:
        name = TICKS.elided(name, WIDTH / 2)
        width = _SWATCH + 6 + TICKS.width_of(name)
        if x + width > right:
            x, y = AXIS_WIDTH, y + 18
        if is_dashed:
            canvas.line([(x, y), (x + _SWATCH + 1, y)], colour, 1.5, is_dashed)
        else:
            canvas.box(Rect(x, y - _SWATCH / 2, _SWATCH, _SWATCH), colour, radius=2)
        canvas.text((x + _SWATCH + 6, y), name, TICKS, anchor="start", leftward=False)
        x += width + 12
