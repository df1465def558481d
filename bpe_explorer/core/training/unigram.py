"""Unigram's training (Kudo, 2018), with SentencePiece's constants.

Start from far too many tokens. Fit their probabilities by expectation-maximisation (EM), drop the quarter
that the corpus would miss least, and repeat. A token's score is the log of its probability.
"""

import math
from dataclasses import replace

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Flags, Ints, Packed, strides
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.models.unigram import UNKNOWN_PENALTY, Unigram
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.alphabet import alphabet_for
from bpe_explorer.core.training.loop_setup import merges_wanted
from bpe_explorer.core.training.result import StopReason, Training, training_without_merges
from bpe_explorer.core.training.unigram_lattice import Lattice, Scores
from bpe_explorer.core.training.unigram_seeds import MOST_SEEDS, Seeds, seeds_of

_EM_STEPS = 2  # between two prunings
_KEPT_SHARE = 0.75  # of the tokens, at each pruning
_SPARE = 1.1  # pruning stops at this many times the goal, and the best scores make the last cut
_LEAST_EXPECTED = 0.5  # a token that is expected less often than this is dropped
_DECIMALS = 6  # every library reads such a score as the same number
# Hugging Face looks for a reserved token's name in the text too. With this score it never chooses one.
_RESERVED_SCORE = -1000.0


def train_unigram(pieces: PieceCounts, settings: Settings) -> Job[Training]:
    """Learn a vocabulary and its scores from a corpus's distinct pieces and their counts."""
    alphabet = yield from alphabet_for(pieces.pieces, settings.model, settings.units, settings.specials)
    goal = merges_wanted(settings, alphabet)
    seeds = yield from seeds_of(pieces, alphabet, settings.min_count, max(MOST_SEEDS, 2 * goal))
    fitting = _Fitting(seeds)
    yield from fitting.list_splits(pieces)

    enough = int(_SPARE * goal)
    first_size = fitting.size
    while True:
        for _ in range(_EM_STEPS):
            for _ in fitting.fit():
                yield Progress("Fitting and pruning", _share_done(fitting.size, first_size, enough))
        if fitting.size <= enough:
            break
        yield from fitting.prune(max(enough, int(_KEPT_SHARE * fitting.size)))

    scores = fitting.scores.round(_DECIMALS)
    best = seeds.singles + np.argsort(-scores[seeds.singles :], kind="stable")[:goal]
    # A symbol of the alphabet that the corpus lacks scores as badly as the worst token.
    seed_of_symbol = Lexicon(seeds.tokens.part(0, seeds.singles)).find(*alphabet.vocabulary.tokens.spans)
    symbol_scores = np.where(seed_of_symbol == MISSING, scores.min(), scores[seed_of_symbol])
    all_scores = np.append(symbol_scores[alphabet.first_mergeable :], scores[best])
    tokenizer = build_unigram(Recipe(settings.pre_tokenizer, alphabet), fitting.tokens.take(best), all_scores)
    stop = StopReason.GOAL if len(best) == goal else StopReason.MIN_COUNT
    return (yield from training_without_merges(tokenizer, pieces, settings, stop))


def build_unigram(recipe: Recipe, tokens: Packed, scores: Scores) -> Tokenizer:
    """Return the tokenizer with these tokens after its alphabet.

    `scores` has one for each of the alphabet's symbols, and then one for each of the tokens.
    """
    alphabet = recipe.alphabet
    vocabulary, lexicon = alphabet.with_tokens(tokens)
    if len(scores) != len(vocabulary) - alphabet.first_mergeable or not np.isfinite(scores).all():
        raise UserError("Its scores do not fit its tokens.")
    scores = np.pad(scores, (alphabet.first_mergeable, 0), constant_values=_RESERVED_SCORE)
    model = Unigram(
        lexicon=lexicon,
        by_bytes=alphabet.speller.by_bytes,
        unknown=alphabet.unknown,
        scores=scores,
        unknown_score=float(scores.min()) - UNKNOWN_PENALTY,
        byte_ids=alphabet.speller.byte_ids,
    )
    return Tokenizer.from_recipe(recipe, model, vocabulary)


