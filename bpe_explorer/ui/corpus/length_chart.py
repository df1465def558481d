"""The histogram of documents' lengths, in the Corpus tab."""

from bpe_explorer.ui.charts.chart_view import ChartView

_LEAST_LINES = 9


class LengthChart(ChartView):
    """The readout describes the bar under the pointer, or the one that the keys reach."""

    def __init__(self) -> None:
        super().__init__("How many documents have each length", _LEAST_LINES)
        self.x_chosen.connect(self.move_cursor)

    def reading_at(self, x: float | None) -> str:
        box = self.box_at(x)
        return box.description if box else "Click a bar to see a document of that length."
