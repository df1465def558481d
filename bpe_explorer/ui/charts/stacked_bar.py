"""The bar that divides the tokens of the editor's text among their causes."""

from bpe_explorer.core.tokens.display import counted
from bpe_explorer.figures.plots import Axis, Box, Plot
from bpe_explorer.ui.charts.chart_view import ChartView

_LEAST_LINES = 5.5
_BAR_HEIGHT = 0.5  # The y axis runs from 0 to 1, and the percentages stand above the bar.


class StackedBar(ChartView):
    """One bar of coloured parts. Its x counts tokens."""

    def __init__(self) -> None:
        super().__init__("The text's tokens, by cause", _LEAST_LINES)
        self.parts: dict[str, int] = {}
        self.x_chosen.connect(self.move_cursor)

    def show_parts(self, tokens_by_cause: dict[str, int]) -> None:
        self.parts = tokens_by_cause
        total = max(1, sum(tokens_by_cause.values()))
        boxes = []
        left = 0
        sign = ""  # Each part after the first is shown as an addition to it.
        for colour, (cause, count) in enumerate(tokens_by_cause.items()):
            name = f"{cause.capitalize()} {sign}{count:,}"
            share = f"{count / total:.0%}"
            description = f"{cause.capitalize()}: {counted(count, 'token')} of {total:,}, or {share}"
            boxes.append(Box(left, left + count, _BAR_HEIGHT, name, colour, share, description))
            left += count
            sign = "+"
        self.show()
        self.show_plot(Plot(Axis("", 0, total, names=()), Axis("", 0, 1, names=()), boxes=boxes))

    def reading_at(self, x: float | None) -> str:
        box = self.box_at(x)
        return (
            box.description if box else f"Your text's {counted(sum(self.parts.values()), 'token')}, by cause"
        )
