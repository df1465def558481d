"""Encodes a text and keeps everything: what each stage did, and when each gap closed."""

import numpy as np

from bpe_explorer.core.job import Job
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.packed import Packed
from bpe_explorer.core.piece_cache import run_in_strides, sections_of
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.trace import NEVER, PIECE_EDGE, Trace


def trace_text(pipeline: Pipeline, model: Model, text: bytes, specials: bool) -> Job[Trace]:
    history = yield from pipeline.history(text, specials)
    pieces = history[-1][1] if history else Pieces.of(Packed.of([text]))
    starts, ends = sections_of(model, pieces)
    sections = Packed.cut_from(pieces.data, starts, ends)
    outcome = yield from run_in_strides(model, sections, placed=True)
    replay, bounds = outcome.replay, outcome.bounds
    places = outcome.places + np.repeat(starts - sections.bounds[:-1], np.diff(bounds))[:, None]
    if len(starts) > len(pieces.ordinary):  # an edge between sections is a gap like any other
        replay.closes[bounds[:-1][~np.isin(starts, pieces.starts)]] = NEVER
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
