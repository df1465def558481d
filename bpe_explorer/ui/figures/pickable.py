"""The base of the drawings of tokens that zoom, and whose parts the mouse and the keyboard can both pick."""

from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QScrollArea, QToolTip, QWidget

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.figures.geometry import Metrics, Point, Rect
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.figures.keys import is_pick, place_after
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import as_tooltip
from bpe_explorer.ui.widgets.token_tooltip import show_token_tip, token_facts

MARGIN = 10
_RING_WIDTH = 2  # The ring marks the spot that the keyboard is on.
_RING_RADIUS = 4


@dataclass(frozen=True)
class Spot:
    """A part of the drawing that stands for a token, and can be picked."""

    box: QRectF  # This is in the widget's pixels.
    token: int
    text: str


def metrics_of(font: QFont) -> Metrics:
    """Return the measures of a Qt font, in the form that a figure's layout takes."""
    metrics = QFontMetrics(font)
    return Metrics(width_of=metrics.horizontalAdvance, height=metrics.height())


def draw_lines(painter: QPainter, lines: list[list[Point]]) -> None:
    for points in lines:
        painter.drawPolyline([QPointF(x, y) for x, y in points])


class Pickable(QWidget):
    """A subclass writes `spots` and `_paint`.

    For each new drawing, it sets `_tokenizer` and calls `_resize_for`.
    It lays the drawing out and paints it in units that know nothing of the zoom or the margin.
    """

    token_clicked = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name, mouseTracking=True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the focus in the editor.
        self._tokenizer: Tokenizer | None = None
        self._focused = 0  # The keyboard is on this spot. A new drawing may have fewer spots than that.

    def spots(self) -> list[Spot]:
        """Return the parts that can be picked, in the order in which the arrow keys visit them."""
        raise NotImplementedError

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.scale(theme.zoom(), theme.zoom())
            painter.translate(MARGIN, MARGIN)
            self._paint(painter, colours)
            if self.hasFocus():
                self._paint_focus_ring(painter, colours)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        is_over_spot = self._spot_at(event.position()) is not None
        self.setCursor(Qt.CursorShape.PointingHandCursor if is_over_spot else Qt.CursorShape.ArrowCursor)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        spot = self._spot_at(event.position())
        if spot and event.button() == Qt.MouseButton.LeftButton:
            self._pick(spot)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        spots = self.spots()
        last = len(spots) - 1
        current = min(self._focused, last)
        place = place_after(event, current, first=0, last=last)
        if spots and is_pick(event):
            QToolTip.hideText()
            self._pick(spots[current])
        elif spots and place is not None:
            self._focused = place
            self._announce(spots[place])
            self.update()
        else:
            super().keyPressEvent(event)

    @guarded_returning(False)
    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):  # Qt sends a help event when a tooltip is due.
            return super().event(event)
        spot = self._spot_at(QPointF(event.pos()))
        show_token_tip(event, self, self._tokenizer, spot.token if spot else None)
        return True

    def _paint(self, painter: QPainter, colours: theme.Theme) -> None:
        raise NotImplementedError

    def _paint_focus_ring(self, painter: QPainter, colours: theme.Theme) -> None:
        spots = self.spots()
        if not spots:
            return
        box = spots[min(self._focused, len(spots) - 1)].box
        ring = box.adjusted(-_RING_WIDTH, -_RING_WIDTH, _RING_WIDTH, _RING_WIDTH)
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(colours.ink, _RING_WIDTH))
        painter.drawRoundedRect(ring, _RING_RADIUS, _RING_RADIUS)

    def _pick(self, spot: Spot) -> None:
        self.token_clicked.emit(spot.token)

    def _spot_at(self, point: QPointF) -> Spot | None:
        for spot in self.spots():
            if spot.box.contains(point):
                return spot
        return None

    def _in_pixels(self, box: Rect) -> QRectF:
        """Return where a box of the drawing is in the widget."""
        zoom = theme.zoom()
        return QRectF(
            zoom * (box.left + MARGIN), zoom * (box.top + MARGIN), zoom * box.width, zoom * box.height
        )

    def _resize_for(self, size: Point | None) -> None:
        """Resize the widget for a drawing of this width and height, or for none."""
        if size:
            width, height = size
            zoom = theme.zoom()
            self.setFixedSize(round((width + 2 * MARGIN) * zoom), round((height + 2 * MARGIN) * zoom))
        else:
            self.setFixedSize(0, 0)
        self.setEnabled(size is not None)  # Otherwise Tab would stop at nothing.
        self.update()

    def _announce(self, spot: Spot) -> None:
        """Show the keyboard's user, and a screen reader, what pointing at the spot would show."""
        assert self._tokenizer
        self._scroll_to(spot)
        facts = token_facts(self._tokenizer, spot.token)
        self.setAccessibleDescription(", ".join(facts))
        QToolTip.showText(self.mapToGlobal(spot.box.bottomRight().toPoint()), as_tooltip(*facts), self)

    def _scroll_to(self, spot: Spot) -> None:
        """Bring the spot into view, if the drawing is on the page of a scroll area."""
        page = self.parentWidget()
        viewport = page.parentWidget() if page else None
        scroll_area = viewport.parentWidget() if viewport else None
        if page and isinstance(scroll_area, QScrollArea):
            centre = self.mapTo(page, spot.box.center().toPoint())
            scroll_area.ensureVisible(centre.x(), centre.y())
