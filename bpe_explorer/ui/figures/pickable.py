"""A drawing of tokens, which zooms, and whose parts the mouse and the keyboard can both pick."""

from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QScrollArea, QToolTip, QWidget

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.figures.geometry import Metrics, Point, Rect
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.figures.keys import is_pick, place_after
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import as_tooltip, show_token_tip, token_facts

MARGIN = 10


@dataclass(frozen=True)
class Spot:
    box: QRectF  # in the widget's pixels
    token: int
    text: str


def metrics_of(font: QFont) -> Metrics:
    metrics = QFontMetrics(font)
    return Metrics(metrics.horizontalAdvance, metrics.height())


def draw_lines(painter: QPainter, lines: list[list[Point]]) -> None:
    for points in lines:
        painter.drawPolyline([QPointF(*point) for point in points])


class Pickable(QWidget):
    """It is laid out and painted in units that know nothing of the zoom or the margin."""

    token_clicked = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name, mouseTracking=True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the focus in the editor
        self._tokenizer: Tokenizer | None = None
        self._focused = 0  # among the spots

    def spots(self) -> list[Spot]:
        raise NotImplementedError

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.scale(theme.zoom(), theme.zoom())
            painter.translate(MARGIN, MARGIN)
            self._paint(painter, colours)
            if self.hasFocus() and (spots := self.spots()):
                painter.resetTransform()
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(colours.ink, 2))
                painter.drawRoundedRect(
                    spots[min(self._focused, len(spots) - 1)].box.adjusted(-2, -2, 2, 2), 4, 4
                )

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        is_over = self._spot_at(event.position())
        self.setCursor(Qt.CursorShape.PointingHandCursor if is_over else Qt.CursorShape.ArrowCursor)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (spot := self._spot_at(event.position())):
            self._pick(spot)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        spots = self.spots()
        current = min(self._focused, len(spots) - 1)
        if spots and is_pick(event):
            QToolTip.hideText()
            self._pick(spots[current])
        elif spots and (place := place_after(event, current, 0, len(spots) - 1)) is not None:
            self._focused = place
            self._announce(spots[place])
            self.update()
        else:
            super().keyPressEvent(event)

    @guarded_returning(False)
    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        spot = self._spot_at(QPointF(event.pos()))
        show_token_tip(event, self, self._tokenizer, spot.token if spot else None)
        return True

    def _paint(self, painter: QPainter, colours: theme.Theme) -> None:
        raise NotImplementedError

    def _pick(self, spot: Spot) -> None:
        self.token_clicked.emit(spot.token)

    def _spot_at(self, point: QPointF) -> Spot | None:
        return next((spot for spot in self.spots() if spot.box.contains(point)), None)

    def _in_pixels(self, box: Rect) -> QRectF:
        return QRectF(*(theme.zoom() * each for each in (box.left + MARGIN, box.top + MARGIN, *box[2:])))

    def _hold(self, size: Point | None) -> None:
        """A drawing of this size, or none."""
        width, height = (round((each + 2 * MARGIN) * theme.zoom()) for each in size) if size else (0, 0)
        self.setFixedSize(width, height)
        self.setEnabled(bool(size))  # or Tab would stop at nothing
        self.update()

    def _announce(self, spot: Spot) -> None:
        """What pointing at it would show."""
        assert self._tokenizer
        page = self.parentWidget()
        if page and (viewport := page.parentWidget()) and isinstance(card := viewport.parent(), QScrollArea):
            centre = self.mapTo(page, spot.box.center().toPoint())
            card.ensureVisible(centre.x(), centre.y())
        facts = token_facts(self._tokenizer, spot.token)
        self.setAccessibleDescription(", ".join(facts))
        QToolTip.showText(self.mapToGlobal(spot.box.bottomRight().toPoint()), as_tooltip(*facts), self)
