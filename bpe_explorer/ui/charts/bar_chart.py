"""The bar chart on Compare's Measures page. It has a group for each file, with a bar for each tokenizer.

A tokenizer is lossy on a file if it turns much of it into unknown tokens. Its bar is then hollow.
"""

from collections.abc import Sequence

from bpe_explorer.compare.sheet import ABOUT_LOSS
from bpe_explorer.figures.bar_layout import ABOUT_HOLLOW_BARS, Bar, Bars
from bpe_explorer.figures.plots import Box, Plot
from bpe_explorer.ui.charts.chart_view import ChartView

_LEAST_LINES = 10


class BarChart(ChartView):
    """Shows one measure. The readout describes the bar under the pointer, or the one that the keys reach."""

    def __init__(self) -> None:
        super().__init__("The chosen measure, for each file and tokenizer", _LEAST_LINES)
        self.setProperty("card", True)
        self.placed = Bars((), title="", is_share=False)
        self.x_chosen.connect(self.move_cursor)

    @property
    def bars(self) -> Sequence[Bar]:
        return self.placed.each

    def show_bars(self, bars: Sequence[Bar], title: str, is_share: bool, why_none: str) -> None:
        """Show these bars, or else say why there are none. Shares, from 0 to 1, are drawn in per cent."""
        placed = Bars(bars, title, is_share)
        self.placed = placed
        self.show_note(f"{ABOUT_HOLLOW_BARS}." if placed.has_loss else "")
        if not bars:
            self.show_message(why_none)
            return
        boxes = []
        for bar, centre, height in zip(bars, placed.places, placed.heights, strict=True):
            left = centre - placed.width / 2
            right = left + placed.width
            boxes.append(Box(left, right, height, bar.name, bar.colour, bar.text, _about(bar), bar.is_lossy))
        self.show_plot(Plot(placed.x, placed.y, boxes=boxes))

    def reading_at(self, x: float | None) -> str:
        box = self.box_at(x)
        return box.description if box else f"{self.placed.title}, for each file and tokenizer"


def _about(bar: Bar) -> str:
    description = f"{bar.name} on {bar.group}: {bar.text}"
    return f"{description}. {ABOUT_LOSS}" if bar.is_lossy else description
