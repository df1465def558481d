"""This file draws what every SVG chart has: a frame with its ticks, and a key to its colours."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from bpe_explorer.figures.canvas import WIDTH, Canvas
from bpe_explorer.figures.fonts import Font
from bpe_explorer.figures.geometry import Point, Rect
from bpe_explorer.figures.plots import Axis

TICK_FONT = Font(11)
_TITLE_FONT = Font(13, is_bold=True)
_X_TITLE_FONT = Font(12)

# The curves or bars are drawn in CHART_AREA. The margins around it hold the titles and the ticks.
_CHART_HEIGHT = 372  # With a caption, that fills a slide of 16 by 9.
_LEFT_MARGIN = 42
_RIGHT_MARGIN = 14
_TOP_MARGIN = 26
_BOTTOM_MARGIN = 50
CHART_AREA = Rect(
    left=_LEFT_MARGIN,
    top=_TOP_MARGIN,
    width=WIDTH - _LEFT_MARGIN - _RIGHT_MARGIN,
    height=_CHART_HEIGHT - _TOP_MARGIN - _BOTTOM_MARGIN,
)

# Each drop is the distance down to the middle of a line of text.
_TITLE_DROP = 8  # from the top of the margin
_X_LABEL_DROP = 14  # from the x axis
_X_TITLE_DROP = 32  # from the x axis
_Y_LABEL_GAP = 7
_TICK_LENGTH = 4
_GRID_WIDTH = 0.7
_MOST_X_TICKS = 9
_MOST_Y_TICKS = 7

_KEY_LINE_HEIGHT = 18
_WIDEST_KEY_NAME = WIDTH / 2
_SWATCH_SIZE = 11
_SWATCH_RADIUS = 2
_DASHED_SWATCH_LENGTH = 12
_DASHED_SWATCH_WIDTH = 1.5
_GAP_AFTER_SWATCH = 6
_GAP_AFTER_ENTRY = 12


@dataclass(frozen=True)
class Axes:
    """Two axes, and the area of the canvas over which they are stretched."""

    x: Axis
    y: Axis
    area: Rect

    @property
    def title_y(self) -> float:
        """The y of the line above the area, on which the title stands."""
        return self.area.top - _TOP_MARGIN + _TITLE_DROP

    def x_of(self, value: float) -> float:
        """Return where a value of the x axis is on the canvas."""
        return self.area.left + self.x.share(value) * self.area.width

    def y_of(self, value: float) -> float:
        """Return where a value of the y axis is on the canvas."""
        return self.area.bottom - self.y.share(value) * self.area.height

    def point(self, x: float, y: float) -> Point:
        return self.x_of(x), self.y_of(y)

    def draw_grid(self, canvas: Canvas) -> None:
        """Draw the title of the y axis above the area, and a labelled line across it for each tick."""
        area = self.area
        title = _TITLE_FONT.elided(self.y.title, area.width / 2)
        canvas.text((0, self.title_y), title, _TITLE_FONT, anchor="start", leftward=False)
        for tick in self.y.ticks(_MOST_Y_TICKS):
            y = self.y_of(tick.value)
            canvas.line([(area.left, y), (area.right, y)], canvas.colours.line, _GRID_WIDTH)
            canvas.text(
                (area.left - _Y_LABEL_GAP, y), tick.text, TICK_FONT, canvas.colours.muted, anchor="end"
            )

    def draw_x_axis(self, canvas: Canvas, label_room: float = WIDTH) -> None:
        """Draw the x axis with its title and its ticks."""
        area = self.area
        muted = canvas.colours.muted
        canvas.line([(area.left, area.bottom), (area.right, area.bottom)], muted)
        for tick in self.x.ticks(_MOST_X_TICKS):
            x = self.x_of(tick.value)
            canvas.line([(x, area.bottom), (x, area.bottom + _TICK_LENGTH)], muted)
            text = TICK_FONT.elided(tick.text, label_room)
            canvas.text((x, area.bottom + _X_LABEL_DROP), text, TICK_FONT, muted)
        if self.x.title:
            canvas.text((area.centre_x, area.bottom + _X_TITLE_DROP), self.x.title, _X_TITLE_FONT, muted)


def clear_of_ticks(area: Rect, y_axis: Axis) -> Rect:
    """Return the area with its left edge moved in, if the y axis's numbers are too long for the margin."""
    widest = max((TICK_FONT.width_of(tick.text) for tick in y_axis.ticks(_MOST_Y_TICKS)), default=0)
    left = max(area.left, widest + _Y_LABEL_GAP)
    return area._replace(left=left, width=area.right - left)


class KeyEntry(NamedTuple):
    """The name of a curve or a bar, and how that is drawn."""

    name: str
    colour: str
    is_dashed: bool = False


def draw_key(canvas: Canvas, entries: Iterable[KeyEntry]) -> None:
    """Draw a key under all that is on the canvas. It wraps at the width of the drawing."""
    right = canvas.right
    x: float = _LEFT_MARGIN
    y = canvas.bottom + _KEY_LINE_HEIGHT
    for entry in entries:
        name = TICK_FONT.elided(entry.name, _WIDEST_KEY_NAME)
        width = _SWATCH_SIZE + _GAP_AFTER_SWATCH + TICK_FONT.width_of(name)
        if x + width > right:
            x = _LEFT_MARGIN
            y += _KEY_LINE_HEIGHT
        if entry.is_dashed:
            ends = [(x, y), (x + _DASHED_SWATCH_LENGTH, y)]
            canvas.line(ends, entry.colour, _DASHED_SWATCH_WIDTH, is_dashed=True)
        else:
            swatch = Rect(left=x, top=y - _SWATCH_SIZE / 2, width=_SWATCH_SIZE, height=_SWATCH_SIZE)
            canvas.box(swatch, entry.colour, radius=_SWATCH_RADIUS)
        name_left = x + _SWATCH_SIZE + _GAP_AFTER_SWATCH
        canvas.text((name_left, y), name, TICK_FONT, anchor="start", leftward=False)
        x += width + _GAP_AFTER_ENTRY