class _Fitting:
    """The tokens that are left, with their scores. The first are single symbols, which always stay."""

    def __init__(self, seeds: Seeds) -> None:
        self.tokens = seeds.tokens
        self.scores: Scores = np.log(seeds.worth / seeds.worth.sum(dtype=float))
        self._singles = seeds.singles
        # The corpus in parts: each lattice has every split of some pieces, whose counts are its weights.
        self._lattices: list[Lattice] = []
        self._weights: list[Ints] = []

    @property
    def size(self) -> int:
        """The number of tokens that are longer than one symbol."""
        return len(self.scores) - self._singles

    def list_splits(self, pieces: PieceCounts) -> Job[None]:
        lexicon = Lexicon(self.tokens)
        for first, stop in strides(pieces.pieces.bounds):
            yield Progress("Listing splits", first / len(pieces.counts))
            self._lattices.append(Lattice.of(pieces.pieces.part(first, stop), lexicon))
            self._weights.append(pieces.counts[first:stop])

    def fit(self) -> Job[None]:
        """Take one step of EM. The digamma function, in place of the log, favours the common tokens."""
        expected = np.zeros(len(self.scores))
        for lattice, weights in zip(self._lattices, self._weights, strict=True):
            lattice.add_expected(self.scores, weights, expected)
            yield None
        is_used = expected >= _LEAST_EXPECTED
        total = np.array([expected[is_used].sum()])
        self.scores = _digamma(expected.clip(_LEAST_EXPECTED)) - _digamma(total)
        yield from self._keep(is_used)

    def prune(self, size: int) -> Job[None]:
        """Keep the `size` longer tokens that the corpus's best splits would miss most."""
        uses = np.zeros(len(self.scores))
        for lattice, weights in zip(self._lattices, self._weights, strict=True):
            tokens, piece_of_token = lattice.best(self.scores)
            np.add.at(uses, tokens, weights[piece_of_token].astype(float))
            yield None
        used = self._singles + np.flatnonzero(uses[self._singles :])
        losses = yield from self._losses(used, uses)
        kept = np.zeros(len(uses), np.bool_)
        kept[used[np.argsort(-losses, kind="stable")[:size]]] = True
        yield from self._keep(kept)

    def _losses(self, candidates: Ints, uses: Scores) -> Job[Scores]:
        """Return the log-likelihood that is lost if a candidate gives way to its own next best split."""
        total = uses.sum()
        lexicon = Lexicon(self.tokens)
        texts = self.tokens.take(candidates)
        losses = np.zeros(len(candidates))
        for first, stop in strides(texts.bounds):
            own_uses = uses[candidates[first:stop]]
            lattice = Lattice.of(texts.part(first, stop), lexicon).without_whole_pieces()
            parts, candidate_of_part = lattice.best(self.scores)
            # Each part takes over all the candidate's uses, so the corpus's total grows too.
            part_count = np.bincount(candidate_of_part)
            new_total = total + own_uses * (part_count - 1)
            log_part_uses = np.log(uses[parts] + own_uses[candidate_of_part])
            sum_of_logs = np.bincount(candidate_of_part, log_part_uses)
            log_chance_without = sum_of_logs - part_count * np.log(new_total)
            losses[first:stop] = own_uses * (np.log(own_uses / total) - log_chance_without)
            yield None
        return losses

    def _keep(self, kept: Flags) -> Job[None]:
        """Drop the other tokens, except for single symbols, and close up the numbers of those that stay."""
        kept[: self._singles] = True
        if kept.all():
            return
        new_numbers = (np.cumsum(kept) - 1).astype(np.int32)
        self.tokens = self.tokens.take(np.flatnonzero(kept))
        self.scores = self.scores[kept]
        for index, lattice in enumerate(self._lattices):
            smaller = lattice.only(kept[lattice.tokens])
            self._lattices[index] = replace(smaller, tokens=new_numbers[smaller.tokens])
            yield None


def _share_done(size: int, first_size: int, enough: int) -> float:
    """Return how far pruning has come.

    Each round keeps the same share, so sizes are compared by their logs.
    """
    enough = max(1, enough)
    return 1 - math.log(max(1, size / enough)) / math.log(max(2, first_size / enough))


def _digamma(values: Scores) -> Scores:
    """Return the digamma function. Its series is exact only for large values, so it is taken at x + 7."""
    far = values + 7
    series = np.log(far) - 1 / (2 * far) - 1 / (12 * far**2) + 1 / (120 * far**4) - 1 / (252 * far**6)
    result: Scores = series - sum(1 / (values + shift) for shift in range(7))
    return result
