"""This file draws a bar chart on an SVG canvas. charts.py uses it.

bar_layout.py places the bars: there is a group for each file, and the groups are one unit of x apart.
"""

from bpe_explorer.compare.sheet import LOSS_MARK
from bpe_explorer.figures.axes import CHART_AREA, TICK_FONT, Axes, KeyEntry, draw_key
from bpe_explorer.figures.bar_layout import Bar, Bars
from bpe_explorer.figures.canvas import Canvas
from bpe_explorer.figures.fonts import Font
from bpe_explorer.figures.geometry import Rect

_VALUE_FONT = Font(9.5)
_VALUE_RISE = 8  # from the top of a bar to the middle of its value
_VALUE_OVERHANG = 2  # A value may be this much wider than its bar's place.
_BAR_FILL = 0.9  # A bar fills this share of its place, which leaves a gap to the next.
_NARROWEST_BAR_PLACE = 7
_WIDEST_GROUP_NAME = 110
_GROUP_NAME_GAP = 2


def draw_bars(canvas: Canvas, bars: Bars) -> None:
    """Draw the bars with their axes and key. The values are written above them if all of them fit."""
    unit = _pixels_per_unit(bars)
    area = CHART_AREA._replace(width=unit * (bars.x.high - bars.x.low))
    axes = Axes(bars.x, bars.y, area)
    axes.draw_grid(canvas)

    room_for_value = unit * bars.width + _VALUE_OVERHANG
    values_fit = all(_VALUE_FONT.width_of(bar.text) <= room_for_value for bar in bars.each)
    width = _BAR_FILL * unit * bars.width
    for bar, place, height in zip(bars.each, bars.places, bars.heights, strict=True):
        centre, top = axes.point(place, height)
        _draw_bar(canvas, bar, Rect(centre - width / 2, top, width, area.bottom - top))
        value_colour = canvas.colours.selected if bar.is_lossy else canvas.colours.ink
        if values_fit:
            canvas.text((centre, top - _VALUE_RISE), bar.text, _VALUE_FONT, value_colour)
        elif bar.is_lossy:  # The warning must be seen even where the value is not.
            canvas.text((centre, top - _VALUE_RISE), LOSS_MARK, _VALUE_FONT, value_colour)

    axes.draw_x_axis(canvas, label_room=unit)
    entries = [KeyEntry(bar.name, canvas.colours.of_series(bar.colour)) for bar in bars.each]
    draw_key(canvas, dict.fromkeys(entries))  # Each tokenizer is listed once.


def _pixels_per_unit(bars: Bars) -> float:
    """Return the room for one group. The chart grows wider than a slide if the bars or names need that."""
    filling_the_slide = CHART_AREA.width / (bars.x.high - bars.x.low)
    needed_by_bars = _NARROWEST_BAR_PLACE / bars.width
    widest_name = max((TICK_FONT.width_of(tick.text) for tick in bars.x.names or ()), default=0)
    needed_by_names = min(widest_name, _WIDEST_GROUP_NAME) + _GROUP_NAME_GAP
    return max(filling_the_slide, needed_by_bars, needed_by_names)


def _draw_bar(canvas: Canvas, bar: Bar, box: Rect) -> None:
    """Draw a bar, which is hollow if its tokenizer loses text as unknown tokens."""
    colour = canvas.colours.of_series(bar.colour)
    if bar.is_lossy:
        canvas.box(box, fill=canvas.colours.surface, outline=colour, radius=0)
    else:
        canvas.box(box, fill=colour, radius=0)
