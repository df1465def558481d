"""Encodes a text and keeps everything, as a `Trace`.

A trace holds what each stage of the pipeline did to the text, and the step at which each gap between two
symbols closes. The editor and the explanations read all that they show from it.
"""

from dataclasses import replace

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.encoding.sections import run_whole
from bpe_explorer.core.models.model import Model, SecondPass
from bpe_explorer.core.pipeline.pieces import Pieces, Stage
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.trace import NEVER, PIECE_EDGE, Replay, Trace

StageHistory = tuple[tuple[Stage, Pieces], ...]  # each stage, with the text as that stage left it


def trace_text(pipeline: Pipeline, model: Model, text: bytes, specials: bool) -> Job[Trace]:
    """Return the trace of a text. `specials` recognises special tokens in it."""
    return (yield from trace_documents(pipeline, model, Pieces.of_text(text), specials))


def trace_documents(pipeline: Pipeline, model: Model, documents: Pieces, specials: bool) -> Job[Trace]:
    """Return one trace of several documents in one text. Each is encoded as if it stood alone."""
    history, pieces = yield from run_pipeline(pipeline, documents, specials)
    replay, places = yield from replay_pieces(model, pieces)
    trace = trace_of(documents.data, history, pieces, replay, places)
    if model.second_pass:
        return (yield from _with_second_pass(model.second_pass, trace))
    return trace


def run_pipeline(pipeline: Pipeline, documents: Pieces, specials: bool) -> Job[tuple[StageHistory, Pieces]]:
    """Return what each stage did, and the pieces that the model is to be given."""
    history = yield from pipeline.history(documents, specials)
    if not history:
        return (), documents
    _, pieces = history[-1]
    return tuple(history), pieces


def replay_pieces(model: Model, pieces: Pieces) -> Job[tuple[Replay, Ints]]:
    """Return the model's replay of the pieces, and a row of start and end in their data for each symbol."""
    starts = pieces.ordinary.starts
    ordinary = Packed.cut_from(pieces.data, starts, pieces.ordinary.ends)
    run = yield from run_whole(model, ordinary, placed=True)
    # The model saw the ordinary pieces side by side, so its places are moved to where the pieces really are.
    shifts = np.repeat(starts - ordinary.bounds[:-1], np.diff(run.bounds))
    places = run.places + shifts[:, np.newaxis]
    yield None
    added = np.flatnonzero(~pieces.is_ordinary)
    if not len(added):
        return run.replay, places

    # An added token goes in as a piece of one symbol.
    before = run.bounds[np.searchsorted(starts, pieces.starts[added])]
    replay = replace(
        run.replay,
        symbols=np.insert(run.replay.symbols, before, pieces.tokens[added]),
        closes=np.insert(run.replay.closes, before, PIECE_EDGE),
        turns=np.insert(run.replay.turns, before, NEVER),
    )
    added_places = np.column_stack([pieces.starts[added], pieces.ends[added]])
    return replay, np.insert(places, before, added_places, axis=0)


def trace_of(text: bytes, history: StageHistory, pieces: Pieces, replay: Replay, places: Ints) -> Trace:
    """Put a trace together, and find where each symbol stands in the original text."""
    starts_in_pieces, ends_in_pieces = places.T
    starts, ends = pieces.spans_in(None, starts_in_pieces.copy(), ends_in_pieces.copy())
    return Trace(
        symbols=replay.symbols,
        closes=replay.closes,
        turns=replay.turns,
        fired=replay.fired,
        made=replay.made,
        text=text,
        starts=starts,
        ends=ends,
        history=history,
        pieces=pieces,
        places=places,
    )


def _with_second_pass(second_pass: SecondPass, trace: Trace) -> Job[Trace]:
    """Add the joins of the second pass. A piece's edge that it closes becomes a gap like any other."""
    first_symbols, ids = trace.tokens_at(NEVER - 1)
    opens_piece = trace.closes[first_symbols] == PIECE_EDGE
    opens_text = np.searchsorted(trace.starts[first_symbols], trace.pieces.text_starts)
    outer = yield from second_pass.join_pieces(ids, opens_piece, opens_text)
    is_joined = outer.closes < NEVER
    gaps = first_symbols[is_joined]
    trace.closes[gaps] = outer.closes[is_joined]
    trace.turns[gaps] = outer.turns[is_joined] + len(trace.made)
    return replace(trace, fired=np.append(trace.fired, outer.fired), made=np.append(trace.made, outer.made))
