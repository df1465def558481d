"""The chart in the Vocabulary tab: what the corpus costs, against the size of the pruned vocabulary."""

from bpe_explorer.core.editing.pruning import PruningOrder
from bpe_explorer.figures.pruning_plot import pruning_plot
from bpe_explorer.project.forking.pruning import cost_in_words
from bpe_explorer.ui.charts.chart_view import ChartView

_LEAST_LINES = 7


class PruningChart(ChartView):
    """The x is a number of tokens, and the cursor marks the size that is chosen."""

    arrow_key_share = 0.05

    def __init__(self) -> None:
        super().__init__("The corpus's tokens, against the size of the pruned vocabulary", _LEAST_LINES)
        self.setProperty("card", True)
        self._order: PruningOrder | None = None

    def show_order(self, order: PruningOrder) -> None:
        self._order = order
        self.show_plot(pruning_plot(order))

    def reading_at(self, x: float | None) -> str:
        order = self._order
        assert order
        size = min(max(round(x or 0), order.smallest), order.tokenizer.size)
        cost = cost_in_words(order.cost_at(size), before=int(order.costs[0]))
        return f"With a vocabulary of {size:,}, the corpus would be about {cost}."
