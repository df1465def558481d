"""Unigram's training (Kudo, 2018), with SentencePiece's constants.

Start from far too many tokens. Fit their probabilities by EM, drop the quarter that the corpus would miss
least, and repeat.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Flags, Ints, Packed, strides
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.lattice import add_expected_counts, mark_best_split
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.alphabet import alphabet_for
from bpe_explorer.core.training.baselines import without_merges
from bpe_explorer.core.training.bpe import Stop, Training, merges_wanted
from bpe_explorer.core.training.unigram_seeds import MOST_SEEDS, seeds_of

Floats = NDArray[np.float64]

_EM_STEPS = 2  # between two prunings
_KEPT = 0.75
_SPARE = 1.1  # pruning stops at so many times the goal, and the best scores make the last cut
_LEAST_EXPECTED = 0.5
_DECIMALS = 6  # every library reads such a score as the same number


@dataclass(frozen=True, eq=False)
class Lattice:
    """Every place where a token fits in some pieces: rows of start, end and token."""

    edges: NDArray[np.int32]
    lengths: Ints  # of the pieces

    @classmethod
    def of(cls, pieces: Packed, tokens: Lexicon) -> "Lattice":
        return cls(tokens.trie.find_all(pieces.data.data, pieces.bounds.data), pieces.lengths)

    def only(self, kept: Flags) -> "Lattice":
        return Lattice(self.edges.compress(kept, axis=1), self.lengths)

    def add_expected(self, scores: Floats, weights: Ints, counts: Floats) -> None:
        by_byte = view(np.repeat(weights, self.lengths), np.float64)
        add_expected_counts(*self._rows, scores.data, by_byte, counts.data)

    def best(self, scores: Floats) -> tuple[Ints, Ints]:
        """The tokens of the best splits, and the piece that each is in."""
        taken = np.zeros(self.edges.shape[1], np.uint8)
        mark_best_split(*self._rows, scores.data, int(self.lengths.sum()), taken.data)
        starts, _, tokens = self.edges.compress(taken, axis=1)
        return tokens, np.repeat(np.arange(len(self.lengths)), self.lengths)[starts]

    @property
    def _rows(self) -> tuple[memoryview, memoryview, memoryview]:
        return self.edges[0].data, self.edges[1].data, self.edges[2].data


def train_unigram(pieces: PieceCounts, settings: Settings) -> Job[Training]:
    alphabet = yield from alphabet_for(pieces.pieces, settings.units, settings.specials, settings.model)
    goal = merges_wanted(settings, alphabet)
    seeds = yield from seeds_of(pieces, alphabet, settings.min_count, max(MOST_SEEDS, 2 * goal))
    fitting = _Fitting(
        pieces, seeds.tokens, seeds.singles, np.log(seeds.worth / seeds.worth.sum(dtype=float))
    )
    yield from fitting.build()
    enough, at_first = int(_SPARE * goal), fitting.size
    while True:
        for _ in range(_EM_STEPS):
            for _ in fitting.fit():
                to_go = math.log(max(1, fitting.size / max(1, enough)))
                yield Progress("Fitting and pruning", 1 - to_go / math.log(max(2, at_first / max(1, enough))))
        if fitting.size <= enough:
            break
        yield from fitting.prune(max(enough, int(_KEPT * fitting.size)))
    scores, singles = fitting.scores.round(_DECIMALS), seeds.singles
    best = singles + np.argsort(-scores[singles:], kind="stable")[:goal]
    # A symbol that the corpus lacks scores as badly as the worst.
    found = Lexicon(seeds.tokens.part(0, singles)).find(*alphabet.vocabulary.tokens.spans)
    own = np.where(found == MISSING, scores.min(), scores[found])[alphabet.first_mergeable :]
    tokenizer = Recipe(settings.pre_tokenizer, alphabet).with_tokens(
        fitting.tokens.take(best), np.append(own, scores[best])
    )
    stop = Stop.GOAL if len(best) == goal else Stop.MIN_COUNT
    return (yield from without_merges(tokenizer, pieces, settings, stop))


class _Fitting:
    """The tokens that are left, with their scores. The first are single symbols, which always stay."""

    def __init__(self, pieces: PieceCounts, tokens: Packed, singles: int, scores: Floats) -> None:
        self._pieces = pieces
        self._singles = singles
        self._lattices: list[tuple[Lattice, Ints]] = []  # each with its pieces' counts
        self.tokens = tokens
        self.scores = scores

    @property
    def size(self) -> int:
        """Beyond the single symbols."""
        return len(self.scores) - self._singles

    def build(self) -> Job[None]:
        lexicon, pieces = Lexicon(self.tokens), self._pieces
        for first, stop in strides(pieces.pieces.bounds):
            yield Progress("Listing splits", first / len(pieces.counts))
            self._lattices.append(
                (Lattice.of(pieces.pieces.part(first, stop), lexicon), pieces.counts[first:stop])
            )

    def fit(self) -> Job[None]:
        """One step of EM. The digamma function, in place of the log, favours the tokens that are common."""
        expected = np.zeros(len(self.scores))
        for lattice, weights in self._lattices:
            lattice.add_expected(self.scores, weights, expected)
            yield None
        is_used = expected >= _LEAST_EXPECTED
        self.scores = _digamma(expected.clip(_LEAST_EXPECTED)) - _digamma(np.array([expected[is_used].sum()]))
        yield from self._keep(is_used)

    def prune(self, size: int) -> Job[None]:
        """A token's loss is the likelihood that would go if its next best split took its place everywhere."""
        uses = np.zeros(len(self.scores))
        for lattice, weights in self._lattices:
            tokens, owners = lattice.best(self.scores)
            np.add.at(uses, tokens, weights[owners].astype(float))
            yield None
        total, lexicon, losses = uses.sum(), Lexicon(self.tokens), np.zeros(len(uses))
        used = self._singles + np.flatnonzero(uses[self._singles :])
        texts = self.tokens.take(used)
        for first, stop in strides(texts.bounds):
            lattice, own = Lattice.of(texts.part(first, stop), lexicon), uses[used[first:stop]]
            starts, ends, _ = lattice.edges
            is_whole = ends - starts == np.repeat(lattice.lengths, lattice.lengths)[starts]
            parts, owners = lattice.only(~is_whole).best(self.scores)
            count = np.bincount(owners)
            instead = np.bincount(owners, np.log(uses[parts] + own[owners])) - count * np.log(
                total + own * (count - 1)
            )
            losses[used[first:stop]] = own * (np.log(own / total) - instead)
            yield None
        kept = np.zeros(len(uses), np.bool_)
        kept[used[np.argsort(-losses[used], kind="stable")[:size]]] = True
        yield from self._keep(kept)

    def _keep(self, kept: Flags) -> Job[None]:
        kept[: self._singles] = True
        if kept.all():
            return
        numbers = (np.cumsum(kept) - 1).astype(np.int32)
        self.tokens, self.scores = self.tokens.take(np.flatnonzero(kept)), self.scores[kept]
        for at, (lattice, weights) in enumerate(self._lattices):
            left = lattice.only(kept[lattice.edges[2]])
            left.edges[2] = numbers[left.edges[2]]
            self._lattices[at] = left, weights
            yield None


def _digamma(values: Floats) -> Floats:
    """By its asymptotic series, seven further on."""
    far = values + 7
    series = np.log(far) - 1 / (2 * far) - 1 / (12 * far**2) + 1 / (120 * far**4) - 1 / (252 * far**6)
    result: Floats = series - sum(1 / (values + shift) for shift in range(7))
    return result
