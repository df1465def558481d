"""This file paints what lies under the editor's text: a coloured box for each token in view.

A *cell* is the box of one character on screen, and a *slot* is one symbol's part of a cell. Both are the
same at every step. At each step, the slots of a token that stand side by side are joined into one box.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QPainter, QPen

from bpe_explorer.core.base.packed import Flags, Ints
from bpe_explorer.core.trace import NEVER
from bpe_explorer.figures.token_colours import colours_of
from bpe_explorer.ui.editor.blank_marks import BlankMarks
from bpe_explorer.ui.editor.end_labels import EndLabels
from bpe_explorer.ui.editor.screen_cells import ScreenCell
from bpe_explorer.ui.editor.slots import slots_of
from bpe_explorer.ui.editor.text_tokens import TextTokens
from bpe_explorer.ui.state.highlights import ChosenPair, Highlights
from bpe_explorer.ui.widgets.chips import draw_outline, draw_pair_mark, hatching, outline_of
from bpe_explorer.ui.widgets.theme import Theme

# These are in pixels.
_BARE_EDGE = 1  # It is left above, below and to the right of a box, to show a boundary even without colour.
_WIDEST_GAP_IN_BOX = 2  # Two slots of a token that are further apart get a box each.
_UNDERLINE_RISE = 2

_NO_RUN = -1


@dataclass(frozen=True, eq=False)
class Boxes:
    """The boxes in view at one step. A token has two boxes where it wraps or changes direction."""

    edges: Ints  # a row for each box: left, top, width, height
    tokens: Ints  # the id of each box's token
    colours: Ints  # the number of each box's colour
    shared_cells: Ints  # the indexes of the cells that are divided between several tokens


class SymbolInCell(NamedTuple):
    """What is under a point of the editor."""

    symbol: int  # its index in the trace
    cell: ScreenCell


class TokenLayer:
    """The tokens of one trace under one screenful of cells. It can paint them at any step."""

    def __init__(self, tokens: TextTokens, cells: list[ScreenCell], font: QFont) -> None:
        trace = tokens.trace
        self.tokenizer = tokens.tokenizer
        self.trace = trace
        self.cells = cells
        self._tokens_before = tokens.tokens_before
        self._font = font
        self._slots = slots_of(cells, trace)
        # The symbols from `_first` up to `_stop` cover the view, and are whole tokens at every step.
        self._first = self._stop = 0
        if len(self._slots.symbols):
            self._first, _ = trace.final_token_around(int(self._slots.symbols.min()))
            _, self._stop = trace.final_token_around(int(self._slots.symbols.max()))

    def hit(self, point: QPointF) -> SymbolInCell | None:
        """Return the symbol under a point, with its cell, or None if there is none."""
        slots = self._slots
        in_column = (slots.lefts <= point.x()) & (point.x() < slots.rights)
        in_line = (slots.tops <= point.y()) & (point.y() < slots.bottoms)
        found = np.flatnonzero(in_column & in_line)
        if len(found) == 0:
            return None
        slot = found[0]
        return SymbolInCell(int(slots.symbols[slot]), self.cells[slots.cells[slot]])

    def boxes_at(self, step: int) -> Boxes:
        if len(self._slots.symbols) == 0:
            nothing = np.zeros(0, int)
            return Boxes(edges=np.zeros((0, 4), int), tokens=nothing, colours=nothing, shared_cells=nothing)
        first_symbols, ids = self.trace.tokens_at(step, self._first, self._stop)
        # A token is given here by its index in those two arrays.
        token_of_slot = np.searchsorted(first_symbols, self._slots.symbols, "right") - 1
        token_changes = token_of_slot[1:] != token_of_slot[:-1]
        first_slots, edges = self._join_slots(token_changes)
        token_of_box = token_of_slot[first_slots]
        return Boxes(
            edges=edges,
            tokens=ids[token_of_box],
            colours=self._symbol_colours[first_symbols[token_of_box] - self._first],
            shared_cells=self._shared_cells(token_changes),
        )

    def paint(self, painter: QPainter, step: int, highlights: Highlights, theme: Theme) -> None:
        boxes = self.boxes_at(step)
        painter.setPen(Qt.PenStyle.NoPen)
        for number, colour in enumerate(theme.tokens):
            _fill(painter, boxes.edges[boxes.colours == number], colour)
        is_unknown = self.tokenizer.model.is_unknown(boxes.tokens)
        _fill(painter, boxes.edges[is_unknown], hatching(theme))
        _outline_highlights(painter, boxes, highlights, theme)
        self._underline_cells(painter, boxes.shared_cells, theme.ink)
        self._blank_marks.paint(painter, theme.muted)
        self._end_labels.paint(painter, theme.ink)

    def boxes_of_pair(self, pair: ChosenPair) -> list[QRectF]:
        """Return a box around each place in view where the pair stood. One that wraps has two."""
        if len(self._slots.symbols) == 0:
            return []
        # The search reaches a token past each end of the view, as a pair may be only half in view.
        first, _ = self.trace.final_token_around(max(0, self._first - 1))
        _, stop = self.trace.final_token_around(min(len(self.trace.symbols) - 1, self._stop))
        # WordPiece's trace is of one step, whose tokens are those after all of the trace's joins.
        step = pair.step if self.tokenizer.model.traces_every_step else NEVER - 1
        firsts, stops = self.trace.runs_of_pair(pair.left, pair.right, step, first, stop)
        # A place may overlap the next, as in "aaa", but never the one after that.
        return self._boxes_of_runs(firsts[0::2], stops[0::2]) + self._boxes_of_runs(firsts[1::2], stops[1::2])

    def paint_pair(self, painter: QPainter, pair: ChosenPair, theme: Theme) -> None:
        for box in self.boxes_of_pair(pair):
            clear_of_letters = box.translated(0, _BARE_EDGE)
            draw_pair_mark(painter, clear_of_letters, theme)

    def _boxes_of_runs(self, firsts: Ints, stops: Ints) -> list[QRectF]:
        """Return the boxes around some runs of symbols, which are in order and do not overlap."""
        begun = np.searchsorted(firsts, self._slots.symbols, "right")
        ended = np.searchsorted(stops, self._slots.symbols, "right")
        run_of_slot = np.where(begun > ended, ended, _NO_RUN)
        first_slots, edges = self._join_slots(run_of_slot[1:] != run_of_slot[:-1])
        is_in_run = run_of_slot[first_slots] != _NO_RUN
        return [QRectF(*row) for row in edges[is_in_run].tolist()]

    def _join_slots(self, token_changes: Flags) -> tuple[Ints, Ints]:
        """Return the first slot of each box, and each box's edges.

        `token_changes[i]` says whether slot i and slot i + 1 are of different tokens.
        """
        lefts, tops, rights, bottoms = self._whole_pixels
        line_changes = tops[1:] != tops[:-1]
        stands_apart = lefts[1:] > rights[:-1] + _WIDEST_GAP_IN_BOX
        starts_box = np.append(True, token_changes | line_changes | stands_apart)
        first_slots = np.flatnonzero(starts_box)

        left = lefts[first_slots]
        right = np.maximum.reduceat(rights, first_slots) - _BARE_EDGE  # This takes each box's greatest.
        top = tops[first_slots] + _BARE_EDGE
        bottom = bottoms[first_slots] - _BARE_EDGE
        width = np.maximum(1, right - left)
        return first_slots, np.column_stack([left, top, width, bottom - top])

    def _shared_cells(self, token_changes: Flags) -> Ints:
        """Return the cells in which one token ends and another begins, where both hold some of its bytes."""
        slots = self._slots
        has_bytes = self.trace.ends[slots.symbols] > self.trace.starts[slots.symbols]
        both_have_bytes = has_bytes[1:] & has_bytes[:-1]
        in_same_cell = slots.cells[1:] == slots.cells[:-1]
        shared = slots.cells[1:][token_changes & in_same_cell & both_have_bytes]
        return np.flatnonzero(np.bincount(shared))  # Each cell is listed once.

    def _underline_cells(self, painter: QPainter, cells: Ints, colour: QColor) -> None:
        lines = []
        for cell in cells.tolist():
            box = self.cells[cell].box
            y = box.bottom() - _UNDERLINE_RISE
            lines.append(QLineF(box.left(), y, box.right() - _BARE_EDGE, y))
        painter.setPen(QPen(colour, 1, Qt.PenStyle.DotLine))
        painter.drawLines(lines)

    @cached_property
    def _whole_pixels(self) -> Ints:
        """The slots' lefts, tops, rights and bottoms, rounded, as four rows."""
        slots = self._slots
        rounded: Ints = np.rint([slots.lefts, slots.tops, slots.rights, slots.bottoms]).astype(int)
        return rounded

    @cached_property
    def _symbol_colours(self) -> Ints:
        """A colour's number for each symbol from `_first` on. A token has that of its first symbol."""
        return colours_of(self.trace, self._first, self._stop, self._tokens_before)

    @cached_property
    def _blank_marks(self) -> BlankMarks:
        return BlankMarks(self.cells)

    @cached_property
    def _end_labels(self) -> EndLabels:
        boxes = [cell.label_box for cell in self.cells if cell.label_box is not None]
        return EndLabels(boxes, self._font)


def _fill(painter: QPainter, edges: Ints, brush: QColor | QBrush) -> None:
    painter.setBrush(brush)
    painter.drawRects([QRect(*row) for row in edges.tolist()])


def _outline_highlights(painter: QPainter, boxes: Boxes, highlights: Highlights, theme: Theme) -> None:
    for token in {highlights.just_made, highlights.selected}:
        if token is None:
            continue
        colour = outline_of(token, highlights, theme)
        assert colour is not None
        for left, top, width, height in boxes.edges[boxes.tokens == token].tolist():
            one_pixel_outside = QRectF(left - 1, top - 1, width + 2, height + 2)
            draw_outline(painter, one_pixel_outside, colour)
