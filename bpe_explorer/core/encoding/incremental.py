"""Keeps a long text's trace up to date while a person types in it.

A trace records the step at which each gap between two symbols closes. After a key, `glimpse_of` traces only
the text near the edit, which is enough to draw it. When typing pauses, `retrace` makes the whole new trace,
and takes the pieces that did not change from the old one.
"""

from dataclasses import dataclass, replace

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags
from bpe_explorer.core.encoding.full_trace import replay_pieces, run_pipeline, trace_of, trace_text
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.trace import NEVER, PIECE_EDGE, Replay, Trace

_MARGIN = 500  # bytes; near its ends, a part of a text may have other tokens than it has in the whole


@dataclass(frozen=True, eq=False)
class Glimpse:
    """The trace of a part of a text, with its offsets in the whole. It is for drawing, and soon replaced."""

    trace: Trace
    tokens_before: int  # in the whole text, before the first token of this part
    start: int  # the glimpse is good for the bytes from here
    end: int  # up to here


def glimpse_of(
    pipeline: Pipeline, model: Model, text: bytes, specials: bool, earlier: Trace, reach: int
) -> Job[Glimpse]:
    """Trace `reach` bytes on each side of the first byte at which `text` differs from the earlier text."""
    edit = _common_prefix(text, earlier.text)
    first_symbol, _ = earlier.final_token_around(earlier.symbol_at(edit - reach - 2 * _MARGIN))
    start = int(earlier.starts[first_symbol]) if first_symbol > 0 else 0
    end = min(len(text), edit + reach + _MARGIN)
    part = yield from trace_text(pipeline, model, text[start:end], specials)
    part = replace(part, text=text, starts=part.starts + start, ends=part.ends + start)

    good_from = start + _MARGIN if start > 0 else 0
    good_until = end - _MARGIN if end < len(text) else end
    # `good_from` is past the margin and before the edit, so both traces have the same tokens there.
    tokens_before = _tokens_before(earlier, good_from) - _tokens_before(part, good_from)
    return Glimpse(part, tokens_before, good_from, good_until)


def retrace(pipeline: Pipeline, model: Model, text: bytes, specials: bool, earlier: Trace) -> Job[Trace]:
    """Return what `trace_text` would, given the same model's trace of an earlier text.

    The pipeline runs on all of the text, as an edit may move cuts that are far from it. The model runs only
    on the pieces from the first that differs to the last that differs.
    """
    # Splicing leaves unused joins behind, so now and then the trace is made afresh.
    is_bloated = len(earlier.made) > 2 * len(earlier.symbols)
    if model.second_pass or is_bloated:
        return (yield from trace_text(pipeline, model, text, specials))

    history, pieces = yield from run_pipeline(pipeline, Pieces.of_text(text), specials)
    same_before = _same_pieces_at_start(earlier.pieces, pieces)
    same_after = _same_pieces_at_end(earlier.pieces, pieces, same_before)
    changed = slice(same_before, len(pieces) - same_after)
    changed_pieces = pieces.cut(pieces.starts[changed], pieces.ends[changed], pieces.tokens[changed])
    middle, middle_places = yield from replay_pieces(model, changed_pieces)

    first, stop = _symbols_of_pieces(earlier, same_before, len(earlier.pieces) - same_after)
    yield None
    parts = [earlier.part(0, first), middle, earlier.part(stop, len(earlier.symbols))]
    yield None
    replay = Replay.joined(parts)
    yield None
    places = np.concatenate([earlier.places[:first], middle_places, earlier.places[stop:]])
    places[first + len(middle_places) :] += len(pieces.data) - len(earlier.pieces.data)
    yield None
    return trace_of(text, history, pieces, replay, places)


def _tokens_before(trace: Trace, offset: int) -> int:
    """Count the tokens of the last step that start before this byte."""
    symbols = np.searchsorted(trace.starts, offset)
    return int(np.count_nonzero(trace.closes[:symbols] >= NEVER))


def _symbols_of_pieces(trace: Trace, first_piece: int, stop_piece: int) -> tuple[int, int]:
    """Return the range of the symbols that spell this range of the trace's pieces."""
    pieces = trace.pieces
    past_the_end = len(pieces.data) + 1
    offsets = []
    for piece in (first_piece, stop_piece):
        offsets.append(pieces.starts[piece] if piece < len(pieces) else past_the_end)
    # A piece may have no symbols at all, so pieces are found by their offsets, and not by counting edges.
    edges = np.flatnonzero(trace.closes == PIECE_EDGE)
    edge_offsets, _ = trace.places[edges].T
    first, stop = np.append(edges, len(trace.symbols))[np.searchsorted(edge_offsets, offsets)].tolist()
    return first, stop


def _same_pieces_at_start(old: Pieces, new: Pieces) -> int:
    """Count the pieces from the first on that have the same place, bytes and id in both texts."""
    count = min(len(old), len(new))
    is_same = new.ends[:count] <= _common_prefix(old.data, new.data)
    is_same &= old.starts[:count] == new.starts[:count]
    is_same &= old.ends[:count] == new.ends[:count]
    is_same &= old.tokens[:count] == new.tokens[:count]
    return _count_leading(is_same)


def _same_pieces_at_end(old: Pieces, new: Pieces, same_at_start: int) -> int:
    """Count the pieces from the last back that the edit only shifted, without counting any piece twice."""
    count = min(len(old), len(new)) - same_at_start
    last_old = slice(len(old) - count, None)
    last_new = slice(len(new) - count, None)
    growth = len(new.data) - len(old.data)
    is_same = new.starts[last_new] >= len(new.data) - _common_suffix(old.data, new.data)
    is_same &= old.starts[last_old] + growth == new.starts[last_new]
    is_same &= old.ends[last_old] + growth == new.ends[last_new]
    is_same &= old.tokens[last_old] == new.tokens[last_new]
    return _count_leading(is_same[::-1])


def _common_prefix(one: bytes, other: bytes) -> int:
    """Count the bytes at the start that are the same in both."""
    size = min(len(one), len(other))
    return _count_leading(np.frombuffer(one, np.uint8, size) == np.frombuffer(other, np.uint8, size))


def _common_suffix(one: bytes, other: bytes) -> int:
    """Count the bytes at the end that are the same in both."""
    size = min(len(one), len(other))
    end_of_one = np.frombuffer(one, np.uint8, size, offset=len(one) - size)
    end_of_other = np.frombuffer(other, np.uint8, size, offset=len(other) - size)
    return _count_leading((end_of_one == end_of_other)[::-1])


def _count_leading(flags: Flags) -> int:
    """Count the true flags before the first false one."""
    return len(flags) if flags.all() else int(flags.argmin())
