"""Writes out the ids of a text's pieces, and runs the model only once on each distinct one."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.packed import Ints, Packed, strides
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.id_cache import IdCache
from bpe_explorer.core.models.model import Model


class PieceBatch(NamedTuple):
    """The pieces `text[offset:][start:end]`, and added tokens, each to go before the piece at its place."""

    offset: int
    starts: Ints
    ends: Ints
    places: Ints = np.zeros(0, np.int64)
    tokens: Ints = np.zeros(0, np.int32)


def write_ids(model: Model, step: int, text: bytes, batches: Iterable[PieceBatch]) -> Job[NDArray[np.int32]]:
    cache, waiting = IdCache(text), 0
    for batch in batches:
        starts, ends, places = (view(each, np.int64) for each in (batch.starts, batch.ends, batch.places))
        cache.take(batch.offset, starts, ends, places, view(batch.tokens, np.int32))
        yield None
        # The model is quicker on many pieces at once, and the cache on pieces that it has learned.
        if (waiting := waiting + len(starts)) >= STRIDE:
            yield from _catch_up(model, step, text, cache)
            waiting = 0
    yield from _catch_up(model, step, text, cache)
    ids: NDArray[np.int32] = cache.result()
    return ids


def _catch_up(model: Model, step: int, text: bytes, cache: IdCache) -> Job[None]:
    pieces = Packed.cut_from(text, *cache.unknown())
    for first, stop in strides(pieces.bounds):
        ids, bounds = yield from model.ids_of(pieces.part(first, stop), step)
        cache.learn(view(ids, np.int32), view(bounds, np.int64))
        yield None
    cache.write_out()
