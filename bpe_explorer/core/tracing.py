"""Encodes a text and keeps everything: what each stage did, and when each gap closed."""

import numpy as np

from bpe_explorer.core.job import Job
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.packed import Packed
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.running import run_whole
from bpe_explorer.core.trace import NEVER, PIECE_EDGE, Trace


def trace_text(pipeline: Pipeline, model: Model, text: bytes, specials: bool) -> Job[Trace]:
    history = yield from pipeline.history(text, specials)
    pieces = history[-1][1] if history else Pieces.of(Packed.of([text]))
    starts = pieces.ordinary.starts
    ordinary = Packed.cut_from(pieces.data, starts, pieces.ordinary.ends)
    outcome = yield from run_whole(model, ordinary, placed=True)
    replay, bounds = outcome.replay, outcome.bounds
    places = outcome.places + np.repeat(starts - ordinary.bounds[:-1], np.diff(bounds))[:, None]
    yield None
    # An added token is a piece of one symbol.
    added = np.flatnonzero(~pieces.is_ordinary)
    before = bounds[np.searchsorted(starts, pieces.starts[added])]
    places = np.insert(places, before, np.column_stack([pieces.starts[added], pieces.ends[added]]), axis=0)
    return Trace(
        np.insert(replay.symbols, before, pieces.tokens[added]),
        np.insert(replay.closes, before, PIECE_EDGE),
        np.insert(replay.turns, before, NEVER),
        replay.fired,
        replay.made,
        text,
        *pieces.spans_in(None, places[:, 0].copy(), places[:, 1].copy()),
        tuple(history),
        pieces,
        places,
    )
