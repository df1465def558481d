"""How a piece is spelled in the tokens of step 0."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.kernels.buffers import spans_view
from bpe_explorer.core.kernels.characters import Reader


def no_byte_ids() -> NDArray[np.int32]:
    return np.full(256, MISSING, np.int32)


@dataclass(frozen=True, eq=False)
class Spelling:
    """Piece i is `symbols[bounds[i]:bounds[i + 1]]`. `places` has a row of start and end for each symbol."""

    symbols: NDArray[np.int32]
    bounds: Ints
    places: Ints


@dataclass(frozen=True, eq=False)
class Speller:
    """A character outside the alphabet becomes its bytes, or else the unknown token, or else nothing."""

    # By whether a character follows another, whether it ends its piece, and its code.
    # Either of the first two axes has length 1 where it makes no difference.
    ids: NDArray[np.int32]
    by_bytes: bool = False
    byte_ids: NDArray[np.int32] = field(default_factory=no_byte_ids)
    unknown: int | None = None
    fuses_unknown: bool = False  # a run of unknown characters is one token
    marker: int | None = None  # put after each piece

    @property
    def depends_on_place(self) -> bool:
        return self.ids.shape[:2] != (1, 1) or self.marker is not None

    def spell(
        self, data: bytes | NDArray[np.uint8], starts: Ints, ends: Ints, placed: bool = False
    ) -> Spelling:
        most = int(ends.sum() - starts.sum()) + len(starts) + 1
        symbols, bounds = np.empty(most, np.int32), np.zeros(len(starts) + 1, np.int64)
        places = np.empty((most if placed else 1, 2), np.int64)
        Reader(*spans_view(data, starts, ends), self.by_bytes).spell(
            self.ids.data,
            self.byte_ids.data,
            MISSING if self.unknown is None else self.unknown,
            self.fuses_unknown,
            MISSING if self.marker is None else self.marker,
            symbols.data,
            bounds.data,
            places.data,
        )
        return Spelling(symbols[: bounds[-1]], bounds, places[: bounds[-1] * placed])
