"""This file works a pair's count out from the words that hold it: i + n is 10 × 2 + 6 + 2, which is 28.

As everywhere in the window, a word is a piece that the pre-tokenizer cut.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bpe_explorer.analysis.corpus_replay import CorpusReplay
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints, Packed


class WordShare(NamedTuple):
    """One word's part in a pair's count."""

    data: bytes
    frequency: int  # how often the corpus has the word
    occurrences: int  # how often the word has the pair

    @property
    def text(self) -> str:
        """The word as a string. A byte that is not UTF-8 is written as an escape, as in a token's text."""
        return self.data.decode("utf-8", "backslashreplace")

    @property
    def share(self) -> int:
        return self.frequency * self.occurrences


@dataclass(frozen=True, eq=False)
class PairWords:
    """All the words that hold one pair. The word with the largest share is first."""

    texts: Packed
    frequencies: Ints
    occurrences: Ints

    @classmethod
    def of_pieces(cls, corpus: CorpusReplay, holders: Ints) -> "PairWords":
        """Gather the corpus's pieces, which `holders` lists once for each time that they hold the pair."""
        pieces, occurrences = np.unique(holders, return_counts=True)
        order = np.argsort(-corpus.weights[pieces] * occurrences, kind="stable")
        pieces = pieces[order]
        return cls(corpus.stats.pieces.pieces.take(pieces), corpus.weights[pieces], occurrences[order])

    @classmethod
    def of_phrase(cls, phrase: bytes, count: int) -> "PairWords":
        """Return the one phrase that a supermerge joins, which is its two whole words together."""
        return cls(Packed.of([phrase]), frequencies=np.array([count]), occurrences=np.array([1]))

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def total(self) -> int:
        """The pair's count."""
        return int(np.dot(self.frequencies, self.occurrences))

    def first(self, most: int) -> list[WordShare]:
        """Return the words with the largest shares."""
        rows = range(min(most, len(self)))
        return [
            WordShare(self.texts[row], int(self.frequencies[row]), int(self.occurrences[row])) for row in rows
        ]


def words_with_pair(corpus: CorpusReplay, left: int, right: int, step: int) -> Job[PairWords]:
    """Find the words that hold this pair after `step` merges."""
    holders = yield from corpus.pieces_with_pair(left, right, step)
    return PairWords.of_pieces(corpus, holders)
