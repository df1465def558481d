"""The corpus at any step, recomputed from its piece counts: its words' tokens, and its pairs."""

import difflib
import heapq
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.packed import Ints, concatenated, strides
from bpe_explorer.core.encoding.sections import run_whole
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.pair_tally import PairTally
from bpe_explorer.core.settings import Ties
from bpe_explorer.core.tokens.forms import Rule
from bpe_explorer.core.trace import PIECE_EDGE, Replay
from bpe_explorer.core.training.corpus_stats import CorpusStats
from bpe_explorer.core.training.loop_setup import tie_spelling
from bpe_explorer.core.training.result import Training

_NEAREST_CANDIDATES = 150
_LONGEST_WORD = 60


@dataclass(frozen=True, eq=False)
class PairCounts:
    pairs: Ints  # a row of left and right for each, in the order they are first seen
    counts: Ints

    def of(self, left: int, right: int) -> int:
        return int(self.counts[(self.pairs[:, 0] == left) & (self.pairs[:, 1] == right)].sum())


@dataclass(frozen=True)
class Candidate:
    left: int
    right: int
    count: int
    is_held: bool = False  # banned, or forced at another step
    score: float | None = None  # WordPiece's


@dataclass(frozen=True, eq=False)
class CorpusReplay:
    """Piece i of the survey's corpus is the symbols from `bounds[i]` to `bounds[i + 1]`."""

    stats: CorpusStats
    replay: Replay
    bounds: Ints

    @property
    def ties(self) -> Ties:
        return self.stats.settings.ties if isinstance(self.stats, Training) else Ties.LOWEST_ID

    def split_of(self, piece: int, step: int, most: int) -> tuple[list[int], range]:
        """A piece's first `most` tokens at `step`, and the steps around it at which they are the same."""
        first, stop = int(self.bounds[piece]), int(self.bounds[piece + 1])
        if stop - first > 64 * most:
            stop = self.replay.token_around(first + 64 * most, step)[1]
        closes = self.replay.closes[first : stop + 1]
        steps = range(closes[closes <= step].max(initial=0), closes[closes > step].min(initial=PIECE_EDGE))
        return self.replay.tokens_at(step, first, stop)[1][:most].tolist(), steps

    def count_pairs(self, step: int) -> Job[PairCounts]:
        tally, joinable = PairTally(), view(self.stats.tokenizer.joinable, np.uint8)
        bounds, weights = view(self.bounds, np.int64), view(self.stats.pieces.counts, np.int64)
        for firsts, ids in self._tokens(step):
            tally.add(view(firsts, np.int64), view(ids, np.int32), joinable, bounds, weights)
            yield None
        return PairCounts(*tally.arrays())

    def next_pairs(self, step: int, most: int) -> Job[list[Candidate]]:
        """The best pairs after `step` merges, in the order that training prefers them."""
        found, held = (yield from self.count_pairs(step)), self._held
        most += len(held)
        scores = (
            (yield from self._scores(found, step))
            if self.stats.tokenizer.model.kind.merges_by_score
            else None
        )
        merits = found.counts if scores is None else scores
        rivals = np.flatnonzero((merits >= np.sort(merits)[-most:][:1]) & (merits > 0))
        pairs, counts = found.pairs[rivals], found.counts[rivals]
        if self.ties is Ties.FIRST_SEEN:
            order = np.argsort(-merits[rivals], kind="stable")
        else:
            order = np.lexsort((pairs[:, 1], pairs[:, 0], -merits[rivals]))
        if self.ties is not Ties.LEXICOGRAPHIC:
            order = order[:most]
        best: list[Candidate] = []
        for at in range(0, len(order), 2000):
            rows = order[at : at + 2000]
            best += map(Candidate, pairs[rows, 0].tolist(), pairs[rows, 1].tolist(), counts[rows].tolist())
            if self.ties is Ties.LEXICOGRAPHIC:
                best = heapq.nlargest(most, best, key=self._lexicographic_rank)
            yield None
        if scores is not None:
            return [
                replace(each, score=score)
                for each, score in zip(best, scores[rivals[order]].tolist(), strict=True)
            ]
        rule_for = self.stats.tokenizer.rule_for
        due = self.stats.tokenizer.rule_at(step + 1) if step < self.stats.tokenizer.last_step else None
        barred = held - {due}
        best = [replace(each, is_held=rule_for(each.left, each.right) in barred) for each in best]
        return best[: most - len(held) + sum(each.is_held for each in best)]

    def holders_of(self, left: int, right: int, step: int) -> Job[Ints]:
        """A piece for each time that it holds this pair after `step` merges."""
        found = []
        for firsts, ids in self._tokens(step):
            gaps = firsts[1:][(ids[:-1] == left) & (ids[1:] == right)]
            found.append(np.searchsorted(self.bounds, gaps[self.replay.closes[gaps] != PIECE_EDGE]) - 1)
            yield None
        return concatenated(found)

    def nearest_words(self, word: bytes, left: int, right: int, most: int = 3) -> list[bytes]:
        """The corpus's pieces most like `word`, among the common ones that hold either token's text."""
        texts = (self.stats.tokenizer.token(token).data for token in (left, right))
        # A shared leading space is no likeness.
        candidates = {
            utf8.to_text(piece).strip(): piece for text in texts for piece in self.words_with(text)[::-1]
        }
        wanted = utf8.to_text(word[:_LONGEST_WORD]).strip()
        return [candidates[near] for near in difflib.get_close_matches(wanted, candidates, most, cutoff=0.45)]

    def words_with(self, text: bytes) -> list[bytes]:
        """The most common pieces that hold `text`, the commonest first."""
        data, bounds = self.common_words
        found: list[bytes] = []
        at = data.find(text)
        while 0 <= at < len(data) and len(found) < _NEAREST_CANDIDATES:
            word = bisect(bounds, at)
            if at + len(text) <= bounds[word]:
                found.append(data[bounds[word - 1] : bounds[word]])
                at = bounds[word] - 1
            at = data.find(text, at + 1)
        return found

    @cached_property
    def common_words(self) -> tuple[bytes, Sequence[int]]:
        """The short pieces end to end, the commonest first, and their bounds."""
        counted = self.stats.pieces
        short = np.flatnonzero(counted.pieces.lengths <= _LONGEST_WORD)
        words = counted.pieces.take(short[np.argsort(-counted.counts[short], kind="stable")])
        return words.data.tobytes(), words.bounds.data

    def token_counts(self, step: int) -> Job[Ints]:
        """By id."""
        counts, bounds = np.zeros(len(self.stats.tokenizer.vocabulary), np.int64), self.bounds
        for first, stop in strides(bounds):
            firsts, ids = self.replay.tokens_at(step, bounds[first], bounds[stop])
            in_each = np.diff(np.searchsorted(firsts, bounds[first : stop + 1]))
            np.add.at(counts, ids, np.repeat(self.stats.pieces.counts[first:stop], in_each))
            yield None
        return counts

    def _scores(self, found: PairCounts, step: int) -> Job[NDArray[np.float64]]:
        """0 for a pair that is too rare to be merged."""
        least = self.stats.settings.min_count if isinstance(self.stats, Training) else 1
        chance = (yield from self.token_counts(step)).astype(float)[found.pairs].prod(axis=1)
        return np.where(found.counts >= least, found.counts / chance, 0)

    @property
    def _held(self) -> frozenset[Rule]:
        if isinstance(self.stats, Training):
            return self.stats.constraints.held
        return frozenset(self.stats.tokenizer.banned)

    def _tokens(self, step: int) -> Iterator[tuple[Ints, Ints]]:
        """Each token's first symbol and id, a stride at a time. Strides overlap by one token."""
        replay, first, stop = self.replay, 0, 0
        while stop < len(replay.symbols):
            stop = replay.token_around(min(stop + STRIDE, len(replay.symbols) - 1), step)[1]
            firsts, ids = replay.tokens_at(step, first, stop)
            yield firsts, ids
            first = int(firsts[-1])

    def _lexicographic_rank(self, candidate: Candidate) -> tuple[int, bytes, bytes]:
        left, right = map(self.stats.tokenizer.token, (candidate.left, candidate.right))
        return (
            candidate.count,
            tie_spelling(left.data, left.ends_word),
            tie_spelling(right.data, right.ends_word),
        )


def replay_corpus(stats: CorpusStats) -> Job[CorpusReplay]:
    outcome = yield from run_whole(stats.tokenizer.model.as_trained, stats.pieces.pieces)
    return CorpusReplay(stats, outcome.replay, outcome.bounds)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What explanations ask of the corpus."""

    corpus: CorpusReplay
    last_pairs: PairCounts


def gather_evidence(corpus: CorpusReplay) -> Job[Evidence]:
    _ = corpus.common_words  # sorted now, not at the first question
    return Evidence(corpus, (yield from corpus.count_pairs(corpus.stats.tokenizer.last_step)))


def evidence_from(stats: CorpusStats | None) -> Job[Evidence | None]:
    """Replay a corpus and gather its evidence. Return None for a tokenizer that has no corpus."""
    if stats is None:
        return None
    corpus = yield from replay_corpus(stats)
    return (yield from gather_evidence(corpus))
