"""The Chart panel plots one measure against the step. Other tokenizers and forks can be laid over it.

Its cursor is the window's current step, and a dashed line marks the step that made the selected token.
"""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from bpe_explorer.analysis.text.summary import why_no_steps
from bpe_explorer.core.base.job import at_once
from bpe_explorer.figures.charts import steps_figure
from bpe_explorer.figures.step_measures import TEXT_TOKENS, Measure, Subject, measures_for
from bpe_explorer.figures.step_plots import StepPlot, step_plot
from bpe_explorer.project.project import Project
from bpe_explorer.ui.charts.chart_view import ChartView
from bpe_explorer.ui.charts.log_scale import log_scale_box
from bpe_explorer.ui.charts.overlays import Overlays, token_counter
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure, name_in_caption
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer
from bpe_explorer.ui.state.open_tokenizers import OpenTokenizers
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.labels import as_wrapped_tooltip

_MEASURE_KEY = "chart_measure"
# Released versions saved "log_scale" as true for everybody who had not chosen, so that key is not read.
_LOG_SCALE_KEY = "chart_log_scale"
_LEAST_LINES = 7
# Every panel repaints when new merges arrive. The chart waits this long, so as not to add to that pause.
_GROWTH_DELAY_MILLISECONDS = 120
_WITHOUT_A_CORPUS = "Attach a corpus to chart its tokens, and the count of each merged pair."


class StepView(ChartView):
    """The plot itself, whose x is the step."""

    def __init__(self) -> None:
        super().__init__("Chart of the chosen measure against the step", _LEAST_LINES)
        self.setProperty("card", True)
        self.steps: StepPlot | None = None

    def show_steps(self, steps: StepPlot) -> None:
        self.steps = steps
        self.show_plot(steps.plot)

    def reading_at(self, x: float | None) -> str:
        assert self.steps
        return self.steps.reading(round(x or 0))


