"""Encodes a text and keeps everything: what each stage did, and when each gap closed."""

from dataclasses import replace

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.encoding.sections import run_whole
from bpe_explorer.core.models.boundless import Boundless
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.pipeline.pieces import Pieces, Stage
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.trace import NEVER, PIECE_EDGE, Replay, Trace

History = tuple[tuple[Stage, Pieces], ...]


def trace_text(pipeline: Pipeline, model: Model, text: bytes, specials: bool) -> Job[Trace]:
    history, pieces = yield from prepared(pipeline, text, specials)
    trace = trace_of(text, history, pieces, *(yield from placed_replay(model, pieces)))
    return (yield from _with_supermerges(model, trace)) if isinstance(model, Boundless) else trace


def prepared(pipeline: Pipeline, text: bytes, specials: bool) -> Job[tuple[History, Pieces]]:
    history = yield from pipeline.history(text, specials)
    return tuple(history), history[-1][1] if history else Pieces.of(Packed.of([text]))


def placed_replay(model: Model, pieces: Pieces) -> Job[tuple[Replay, Ints]]:
    """With a row of start and end for each symbol, in the pieces' data."""
    starts = pieces.ordinary.starts
    ordinary = Packed.cut_from(pieces.data, starts, pieces.ordinary.ends)
    outcome = yield from run_whole(model, ordinary, placed=True)
    replay, bounds = outcome.replay, outcome.bounds
    places = outcome.places + np.repeat(starts - ordinary.bounds[:-1], np.diff(bounds))[:, None]
    yield None
    if not len(added := np.flatnonzero(~pieces.is_ordinary)):
        return replay, places
    # An added token is a piece of one symbol.
    before = bounds[np.searchsorted(starts, pieces.starts[added])]
    return replace(
        replay,
        symbols=np.insert(replay.symbols, before, pieces.tokens[added]),
        closes=np.insert(replay.closes, before, PIECE_EDGE),
        turns=np.insert(replay.turns, before, NEVER),
    ), np.insert(places, before, np.column_stack([pieces.starts[added], pieces.ends[added]]), axis=0)


def trace_of(text: bytes, history: History, pieces: Pieces, replay: Replay, places: Ints) -> Trace:
    columns = replay.symbols, replay.closes, replay.turns, replay.fired, replay.made
    starts, ends = pieces.spans_in(None, places[:, 0].copy(), places[:, 1].copy())
    return Trace(*columns, text, starts, ends, history, pieces, places)


def _with_supermerges(model: Boundless, trace: Trace) -> Job[Trace]:
    """The edge of a piece that they close becomes a gap like any other."""
    firsts, ids = trace.tokens_at(NEVER - 1)
    outer = yield from model.join_pieces(ids, trace.closes[firsts] == PIECE_EDGE, firsts[:0])
    joined = outer.closes < NEVER
    trace.closes[firsts[joined]] = outer.closes[joined]
    trace.turns[firsts[joined]] = outer.turns[joined] + len(trace.made)
    return replace(trace, fired=np.append(trace.fired, outer.fired), made=np.append(trace.made, outer.made))
