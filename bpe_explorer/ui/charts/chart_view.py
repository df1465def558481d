"""Every chart in the window is shown through this view, so they all look alike and are used alike.

    a click, or a drag of the cursor    asks to move the cursor; so do Left, Right, Home and End
    the wheel, + and -                  zoom
    a drag elsewhere, Shift+arrows      pan, once the chart is zoomed
    a double click, 0, or Reset         show the whole chart again

The cursor is an upright line, or the outline of a bar. The readout describes the place under the pointer, or
else the cursor's. A right click is left to the panel around the chart, which offers the chart as a figure.
"""

from typing import NamedTuple

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from bpe_explorer.figures.plots import Box, Plot
from bpe_explorer.figures.zoom import Zoom
from bpe_explorer.ui.charts.chart_frame import ChartFrame
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.figures.keys import place_after
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.mouse import WHEEL_NOTCH

_ZOOM_FACTOR = 1.4  # for a key, or one notch of the wheel
_PAN_SHARE = 0.2  # A key pans by this share of the view.
_CURSOR_REACH = 8  # A press within this many pixels of the cursor takes hold of it.


class _Pan(NamedTuple):
    """How things stood when a drag that pans began."""

    pixel: float
    zoom: Zoom


class ChartView(ChartFrame):
    """A subclass writes `reading_at`. The mouse and keys only ask for an x, which `move_cursor` then sets."""

    x_chosen = Signal(object)  # It carries an x, which is an int if the axis counts something.
    arrow_key_share = 0.0  # An arrow key moves the cursor by this share of its x, but at least by 1.

    def __init__(self, accessible_name: str, least_lines: float) -> None:
        super().__init__(accessible_name, least_lines)
        self.zoom: Zoom | None = None  # It holds the whole plot, and is None while a message is shown.
        self.cursor_x: float | None = None
        self.mark_x: float | None = None  # A dashed line stands here.
        self._pointer_x: float | None = None
        self._pan: _Pan | None = None
        self._x_before_click: float | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.reset.clicked.connect(self.reset_zoom)

    def reading_at(self, x: float | None) -> str:
        """Return the readout's words for an x. It is None if there is neither a pointer nor a cursor."""
        raise NotImplementedError

    def show_plot(self, plot: Plot) -> None:
        """Show the plot, and keep the zoom if it still fits."""
        self.legend.show_plot(plot)
        self._set_zoom(self.zoom.of(plot) if self.zoom else Zoom(plot))

    def show_message(self, message: str) -> None:
        """Show these words in place of a plot."""
        self.zoom = None
        self.reset.hide()
        self.readout.setText("")
        self.legend.show_plot(None)
        self._show_in_middle(message)

    def move_cursor(self, x: float | None, mark: float | None = None) -> None:
        if (x, mark) == (self.cursor_x, self.mark_x):
            return
        self._pointer_x = None  # The readout follows whichever moved last.
        self.cursor_x = x
        self.mark_x = mark
        if self.zoom and self.zoom.whole.boxes:
            self._redraw()
        else:
            self._move_lines()

    def reset_zoom(self) -> None:
        if self.zoom and self.zoom.span:
            self._set_zoom(Zoom(self.zoom.whole))

    def pixel_of(self, x: float) -> float:
        """Return how many pixels from the view's left edge an x is drawn."""
        assert self.area
        return float(self.area.x() + self.area.pixel_of(x))

    def box_at(self, x: float | None) -> Box | None:
        if self.zoom and x is not None:
            for box in self.zoom.whole.boxes:
                if box.left <= x < box.right:
                    return box
        return None

    # The mouse.

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or not self.zoom or not self._is_on_plot(event):
            event.ignore()
            return
        self._x_before_click = self.cursor_x
        if self.zoom.span and not self._is_on_cursor(event):
            self._pan = _Pan(event.position().x(), self.zoom)
        else:
            self.x_chosen.emit(self._x_under(event))

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.zoom or not self._is_drawn:
            return
        if self._pan:
            axis = self.zoom.x_axis
            width = self.pixel_of(axis.high) - self.pixel_of(axis.low)
            moved = self._pan.zoom.panned((self._pan.pixel - event.position().x()) / width)
            self._set_zoom(moved.of(self.zoom.whole))  # Training may have lengthened the plot meanwhile.
        elif event.buttons() & Qt.MouseButton.LeftButton:
            self.x_chosen.emit(self._x_under(event))
        else:
            self._pointer_x = self._x_under(event) if self._is_on_plot(event) else None
            self._move_lines()
            self.setCursor(self._shape_of_pointer(event))

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pan = self._pan
        self._pan = None
        if not pan or not self._is_drawn:
            return
        if abs(event.position().x() - pan.pixel) < QApplication.startDragDistance():
            self.x_chosen.emit(self._x_under(event))  # It was a click after all.

    @guarded
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self.zoom or not self.zoom.span:
            self.mousePressEvent(event)
            return
        self.reset_zoom()
        if self._x_before_click is not None:  # The first of the two clicks was not meant to move the cursor.
            self.x_chosen.emit(self._x_before_click)

    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        if not self.zoom or not self.area or not self._is_drawn:
            event.ignore()
            return
        turn = event.angleDelta()
        if not self.zoom.span and turn.y() <= 0:
            event.ignore()  # There is nothing to zoom out of, so the page around the chart may scroll.
        elif abs(turn.x()) > abs(turn.y()):
            self._set_zoom(self.zoom.panned(-_PAN_SHARE * turn.x() / WHEEL_NOTCH))
        else:
            around = self.area.x_at(event.position().x() - self.area.x())
            self._set_zoom(self.zoom.closer(_ZOOM_FACTOR ** (turn.y() / WHEEL_NOTCH), around))

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self._pointer_x = None
        self._move_lines()

    @property
    def _is_drawn(self) -> bool:
        return bool(self.zoom and self.area and self.area.plot)

    def _is_on_plot(self, event: QMouseEvent) -> bool:
        if not self.area or not self._is_drawn:
            return False
        return bool(self.area.geometry().contains(event.position().toPoint()))

    def _is_on_cursor(self, event: QMouseEvent) -> bool:
        if self.cursor_x is None:
            return False
        return abs(self.pixel_of(self.cursor_x) - event.position().x()) <= _CURSOR_REACH * theme.zoom()

    def _x_under(self, event: QMouseEvent) -> float:
        assert self.zoom and self.area
        x = self.area.x_at(event.position().x() - self.area.x())
        return round(x) if self.zoom.whole.x.is_whole else x

    def _shape_of_pointer(self, event: QMouseEvent) -> Qt.CursorShape:
        """Return the shape that says what a drag would do here."""
        if not self.zoom or not self._is_on_plot(event):
            return Qt.CursorShape.ArrowCursor
        if self.zoom.span and not self._is_on_cursor(event):
            return Qt.CursorShape.OpenHandCursor
        return Qt.CursorShape.SizeHorCursor if self.zoom.whole.curves else Qt.CursorShape.ArrowCursor

    # The keys.

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.zoom:
            event.ignore()
        elif zoom := self._zoom_after(event, self.zoom):
            self._set_zoom(zoom)
        elif (x := self._x_after(event, self.zoom.whole)) is not None:
            self._pointer_x = None
            self.x_chosen.emit(x)
            self._reveal_cursor()
            self.setAccessibleDescription(self.readout.text())
        else:
            event.ignore()

    def _zoom_after(self, event: QKeyEvent, zoom: Zoom) -> Zoom | None:
        """Return the zoom that a key asks for, or None for any other key."""
        around = float(zoom.x_axis.at_share(0.5)) if self.cursor_x is None else self.cursor_x
        has_shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        match event.key():
            case Qt.Key.Key_Plus | Qt.Key.Key_Equal:
                return zoom.closer(_ZOOM_FACTOR, around)
            case Qt.Key.Key_Minus:
                return zoom.closer(1 / _ZOOM_FACTOR, around)
            case Qt.Key.Key_0:
                return Zoom(zoom.whole)
            case Qt.Key.Key_Left if has_shift:
                return zoom.panned(-_PAN_SHARE)
            case Qt.Key.Key_Right if has_shift:
                return zoom.panned(_PAN_SHARE)
        return None

    def _x_after(self, event: QKeyEvent, plot: Plot) -> float | None:
        """Return the x to which a key moves the cursor, or None for any other key."""
        if not plot.boxes:
            x = round(self.cursor_x or 0)
            stride = max(1, round(x * self.arrow_key_share))
            return place_after(event, x, int(plot.x.low), int(plot.x.high), stride)
        boxes = sorted(box for box in plot.boxes if box.right > box.left)
        current = self.box_at(self.cursor_x)
        current_index = boxes.index(current) if current else -1  # From no box, Right goes to the first.
        index = place_after(event, current_index, first=0, last=len(boxes) - 1)
        if index is None or not boxes:
            return None
        return boxes[index].centre

    def _reveal_cursor(self) -> None:
        if self.zoom and self.cursor_x is not None and not self.zoom.x_axis.holds(self.cursor_x):
            self._set_zoom(self.zoom.revealing(self.cursor_x))

    # Drawing.

    def _set_zoom(self, zoom: Zoom) -> None:
        self.zoom = zoom
        self.reset.setVisible(zoom.span is not None)
        self._redraw()

    def _redraw(self) -> None:
        if self.zoom and self.isVisible():
            area = self._area_on_show()
            if area:
                area.draw(self.zoom.in_view(), outlined=self.box_at(self.cursor_x))
        self._move_lines()

    def _move_lines(self) -> None:
        """Bring the upright lines, the readout and the legend's values up to date."""
        if not self.zoom:
            return
        plot = self.zoom.whole
        x = self.cursor_x if self._pointer_x is None else self._pointer_x
        self.readout.setText(self.reading_at(x))
        if x is not None:
            self.legend.show_values([plot.legend_value(curve, x) for curve in plot.curves])
        if self.area and self.area.plot:
            if plot.curves:
                self.area.move_lines(self.cursor_x, self.mark_x, self._pointer_x)
            else:
                self.area.move_lines(None, None, None)
