"""This file makes a figure of each of the window's charts.

Such a figure can draw itself, and can give its data as a sheet, which is a table to export. The sheet has
all the data, and not only the points that are drawn. Step k is a tokenizer's state after k merges.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bpe_explorer.compare.sheet import FILE, WAY, CellValue, Field, Sheet
from bpe_explorer.compare.sizes import Sizes
from bpe_explorer.figures import size_plot
from bpe_explorer.figures.axes import CHART_AREA, TOP_MARGIN
from bpe_explorer.figures.bar_drawing import draw_bars
from bpe_explorer.figures.bar_layout import ABOUT_HOLLOW_BARS, Bars
from bpe_explorer.figures.canvas import Canvas
from bpe_explorer.figures.curve_drawing import ChartCursor, draw_plot, draw_plot_with_names
from bpe_explorer.figures.figure import Figure
from bpe_explorer.figures.lifespan import Lifespan
from bpe_explorer.figures.step_plots import Series, StepScale, step_plot

# The main chart is a stack of plots. Each has a band, with its title above it and a gap below.
_STACK_HEIGHT = TOP_MARGIN + CHART_AREA.height + 22  # The last band reaches into the bottom margin.
_GAP_BELOW_PLOT = 12
_MOST_TICKS_IN_A_BAND = 4
_FREQUENCY_TINT = 1  # an index among the palette's colours for tokens


class _DataColumn(NamedTuple):
    """One column of a chart's sheet."""

    title: str
    values: Sequence[CellValue]


def steps_figure(name: str, measures: Sequence[Series], scale: StepScale, step: int) -> Figure:
    """Return the main chart, with a plot for each measure that has something to measure."""
    caption = name
    if scale.is_logarithmic:
        caption += ". The steps are on a log scale."
    return Figure(
        title=f"{name}, step by step",
        draw=lambda canvas: _draw_steps(canvas, measures, scale, step),
        caption=caption,
        data=lambda: _steps_sheet(measures, scale.last),
    )


def _draw_steps(canvas: Canvas, measures: Sequence[Series], scale: StepScale, step: int) -> None:
    """Stack the plots. Only the lowest has labels on its x axis."""
    # A measure's index is also its tint, so that it keeps its colour when another is left out.
    shown = [index for index, series in enumerate(measures) if series.values]
    band_height = _STACK_HEIGHT / len(shown)
    plot_height = band_height - TOP_MARGIN - _GAP_BELOW_PLOT
    for band, index in enumerate(shown):
        series = measures[index]
        area = CHART_AREA._replace(top=CHART_AREA.top + band * band_height, height=plot_height)
        plot = step_plot(series, scale, _MOST_TICKS_IN_A_BAND)
        cursor = ChartCursor(scale.along(step), f"{series.reading(step)} at step {step:,}")
        draw_plot(canvas, plot, area, cursor, tint=index, is_labelled=index == shown[-1])


def _steps_sheet(measures: Sequence[Series], last_step: int) -> Sheet:
    columns = [_DataColumn("Step", range(last_step + 1))]
    for series in measures:
        if series.values:
            blanks = [None] * series.first_step
            values = series.values(np.arange(series.first_step, last_step + 1)).tolist()
            columns.append(_DataColumn(series.title, blanks + values))
    return _sheet(columns)


def frequency_figure(name: str, token: str, life: Lifespan, step: int) -> Figure:
    """Return the chart of how often a token occurs in the corpus, from the step that makes it."""
    title = f"“{token}” in the corpus"

    def draw(canvas: Canvas) -> None:
        plot = life.plot(title, points=round(CHART_AREA.width))
        cursor = ChartCursor(life.along(step), life.reading(step))
        draw_plot(canvas, plot, CHART_AREA, cursor, tint=_FREQUENCY_TINT)

    def data() -> Sheet:
        steps = _DataColumn("Step", range(life.born, life.last + 1))
        frequencies = _DataColumn(title, life.frequencies[life.born :].tolist())
        return _sheet([steps, frequencies])

    return Figure(title, draw, caption=f"It grows rarer as later merges take it · {name}", data=data)


def sizes_figure(name: str, sizes: Sizes, size: int) -> Figure:
    """Return the chart of bytes per token against the vocabulary's size, with a cursor at `size`."""

    def draw(canvas: Canvas) -> None:
        cursor = ChartCursor(size_plot.along(size), f"{size:,} tokens")
        draw_plot_with_names(canvas, size_plot.size_plot(sizes), cursor)

    def data() -> Sheet:
        # A merge may add no token, so several steps can have one size. The last of them stands for it.
        is_last_of_its_size = np.append(np.diff(sizes.by_step) != 0, True)
        steps = np.flatnonzero(is_last_of_its_size)
        columns = [_DataColumn(size_plot.X_TITLE, sizes.by_step[steps].tolist())]
        for curve in sizes.curves:
            columns.append(_DataColumn(curve.name, curve.bytes_per_token(steps).tolist()))
        return _sheet(columns)

    return Figure(f"{size_plot.Y_TITLE} at each vocabulary size", draw, caption=name, data=data)


def bars_figure(bars: Bars, caption: str) -> Figure:
    """Return the chart of one measure, with a bar for each file and tokenizer."""

    def data() -> Sheet:
        fields = (FILE, WAY, Field("value", bars.title, tip=""), Field("loses_text", "Loses text", tip=""))
        return Sheet(fields, [(bar.group, bar.name, bar.value, int(bar.is_lossy)) for bar in bars.each])

    return Figure(
        title=f"{bars.title}, for each file and tokenizer",
        draw=lambda canvas: draw_bars(canvas, bars),
        caption=caption,
        warning=f"{ABOUT_HOLLOW_BARS}." if bars.has_loss else "",
        data=data,
    )


def _sheet(columns: list[_DataColumn]) -> Sheet:
    fields = tuple(Field(key=column.title, title=column.title, tip="") for column in columns)
    values_by_column = [column.values for column in columns]
    return Sheet(fields, rows=list(zip(*values_by_column, strict=True)))
