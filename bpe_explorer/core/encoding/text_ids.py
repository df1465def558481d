"""The quickest way from a text to its ids: the model runs only once on each distinct piece.

The pieces go to an `IdCache` in batches. It writes out the ids of those that it has seen before, and holds
back the new ones until the model has been asked about them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.packed import Ints, Packed, strides
from bpe_explorer.core.encoding.offsets import place_tokens
from bpe_explorer.core.encoding.sections import sections_of
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.id_cache import IdCache
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.pipeline.portions import prepared_portions
from bpe_explorer.core.pipeline.streaming import scan_in_strides


class PieceBatch(NamedTuple):
    """Some consecutive pieces of a text. Piece i is `text[offset:][starts[i]:ends[i]]`."""

    offset: int
    starts: Ints
    ends: Ints
    # Added tokens have their ids already. The id `added_ids[j]` goes before piece `added_before[j]`.
    added_before: Ints = np.zeros(0, np.int64)
    added_ids: Ints = np.zeros(0, np.int32)


def ids_of_text(
    model: Model, pipeline: Pipeline, text: bytes, specials: bool, step: int
) -> Job[NDArray[np.int32]]:
    """Return the ids of a text after `step` merges. `specials` recognises special tokens in it."""
    if model.second_pass:  # it joins pieces, so it must see them all
        pieces = yield from pipeline.prepare(text, specials)
        return (yield from ids_of_pieces(model, pieces, step))

    if pattern := pipeline.only_scanner(specials):
        model = model.at(step)
        return (yield from _write_ids(model, step, text, _scanned_batches(model, pattern, text)))

    portions = yield from _portions_without_rewritings(pipeline, text, specials)
    return (yield from _ids_of_portions(model, portions, step))


def ids_of_pieces(model: Model, pieces: Pieces, step: int) -> Job[NDArray[np.int32]]:
    """Return the ids of a text that has been through the pipeline already."""
    if model.second_pass:  # it must know where each piece's tokens are, which the cache does not keep
        placed = yield from place_tokens(model, pieces, step, pieces.text_starts)
        return placed.ids.astype(np.int32, copy=False)
    return (yield from _ids_of_portions(model, [pieces], step))


def _portions_without_rewritings(pipeline: Pipeline, text: bytes, specials: bool) -> Job[list[Pieces]]:
    """Run the pipeline, but keep no way back to the original text. That can be far larger than the text."""
    portions = []
    for portion_or_pause in prepared_portions(pipeline, text, specials):
        if isinstance(portion_or_pause, Pieces):
            portions.append(replace(portion_or_pause, rewritings=()))
        else:
            yield portion_or_pause
    return portions


def _ids_of_portions(model: Model, portions: list[Pieces], step: int) -> Job[NDArray[np.int32]]:
    """Lay the portions' bytes end to end, so that one cache serves them all."""
    model = model.at(step)
    text = b"".join([portion.data for portion in portions])
    return (yield from _write_ids(model, step, text, _prepared_batches(model, portions)))


def _scanned_batches(model: Model, pattern: str, text: bytes) -> Iterator[PieceBatch]:
    """Cut the text as it is needed, so that its pieces are looked up while they are in the CPU's cache."""
    for offset, data, starts, ends in scan_in_strides(pattern, text):
        starts, ends = sections_of(model, data, starts, ends)
        yield PieceBatch(offset, starts, ends)


def _prepared_batches(model: Model, portions: list[Pieces]) -> Iterator[PieceBatch]:
    """Deal out pieces that are all cut already. The offsets count through the portions' bytes, end to end."""
    offset = 0
    for portion in portions:
        yield from _batches_of_portion(model, portion, offset)
        offset += len(portion.data)


def _batches_of_portion(model: Model, pieces: Pieces, offset: int) -> Iterator[PieceBatch]:
    """Deal out one portion's pieces, each batch with the added tokens that stand among it."""
    starts, ends = sections_of(model, pieces.data, pieces.ordinary.starts, pieces.ordinary.ends)
    is_added = ~pieces.is_ordinary
    added_before = np.searchsorted(starts, pieces.starts[is_added])
    added_ids = pieces.tokens[is_added]
    # The range goes one past the last piece, as added tokens may follow it.
    for first in range(0, len(starts) + 1, STRIDE):
        stop = first + STRIDE
        first_added, stop_added = np.searchsorted(added_before, [first, stop])
        yield PieceBatch(
            offset=offset,
            starts=starts[first:stop],
            ends=ends[first:stop],
            added_before=added_before[first_added:stop_added] - first,
            added_ids=added_ids[first_added:stop_added],
        )


def _write_ids(model: Model, step: int, text: bytes, batches: Iterable[PieceBatch]) -> Job[NDArray[np.int32]]:
    """Feed the batches to a cache, and return all the ids that it wrote."""
    cache = IdCache(text)
    waiting = 0
    for batch in batches:
        cache.take(
            batch.offset,
            view(batch.starts, np.int64),
            view(batch.ends, np.int64),
            view(batch.added_before, np.int64),
            view(batch.added_ids, np.int32),
        )
        yield None
        # The model is quicker on many pieces at once, but the cache is quicker once it has learned them.
        waiting += len(batch.starts)
        if waiting >= STRIDE:
            yield from _encode_new_pieces(model, step, text, cache)
            waiting = 0
    yield from _encode_new_pieces(model, step, text, cache)
    ids: NDArray[np.int32] = cache.result()
    return ids


def _encode_new_pieces(model: Model, step: int, text: bytes, cache: IdCache) -> Job[None]:
    """Teach the cache the ids of the pieces that it does not know, and let it write what it held back."""
    starts, ends = cache.unknown()
    pieces = Packed.cut_from(text, starts, ends)
    for first, stop in strides(pieces.bounds):
        ids, bounds = yield from model.ids_of(pieces.part(first, stop), step)
        cache.learn(view(ids, np.int32), view(bounds, np.int64))
        yield None
    cache.write_out()
