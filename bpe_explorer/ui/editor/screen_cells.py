"""This file finds where each character in view is on screen, so that the editor can paint under it.

What looks like one character may be several code points, such as a letter with its accents, or a flag.
Unicode calls that a *cluster*, and each cluster gets one *cell*. Cells know nothing of tokens, so they are
the same at every step.

Qt calls a paragraph a *block*, and wraps it into *lines*. Its *positions* count UTF-16 units, whereas the
*offsets* in a cell count UTF-8 bytes.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QTextBlock, QTextLayout, QTextLine

from bpe_explorer.core.base import utf8
from bpe_explorer.ui.widgets.true_text_edit import TrueTextEdit, utf16_length

_CLUSTER = regex.compile(r"\X")
# This finds a right-to-left letter, an Arabic digit, or a control that turns the text leftward.
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}\p{Bidi_Class=AN}\u202b\u202e\u2067]")
_SLIVER = 4  # A character that has no width is given this many pixels.
_LINE_END_LETTERS = 1.2  # A line end is given the width of this many letters.


class ScreenCell(NamedTuple):
    """What is drawn as one shape: a character with its marks, or a line end."""

    text: str
    start: int  # The start and the end are byte offsets in the whole text.
    end: int
    box: QRectF  # It is in the coordinates of the editor's viewport.
    leftward: bool  # The character is read from right to left.


@dataclass(slots=True)
class _Extent:
    """Where a cluster is along its line, in pixels."""

    left: float
    width: float
    leftward: bool


def visible_cells(editor: TrueTextEdit) -> list[ScreenCell]:
    """Return the cells of the lines in view, in the order of the text."""
    cells: list[ScreenCell] = []
    line_end_width = editor.fontMetrics().horizontalAdvance("n") * _LINE_END_LETTERS
    offset = None  # This is where the next cell starts, if that is known.
    for block, line, origin in _visible_lines(editor):
        if block.layout().preeditAreaText():  # An input method's unfinished text has no tokens yet.
            offset = None
            continue
        position = block.position() + line.textStart()
        if offset is None:
            offset = editor.offset_of(position)
        text = editor.true_text(position, position + line.textLength())
        clusters, extents = _measure_line(block, line, text, line_end_width)

        block_left = origin.x()
        top = origin.y() + line.y()
        height = line.height()
        for cluster, extent in zip(clusters, extents, strict=True):
            if extent.width < 1:
                box = QRectF(block_left + (extent.left - _SLIVER / 2), top, _SLIVER, height)
            else:
                box = QRectF(block_left + extent.left, top, extent.width, height)
            byte_count = len(cluster) if cluster.isascii() else len(utf8.to_bytes(cluster))
            cells.append(ScreenCell(cluster, offset, offset + byte_count, box, extent.leftward))
            offset += byte_count
    return cells


def _visible_lines(editor: TrueTextEdit) -> Iterator[tuple[QTextBlock, QTextLine, QPointF]]:
    """Yield each line in view, with its block and that block's top left corner in the viewport."""
    bottom = editor.viewport().height()
    block = editor.firstVisibleBlock()
    origin = editor.blockBoundingGeometry(block).translated(editor.contentOffset()).topLeft()
    while block.isValid() and origin.y() < bottom:
        block_height = editor.blockBoundingRect(block).height()  # Asking also makes Qt lay the block out.
        layout = block.layout()
        for number in range(_first_line_reaching(layout, -origin.y()), layout.lineCount()):
            line = layout.lineAt(number)
            if origin.y() + line.y() >= bottom:
                return
            yield block, line, origin
        origin = origin + QPointF(0, block_height)
        block = block.next()


def _first_line_reaching(layout: QTextLayout, y: float) -> int:
    """Return the number of a block's first line that reaches down to `y`. There may be thousands."""
    numbers = range(layout.lineCount())
    return bisect_left(numbers, y, key=lambda number: layout.lineAt(number).rect().bottom())


def _measure_line(
    block: QTextBlock, line: QTextLine, text: str, line_end_width: float
) -> tuple[list[str], list[_Extent]]:
    """Return the clusters of a line's text, and the extent of each. A line end counts as a cluster."""
    clusters = list(text) if text.isascii() else _CLUSTER.findall(text)
    positions: Sequence[int]  # These are the start of each cluster, and then the end of the last.
    if utf16_length(text) == len(clusters):  # This is the usual case, and it is quicker.
        positions = range(line.textStart(), line.textStart() + len(clusters) + 1)
    else:
        positions = list(accumulate(map(utf16_length, clusters), initial=line.textStart()))

    block_is_leftward = block.textDirection() == Qt.LayoutDirection.RightToLeft
    if block_is_leftward or _RIGHT_TO_LEFT.search(text):
        extents = [_extent_of_glyphs(line, start, end) for start, end in pairwise(positions)]
    else:
        edges = _cursor_xs(line, positions)
        extents = [_Extent(left, right - left, False) for left, right in pairwise(edges)]

    ends_block = line.lineNumber() == block.layout().lineCount() - 1
    if ends_block and block.next().isValid():
        clusters.append("\n")
        extents.append(_line_end_extent(line, extents, line_end_width, block_is_leftward))
    return clusters, extents


def _cursor_xs(line: QTextLine, positions: Sequence[int]) -> list[float]:
    # PySide returns the x and the position, though its type stubs say otherwise.
    return [line.cursorToX(position)[0] for position in positions]  # type: ignore[index]


def _extent_of_glyphs(line: QTextLine, start: int, end: int) -> _Extent:
    """Measure a cluster by its glyphs. Where the direction turns, the cursor has two places to be."""
    runs = line.glyphRuns(start, end - start)
    if not runs:
        left, right = sorted(_cursor_xs(line, (start, end)))
        return _Extent(left, right - left, leftward=False)
    boxes = [run.boundingRect() for run in runs]
    left = min(box.left() for box in boxes)
    right = max(box.right() for box in boxes)
    return _Extent(left, right - left, leftward=any(run.isRightToLeft() for run in runs))


def _line_end_extent(line: QTextLine, extents: list[_Extent], width: float, is_leftward: bool) -> _Extent:
    """Place a line end to the right of the line, or to the left if it is read leftward and there is room."""
    line_left = line.naturalTextRect().left()
    if is_leftward and line_left > width:
        leftmost = min([line_left, *(extent.left for extent in extents)])
        return _Extent(leftmost - width, width, leftward=True)
    rightmost = max((extent.left + extent.width for extent in extents), default=line_left)
    return _Extent(rightmost, width, leftward=False)
