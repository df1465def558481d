"""Runs a model over many pieces, or over very long ones.

Some tokenizers take a whole line or text as one piece. Where the model says that it is safe, such a piece is
cut into sections, between characters that no token holds side by side. Sections are short and repeat often,
so they are much quicker to encode.
"""

from collections.abc import Iterator

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.packed import Ints, Packed, bounds_of, concatenated, strides
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.models.model import Model, ModelRun
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.trace import NEVER, PIECE_EDGE, Replay

_LONG_PIECE = 16  # bytes, on average


def is_hardly_cut(pieces: Pieces) -> bool:
    """Return whether the pieces are far longer than words, as those of Llama 2 and Gemma are."""
    return len(pieces.data) > _LONG_PIECE * len(pieces.ordinary)


def sections_of(model: Model, data: bytes, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Return the starts and ends of the pieces `data[start:end]`, cut shorter if that is useful and safe."""
    if len(data) > _LONG_PIECE * len(starts) and model.may_cut:
        return model.sections(data, starts, ends)
    return starts, ends


def sections_in_strides(model: Model, data: bytes, start: int, end: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield the starts and ends of the sections of the one piece `data[start:end]`, some at a time."""
    stop = start + STRIDE
    while stop < end:
        starts, ends = model.sections(data, np.array([start]), np.array([stop]))
        # The piece goes on after `stop`, which may be inside a character. So a cut near it may be false.
        is_sure = ends <= stop - utf8.LONGEST_CHARACTER
        if is_sure.any():
            yield starts[is_sure], ends[is_sure]
            start = int(ends[is_sure][-1])
        stop += max(STRIDE, stop - start)  # within one very long section, the reach doubles
    yield model.sections(data, np.array([start]), np.array([end]))


def numbered_sections(model: Model, pieces: Pieces, counter: PieceCounter) -> Job[tuple[Ints, Ints]]:
    """Add the sections to the counter. Return where each starts, and its number among the distinct ones."""
    starts, ends = sections_of(model, pieces.data, pieces.ordinary.starts, pieces.ordinary.ends)
    numbers = np.empty(len(starts), np.int32)
    for first in range(0, len(starts), STRIDE):
        some = slice(first, first + STRIDE)
        numbers[some] = counter.number(pieces.data, starts[some], ends[some])
        yield None
    return starts, numbers


def run_whole(model: Model, pieces: Packed, placed: bool = False) -> Job[ModelRun]:
    """Return what `model.run` would, but with pauses, however many and however long the pieces are."""
    if len(pieces.data) <= _LONG_PIECE * len(pieces) or not model.may_cut:
        return (yield from _run_in_strides(model, pieces, placed))
    section_starts, _ = model.sections(*pieces.spans)
    sections = Packed(pieces.data, np.append(section_starts, len(pieces.data)))
    run = yield from _run_in_strides(model, sections, placed)
    # The model took each section for a piece. But the edge of a section is just a gap that never closes.
    piece_bounds = run.bounds[np.searchsorted(sections.bounds, pieces.bounds)]
    run.replay.closes[run.bounds[:-1]] = NEVER
    run.replay.closes[piece_bounds[:-1]] = PIECE_EDGE
    return ModelRun(run.replay, piece_bounds, run.places)


def _run_in_strides(model: Model, pieces: Packed, placed: bool) -> Job[ModelRun]:
    """Run the model on a few milliseconds' worth of pieces at a time, and put the results together."""
    runs = []
    places = [np.zeros((0, 2), np.int64)]
    for first, stop in strides(pieces.bounds):
        run = yield from model.run(pieces.part(first, stop), placed)
        runs.append(run)
        if placed:
            places.append(run.places + pieces.bounds[first])
        yield None
    symbols_in_piece = concatenated(np.diff(run.bounds) for run in runs)
    replay = Replay.joined([run.replay for run in runs])
    return ModelRun(replay, bounds_of(symbols_in_piece), np.concatenate(places))
