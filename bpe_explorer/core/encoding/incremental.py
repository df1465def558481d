"""After an edit: the trace of the text near it at once, then the whole without running the rest again."""

from dataclasses import dataclass, replace

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags
from bpe_explorer.core.encoding.full_trace import placed_replay, prepared, trace_of, trace_text
from bpe_explorer.core.models.boundless import Boundless
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.trace import NEVER, PIECE_EDGE, Replay, Trace

_MARGIN = 500  # bytes; near its ends, a part of a text may have other tokens than it has in the whole


@dataclass(frozen=True, eq=False)
class Glimpse:
    """The trace of a part of a text, with its offsets in the whole. It is for drawing, and soon replaced."""

    trace: Trace
    tokens_before: int
    start: int  # of the bytes that it is good for
    end: int


def glimpse_of(
    pipeline: Pipeline, model: Model, text: bytes, specials: bool, earlier: Trace, reach: int
) -> Job[Glimpse]:
    """`reach` bytes on each side of the first that differs from the earlier text."""
    edit = _shared_start(text, earlier.text)
    first = earlier.final_token_around(earlier.symbol_at(edit - reach - 2 * _MARGIN))[0]
    start, end = int(earlier.starts[first]) * (first > 0), min(len(text), edit + reach + _MARGIN)
    part = yield from trace_text(pipeline, model, text[start:end], specials)
    part = replace(part, text=text, starts=part.starts + start, ends=part.ends + start)
    # Tokens are counted up to a place that is past the margin and before the edit.
    safe = (start + _MARGIN) * (start > 0)
    theirs, ours = (
        int(np.count_nonzero(each.closes[: np.searchsorted(each.starts, safe)] >= NEVER))
        for each in (earlier, part)
    )
    return Glimpse(part, theirs - ours, safe, end - _MARGIN * (end < len(text)))


def retrace(pipeline: Pipeline, model: Model, text: bytes, specials: bool, earlier: Trace) -> Job[Trace]:
    """As `trace_text`, given this model's trace of another text.

    The pipeline runs on all of the text, as an edit may move cuts that are far from it. The model runs only
    on the pieces from the first to the last that differ.
    """
    if isinstance(model, Boundless) or len(earlier.made) > 2 * len(earlier.symbols):
        return (yield from trace_text(pipeline, model, text, specials))
    history, pieces = yield from prepared(pipeline, text, specials)
    old, growth = earlier.pieces, len(pieces.data) - len(earlier.pieces.data)
    head, tail = _shared_pieces(old, pieces)
    changed = slice(head, len(pieces) - tail)
    middle, places = yield from placed_replay(
        model, pieces.cut(pieces.starts[changed], pieces.ends[changed], pieces.tokens[changed])
    )
    edges = np.append(np.flatnonzero(earlier.closes == PIECE_EDGE), len(earlier.symbols))
    offsets = [
        old.starts[piece] if piece < len(old) else len(old.data) + 1 for piece in (head, len(old) - tail)
    ]
    first, stop = edges[np.searchsorted(earlier.places[edges[:-1], 0], offsets)].tolist()
    yield None
    parts = earlier.part(0, first), middle, earlier.part(stop, len(earlier.symbols))
    yield None
    replay = Replay.joined(parts)
    yield None
    spliced = np.concatenate([earlier.places[:first], places, earlier.places[stop:]])
    spliced[first + len(places) :] += growth
    yield None
    return trace_of(text, history, pieces, replay, spliced)


def _shared_pieces(old: Pieces, new: Pieces) -> tuple[int, int]:
    """How many are the same in both, from the first on and from the last back."""
    most, growth = min(len(old), len(new)), len(new.data) - len(old.data)

    def alike(olds: slice, news: slice, shift: int) -> Flags:
        same: Flags = (old.starts[olds] + shift == new.starts[news]) & (
            old.ends[olds] + shift == new.ends[news]
        )
        same &= old.tokens[olds] == new.tokens[news]
        return same

    opening = slice(most)
    head = _leading(alike(opening, opening, 0) & (new.ends[opening] <= _shared_start(old.data, new.data)))
    olds, news = slice(len(old) - most + head, None), slice(len(new) - most + head, None)
    unchanged_from = len(new.data) - _shared_start(old.data, new.data, -1)
    return head, _leading((alike(olds, news, growth) & (new.starts[news] >= unchanged_from))[::-1])


def _shared_start(one: bytes, other: bytes, direction: int = 1) -> int:
    size = min(len(one), len(other))
    mine, theirs = (
        np.frombuffer(each, np.uint8, size, (len(each) - size) * (direction < 0)) for each in (one, other)
    )
    return _leading((mine == theirs)[::direction])


def _leading(flags: Flags) -> int:
    """How many are true before the first that is not."""
    return len(flags) if flags.all() else int(flags.argmin())