class StepChart(QWidget):
    """The choice of measure and of overlays, above the view."""

    def __init__(
        self, workspace: Workspace, text: UserText, tokenizers: OpenTokenizers, preferences: Preferences
    ) -> None:
        super().__init__()
        self._workspace = workspace
        self._text = text
        self._tokenizers = tokenizers
        self._preferences = preferences
        self._measures: list[Measure] = []  # The box lists these.
        self._overlays = Overlays(self, workspace, text, tokenizers)
        # These two say which tokenizers were open, and which was on show, when the plot was last made.
        self._titles: dict[OpenTokenizer, str] = {}
        self._current: OpenTokenizer | None = None
        self._last_plotted_step = 0
        self._growth_timer = QTimer(self, singleShot=True, interval=_GROWTH_DELAY_MILLISECONDS)

        self.view = StepView()
        self.measure = QComboBox()
        self.measure.setAccessibleName("The chart's measure")
        self.overlay = QPushButton("Overlay")
        self.overlay.setToolTip("Lay other tokenizers or forks over the chart")
        # The window puts this box beside the chart's tab.
        self.log_scale = log_scale_box("early steps", "late ones")
        self.log_scale.setChecked(preferences.get(_LOG_SCALE_KEY, False))
        self._lay_out()

        self.view.x_chosen.connect(workspace.set_step)
        self.measure.activated.connect(lambda row: self.choose_measure(self._measures[row].key))
        self.log_scale.toggled.connect(self._choose_scale)
        workspace.project_changed.connect(self._follow_project)
        for signal in (self._overlays.changed, self._growth_timer.timeout):
            signal.connect(self._plot)
        for signal in (text.encoded, text.template_toggled):
            signal.connect(self._follow_text)
        tokenizers.changed.connect(self._follow_open_tokenizers)
        workspace.loaded.connect(self.view.reset_zoom)
        workspace.step_changed.connect(self._move_cursor)
        workspace.selection_changed.connect(self._move_cursor)

    def choose_measure(self, key: str) -> None:
        """Show the measure that has this key, whenever the tokenizer on show has it."""
        self._preferences.set(_MEASURE_KEY, key)
        self.view.reset_zoom()
        self._plot()

    def offer_figure(self, project: Project) -> FigureOffer:
        if not self.view.zoom or not self.view.steps:
            raise NoFigure("this tokenizer has no merges")
        name = name_in_caption(project)
        return FigureOffer(at_once(steps_figure, name, self.view.steps, self.view.zoom, self._workspace.step))

    def _lay_out(self) -> None:
        self.measure.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.overlay.setMenu(self._overlays.menu)
        controls = QHBoxLayout()
        controls.addWidget(self.measure, stretch=1)
        controls.addWidget(self.overlay)
        rows = QVBoxLayout(self)
        rows.setContentsMargins(0, 0, 0, 0)
        rows.setSpacing(4)
        rows.addLayout(controls)
        rows.addWidget(self.view, stretch=1)

    def _choose_scale(self, is_log: bool) -> None:
        self._preferences.set(_LOG_SCALE_KEY, is_log)
        self._plot()

    def _follow_project(self) -> None:
        if not self._workspace.growing:
            self._plot()
        elif not self._growth_timer.isActive():
            self._growth_timer.start()

    def _follow_text(self) -> None:
        if not self.view.zoom or self.measure.currentData() == TEXT_TOKENS.key:
            self._plot()

    def _follow_open_tokenizers(self) -> None:
        """Plot again if one was opened, closed or renamed. Their signal also comes with each typed key."""
        titles = self._tokenizers.distinct_titles()
        if titles != self._titles or self._tokenizers.current is not self._current:
            self._titles = titles
            self._current = self._tokenizers.current
            self._plot()

    def _move_cursor(self) -> None:
        project = self._workspace.project
        made_at = None
        if project and self._workspace.selected is not None:
            made_at = project.tokenizer.step_that_made(self._workspace.selected)
        # During training, the step may be a little ahead of the plot.
        self.view.move_cursor(min(self._workspace.step, self._last_plotted_step), mark=made_at)

    def _plot(self) -> None:
        project = self._workspace.project
        if not project:
            return
        self._growth_timer.stop()
        self._last_plotted_step = project.tokenizer.last_step
        shown = self._subject_of(project)
        measure = self._offer_measures(measures_for(shown.snapshot))
        why_no_curve = why_no_steps(project.tokenizer)
        for control in (self.measure, self.overlay):
            control.setEnabled(not why_no_curve)
        if why_no_curve:
            self.view.show_note("")
            self.view.show_message(_instead_of_a_curve(why_no_curve, shown))
            return

        overlays = self._overlays.subjects(needs_text=measure is TEXT_TOKENS)
        steps = step_plot(measure, shown, overlays, self.log_scale.isChecked())
        notes = steps.caveats if project.stats else [*steps.caveats, _WITHOUT_A_CORPUS]
        self.view.show_note(" ".join(notes))
        self.view.show_steps(steps)
        self._move_cursor()

    def _subject_of(self, project: Project) -> Subject:
        current = self._tokenizers.current
        if project.fork:
            name = project.fork.name
        elif current:
            name = self._tokenizers.distinct_titles().get(current, project.name)
        else:
            name = project.name
        return Subject(name, project.family.snapshot, token_counter(self._text.encoding, self._text))

    def _offer_measures(self, measures: list[Measure]) -> Measure:
        """List the measures in the box, and return the one that the user chose, or else the first."""
        if measures != self._measures:
            self._measures = measures
            self.measure.clear()
            for row, measure in enumerate(measures):
                self.measure.addItem(measure.title, measure.key)
                self.measure.setItemData(row, as_wrapped_tooltip(measure.about), Qt.ItemDataRole.ToolTipRole)
        row = max(0, self.measure.findData(self._preferences.get(_MEASURE_KEY, measures[0].key)))
        self.measure.setCurrentIndex(row)
        self.measure.setToolTip(as_wrapped_tooltip(measures[row].about))
        return measures[row]


def _instead_of_a_curve(why: str, subject: Subject) -> str:
    """Say why a tokenizer has no steps to plot, and list the values that it has all the same."""
    lines = [f"{why} So there is no curve.", ""]
    for measure in measures_for(subject.snapshot):
        values = measure.values_of(subject)
        if values is not None and len(values):
            lines.append(f"{measure.title}: {values[0]:{measure.spelling}}")
    return "\n".join(lines)
