"""The corpus at any step, recomputed from its piece counts: its words' tokens, and its pairs."""

import difflib
import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bpe_explorer.core import utf8
from bpe_explorer.core.forms import Rule
from bpe_explorer.core.job import STRIDE, Job
from bpe_explorer.core.merging import tie_spelling
from bpe_explorer.core.packed import Ints, concatenated
from bpe_explorer.core.piece_counts import PieceCounter
from bpe_explorer.core.running import run_whole
from bpe_explorer.core.settings import Ties
from bpe_explorer.core.survey import Survey
from bpe_explorer.core.trace import PIECE_EDGE, Replay
from bpe_explorer.core.training import Training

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


@dataclass(frozen=True, eq=False)
class CorpusReplay:
    """Piece i of the survey's corpus is the symbols from `bounds[i]` to `bounds[i + 1]`."""

    survey: Survey
    replay: Replay
    bounds: Ints

    @property
    def ties(self) -> Ties:
        return self.survey.settings.ties if isinstance(self.survey, Training) else Ties.LOWEST_ID

    def split_of(self, piece: int, step: int, most: int) -> tuple[list[int], range]:
        """A piece's first `most` tokens at `step`, and the steps around it at which they are the same."""
        first, stop = int(self.bounds[piece]), int(self.bounds[piece + 1])
        if stop - first > 64 * most:
            stop = self.replay.token_around(first + 64 * most, step)[1]
        closes = self.replay.closes[first : stop + 1]
        steps = range(closes[closes <= step].max(initial=0), closes[closes > step].min(initial=PIECE_EDGE))
        return self.replay.tokens_at(step, first, stop)[1][:most].tolist(), steps

    def count_pairs(self, step: int) -> Job[PairCounts]:
        counter = PieceCounter()
        for ids, owners in self._tokens_and_owners(step):
            mergeable = self.survey.tokenizer.joinable[ids]
            paired = (owners[1:] == owners[:-1]) & mergeable[1:] & mergeable[:-1]
            # Two neighbouring ids are eight neighbouring bytes, which can be tallied like any piece.
            lefts = np.flatnonzero(paired)
            weights = self.survey.pieces.counts[owners[lefts]]
            counter.add(ids.astype(np.int32).view(np.uint8), 4 * lefts, 4 * lefts + 8, weights)
            yield None
        tallied = counter.result()
        return PairCounts(tallied.pieces.data.view(np.int32).reshape(-1, 2), tallied.counts)

    def next_pairs(self, step: int, most: int) -> Job[list[Candidate]]:
        """The best pairs after `step` merges, in the order that training prefers them."""
        found, held = (yield from self.count_pairs(step)), self._held
        most += len(held)
        cutoff = np.sort(found.counts)[-most:][:1]
        rivals = np.flatnonzero(found.counts >= cutoff)
        pairs, counts = found.pairs[rivals], found.counts[rivals]
        if self.ties is Ties.FIRST_SEEN:
            order = np.argsort(-counts, kind="stable")
        else:
            order = np.lexsort((pairs[:, 1], pairs[:, 0], -counts))
        if self.ties is not Ties.LEXICOGRAPHIC:
            order = order[:most]
        best: list[Candidate] = []
        for at in range(0, len(order), 2000):
            rows = order[at : at + 2000]
            best += map(Candidate, pairs[rows, 0].tolist(), pairs[rows, 1].tolist(), counts[rows].tolist())
            if self.ties is Ties.LEXICOGRAPHIC:
                best = heapq.nlargest(most, best, key=self._lexicographic_rank)
            yield None
        rule_for = self.survey.tokenizer.rule_for
        due = self.survey.tokenizer.rule_at(step + 1) if step < self.survey.tokenizer.last_step else None
        barred = held - {due}
        best = [replace(each, is_held=rule_for(each.left, each.right) in barred) for each in best]
        return best[: most - len(held) + sum(each.is_held for each in best)]

    def holders_of(self, left: int, right: int, step: int) -> Job[Ints]:
        """A piece for each time that it holds this pair after `step` merges."""
        found = []
        for ids, owners in self._tokens_and_owners(step):
            found.append(owners[1:][(ids[:-1] == left) & (ids[1:] == right) & (owners[1:] == owners[:-1])])
            yield None
        return concatenated(found)

    def nearest_words(self, word: bytes, left: int, right: int, most: int = 3) -> list[bytes]:
        """The corpus's pieces most like `word`, among the common ones that hold either token's text."""
        texts = (self.survey.tokenizer.token(token).data for token in (left, right))
        # A shared leading space is no likeness.
        candidates = {
            utf8.to_text(piece).strip(): piece for text in texts for piece in self.words_with(text)[::-1]
        }
        wanted = utf8.to_text(word[:_LONGEST_WORD]).strip()
        return [candidates[near] for near in difflib.get_close_matches(wanted, candidates, most, cutoff=0.45)]

    def words_with(self, text: bytes) -> list[bytes]:
        """The most common pieces that hold `text`, the commonest first."""
        counted = self.survey.pieces
        short = counted.pieces.lengths <= _LONGEST_WORD
        holders = np.flatnonzero(counted.pieces.containing(text) & short) if short.any() else np.zeros(0, int)
        return list(
            counted.pieces.take(
                holders[np.argsort(-counted.counts[holders], kind="stable")[:_NEAREST_CANDIDATES]]
            )
        )

    @property
    def _held(self) -> frozenset[Rule]:
        if isinstance(self.survey, Training):
            return self.survey.constraints.held
        return frozenset(self.survey.tokenizer.banned)

    def _tokens_and_owners(self, step: int) -> Iterator[tuple[Ints, Ints]]:
        """Tokens and their pieces, a stride at a time. Strides overlap by one token."""
        replay, first, stop = self.replay, 0, 0
        while stop < len(replay.symbols):
            stop = replay.token_around(min(stop + STRIDE, len(replay.symbols) - 1), step)[1]
            firsts, ids = replay.tokens_at(step, first, stop)
            yield ids, np.searchsorted(self.bounds, firsts, "right") - 1
            first = int(firsts[-1])

    def _lexicographic_rank(self, candidate: Candidate) -> tuple[int, bytes, bytes]:
        left, right = map(self.survey.tokenizer.token, (candidate.left, candidate.right))
        return (
            candidate.count,
            tie_spelling(left.data, left.ends_word),
            tie_spelling(right.data, right.ends_word),
        )


def replay_corpus(survey: Survey) -> Job[CorpusReplay]:
    outcome = yield from run_whole(survey.tokenizer.model, survey.pieces.pieces)
    return CorpusReplay(survey, outcome.replay, outcome.bounds)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What explanations ask of the corpus."""

    corpus: CorpusReplay
    last_pairs: PairCounts


def gather_evidence(corpus: CorpusReplay) -> Job[Evidence]:
    return Evidence(corpus, (yield from corpus.count_pairs(corpus.survey.tokenizer.last_step)))
