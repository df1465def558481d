"""This file gives a corpus as it was at any step: the tokens of its pieces, and the counts of its pairs.

Training keeps no such history. So each distinct piece is encoded once more, which records the step at which
each gap between two of its symbols closes, and everything else is read from that record.
"""

from dataclasses import dataclass

from bpe_explorer.analysis.common_words import CommonWords
from bpe_explorer.analysis.piece_replay import PairCounts, PieceReplay
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.encoding.sections import run_whole
from bpe_explorer.core.settings import Ties
from bpe_explorer.core.trace import PIECE_EDGE
from bpe_explorer.core.training.corpus_stats import CorpusStats
from bpe_explorer.core.training.result import Training

_SYMBOLS_READ_PER_TOKEN = 64  # of a long piece, for each token that is asked for


@dataclass(frozen=True, eq=False)
class CorpusReplay(PieceReplay):
    """The record of encoding every distinct piece of a corpus, in the order of `stats.pieces`."""

    stats: CorpusStats

    @property
    def ties(self) -> Ties:
        """The rule that decides between equally good pairs. Without a training, the lowest ids win."""
        return self.stats.settings.ties if isinstance(self.stats, Training) else Ties.LOWEST_ID

    def opening_of(self, piece: int, step: int, most: int) -> tuple[int, int]:
        """Return `first, stop` of a piece's symbols, or of enough of them for its first `most` tokens."""
        first = int(self.bounds[piece])
        stop = int(self.bounds[piece + 1])
        far_enough = first + most * _SYMBOLS_READ_PER_TOKEN
        if stop > far_enough:
            _, stop = self.replay.token_around(far_enough, step)
        return first, stop

    def split_of(self, piece: int, step: int, most: int) -> tuple[list[int], range]:
        """Return a piece's first `most` tokens at this step, and the steps at which they are the same."""
        first, stop = self.opening_of(piece, step, most)
        _, ids = self.replay.tokens_at(step, first, stop)
        closes = self.replay.closes[first : stop + 1]
        last_change = closes[closes <= step].max(initial=0)
        next_change = closes[closes > step].min(initial=PIECE_EDGE)
        return ids[:most].tolist(), range(last_change, next_change)


def replay_corpus(stats: CorpusStats) -> Job[CorpusReplay]:
    run = yield from run_whole(stats.tokenizer.model.as_trained, stats.pieces.pieces)
    return CorpusReplay(stats.tokenizer, run.replay, run.bounds, stats.pieces.counts, stats)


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
