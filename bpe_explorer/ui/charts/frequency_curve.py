"""The small chart in a token's story: how often it occurs in the corpus, at each step since it was made.

The curve falls as later merges take the token into longer ones.
"""

import numpy as np

from bpe_explorer.core.base.packed import Ints
from bpe_explorer.figures.lifespan import Lifespan
from bpe_explorer.ui.charts.chart_view import ChartView
from bpe_explorer.ui.charts.log_scale import log_scale_box
from bpe_explorer.ui.state.workspace import Workspace

_LEAST_LINES = 7.5
_LEAST_WIDTH_IN_LINES = 16


class FrequencyCurve(ChartView):
    """The chart's cursor is the window's current step."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("The token's frequency at each step", _LEAST_LINES)
        self._workspace = workspace
        self.life = Lifespan(np.zeros(1, np.int64), born=0)
        self.log_scale = log_scale_box("early steps", "late ones")
        self.heading.addWidget(self.log_scale)

        self.log_scale.toggled.connect(self._plot)
        self.x_chosen.connect(workspace.set_step)
        workspace.step_changed.connect(self._follow_step)

    def show_frequencies(self, frequencies: Ints, born: int) -> None:
        """Show a token's count at each step. `born` is the step that made the token."""
        self.life = Lifespan(frequencies, born)
        self.reset_zoom()
        self._plot()
        self._follow_step()

    def reading_at(self, x: float | None) -> str:
        return self.life.reading(round(x or 0))

    def _plot(self) -> None:
        self.show_plot(self.life.plot(self.log_scale.isChecked()))

    def _follow_step(self) -> None:
        self.move_cursor(self._workspace.step)

    def _fit_to_font(self) -> None:
        super()._fit_to_font()
        self.setMinimumWidth(_LEAST_WIDTH_IN_LINES * self.fontMetrics().height())
