"""Spells pieces of text in symbols: the tokens of the alphabet, from which the merges start.

A piece is a stretch of text, usually a word, that the pre-tokenizer has cut out. Depending on the
tokenizer, a symbol is one byte of it or one character.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.kernels.buffers import spans_view
from bpe_explorer.core.kernels.characters import Reader


def no_byte_ids() -> NDArray[np.int32]:
    """Return the `byte_ids` of a tokenizer that has no tokens to stand in for bytes."""
    return np.full(256, MISSING, np.int32)


@dataclass(frozen=True, eq=False)
class Spelling:
    """The symbols of some pieces. Piece i is spelled `symbols[bounds[i]:bounds[i + 1]]`."""

    symbols: NDArray[np.int32]
    bounds: Ints
    places: Ints  # a row of start and end in the text for each symbol; no rows unless they were asked for


@dataclass(frozen=True, eq=False)
class Speller:
    """The tables by which one tokenizer turns characters into symbols.

    A character outside the alphabet becomes its bytes, if `byte_ids` has them all. Otherwise it becomes
    the unknown token, or is left out if there is none.

    >>> ids = np.full((1, 1, 128), MISSING, np.int32)
    >>> ids[0, 0, ord("a")] = 1
    >>> ids[0, 0, ord("b")] = 2
    >>> spelling = Speller(ids, unknown=0).spell(b"ab b?", starts=np.array([0, 3]), ends=np.array([2, 5]))
    >>> spelling.symbols.tolist(), spelling.bounds.tolist()
    ([1, 2, 2, 0], [0, 2, 4])
    """

    # A character's symbol is `ids[follows_another, ends_piece, code]`, where the first two indices are 0
    # or 1. So "s", "##s" and "s</w>" can be three symbols. An axis that makes no difference has length 1.
    ids: NDArray[np.int32]
    by_bytes: bool = False  # each byte is read as a character of its own
    byte_ids: NDArray[np.int32] = field(default_factory=no_byte_ids)  # the stand-in for each byte
    unknown: int | None = None  # the id of the unknown token
    fuses_unknown: bool = False  # a run of unknown characters is one token
    marker: int | None = None  # the id of an end-of-word symbol, which is put after each piece

    @property
    def depends_on_place(self) -> bool:
        """Whether a piece's spelling would change if the piece were cut in two."""
        start_variants, end_variants, _codes = self.ids.shape
        return start_variants != 1 or end_variants != 1 or self.marker is not None

    def spell(
        self, data: bytes | NDArray[np.uint8], starts: Ints, ends: Ints, placed: bool = False
    ) -> Spelling:
        """Spell each piece `data[start:end]`. If `placed`, also note where in `data` each symbol is."""
        # At most, each byte is a symbol and each piece has a marker. The compiled loop fills in `places`
        # only if that has more than one row, which the spare row makes sure of.
        byte_count = int(ends.sum() - starts.sum())
        room = byte_count + len(starts) + 1
        symbols = np.empty(room, np.int32)
        bounds = np.zeros(len(starts) + 1, np.int64)
        places = np.empty((room if placed else 1, 2), np.int64)
        reader = Reader(*spans_view(data, starts, ends), self.by_bytes)
        reader.spell(
            self.ids.data,
            self.byte_ids.data,
            MISSING if self.unknown is None else self.unknown,
            self.fuses_unknown,
            MISSING if self.marker is None else self.marker,
            symbols.data,
            bounds.data,
            places.data,
        )
        symbol_count = bounds[-1]
        place_count = symbol_count if placed else 0
        return Spelling(symbols[:symbol_count], bounds, places[:place_count])
