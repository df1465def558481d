"""Three measures against the step, under one cursor."""

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPen, QWheelEvent
from PySide6.QtWidgets import QGraphicsItem

from bpe_explorer.analysis.summary import why_no_steps
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.figures.step_plots import Series, StepScale, measures_of, step_plot
from bpe_explorer.ui.figures.keys import place_after
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.plotting import pg

_REDRAW_MILLISECONDS = 40
_TITLE_HEIGHT = 19
_AXIS_WIDTH = 48


class Chart(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    def __init__(self, workspace: Workspace, text: UserText) -> None:
        self.plots: list[pg.PlotItem] = []
        super().__init__()
        self._workspace = workspace
        self._text = text
        self._logarithmic = False
        self._hovered: int | None = None
        self.series: list[Series] = []
        self.curves = [pg.PlotCurveItem(antialias=True) for _ in range(3)]
        # Apart from the curves, as an antialiased fill shows seams.
        self._fills = [pg.PlotCurveItem(pen=None) for _ in self.curves]
        self.setAccessibleName("Chart of three measures against the step")
        self.setProperty("card", True)
        self.setMinimumHeight(190)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.ci.setContentsMargins(0, 2, 14, 0)
        self.ci.setSpacing(0)
        self.plots = [self._add_plot(row) for row in range(len(self.curves))]
        # A new project and its text's new trace come one after the other, and are drawn once.
        self._redraw = QTimer(self, singleShot=True, interval=_REDRAW_MILLISECONDS)
        self._redraw.timeout.connect(self._draw)
        for signal in (workspace.project_changed, text.encoded, text.template_toggled):
            signal.connect(self._take_measures)
        for signal in (workspace.step_changed, workspace.selection_changed):
            signal.connect(self.viewport().update)
        self._colour()
        theme.on_change(self._colour)

    @property
    def steps(self) -> StepScale:
        return StepScale(self._workspace.last_step, self._logarithmic)

    def set_logarithmic(self, logarithmic: bool) -> None:
        self._logarithmic = logarithmic
        self._take_measures()

    def readings(self) -> dict[str, str]:
        """At the step under the pointer, or else the current one."""
        step = (
            self._workspace.step if self._hovered is None else min(self._hovered, self._workspace.last_step)
        )
        return {series.title: series.reading(step) for series in self.series}

    def x_of(self, step: int) -> float:
        area, scale = self.plots[0].vb.sceneBoundingRect(), self.steps
        return float(area.left() + area.width() * scale.along(step) / scale.along(max(1, scale.last)))

    def drawForeground(self, painter: QPainter, exposed: QRectF | QRect) -> None:
        """Titles, readings and cursors. They change at every step, while the plots under them stay cached."""
        colours, project = theme.current(), self._workspace.project
        if not project or not self.series:
            return
        if not isinstance(project.tokenizer.model.as_trained, Bpe):
            self._say_why_off(painter, why_no_steps(project.tokenizer))
            return
        areas = [plot.vb.sceneBoundingRect() for plot in self.plots]
        cursors = [(self._workspace.step, QPen(colours.accent, 2))]
        if self._workspace.selected is not None:
            made = project.tokenizer.step_that_made(self._workspace.selected)
            cursors.insert(0, (made, QPen(colours.selected, 1, Qt.PenStyle.DashLine)))
        if self._hovered is not None:
            cursors.append((self._hovered, QPen(colours.muted, 1, Qt.PenStyle.DotLine)))
        for step, pen in cursors:
            painter.setPen(pen)
            for area in areas:
                painter.drawLine(
                    QPointF(round(self.x_of(step)), area.top()),
                    QPointF(round(self.x_of(step)), area.bottom()),
                )
        painter.setFont(self.font())
        where = "" if self._hovered is None else f" at step {self._hovered:,}"
        for area, (title, reading) in zip(areas, self.readings().items(), strict=True):
            line = QRectF(8, area.top() - _TITLE_HEIGHT, area.right() - 8, _TITLE_HEIGHT)
            painter.setPen(colours.muted)
            painter.drawText(line, Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter, title)
            painter.setPen(colours.ink)
            painter.drawText(
                line, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, reading + where
            )
        painter.setPen(colours.muted)
        for area in areas[:2] * (not project.survey):
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "Attach a corpus to see this")
        painter.drawText(QRectF(8, areas[-1].bottom() + 4, 30, 18), Qt.AlignmentFlag.AlignLeft, "Step")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        area, scale = self.plots[0].vb.sceneBoundingRect(), self.steps
        share = max(0, min(1, (event.position().x() - area.left()) / area.width()))
        self._hovered = scale.step_at(share * scale.along(scale.last))
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._workspace.set_step(self._hovered)
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (step := place_after(event, self._workspace.step, 0, self._workspace.last_step)) is None:
            event.ignore()
            return
        self._hovered = None
        self._workspace.set_step(step)
        self.setAccessibleDescription("; ".join(map(" ".join, self.readings().items())))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.viewport().update()

    def _say_why_off(self, painter: QPainter, why: str) -> None:
        """What does not need steps is still given."""
        colours, area = theme.current(), QRectF(self.viewport().rect())
        known = [f"{title}  {reading}" for title, reading in self.readings().items() if reading != "–"]
        painter.fillRect(area, colours.surface)
        painter.setFont(self.font())
        painter.setPen(colours.muted)
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(
            area.adjusted(16, 0, -16, 0), flags, "\n".join([f"{why} So there is no curve.\n", *known])
        )

    def _add_plot(self, row: int) -> pg.PlotItem:
        plot = self.addPlot(row=row, col=0, enableMenu=False)
        plot.hideButtons()
        plot.setMouseEnabled(False, False)
        plot.disableAutoRange()
        plot.layout.setContentsMargins(0, _TITLE_HEIGHT + 2, 0, 0)
        fill, curve = self._fills[row], self.curves[row]
        plot.addItem(fill)
        plot.addItem(curve)
        small = theme.small_font()
        left, bottom = plot.getAxis("left"), plot.getAxis("bottom")
        left.setWidth(_AXIS_WIDTH)
        left.setStyle(tickFont=small, tickLength=3, hideOverlappingLabels=False)
        bottom.setStyle(
            tickFont=small, tickLength=3, showValues=row == len(self.curves) - 1, hideOverlappingLabels=False
        )
        bottom.setHeight(22 if bottom.style["showValues"] else 5)
        # Equal plots, although only the last carries the steps' labels.
        self.ci.layout.setRowPreferredHeight(row, 40 + bottom.fixedHeight)
        for item in (fill, curve, left, bottom):
            item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        return plot

    def _colour(self) -> None:
        colours = theme.current()
        self.setBackground(colours.surface)
        for plot, curve, fill, tint in zip(
            self.plots, self.curves, self._fills, colours.tokens, strict=False
        ):
            curve.setPen(pg.mkPen(colours.ink, width=1))
            fill.setBrush(tint)
            for side in ("left", "bottom"):
                plot.getAxis(side).setPen(colours.line)
                plot.getAxis(side).setTextPen(colours.muted)

    def _take_measures(self) -> None:
        project, encoding, around = self._workspace.project, self._text.encoding, len(self._text.template)
        self.series = measures_of(
            project.survey if project else None,
            (lambda steps: encoding.token_counts(steps) + around) if encoding else None,
        )
        if not self._redraw.isActive():
            self._redraw.start()

    def _draw(self) -> None:
        for plot, curve, fill, series in zip(self.plots, self.curves, self._fills, self.series, strict=True):
            drawn = step_plot(series, self.steps)
            x, y = drawn.x, drawn.y
            curve.setData(drawn.curves[0].xs, drawn.curves[0].ys)
            fill.setData(*curve.getData(), fillLevel=y.low)
            plot.setRange(xRange=(x.low, x.high), yRange=(y.low, y.high), padding=0)
            plot.getAxis("left").setTicks([y.ticks])
            plot.getAxis("bottom").setTicks([x.ticks])
        self.viewport().update()
