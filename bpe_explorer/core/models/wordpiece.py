"""WordPiece: from the left, take the longest token that fits, again and again."""

from dataclasses import dataclass, replace

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Flags, Ints, Packed, bounds_of, strides
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.trie import UNKNOWN
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.model import Model, ModelRun

NO_LIMIT = 2**31 - 1


@dataclass(frozen=True, eq=False, kw_only=True)
class WordPiece(Model):
    """A piece that is too long, or in which nothing fits at some place, is one unknown token.

    One that was trained here has merges, each of which made the next id. They only say which tokens there are
    at a step. A new token can open a boundary as well as close one, so each step is encoded afresh.
    """

    name = "WordPiece"
    method = "takes the longest token that fits"

    unknown: int
    prefix: bytes  # of every token but a piece's first
    longest_word: int  # in characters
    known: int = NO_LIMIT  # only the ids below it are tokens yet
    merging: Bpe | None = None  # its merges, run as they were in training

    def at(self, step: int) -> "WordPiece":
        return self if step >= len(self.merges) else replace(self, known=int(self.merges.results[step]))

    @property
    def as_trained(self) -> Model:
        return self.merging or self

    def run(self, pieces: Packed, placed: bool = False) -> Job[ModelRun]:
        outcome = self._matched(pieces, np.full(len(pieces), self.known))
        yield None
        return outcome

    def history(self, counted: PieceCounts) -> Job[tuple[Ints, Flags]]:
        """For each step: the tokens that these pieces are, and whether any splits otherwise than before.

        Going back, a piece's split holds until its newest token goes. Only then is it encoded again.
        """
        last = len(self.merges)
        first_made = int(self.merges.results[0]) if last else NO_LIMIT
        gains, changes = np.zeros(last + 2, np.int64), np.zeros(last + 1, np.bool_)
        for first, stop in strides(counted.pieces.bounds):
            pieces, weights = counted.pieces.part(first, stop), counted.counts[first:stop]
            newest, since = np.full(len(pieces), NO_LIMIT), np.full(len(pieces), last + 1)
            while len(pieces):
                outcome = self._matched(pieces, newest)
                tokens = weights * np.diff(outcome.bounds)
                newest = np.maximum.reduceat(outcome.replay.symbols, outcome.bounds[:-1])
                np.subtract.at(gains, since, tokens)
                np.add.at(gains, since := (newest - first_made + 1).clip(0), tokens)
                changes[since[going := np.flatnonzero(since)]] = True
                pieces, weights, newest, since = (
                    pieces.take(going),
                    weights[going],
                    newest[going],
                    since[going],
                )
                yield None
        return np.cumsum(gains[:-1]), changes

    def _matched(self, pieces: Packed, known: Ints) -> ModelRun:
        chosen = np.full(len(pieces.data), MISSING, np.int32)
        self.lexicon.trie.take_longest(
            pieces.data.data, pieces.bounds.data, self.prefix, view(known, np.int32), chosen.data
        )
        characters = np.diff(bounds_of((pieces.data & 0xC0 != 0x80) | self.by_bytes)[pieces.bounds])
        lost = (np.diff(bounds_of(chosen == UNKNOWN)[pieces.bounds]) > 0) | (characters > self.longest_word)
        chosen[np.repeat(lost, pieces.lengths)] = MISSING
        chosen[pieces.bounds[:-1][lost]] = self.unknown
        starts = np.flatnonzero(chosen != MISSING)
        return ModelRun.of_tokens(pieces, starts, chosen[starts])
