"""The chart on Compare's Size page: bytes per token, against the size of the vocabulary."""

from bpe_explorer.compare.size_overlay import SizeOverlay
from bpe_explorer.figures.size_plot import size_plot
from bpe_explorer.ui.charts.chart_view import ChartView
from bpe_explorer.ui.charts.log_scale import log_scale_box

_LEAST_LINES = 10


class SizeChart(ChartView):
    """The x is a number of tokens, and the cursor marks the size that is chosen."""

    arrow_key_share = 0.05

    def __init__(self) -> None:
        super().__init__("Bytes per token, against the vocabulary's size", _LEAST_LINES)
        self.setProperty("card", True)
        self._overlay: SizeOverlay | None = None
        self._colours: dict[str, int] = {}
        self._bold_curve: int | None = None
        self.log_scale = log_scale_box("small sizes", "large ones")
        self.heading.addWidget(self.log_scale)
        self.log_scale.toggled.connect(self._plot)

    @property
    def chosen(self) -> int:
        """The size at the cursor."""
        return round(self.cursor_x or 0)

    def show_curves(self, overlay: SizeOverlay, colours: dict[str, int], bold_curve: int | None) -> None:
        """Show these curves, in the colours that their names have. The one at `bold_curve` is thicker."""
        if (overlay, colours, bold_curve) != (self._overlay, self._colours, self._bold_curve):
            self._overlay = overlay
            self._colours = colours
            self._bold_curve = bold_curve
            self._plot()

    def show_no_curves(self, why: str) -> None:
        self._overlay = None
        self.show_message(why)

    def reading_at(self, x: float | None) -> str:
        assert self.zoom
        plot = self.zoom.whole
        size = round(x or 0)
        reading = f"Bytes per token, with a vocabulary of {size:,} tokens"
        if len(plot.curves) == 1:  # Otherwise the legend has the values.
            reading += f": {plot.reading(plot.curves[0], size)}"
        return reading

    def _plot(self) -> None:
        if self._overlay:
            self.show_plot(
                size_plot(self._overlay, self._colours, self.log_scale.isChecked(), self._bold_curve)
            )
