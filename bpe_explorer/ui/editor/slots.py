"""This file divides the box of each character in view among the symbols that spell it.

A character's box is its *cell*, and one symbol's part of one cell is a *slot*. A cell is divided by bytes:
at the byte level, "é" has two symbols, so it has two slots of half its width. A symbol that stands for
several characters has a slot in each. The editor joins slots into the boxes of tokens.

Where room was made for a `</w>` label, that room is a slot of the word's last symbol. Otherwise a symbol
that stands for no bytes of the text gets a thin slot beside a cell. An end-of-word marker stands after its
cell, and a space that the tokenizer added stands before.

It is all done with whole arrays, as it runs at every key press and every scroll.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.packed import Flags, Ints, bounds_of
from bpe_explorer.core.trace import Trace
from bpe_explorer.ui.editor.screen_cells import ScreenCell

_Floats = NDArray[np.float64]
_THIN_SLOT = 0.27  # A thin slot's width is this much of its height.


@dataclass(frozen=True, eq=False)
class Slots:
    """The slots in view, line by line and from left to right. Each array has an entry for each slot."""

    symbols: Ints  # the index of its symbol in the trace
    cells: Ints  # the index of its cell
    lefts: _Floats
    tops: _Floats
    rights: _Floats
    bottoms: _Floats

    def at(self, indexes: Ints) -> "Slots":
        """Return a copy of the slots at these indexes, in that order."""
        return Slots(
            symbols=self.symbols[indexes],
            cells=self.cells[indexes],
            lefts=self.lefts[indexes],
            tops=self.tops[indexes],
            rights=self.rights[indexes],
            bottoms=self.bottoms[indexes],
        )


@dataclass(frozen=True, eq=False)
class _NearbySymbols:
    """The run of a trace's symbols that touch the cells in view."""

    first: int  # the index in the trace at which the run begins
    starts: Ints  # the byte offsets of each symbol
    ends: Ints
    is_added_space: Flags


def slots_of(cells: list[ScreenCell], trace: Trace) -> Slots:
    cell_starts = np.array([cell.start for cell in cells], np.int64)
    cell_ends = np.array([cell.end for cell in cells], np.int64)
    cell_is_leftward = np.array([cell.leftward for cell in cells], np.bool_)
    cell_corners = np.array([cell.box.getCoords() for cell in cells], np.float64).reshape(-1, 4)
    nearby = _symbols_near(cells, trace)
    first_symbols, slot_counts = _symbols_of_cells(nearby, cell_starts, cell_ends)

    # Cell i has the slots from `bounds[i]` up to `bounds[i + 1]`. The arrays below have an entry per slot.
    bounds = bounds_of(slot_counts)
    cell = np.repeat(np.arange(len(cells)), slot_counts)
    place_in_cell = np.arange(len(cell)) - bounds[cell]
    symbol = first_symbols[cell] + place_in_cell
    start = np.maximum(nearby.starts[symbol], cell_starts[cell])
    end = np.minimum(nearby.ends[symbol], cell_ends[cell])
    byte_count = end - start
    cell_left, top, cell_right, bottom = cell_corners[cell].T
    cell_width = cell_right - cell_left

    # A slot runs from `low` to `high`, where 0 is the edge at which its cell is first read and 1 the other.
    low, high = _shares_of_cells(byte_count, cell, bounds)
    thin_width = np.where(byte_count == 0, _THIN_SLOT * (bottom - top) / cell_width, 0)
    stands_before = nearby.is_added_space[symbol]
    low = np.where(stands_before, low - thin_width, low)
    high = np.where(stands_before, high, high + thin_width)

    is_leftward = cell_is_leftward[cell]
    left = cell_left + np.where(is_leftward, 1 - high, low) * cell_width
    right = cell_left + np.where(is_leftward, 1 - low, high) * cell_width
    slots = Slots(nearby.first + symbol, cell, left, top, right, bottom)
    slots = _with_labels(slots, cells, bounds, has_bytes=byte_count > 0)
    return slots.at(np.lexsort((slots.lefts, slots.tops)))  # This sorts by the top, and then by the left.


def _with_labels(slots: Slots, cells: list[ScreenCell], bounds: Ints, has_bytes: Flags) -> Slots:
    """Give each label's box to the last symbol of its cell. Cell i has `bounds[i]` to `bounds[i + 1]`."""
    boxes = {index: cell.label_box for index, cell in enumerate(cells) if cell.label_box is not None}
    if not boxes:
        return slots
    last_slots = bounds[np.array(list(boxes)) + 1] - 1
    # A marker that is a symbol of its own gives up its thin slot. One that is part of a letter keeps that.
    is_kept = np.ones(len(slots.symbols), np.bool_)
    is_kept[last_slots] = has_bytes[last_slots]
    labelled = slots.at(np.append(np.flatnonzero(is_kept), last_slots))
    labelled.lefts[-len(boxes) :] = [box.left() for box in boxes.values()]
    labelled.rights[-len(boxes) :] = [box.right() for box in boxes.values()]
    return labelled


def _symbols_near(cells: list[ScreenCell], trace: Trace) -> _NearbySymbols:
    first = stop = 0
    if cells:
        first = int(np.searchsorted(trace.ends, cells[0].start))
        stop = int(np.searchsorted(trace.starts, cells[-1].end, "right"))
    starts = trace.starts[first:stop]
    ends = trace.ends[first:stop]
    # An added space has no bytes in the user's text, but has some in the text that the model saw.
    # At the very end of the text there is no cell for it to stand before.
    length_for_model = np.diff(trace.places[first:stop]).ravel()
    is_added_space = (starts == ends) & (length_for_model > 0) & (ends < len(trace.text))
    return _NearbySymbols(first, starts, ends, is_added_space)


def _symbols_of_cells(nearby: _NearbySymbols, cell_starts: Ints, cell_ends: Ints) -> tuple[Ints, Ints]:
    """Return each cell's first symbol, as an index among the nearby ones, and how many symbols it has."""
    # An added space is taken to end one byte later, so that it falls to the cell after it.
    ends = np.where(nearby.is_added_space, nearby.ends + 1, nearby.ends)
    ends = np.maximum.accumulate(ends)  # They must stay in order, to be searched.
    firsts = np.searchsorted(ends, cell_starts, "right")
    # A cell's symbols begin before its end, or else finish by its end, as an end-of-word marker does.
    begun = np.searchsorted(nearby.starts, cell_ends)
    finished = np.searchsorted(ends, cell_ends, "right")
    stops = np.maximum(begun, finished)
    return firsts, np.maximum(0, stops - firsts)


def _shares_of_cells(byte_count: Ints, cell: Ints, bounds: Ints) -> tuple[_Floats, _Floats]:
    """Return how far through its cell each slot begins and ends, from 0 to 1, going by its bytes."""
    running_total = bounds_of(byte_count)
    total_before_cell = running_total[bounds[cell]]
    total_after_cell = running_total[bounds[cell + 1]]
    bytes_in_cell = np.maximum(1, total_after_cell - total_before_cell)
    low = (running_total[:-1] - total_before_cell) / bytes_in_cell
    high = (running_total[1:] - total_before_cell) / bytes_in_cell
    return low, high
