"""This widget lays a chart out: a readout and a Reset button, the plot or a message, a legend and a note.

pyqtgraph draws the plot, and importing it takes about a third of a launch. So the plot's place stays blank
until just after its first paint, and the plot then appears there by itself. `ChartView` adds the behaviour.
"""

import sys
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSizePolicy, QStackedLayout, QToolButton, QVBoxLayout

from bpe_explorer.ui.charts.legend import Legend
from bpe_explorer.ui.error_guard import guarded_returning
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import ElidedLabel, plain_label

if TYPE_CHECKING:
    from bpe_explorer.ui.charts.plot_area import PlotArea

_LOAD_DELAY_MILLISECONDS = 100  # The other panels get their first answers painted in this time.
_MARGINS = (8, 3, 4, 4)  # left, top, right and bottom, in pixels


class ChartFrame(QFrame):
    """A subclass writes `_redraw`, which is called whenever the size, the theme or the area is new."""

    def __init__(self, accessible_name: str, least_lines: float) -> None:
        super().__init__()
        self.setAccessibleName(accessible_name)
        self._least_lines = least_lines  # The chart is at least as high as this many lines of text.
        self.area: PlotArea | None = None
        self.readout = ElidedLabel()
        self.reset = QToolButton()
        self.reset.setText("Reset")
        self.reset.setToolTip("Show the whole chart (0, or a double click)")
        self.message = plain_label(muted=True, wraps=True)
        self.legend = Legend()
        self.note = plain_label(muted=True, wraps=True)
        self.heading = QHBoxLayout()  # A chart may add a control of its own to this line.
        self._middle = QStackedLayout()
        self._load_timer = QTimer(self, singleShot=True, interval=_LOAD_DELAY_MILLISECONDS)
        self._redraw_timer = QTimer(self, singleShot=True, interval=0)
        self._lay_out()

        self._redraw_timer.timeout.connect(self._redraw)
        self._load_timer.timeout.connect(self._load_area)
        theme.on_change(self._restyle)

    def show_note(self, note: str) -> None:
        """Show some words under the chart, or none."""
        self.note.setText(note)
        self.note.setVisible(bool(note))

    @guarded_returning(False)
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show):
            self._redraw_timer.start()  # pyqtgraph has not yet heard of the new size.
        return False

    def _redraw(self) -> None:
        raise NotImplementedError

    def _show_in_middle(self, message: str) -> None:
        self.message.setText(message)
        self._middle.setCurrentWidget(self.message)

    def _area_on_show(self) -> "PlotArea | None":
        """Put the area in place of any message, and return it. Return None if it is still to be loaded."""
        if not self.area and "pyqtgraph" in sys.modules:
            self._make_area()
        if self.area:
            self._middle.setCurrentWidget(self.area)
        elif not self._load_timer.isActive():
            self._show_in_middle("")
            self._load_timer.start()
        return self.area

    def _load_area(self) -> None:
        if not self.area:
            self._make_area()
        self._redraw()

    def _make_area(self) -> None:
        from bpe_explorer.ui.charts.plot_area import PlotArea

        self.area = PlotArea()
        self.area.resize(self.message.size())
        self.area.installEventFilter(self)
        self._middle.addWidget(self.area)

    def _lay_out(self) -> None:
        self.reset.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.reset.hide()
        self.note.hide()
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.message.installEventFilter(self)
        self.heading.addWidget(self.readout, stretch=1)
        self.heading.addWidget(self.reset)

        rows = QVBoxLayout(self)
        rows.setContentsMargins(*_MARGINS)
        rows.setSpacing(1)
        rows.addLayout(self.heading)
        rows.addLayout(self._middle, stretch=1)
        rows.addWidget(self.legend)
        rows.addWidget(self.note)
        # This must come after the layouts have their widget. Qt would show the label as a window of its own.
        self._middle.addWidget(self.message)
        self._fit_to_font()

    def _restyle(self) -> None:
        self._fit_to_font()
        self._redraw()

    def _fit_to_font(self) -> None:
        self.note.setFont(theme.small_font())
        self.legend.fit_height()
        # The line is as high as the button, so that the plot does not jump when that appears.
        self.readout.setMinimumHeight(self.reset.sizeHint().height())
        self.setMinimumHeight(round(self._least_lines * self.fontMetrics().height()))
