"""The Chart panel plots three measures against the step: two of the corpus, and one of the user's text.

The curves are painted once into a picture. Only the cursors and the readings are painted at each step. A
cursor is an upright line through all three plots, and a reading is one measure's value at one step, as text.
"""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QCheckBox

from bpe_explorer.analysis.text.summary import why_no_steps
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.figures.charts import steps_figure
from bpe_explorer.figures.plots import Plot
from bpe_explorer.figures.step_plots import Series, StepScale, measures_of, step_plot
from bpe_explorer.project.project import Project
from bpe_explorer.ui.charts.step_curves import TEXT_LEFT, TITLE_HEIGHT, areas_in, draw_plots
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.figures.keys import place_after
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure, name_in_caption
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme

_MEASURE_COUNT = 3
_CORPUS_MEASURE_COUNT = 2  # These come first.
_NO_READING = "–"  # `Series.reading` gives this where it has no value.
_LEAST_HEIGHT = 190
# A new project and its text's new encoding come one after the other. This wait lets them be plotted once.
_PLOT_DELAY_MILLISECONDS = 40


class StepChart(QAbstractScrollArea):
    """Dragging in it, or the keys, change the window's current step. It never scrolls."""

    def __init__(self, workspace: Workspace, text: UserText) -> None:
        super().__init__()
        self._workspace = workspace
        self._text = text
        self._hovered_step: int | None = None  # the step under the pointer
        self._picture: QPixmap | None = None  # It is None when it must be painted again.
        self.series: list[Series] = []  # one for each measure
        self.plots: list[Plot] = []  # one for each series
        self.log_scale = QCheckBox("Log scale")  # The window puts it beside the chart's tab.
        self._plot_timer = QTimer(self, singleShot=True, interval=_PLOT_DELAY_MILLISECONDS)

        self.setAccessibleName("Chart of three measures against the step")
        self.setProperty("card", True)
        self.setMinimumHeight(_LEAST_HEIGHT)
        self.viewport().setCursor(Qt.CursorShape.SizeHorCursor)
        self.viewport().setMouseTracking(True)

        self._plot_timer.timeout.connect(self._update_plots)
        workspace.project_changed.connect(self._update_series)
        text.encoded.connect(self._update_series)
        text.template_toggled.connect(self._update_series)
        self.log_scale.toggled.connect(self._update_series)
        workspace.step_changed.connect(self.viewport().update)
        workspace.selection_changed.connect(self.viewport().update)
        theme.on_change(self._forget_picture)

    def offer_figure(self, project: Project) -> FigureOffer:
        if why_no_steps(project.tokenizer):
            raise NoFigure("this tokenizer has no merges")
        if not any(series.values for series in self.series):
            raise NoFigure("attach a corpus first")
        name = name_in_caption(project)
        return FigureOffer(at_once(steps_figure, name, self.series, self._scale, self._workspace.step))

    def readings(self) -> dict[str, str]:
        """Return each measure's title and reading, at the step under the pointer or else the current one."""
        step = self._workspace.step
        if self._hovered_step is not None:
            step = min(self._hovered_step, self._workspace.last_step)
        return {series.title: series.reading(step) for series in self.series}

    def x_of(self, step: int) -> float:
        """Return how many pixels from the left edge a step is drawn."""
        area = self._areas[0]
        scale = self._scale
        return float(area.left() + area.width() * scale.along(step) / scale.along(max(1, scale.last)))

    # Events.

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        project = self._workspace.project
        if not project or not self.series:
            return
        with QPainter(self.viewport()) as painter:
            if not project.tokenizer.model.has_steps:
                self._paint_without_curves(painter, why_no_steps(project.tokenizer))
                return
            if not self._picture:
                self._picture = self._picture_of_plots()
            painter.drawPixmap(0, 0, self._picture)
            self._paint_cursors(painter, project)
            self._paint_readings(painter)
            if not project.stats:
                self._ask_for_corpus(painter)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._forget_picture()

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hovered_step = self._step_at(event.position().x())
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._workspace.set_step(self._hovered_step)
        self.viewport().update()

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = place_after(event, self._workspace.step, first=0, last=self._workspace.last_step)
        if step is None:
            event.ignore()
            return
        self._hovered_step = None
        self._workspace.set_step(step)
        spoken = [f"{title} {reading}" for title, reading in self.readings().items()]
        self.setAccessibleDescription("; ".join(spoken))

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self._hovered_step = None
        self.viewport().update()

    # Where things are.

    @property
    def _scale(self) -> StepScale:
        return StepScale(self._workspace.last_step, self.log_scale.isChecked())

    @property
    def _areas(self) -> list[QRectF]:
        """The rectangle of each plot, from the top."""
        return areas_in(QRectF(self.viewport().rect()), _MEASURE_COUNT)

    def _step_at(self, x: float) -> int:
        area = self._areas[0]
        scale = self._scale
        share = (x - area.left()) / area.width()
        share = max(0, min(1, share))
        return scale.step_at(share * scale.along(scale.last))

    # Painting.

    def _paint_without_curves(self, painter: QPainter, why: str) -> None:
        """Say why a tokenizer has no steps to plot, and list the readings that it has all the same."""
        lines = [f"{why} So there is no curve.", ""]
        for title, reading in self.readings().items():
            if reading != _NO_READING:
                lines.append(f"{title}  {reading}")
        area = QRectF(self.viewport().rect()).adjusted(16, 0, -16, 0)
        painter.setPen(theme.current().muted)
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, "\n".join(lines))

    def _picture_of_plots(self) -> QPixmap:
        picture = QPixmap(self.viewport().size() * self.devicePixelRatioF())
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        picture.fill(theme.current().surface)
        with QPainter(picture) as painter:
            draw_plots(painter, self.plots, self._areas)
        return picture

    def _paint_cursors(self, painter: QPainter, project: Project) -> None:
        """Mark the step that made the selected token, the current step, and the step under the pointer."""
        colours = theme.current()
        if self._workspace.selected is not None:
            made_at = project.tokenizer.step_that_made(self._workspace.selected)
            self._paint_cursor(painter, made_at, QPen(colours.selected, 1, Qt.PenStyle.DashLine))
        self._paint_cursor(painter, self._workspace.step, QPen(colours.accent, 2))
        if self._hovered_step is not None:
            self._paint_cursor(painter, self._hovered_step, QPen(colours.muted, 1, Qt.PenStyle.DotLine))

    def _paint_cursor(self, painter: QPainter, step: int, pen: QPen) -> None:
        painter.setPen(pen)
        x = round(self.x_of(step))
        for area in self._areas:
            painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))

    def _paint_readings(self, painter: QPainter) -> None:
        """Write a line above each plot, with its title on the left and its reading on the right."""
        colours = theme.current()
        align = Qt.AlignmentFlag
        at_step = "" if self._hovered_step is None else f" at step {self._hovered_step:,}"
        for area, (title, reading) in zip(self._areas, self.readings().items(), strict=True):
            line = QRectF(TEXT_LEFT, area.top() - TITLE_HEIGHT, area.right() - TEXT_LEFT, TITLE_HEIGHT)
            painter.setPen(colours.muted)
            painter.drawText(line, align.AlignLeft | align.AlignVCenter, title)
            painter.setPen(colours.ink)
            painter.drawText(line, align.AlignRight | align.AlignVCenter, reading + at_step)

    def _ask_for_corpus(self, painter: QPainter) -> None:
        painter.setPen(theme.current().muted)
        for area in self._areas[:_CORPUS_MEASURE_COUNT]:
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "Attach a corpus to see this")

    # Keeping up to date.

    def _update_series(self) -> None:
        project = self._workspace.project
        encoding = self._text.encoding
        template_tokens = len(self._text.template)  # such as [CLS] and [SEP]

        def text_tokens(steps: Ints) -> Ints:
            assert encoding
            return encoding.token_counts(steps) + template_tokens

        stats = project.stats if project else None
        self.series = measures_of(stats, text_tokens if encoding else None)
        if not self._plot_timer.isActive():
            self._plot_timer.start()

    def _update_plots(self) -> None:
        self.plots = [step_plot(series, self._scale) for series in self.series]
        self._forget_picture()

    def _forget_picture(self) -> None:
        self._picture = None
        self.viewport().update()
