"""Runs a model over a long text: a stride at a time, or once for each distinct piece."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.packed import Ints, Packed, bounds_of, concatenated, strides
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.encoding.text_ids import PieceBatch, write_ids
from bpe_explorer.core.models.model import Model, ModelRun
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.pipeline.streaming import scan_in_strides
from bpe_explorer.core.trace import NEVER, PIECE_EDGE, Replay

_LONG_PIECE = 16  # bytes, on average


def is_hardly_cut(pieces: Pieces) -> bool:
    """Llama 2 and Gemma, for example, take a whole text or line as one piece."""
    return len(pieces.data) > _LONG_PIECE * len(pieces.ordinary)


def _sections_of(model: Model, data: bytes, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """These pieces, cut shorter if they are long and that is safe."""
    if len(data) > _LONG_PIECE * len(starts) and model.may_cut:
        return model.sections(data, starts, ends)
    return starts, ends


def run_whole(model: Model, pieces: Packed, placed: bool = False) -> Job[ModelRun]:
    """Every piece, repeated or not. Long ones are run by sections, whose edges are ordinary gaps."""
    if len(pieces.data) <= _LONG_PIECE * len(pieces) or not model.may_cut:
        return (yield from _run_in_strides(model, pieces, placed))
    edges = np.append(model.sections(*pieces.spans)[0], len(pieces.data))
    outcome = yield from _run_in_strides(model, Packed(pieces.data, edges), placed)
    bounds = outcome.bounds[np.searchsorted(edges, pieces.bounds)]
    outcome.replay.closes[outcome.bounds[:-1]] = NEVER
    outcome.replay.closes[bounds[:-1]] = PIECE_EDGE
    return ModelRun(outcome.replay, bounds, outcome.places)


def _run_in_strides(model: Model, pieces: Packed, placed: bool) -> Job[ModelRun]:
    outcomes, places = [], [np.zeros((0, 2), np.int64)]
    for first, stop in strides(pieces.bounds):
        outcomes.append((yield from model.run(pieces.part(first, stop), placed)))
        places.append(outcomes[-1].places + pieces.bounds[first] if placed else places[0])
        yield None
    bounds = bounds_of(concatenated(np.diff(outcome.bounds) for outcome in outcomes))
    return ModelRun(Replay.joined([outcome.replay for outcome in outcomes]), bounds, np.concatenate(places))


def numbered_sections(model: Model, pieces: Pieces, counter: PieceCounter) -> Job[tuple[Ints, Ints]]:
    """Where each section starts, and which of the counter's it is."""
    starts, ends = _sections_of(model, pieces.data, pieces.ordinary.starts, pieces.ordinary.ends)
    numbers = np.empty(len(starts), np.int32)
    for at in range(0, len(starts), STRIDE):
        some = slice(at, at + STRIDE)
        numbers[some] = counter.number(pieces.data, starts[some], ends[some])
        yield None
    return starts, numbers


def ids_of(
    model: Model, pipeline: Pipeline, text: bytes, specials: bool, step: int
) -> Job[NDArray[np.int32]]:
    if pattern := pipeline.only_scanner(specials):
        return (yield from write_ids(model, step, text, _scanned(model, pattern, text)))
    return (yield from ids_of_pieces(model, (yield from pipeline.prepare(text, specials)), step))


def ids_of_pieces(model: Model, pieces: Pieces, step: int) -> Job[NDArray[np.int32]]:
    return write_ids(model, step, pieces.data, _prepared(model, pieces))


def _scanned(model: Model, pattern: str, text: bytes) -> Iterator[PieceBatch]:
    """A stride at a time, so that its pieces are looked up while they are in the processor's cache."""
    for offset, data, starts, ends in scan_in_strides(pattern, text):
        yield PieceBatch(offset, *_sections_of(model, data, starts, ends))


def _prepared(model: Model, pieces: Pieces) -> Iterator[PieceBatch]:
    starts, ends = _sections_of(model, pieces.data, pieces.ordinary.starts, pieces.ordinary.ends)
    added = ~pieces.is_ordinary
    places, tokens = np.searchsorted(starts, pieces.starts[added]), pieces.tokens[added]
    for at in range(0, len(starts) + 1, STRIDE):
        some, among = slice(at, at + STRIDE), slice(*np.searchsorted(places, [at, at + STRIDE]))
        yield PieceBatch(0, starts[some], ends[some], places[among] - at, tokens[among])
