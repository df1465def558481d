"""The marks in the editor where a context is full, and the key that says whose they are."""

from PySide6.QtCore import QEvent, QObject, QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from bpe_explorer.ui.editor.geometry import ScreenCell
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import as_tooltip, isolated

_SIDE, _EDGE = 14, 4
_WRAPPED = Qt.TextFlag.TextWordWrap


def paint_cut_offs(painter: QPainter, cells: list[ScreenCell], marks: dict[int, str], room: int) -> None:
    """A bracket that opens on the text that is lost. What fits in none of the contexts is veiled."""
    colours, last = theme.current(), max(marks)
    veil = colours.surface.toRgb()
    veil.setAlpha(150)
    for lost in (each for each in cells if each.start >= last):
        painter.fillRect(lost.box, veil)
    for offset in marks:
        if cell := next((cell for cell in cells if cell.start <= offset < cell.end), None):
            box = cell.box
            x = min(room - 1, round(box.right() if cell.leftward else box.left()))
            painter.fillRect(QRectF(x - 1, box.top(), 2, box.height()), colours.selected)
            for y in (box.top(), box.bottom() - 2):
                painter.fillRect(QRectF(x - 6 * cell.leftward, y, 6, 2), colours.selected)


class CutOffKey(QWidget):
    """It takes its room from the foot of the editor, so that it covers no text."""

    def __init__(self, editor: QPlainTextEdit) -> None:
        super().__init__(editor)
        self._editor = editor
        self.text = ""
        self.setFont(theme.small_font())
        self.hide()
        editor.installEventFilter(self)

    def show_names(self, names: list[list[str]]) -> None:
        """Of the rows at each mark, in the order of the text."""
        marks = [" and ".join(map(isolated, each)) for each in names]
        lead = "Cut off at the marks, in order: " if marks[1:] else "Cut off at the mark: "
        self.text = (lead + "; ".join(marks)) * bool(marks)
        self.setAccessibleName(self.text)
        self.setToolTip(as_tooltip(*marks))
        self._place()
        self.update()

    @guarded_returning(False)
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.fillRect(0, 0, self.width(), 1, colours.line)
            painter.setPen(colours.selected)
            painter.drawText(self.rect().adjusted(_SIDE, _EDGE, -_SIDE, -_EDGE), _WRAPPED, self.text)

    def _place(self) -> None:
        inside, metrics = self._editor.contentsRect(), self.fontMetrics()
        wanted = metrics.boundingRect(QRect(0, 0, inside.width() - 2 * _SIDE, 0), _WRAPPED, self.text)
        most = max(1, inside.height() // 3 // metrics.lineSpacing()) * metrics.lineSpacing()
        height = (min(wanted.height(), most) + 2 * _EDGE) * bool(self.text)
        if height != self._editor.viewportMargins().bottom():
            self._editor.setViewportMargins(0, 0, 0, height)
        self.setGeometry(inside.left(), inside.bottom() + 1 - height, inside.width(), height)
        self.setVisible(bool(height))
