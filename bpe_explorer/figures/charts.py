"""Each of the window's charts as a figure, with all of its data, and not only the points that are drawn."""

from collections.abc import Sequence
from functools import partial
from operator import itemgetter

import numpy as np

from bpe_explorer.compare.sheet import FILE, LOSS_MARK, WAY, CellValue, Field, Sheet
from bpe_explorer.compare.sizes import Sizes
from bpe_explorer.figures import size_plot
from bpe_explorer.figures.axes import AXIS_WIDTH, TICKS, TITLE_HEIGHT, Axes, draw_key
from bpe_explorer.figures.bar_layout import ABOUT_HOLLOW_BARS, Bars
from bpe_explorer.figures.canvas import WIDTH, Canvas
from bpe_explorer.figures.figure import Figure
from bpe_explorer.figures.fonts import Font
from bpe_explorer.figures.geometry import Rect
from bpe_explorer.figures.lifespan import Lifespan
from bpe_explorer.figures.plots import Plot
from bpe_explorer.figures.step_plots import Series, StepScale, step_plot

_READING, _VALUES = Font(12), Font(9.5)
_HEIGHT = 372  # with a caption, that fills a slide of 16 by 9
_AREA = Rect(AXIS_WIDTH, TITLE_HEIGHT, WIDTH - AXIS_WIDTH - 14, _HEIGHT - TITLE_HEIGHT - 50)
_NAME_WIDTH, _NAME_HEIGHT = 130, 14
_NARROWEST_BAR = 7
_WIDEST_GROUP_NAME = 110


def steps_figure(name: str, measures: Sequence[Series], scale: StepScale, step: int) -> Figure:
    """Those that have nothing to measure are left out."""
    shown = [(tint, series) for tint, series in enumerate(measures) if series.values]

    def draw(canvas: Canvas) -> None:
        share = (_AREA.height + TITLE_HEIGHT + 22) / len(shown)
        for row, (tint, series) in enumerate(shown):
            area = _AREA._replace(top=_AREA.top + row * share, height=share - TITLE_HEIGHT - 12)
            plot = step_plot(series, scale, 4)
            reading = f"{series.reading(step)} at step {step:,}"
            _draw_curves(canvas, plot, area, scale.along(step), reading, tint, row == len(shown) - 1)

    def data() -> Sheet:
        columns: dict[str, Sequence[CellValue]] = {"Step": range(scale.last + 1)}
        for series in measures:
            if series.values:
                values = series.values(np.arange(series.first_step, scale.last + 1)).tolist()
                columns[series.title] = [None] * series.first_step + values
        return _sheet(list(columns.items()))

    caption = name + ". The steps are on a log scale." * scale.is_logarithmic
    return Figure(f"{name}, step by step", draw, caption, data=data)


def frequency_figure(name: str, token: str, life: Lifespan, step: int) -> Figure:
    title = f"“{token}” in the corpus"

    def draw(canvas: Canvas) -> None:
        plot = life.plot(title, round(_AREA.width))
        _draw_curves(canvas, plot, _AREA, life.along(step), life.reading(step), tint=1)

    def data() -> Sheet:
        return _sheet(
            [("Step", range(life.born, life.last + 1)), (title, life.frequencies[life.born :].tolist())]
        )

    return Figure(title, draw, f"It grows rarer as later merges take it · {name}", data=data)


def sizes_figure(name: str, sizes: Sizes, size: int) -> Figure:
    def draw(canvas: Canvas) -> None:
        plot = size_plot.size_plot(sizes)
        names_fit = len(plot.curves) * _NAME_HEIGHT < _AREA.height
        area = _AREA._replace(width=_AREA.width - _NAME_WIDTH * names_fit)
        _draw_curves(canvas, plot, area, size_plot.along(size), f"{size:,} tokens")
        if names_fit:
            _name_curves(canvas, plot, area)
        else:
            draw_key(canvas, ((each.name, _ink(canvas, each.colour), each.is_dashed) for each in plot.curves))

    def data() -> Sheet:
        steps = np.flatnonzero(np.diff(sizes.by_step, append=sizes.by_step[-1] + 1))  # the last of each size
        columns = [
            (each.name, (each.size / np.maximum(1, each.tokens[steps])).tolist()) for each in sizes.curves
        ]
        return _sheet([(size_plot.X_TITLE, sizes.by_step[steps].tolist()), *columns])

    return Figure(f"{size_plot.Y_TITLE} at each vocabulary size", draw, name, data=data)


