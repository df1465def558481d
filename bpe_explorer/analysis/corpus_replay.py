"""This file gives a corpus as it was at any step: the tokens of its pieces, and the counts of its pairs.

Training keeps no such history. So each distinct piece is encoded once more, which records the step at which
each gap between two of its symbols closes, and everything else is read from that record.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bpe_explorer.analysis.common_words import CommonWords
from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.packed import Ints, concatenated, owners_of, strides
from bpe_explorer.core.encoding.sections import run_whole
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.pair_tally import PairTally
from bpe_explorer.core.settings import Ties
from bpe_explorer.core.trace import PIECE_EDGE, Replay
from bpe_explorer.core.training.corpus_stats import CorpusStats
from bpe_explorer.core.training.result import Training

_SYMBOLS_READ_PER_TOKEN = 64  # of a long piece, for each token that is asked for


@dataclass(frozen=True, eq=False)
class PairCounts:
    """How often each pair of tokens stands side by side inside the corpus's pieces."""

    pairs: Ints  # a row of left id and right id for each pair, in the order in which they are first seen
    counts: Ints

    def of(self, left: int, right: int) -> int:
        """Return the count of this pair, which is 0 if it never occurs."""
        lefts, rights = self.pairs.T
        return int(self.counts[(lefts == left) & (rights == right)].sum())


@dataclass(frozen=True, eq=False)
class CorpusReplay:
    """The record of encoding each distinct piece of a corpus.

    Piece i of `stats.pieces` is the replay's symbols from `bounds[i]` to `bounds[i + 1]`.
    """

    stats: CorpusStats
    replay: Replay
    bounds: Ints

    @property
    def ties(self) -> Ties:
        """The rule that decides between equally good pairs. Without a training, the lowest ids win."""
        return self.stats.settings.ties if isinstance(self.stats, Training) else Ties.LOWEST_ID

    def split_of(self, piece: int, step: int, most: int) -> tuple[list[int], range]:
        """Return a piece's first `most` tokens at this step, and the steps at which they are the same."""
        first = int(self.bounds[piece])
        stop = int(self.bounds[piece + 1])
        far_enough = first + most * _SYMBOLS_READ_PER_TOKEN
        if stop > far_enough:
            _, stop = self.replay.token_around(far_enough, step)
        _, ids = self.replay.tokens_at(step, first, stop)
        closes = self.replay.closes[first : stop + 1]
        last_change = closes[closes <= step].max(initial=0)
        next_change = closes[closes > step].min(initial=PIECE_EDGE)
        return ids[:most].tolist(), range(last_change, next_change)

    def count_pairs(self, step: int) -> Job[PairCounts]:
        """Count the pairs that the corpus has after `step` merges."""
        tally = PairTally()
        joinable = view(self.stats.tokenizer.joinable, np.uint8)
        bounds = view(self.bounds, np.int64)
        weights = view(self.stats.pieces.counts, np.int64)
        for firsts, ids in self._tokens_in_strides(step):
            tally.add(view(firsts, np.int64), view(ids, np.int32), joinable, bounds, weights)
            yield None
        return PairCounts(*tally.arrays())

    def pieces_with_pair(self, left: int, right: int, step: int) -> Job[Ints]:
        """Return the pieces that hold this pair after `step` merges, once for each time that they do."""
        pieces = []
        for firsts, ids in self._tokens_in_strides(step):
            is_the_pair = (ids[:-1] == left) & (ids[1:] == right)
            gaps = firsts[1:][is_the_pair]
            gaps_inside_pieces = gaps[self.replay.closes[gaps] != PIECE_EDGE]
            pieces.append(owners_of(gaps_inside_pieces, starts=self.bounds))
            yield None
        return concatenated(pieces)

    def token_counts(self, step: int) -> Job[Ints]:
        """Return, for each id, how often the corpus has that token after `step` merges."""
        counts = np.zeros(len(self.stats.tokenizer.vocabulary), np.int64)
        for first, stop in strides(self.bounds):
            firsts, ids = self.replay.tokens_at(step, self.bounds[first], self.bounds[stop])
            tokens_per_piece = np.diff(np.searchsorted(firsts, self.bounds[first : stop + 1]))
            weights = np.repeat(self.stats.pieces.counts[first:stop], tokens_per_piece)
            np.add.at(counts, ids, weights)
            yield None
        return counts

    def _tokens_in_strides(self, step: int) -> Iterator[tuple[Ints, Ints]]:
        """Yield the first symbols and the ids of the tokens at this step, about STRIDE symbols at a time.

        Each stride starts with the last token of the one before it, so that no pair falls between them.
        """
        symbol_count = len(self.replay.symbols)
        first = 0
        stop = 0
        while stop < symbol_count:
            _, stop = self.replay.token_around(min(stop + STRIDE, symbol_count - 1), step)
            firsts, ids = self.replay.tokens_at(step, first, stop)
            yield firsts, ids
            first = int(firsts[-1])


def replay_corpus(stats: CorpusStats) -> Job[CorpusReplay]:
    run = yield from run_whole(stats.tokenizer.model.as_trained, stats.pieces.pieces)
    return CorpusReplay(stats, run.replay, run.bounds)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the explanation of a boundary may ask of the corpus. It is made once for all of them."""

    corpus: CorpusReplay
    last_pairs: PairCounts  # those that are left after the last merge
    common_words: CommonWords


def gather_evidence(corpus: CorpusReplay) -> Job[Evidence]:
    common_words = CommonWords(corpus.stats.pieces)
    last_pairs = yield from corpus.count_pairs(corpus.stats.tokenizer.last_step)
    return Evidence(corpus, last_pairs, common_words)


def evidence_from(stats: CorpusStats | None) -> Job[Evidence | None]:
    """Replay a corpus and gather its evidence. Return None for a tokenizer that has no corpus."""
    if stats is None:
        return None
    corpus = yield from replay_corpus(stats)
    return (yield from gather_evidence(corpus))
