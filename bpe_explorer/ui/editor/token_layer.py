"""What is painted under the text: a box for each token, and a mark on each character that has no ink."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import regex
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import Trace
from bpe_explorer.figures.token_colours import colours_of
from bpe_explorer.ui.editor.geometry import ScreenCell, slots_of
from bpe_explorer.ui.state.highlights import Highlights
from bpe_explorer.ui.widgets.chips import draw_outline, hatching, outline_of
from bpe_explorer.ui.widgets.theme import Theme, zoom

_OTHER_SPACE = regex.compile(r"\p{Zs}")
# Joiners and direction marks must stay in the text to shape it; in an emoji their work is plain to see.
_UNSEEN = regex.compile(
    r"^\P{Extended_Pictographic}*?(?![\xad\u200b\u2060\ufeff])\p{Default_Ignorable_Code_Point}"
)


@dataclass(frozen=True, eq=False)
class Boxes:
    """The tokens in view at one step. A token has two boxes where it wraps or changes direction."""

    edges: Ints  # left, top, width, height
    tokens: Ints
    colours: Ints
    shared_cells: Ints  # those that several tokens divide between them


class TokenLayer:
    def __init__(
        self, tokenizer: Tokenizer, trace: Trace, cells: list[ScreenCell], tokens_before: int
    ) -> None:
        """The trace may be of only a part of the text, which comes after so many tokens."""
        self.tokenizer = tokenizer
        self.trace = trace
        self.cells = cells
        self._tokens_before = tokens_before
        self._slots = slots = slots_of(cells, trace)
        self._first = self._stop = 0
        if len(slots.symbols):
            self._first = trace.final_token_around(int(slots.symbols.min()))[0]
            self._stop = trace.final_token_around(int(slots.symbols.max()))[1]

    def hit(self, point: QPointF) -> tuple[int, ScreenCell] | None:
        """The symbol under a point, and its cell."""
        left, top, right, bottom = self._slots.boxes.T
        under = np.flatnonzero(
            (left <= point.x()) & (point.x() < right) & (top <= point.y()) & (point.y() < bottom)
        )
        return (
            (int(self._slots.symbols[under[0]]), self.cells[self._slots.cells[under[0]]])
            if len(under)
            else None
        )

    def boxes_at(self, step: int) -> Boxes:
        slots = self._slots
        if not len(slots.symbols):
            return Boxes(np.zeros((0, 4), int), slots.symbols, slots.symbols, slots.symbols)
        firsts, ids = self.trace.tokens_at(step, self._first, self._stop)
        owners = np.searchsorted(firsts, slots.symbols, "right") - 1
        left, top, right, bottom = np.rint(slots.boxes).astype(int).T
        parts = owners[1:] != owners[:-1]
        opens = np.flatnonzero(np.append(True, parts | (top[1:] != top[:-1]) | (left[1:] > right[:-1] + 2)))
        # The pixel left bare on the right shows a boundary without the help of colour.
        widths = np.maximum.reduceat(right, opens) - left[opens] - 1
        edges = np.column_stack(
            [left[opens], top[opens] + 1, np.maximum(1, widths), (bottom - top)[opens] - 2]
        )
        has_bytes = self.trace.ends[slots.symbols] > self.trace.starts[slots.symbols]
        shared = slots.cells[1:][
            parts & (slots.cells[1:] == slots.cells[:-1]) & has_bytes[1:] & has_bytes[:-1]
        ]
        colours = self._colours[firsts[owners[opens]] - self._first]
        return Boxes(edges, ids[owners[opens]], colours, np.flatnonzero(np.bincount(shared)))

    def paint(self, painter: QPainter, step: int, highlights: Highlights, theme: Theme) -> None:
        boxes = self.boxes_at(step)
        painter.setPen(Qt.PenStyle.NoPen)
        for number, colour in enumerate(theme.tokens):
            painter.setBrush(colour)
            painter.drawRects([QRect(*edges) for edges in boxes.edges[boxes.colours == number].tolist()])
        unknown = boxes.edges[self.tokenizer.model.is_unknown(boxes.tokens)].tolist()
        painter.setBrush(hatching(theme))
        painter.drawRects([QRect(*edges) for edges in unknown])
        for token in {highlights.just_made, highlights.selected}:
            if token is not None and (outline := outline_of(token, highlights, theme)):
                for left, top, width, height in boxes.edges[boxes.tokens == token].tolist():
                    draw_outline(painter, QRectF(left - 1, top - 1, width + 2, height + 2), outline)
        painter.setPen(QPen(theme.ink, 1, Qt.PenStyle.DotLine))
        shared = (self.cells[cell].box for cell in boxes.shared_cells.tolist())
        painter.drawLines(
            [QLineF(box.left(), box.bottom() - 2, box.right() - 1, box.bottom() - 2) for box in shared]
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        dots, strokes = self._marks
        painter.setPen(QPen(theme.muted, 2 * zoom()))
        painter.drawPoints(dots)
        painter.setPen(QPen(theme.muted, zoom()))
        painter.drawLines(strokes)

    @cached_property
    def _colours(self) -> Ints:
        return colours_of(self.trace, self._first, self._stop, self._tokens_before)

    @cached_property
    def _marks(self) -> tuple[list[QPointF], list[QLineF]]:
        dots: list[QPointF] = []
        strokes: list[QLineF] = []
        for cell in self.cells:
            if cell.text == " ":
                dots.append(QPointF(cell.box.center().toPoint()))
            elif _needs_mark(cell.text):
                x, y = round(cell.box.center().x()) - 0.5, round(cell.box.center().y()) + 0.5
                at, by = QPointF(x, y), zoom()
                strokes += [
                    QLineF(at + QPointF(a, b) * by, at + QPointF(c, d) * by) for a, b, c, d in _mark_for(cell)
                ]
        return dots, strokes


@lru_cache(maxsize=4096)
def _needs_mark(cluster: str) -> bool:
    return cluster in ("\n", "\t") or bool(_OTHER_SPACE.fullmatch(cluster) or _UNSEEN.match(cluster))


def _mark_for(cell: ScreenCell) -> list[tuple[float, float, float, float]]:
    """Strokes around the cell's centre, before the zoom."""
    width, height = cell.box.width() / zoom(), cell.box.height() / zoom()
    if cell.text == "\n":
        return [(3, -4, 3, 2), (3, 2, -3, 2), (-3, 2, -1, 0), (-3, 2, -1, 4)]
    if cell.text == "\t":
        reach = max(2, width / 2 - 4)
        return [(-reach, 0, reach, 0), (reach, 0, reach - 3, -3), (reach, 0, reach - 3, 3)]
    if _OTHER_SPACE.fullmatch(cell.text):
        return [(-3, 2, -3, 5), (-3, 5, 3, 5), (3, 5, 3, 2)]
    x, reach = (width / 2 - 1) * (-1 if cell.leftward else 1), height / 2 - 1
    return [(x, -reach, x, reach), (x - 2, -reach, x + 2, -reach)]
