"""The bar at the top of the Costs section, which divides the text's tokens among their causes."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import draw_box

# These are in pixels, before the zoom.
_HEIGHT = 56
_MARGIN = 10
_BAR_HEIGHT = 20
_GAP_BETWEEN_PARTS = 1
_ROOM_FOR_PERCENTAGE = 34
_SWATCH_TOP = 40
_SWATCH_SIZE = 12
_LEGEND_BASELINE = 51
_LEGEND_TEXT_OFFSET = 17
_GAP_IN_LEGEND = 17


class StackedBar(QWidget):
    """One bar of coloured parts, with a legend under it."""

    def __init__(self) -> None:
        super().__init__(accessibleName="The text's tokens, by cause")
        self.parts: dict[str, int] = {}

    def show_parts(self, tokens_by_cause: dict[str, int]) -> None:
        self.parts = tokens_by_cause
        self.show()
        self.update()

    @guarded_returning(QSize())
    def minimumSizeHint(self) -> QSize:
        return QSize(0, theme.scaled(_HEIGHT))

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.scale(theme.zoom(), theme.zoom())
            painter.setFont(theme.window_font(zoomed=False))
            painter.setPen(colours.ink)
            self._paint_bar(painter, colours)
            self._paint_legend(painter, colours)

    def _paint_bar(self, painter: QPainter, colours: theme.Theme) -> None:
        total = max(1, sum(self.parts.values()))
        room = self.width() / theme.zoom() - 2 * _MARGIN
        left = _MARGIN
        for count, colour in zip(self.parts.values(), colours.tokens, strict=False):
            width = round(room * count / total)
            box = QRectF(left, _MARGIN, width - _GAP_BETWEEN_PARTS, _BAR_HEIGHT)
            if count:
                draw_box(painter, box, colour)
            if box.width() > _ROOM_FOR_PERCENTAGE:
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"{count / total:.0%}")
            left += width

    def _paint_legend(self, painter: QPainter, colours: theme.Theme) -> None:
        left = _MARGIN
        sign = ""  # Each part after the first is shown as an addition to it.
        for (cause, count), colour in zip(self.parts.items(), colours.tokens, strict=False):
            text = f"{cause.capitalize()} {sign}{count:,}"
            draw_box(painter, QRectF(left, _SWATCH_TOP, _SWATCH_SIZE, _SWATCH_SIZE), colour)
            painter.drawText(left + _LEGEND_TEXT_OFFSET, _LEGEND_BASELINE, text)
            left += _LEGEND_TEXT_OFFSET + painter.fontMetrics().horizontalAdvance(text) + _GAP_IN_LEGEND
            sign = "+"
