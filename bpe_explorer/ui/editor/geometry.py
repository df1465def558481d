"""Where each symbol is on screen, for the lines in view. It is the same at every step."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QTextBlock, QTextLine

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.packed import Ints, bounds_of
from bpe_explorer.core.trace import Trace
from bpe_explorer.ui.widgets.true_text_edit import TrueTextEdit, utf16_length

_CLUSTER = regex.compile(r"\X")
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}\p{Bidi_Class=AN}\u202b\u202e\u2067]")
_SLIVER = 4  # pixels given to a character that has no width


class ScreenCell(NamedTuple):
    """What is drawn as one shape: a character with its marks, or a line end."""

    text: str
    start: int  # in bytes
    end: int
    box: QRectF
    leftward: bool


@dataclass(frozen=True, eq=False)
class Slots:
    """A row for each symbol's share of a cell, in the order they stand on screen."""

    symbols: Ints
    cells: Ints
    boxes: NDArray[np.float64]  # left, top, right, bottom


def visible_cells(editor: TrueTextEdit) -> list[ScreenCell]:
    cells: list[ScreenCell] = []
    newline_width = editor.fontMetrics().horizontalAdvance("n") * 1.2
    offset = None
    for block, line, origin in _visible_lines(editor):
        if block.layout().preeditAreaText():  # an input method's unfinished text has no tokens yet
            offset = None
            continue
        position = block.position() + line.textStart()
        offset = editor.offset_of(position) if offset is None else offset
        text = editor.true_text(position, position + line.textLength())
        clusters = list(text) if text.isascii() else _CLUSTER.findall(text)
        mixed = block.textDirection() == Qt.LayoutDirection.RightToLeft or bool(_RIGHT_TO_LEFT.search(text))
        spans = _bidirectional_spans(line, clusters) if mixed else _spans(line, clusters)
        if line.lineNumber() == block.layout().lineCount() - 1 and block.next().isValid():
            clusters.append("\n")
            edge = line.naturalTextRect()
            if block.textDirection() == Qt.LayoutDirection.RightToLeft and edge.left() > newline_width:
                spans.append(
                    (min([edge.left(), *(span[0] for span in spans)]) - newline_width, newline_width, True)
                )
            else:
                spans.append(
                    (max((span[0] + span[1] for span in spans), default=edge.left()), newline_width, False)
                )
        left, top, height = origin.x(), origin.y() + line.y(), line.height()
        for cluster, (x, width, leftward) in zip(clusters, spans, strict=True):
            if width < 1:
                x, width = x - _SLIVER / 2, _SLIVER
            end = offset + (1 if cluster < "\x80" and len(cluster) == 1 else len(utf8.to_bytes(cluster)))
            cells.append(ScreenCell(cluster, offset, end, QRectF(left + x, top, width, height), leftward))
            offset = end
    return cells


def slots_of(cells: list[ScreenCell], trace: Trace) -> Slots:
    """A cell is shared out among its symbols by their bytes.

    One with none is a sliver beside it: an end-of-word marker after it, and an added space before.
    """
    spans = np.array([(cell.start, cell.end) for cell in cells], np.int64).reshape(-1, 2)
    boxes = np.array([cell.box.getCoords() for cell in cells], np.float64).reshape(-1, 4)
    leftward = np.array([cell.leftward for cell in cells], np.bool_)
    offset = int(np.searchsorted(trace.ends, spans[0, 0])) if cells else 0
    in_view = slice(offset, np.searchsorted(trace.starts, spans[-1, 1], "right") if cells else 0)
    starts, ends = trace.starts[in_view], trace.ends[in_view]
    leads = (starts == ends) & (np.diff(trace.places[in_view]).ravel() > 0) & (ends < len(trace.text))
    reaches = np.maximum.accumulate(ends + leads)
    firsts = np.searchsorted(reaches, spans[:, 0], "right")
    stops = np.maximum(np.searchsorted(starts, spans[:, 1]), np.searchsorted(reaches, spans[:, 1], "right"))
    counts = np.maximum(firsts, stops) - firsts
    bounds, owners = bounds_of(counts), np.repeat(np.arange(len(cells)), counts)
    symbols = np.arange(bounds[-1]) + (firsts - bounds[:-1])[owners]
    boxes = boxes[owners]
    shares = np.minimum(ends[symbols], spans[owners, 1]) - np.maximum(starts[symbols], spans[owners, 0])
    sums = bounds_of(shares)
    before, whole = sums[bounds[owners]], np.maximum(1, np.diff(sums[bounds]))[owners]
    low, high = (sums[:-1] - before) / whole, (sums[1:] - before) / whole
    width = boxes[:, 2] - boxes[:, 0]
    sliver = np.where(shares, 0, 0.27 * (boxes[:, 3] - boxes[:, 1]) / width)
    low, high = low - sliver * leads[symbols], high + sliver * ~leads[symbols]
    symbols += offset
    low, high = np.where(leftward[owners], (1 - high, 1 - low), (low, high))
    boxes[:, 0], boxes[:, 2] = boxes[:, 0] + low * width, boxes[:, 0] + high * width
    order = np.lexsort((boxes[:, 0], boxes[:, 1]))
    return Slots(symbols[order], owners[order], boxes[order])


def _visible_lines(editor: TrueTextEdit) -> Iterator[tuple[QTextBlock, QTextLine, QPointF]]:
    bottom, block = editor.viewport().height(), editor.firstVisibleBlock()
    origin = editor.blockBoundingGeometry(block).translated(editor.contentOffset()).topLeft()
    while block.isValid() and origin.y() < bottom:
        height, layout = editor.blockBoundingRect(block).height(), block.layout()
        # One paragraph can be thousands of lines long.
        tops = range(layout.lineCount())
        first = bisect_left(tops, -origin.y(), key=lambda number: layout.lineAt(number).rect().bottom())
        for line in map(layout.lineAt, tops[first:]):
            if origin.y() + line.y() >= bottom:
                return
            yield block, line, origin
        origin, block = origin + QPointF(0, height), block.next()


def _positions(line: QTextLine, clusters: list[str]) -> list[int]:
    lengths = (
        1 if len(cluster) == 1 and cluster < "\U00010000" else utf16_length(cluster) for cluster in clusters
    )
    return list(accumulate(lengths, initial=line.textStart()))


def _spans(line: QTextLine, clusters: list[str]) -> list[tuple[float, float, bool]]:
    """Each cluster's left edge, its width, and whether it is read leftward."""
    edges = [line.cursorToX(position)[0] for position in _positions(line, clusters)]  # type: ignore[index]
    return [(left, right - left, False) for left, right in pairwise(edges)]


def _bidirectional_spans(line: QTextLine, clusters: list[str]) -> list[tuple[float, float, bool]]:
    """Where the direction turns, a cursor position has two places, so the glyphs are asked instead."""
    spans = []
    positions = _positions(line, clusters)
    for start, end in pairwise(positions):
        runs = line.glyphRuns(start, end - start)
        boxes = [run.boundingRect() for run in runs]
        if boxes:
            left, right = min(box.left() for box in boxes), max(box.right() for box in boxes)
        else:
            left, right = sorted(line.cursorToX(position)[0] for position in (start, end))  # type: ignore[index]
        spans.append((left, right - left, any(run.isRightToLeft() for run in runs)))
    return spans
