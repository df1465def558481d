"""WordPiece: from the left, take the longest token that fits, again and again."""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.core.job import Job
from bpe_explorer.core.kernels.trie import UNKNOWN
from bpe_explorer.core.lexicon import MISSING
from bpe_explorer.core.models.model import Model, Outcome
from bpe_explorer.core.packed import Packed, bounds_of


@dataclass(frozen=True, eq=False, kw_only=True)
class WordPiece(Model):
    """A piece that is too long, or in which nothing fits at some place, is one unknown token."""

    name = "WordPiece"

    unknown: int
    prefix: bytes  # of every token but a piece's first
    longest_word: int  # in characters

    def run(self, pieces: Packed, placed: bool = False) -> Job[Outcome]:
        chosen = np.full(len(pieces.data), MISSING, np.int32)
        self.lexicon.trie.take_longest(pieces.data.data, pieces.bounds.data, self.prefix, chosen.data)
        characters = np.diff(bounds_of((pieces.data & 0xC0 != 0x80) | self.by_bytes)[pieces.bounds])
        lost = (np.diff(bounds_of(chosen == UNKNOWN)[pieces.bounds]) > 0) | (characters > self.longest_word)
        chosen[np.repeat(lost, pieces.lengths)] = MISSING
        chosen[pieces.bounds[:-1][lost]] = self.unknown
        yield None
        starts = np.flatnonzero(chosen != MISSING)
        return Outcome.of_tokens(pieces, starts, chosen[starts])
