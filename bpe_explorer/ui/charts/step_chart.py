"""Three measures against the step, under one cursor."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QCheckBox

from bpe_explorer.analysis.text.summary import why_no_steps
from bpe_explorer.core.base.job import at_once
from bpe_explorer.figures.charts import steps_figure
from bpe_explorer.figures.plots import Plot
from bpe_explorer.figures.step_plots import Series, StepScale, measures_of, step_plot
from bpe_explorer.project.project import Project
from bpe_explorer.ui.charts.step_curves import TITLE_HEIGHT, areas_in, draw_plots
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.figures.keys import place_after
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure, name_in_caption
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme

_REDRAW_MILLISECONDS = 40
_MEASURES = 3


class Chart(QAbstractScrollArea):
    def __init__(self, workspace: Workspace, text: UserText) -> None:
        super().__init__()
        self._workspace = workspace
        self._text = text
        self._hovered: int | None = None
        self._picture: QPixmap | None = None  # of the plots, which a step does not change
        self.series: list[Series] = []
        self.plots: list[Plot] = []
        self.log_scale = QCheckBox("Log scale")  # The window puts it beside the chart's tab.
        self.setAccessibleName("Chart of three measures against the step")
        self.setProperty("card", True)
        self.setMinimumHeight(190)
        self.viewport().setCursor(Qt.CursorShape.SizeHorCursor)
        self.viewport().setMouseTracking(True)
        # A new project and its text's new trace come one after the other, and are drawn once.
        self._redraw = QTimer(self, singleShot=True, interval=_REDRAW_MILLISECONDS)
        self._redraw.timeout.connect(self._plot)
        for signal in (
            workspace.project_changed,
            text.encoded,
            text.template_toggled,
            self.log_scale.toggled,
        ):
            signal.connect(self._take_measures)
        for signal in (workspace.step_changed, workspace.selection_changed):
            signal.connect(self.viewport().update)
        theme.on_change(self._forget_picture)

    @property
    def steps(self) -> StepScale:
        return StepScale(self._workspace.last_step, self.log_scale.isChecked())

    def offer_figure(self, project: Project) -> FigureOffer:
        if why_no_steps(project.tokenizer):
            raise NoFigure("this tokenizer has no merges")
        if not any(series.values for series in self.series):
            raise NoFigure("attach a corpus first")
        name = name_in_caption(project)
        return FigureOffer(at_once(steps_figure, name, self.series, self.steps, self._workspace.step))

    def readings(self) -> dict[str, str]:
        """At the step under the pointer, or else the current one."""
        step = (
            self._workspace.step if self._hovered is None else min(self._hovered, self._workspace.last_step)
        )
        return {series.title: series.reading(step) for series in self.series}

    def x_of(self, step: int) -> float:
        area, scale = self._areas[0], self.steps
        return float(area.left() + area.width() * scale.along(step) / scale.along(max(1, scale.last)))

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        if not (project := self._workspace.project) or not self.series:
            return
        with QPainter(self.viewport()) as painter:
            if project.tokenizer.model.has_steps:
                self._picture = self._picture or self._draw_picture()
                painter.drawPixmap(0, 0, self._picture)
                self._draw_cursors(painter, project)
                self._write_readings(painter, project)
            else:
                self._say_why_off(painter, why_no_steps(project.tokenizer))

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._forget_picture()

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        area, scale = self._areas[0], self.steps
        share = max(0, min(1, (event.position().x() - area.left()) / area.width()))
        self._hovered = scale.step_at(share * scale.along(scale.last))
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._workspace.set_step(self._hovered)
        self.viewport().update()

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (step := place_after(event, self._workspace.step, 0, self._workspace.last_step)) is None:
            event.ignore()
            return
        self._hovered = None
        self._workspace.set_step(step)
        self.setAccessibleDescription("; ".join(map(" ".join, self.readings().items())))

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.viewport().update()

    def _say_why_off(self, painter: QPainter, why: str) -> None:
        """What does not need steps is still given."""
        colours, area = theme.current(), QRectF(self.viewport().rect())
        known = [f"{title}  {reading}" for title, reading in self.readings().items() if reading != "–"]
        painter.setPen(colours.muted)
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(
            area.adjusted(16, 0, -16, 0), flags, "\n".join([f"{why} So there is no curve.\n", *known])
        )

    @property
    def _areas(self) -> list[QRectF]:
        return areas_in(QRectF(self.viewport().rect()), _MEASURES)

    def _draw_picture(self) -> QPixmap:
        picture = QPixmap(self.viewport().size() * self.devicePixelRatioF())
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        picture.fill(theme.current().surface)
        with QPainter(picture) as painter:
            draw_plots(painter, self.plots, self._areas)
        return picture

    def _draw_cursors(self, painter: QPainter, project: Project) -> None:
        colours, areas = theme.current(), self._areas
        cursors = [(self._workspace.step, QPen(colours.accent, 2))]
        if self._workspace.selected is not None:
            made = project.tokenizer.step_that_made(self._workspace.selected)
            cursors.insert(0, (made, QPen(colours.selected, 1, Qt.PenStyle.DashLine)))
        if self._hovered is not None:
            cursors.append((self._hovered, QPen(colours.muted, 1, Qt.PenStyle.DotLine)))
        for step, pen in cursors:
            painter.setPen(pen)
            x = round(self.x_of(step))
            for area in areas:
                painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))

    def _write_readings(self, painter: QPainter, project: Project) -> None:
        colours, areas = theme.current(), self._areas
        where = "" if self._hovered is None else f" at step {self._hovered:,}"
        for area, (title, reading) in zip(areas, self.readings().items(), strict=True):
            line = QRectF(8, area.top() - TITLE_HEIGHT, area.right() - 8, TITLE_HEIGHT)
            painter.setPen(colours.muted)
            painter.drawText(line, Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter, title)
            painter.setPen(colours.ink)
            painter.drawText(
                line, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, reading + where
            )
        painter.setPen(colours.muted)
        for area in areas[:2] * (not project.stats):
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "Attach a corpus to see this")

    def _forget_picture(self) -> None:
        self._picture = None
        self.viewport().update()

    def _take_measures(self) -> None:
        project, encoding, around = self._workspace.project, self._text.encoding, len(self._text.template)
        self.series = measures_of(
            project.stats if project else None,
            (lambda steps: encoding.token_counts(steps) + around) if encoding else None,
        )
        if not self._redraw.isActive():
            self._redraw.start()

    def _plot(self) -> None:
        self.plots = [step_plot(series, self.steps) for series in self.series]
        self._forget_picture()