def bars_figure(bars: Bars, caption: str) -> Figure:
    def data() -> Sheet:
        fields = FILE, WAY, Field("value", bars.title, ""), Field("loses_text", "Loses text", "")
        return Sheet(fields, [(bar.group, bar.name, bar.value, int(bar.is_lossy)) for bar in bars.each])

    warning = f"{ABOUT_HOLLOW_BARS}." * bars.has_loss
    return Figure(
        f"{bars.title}, for each file and tokenizer", partial(_draw_bars, bars), caption, warning, data
    )


def _sheet(columns: Sequence[tuple[str, Sequence[CellValue]]]) -> Sheet:
    fields = tuple(Field(title, title, "") for title, _ in columns)
    return Sheet(fields, list(zip(*(values for _, values in columns), strict=True)))


def _ink(canvas: Canvas, colour: int | None) -> str:
    return canvas.colours.ink if colour is None else canvas.colours.of_series(colour)


def _draw_curves(
    canvas: Canvas,
    plot: Plot,
    area: Rect,
    cursor: float,
    reading: str,
    tint: int | None = None,
    is_labelled: bool = True,
) -> None:
    """With a `tint`, the room under a curve is filled."""
    axes, colours = Axes(plot.x, plot.y, area), canvas.colours
    axes.draw_grid(canvas)
    for curve in plot.curves:
        points = list(map(axes.point, curve.xs.tolist(), curve.ys.tolist()))
        if points and tint is not None:
            canvas.area(
                [(points[0][0], area.bottom), *points, (points[-1][0], area.bottom)], colours.tokens[tint]
            )
        canvas.line(points, _ink(canvas, curve.colour), 1.3 if curve.colour is None else 2, curve.is_dashed)
    axes.draw_foot(canvas, is_labelled)
    x = axes.point(cursor, 0)[0]
    canvas.line([(x, area.top), (x, area.bottom)], colours.accent, 1.6)
    canvas.text((area.right, area.top - TITLE_HEIGHT + 8), reading, _READING, colours.accent, "end")


def _name_curves(canvas: Canvas, plot: Plot, area: Rect) -> None:
    """At their ends, as a dozen colours are more than an eye can match to a key."""
    axes = Axes(plot.x, plot.y, area)
    ends = sorted(
        ((axes.point(0, float(each.ys[-1]))[1], each) for each in plot.curves if len(each.ys)),
        key=itemgetter(0),
    )
    y = -_NAME_HEIGHT
    for below, (end, curve) in zip(reversed(range(len(ends))), ends, strict=True):
        y = min(max(round(end), y + _NAME_HEIGHT), round(area.bottom) - below * _NAME_HEIGHT)
        canvas.line([(area.right + 2, end), (area.right + 14, y)], _ink(canvas, curve.colour))
        name = TICKS.elided(curve.name, _NAME_WIDTH - 8)
        canvas.text((area.right + 18, y), name, TICKS, anchor="start", leftward=False)


def _draw_bars(bars: Bars, canvas: Canvas) -> None:
    """It grows wider than a slide, where the bars or their names would not fit."""
    colours, span = canvas.colours, bars.x.high - bars.x.low
    names = min(_WIDEST_GROUP_NAME, max((TICKS.width_of(group) for _, group in bars.x.ticks), default=0))
    unit = max(_AREA.width / span, _NARROWEST_BAR / bars.width, names + 2)
    axes = Axes(bars.x, bars.y, _AREA._replace(width=unit * span))
    axes.draw_grid(canvas)
    texts_fit = all(_VALUES.width_of(bar.text) <= unit * bars.width + 2 for bar in bars.each)
    for bar, place, height in zip(bars.each, bars.places, bars.heights, strict=True):
        (x, y), width, ink = axes.point(place, height), 0.9 * unit * bars.width, colours.of_series(bar.colour)
        box = Rect(x - width / 2, y, width, axes.area.bottom - y)
        canvas.box(box, colours.surface if bar.is_lossy else ink, ink if bar.is_lossy else None, radius=0)
        if texts_fit or bar.is_lossy:
            text = bar.text if texts_fit else LOSS_MARK
            canvas.text((x, y - 8), text, _VALUES, colours.selected if bar.is_lossy else colours.ink)
    axes.draw_foot(canvas, room=unit)
    draw_key(canvas, dict.fromkeys((bar.name, colours.of_series(bar.colour), False) for bar in bars.each))
