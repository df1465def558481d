"""What a tokenizer needs of its model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Flags, Ints, Packed
from bpe_explorer.core.kernels.buffers import spans_view
from bpe_explorer.core.kernels.characters import NEIGHBOURS, Reader
from bpe_explorer.core.models.merge_list import NO_MERGES, MergeList
from bpe_explorer.core.trace import Replay


@dataclass(frozen=True, eq=False)
class ModelRun:
    """Piece i is the symbols from `bounds[i]` to `bounds[i + 1]`."""

    replay: Replay
    bounds: Ints
    places: Ints  # a row of start and end for each symbol, in the pieces' data; if they were asked for

    @classmethod
    def of_tokens(cls, pieces: Packed, starts: Ints, ids: Ints) -> "ModelRun":
        """For a model without merges, whose symbols are its tokens. They cover the pieces."""
        bounds = np.searchsorted(starts, pieces.bounds)
        places = np.column_stack([starts, np.append(starts, len(pieces.data))[1:]])
        return cls(Replay.unjoined(ids.astype(np.int32), bounds), bounds, places)


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(ABC):
    name: ClassVar[str]
    method: ClassVar[str]  # what it does with a piece, in words that can follow "it"
    is_editable: ClassVar[bool] = False  # its merges can be banned, moved and added to

    lexicon: Lexicon  # each token as it stands in the prepared text
    by_bytes: bool = False
    unknown: int | None = None
    merges: MergeList = NO_MERGES

    @abstractmethod
    def run(self, pieces: Packed, placed: bool = False) -> Job[ModelRun]: ...

    def ids_of(self, pieces: Packed, step: int) -> Job[tuple[Ints, Ints]]:
        """With the bounds of each piece's."""
        outcome = yield from self.run(pieces)
        firsts, ids = outcome.replay.tokens_at(step)
        return ids, np.searchsorted(firsts, outcome.bounds)

    def is_unknown(self, ids: Ints) -> Flags:
        # numpy would compare None with each id in Python.
        flags: Flags = np.zeros(len(ids), np.bool_) if self.unknown is None else ids == self.unknown
        return flags

    def at(self, step: int) -> "Model":
        """One whose outcomes hold for this step. Most hold for all."""
        return self

    @property
    def as_trained(self) -> "Model":
        """One that leaves a corpus as training did, step by step."""
        return self

    @property
    def may_cut(self) -> bool:
        """Whether a piece's `sections`, each by itself, give exactly the tokens of the whole."""
        return False

    def sections(self, data: bytes | NDArray[np.uint8], starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """The pieces, cut between any two characters that no token holds side by side."""
        new_starts, new_ends = (np.empty(int(ends.sum() - starts.sum()) + 1, np.int64) for _ in range(2))
        reader = Reader(*spans_view(data, starts, ends), self.by_bytes)
        count = reader.cut_between_strangers(self._neighbours.data, new_starts.data, new_ends.data)
        return new_starts[:count], new_ends[:count]

    @cached_property
    def _neighbours(self) -> NDArray[np.uint8]:
        seen = np.zeros(NEIGHBOURS, np.uint8)
        Reader(*spans_view(*self.lexicon.keys.spans), self.by_bytes).mark_neighbours(seen.data)
        return seen
