"""BPE's training: join the most frequent pair of the corpus, again and again.

It gives the same merges as `learn_merges` in `core/reference/plain_bpe.py`, which is the one to read first.
Here the counting and joining are done by the compiled merge loop, on the corpus's distinct pieces.
"""

import time
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Flags, sums_between
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.kernels.merge_loop import MergeLoop
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.alphabet import Alphabet, alphabet_for
from bpe_explorer.core.tokens.forms import Rule, token_for
from bpe_explorer.core.tokens.limits import NO_LIMITS, TokenLimits
from bpe_explorer.core.tokens.speller import Speller
from bpe_explorer.core.tokens.vocabulary import Vocabulary
from bpe_explorer.core.training.constraints import UNCONSTRAINED, Constraints
from bpe_explorer.core.training.corpus_stats import CutCorpus
from bpe_explorer.core.training.loop_setup import (
    SpelledPieces,
    every_pair_forbidden,
    merges_wanted,
    start_loop,
    why_stopped,
)
from bpe_explorer.core.training.parity import ParityLoop, start_parity_loop
from bpe_explorer.core.training.parity_record import ParityRecorder
from bpe_explorer.core.training.record import MergeRecord
from bpe_explorer.core.training.result import StopReason, Training
from bpe_explorer.core.training.steering import Steering

_REPORT_SECONDS = 0.1
_WORK_PER_REPORT = 20  # training runs at least this many times as long as its reports take to make
_LONG_PIECE = 100  # bytes
_FEW_BANS = 20


@dataclass(frozen=True)
class ResumePoint:
    """The first steps of an earlier training, which a new one can take over, and its corpus after them."""

    training: Training
    step: int
    spelled: SpelledPieces


def train_bpe(
    pieces: PieceCounts,
    settings: Settings,
    constraints: Constraints = UNCONSTRAINED,
    resume: ResumePoint | None = None,
    is_watched: bool = False,
) -> Job[Training]:
    """Learn merges from a corpus's distinct pieces and their counts.

    If it `is_watched`, its progress reports carry the training so far, which is what a cancel would keep.
    Those of a small corpus do not.
    If the pieces come with their languages, the training is parity-aware, and cannot `resume`.
    """
    if resume:
        trainer = _BpeTrainer(pieces, settings, constraints, resume.training.recipe.alphabet)
        trainer.take_over(resume)
        spelled = resume.spelled
    else:
        alphabet = yield from alphabet_for(pieces.pieces, settings.model, settings.units, settings.specials)
        trainer = _BpeTrainer(pieces, settings, constraints, alphabet)
        spelled = SpelledPieces.in_alphabet(pieces.pieces, alphabet.speller)

    is_quick = spelled.most_tokens < STRIDE // 4  # It would be done before a part of it could be shown.
    stop = yield from trainer.merge(spelled, reports_partial=is_watched and not is_quick)
    is_first_training = not resume and not constraints.banned
    if stop is StopReason.FORBIDDEN and trainer.record.last_step == 0 and is_first_training:
        raise every_pair_forbidden(settings.limits)
    return trainer.training_so_far(stop)


class _BpeTrainer:
    """One training while it runs. `record` has its merges so far."""

    def __init__(
        self, pieces: PieceCounts, settings: Settings, constraints: Constraints, alphabet: Alphabet
    ) -> None:
        self._pieces = pieces
        self._settings = settings
        self._constraints = constraints
        self._recipe = Recipe(settings.pre_tokenizer, alphabet)
        self._goal = max([merges_wanted(settings, alphabet), *constraints.forced.values()])  # in merges
        self._parity = ParityRecorder(pieces.languages, self._goal) if pieces.languages else None
        self._first_stage_steps: int | None = None
        self.record = MergeRecord(self._goal)

    def take_over(self, resume: ResumePoint) -> None:
        """Start from the first steps of an earlier training."""
        earlier = resume.training
        merges = earlier.tokenizer.merges
        self.record.take_over(resume.step, merges, earlier.counts, earlier.tied, earlier.totals)
        self._first_stage_steps = earlier.first_stage_steps

    def merge(self, spelled: SpelledPieces, reports_partial: bool) -> Job[StopReason]:
        """Make merges until the goal is reached or none can be made, and return why it stopped.

        `spelled` has the pieces as the merges so far leave them. The loop holds most of the memory, and
        is freed when this returns.
        """
        record = self.record
        start = build_bpe(self._recipe, record.pairs)
        loop = yield from self._start_loop(start, spelled)
        record.set_last_total(loop.total)
        steering = Steering(self._constraints, loop, start, record)

        report_due = 0.0
        while record.last_step < self._goal and steering.run(self._goal):
            now = time.monotonic()
            if now < report_due:
                yield None
                continue
            partial = self.training_so_far(StopReason.CANCELLED) if reports_partial else None
            report_due = now + max(_REPORT_SECONDS, _WORK_PER_REPORT * (time.monotonic() - now))
            yield Progress("Merging", record.last_step / self._goal, partial)

        if record.last_step == self._goal:
            return StopReason.GOAL
        return why_stopped(loop, self._settings)

    def training_so_far(self, stop: StopReason) -> Training:
        tokenizer = build_bpe(self._recipe, self.record.pairs)
        return Training(
            replace(tokenizer, banned=self._constraints.banned),
            CutCorpus.of(self._pieces),
            counts=self.record.counts,
            totals=self.record.totals,
            settings=self._settings,
            tied=self.record.tied,
            stop=stop,
            constraints=self._constraints,
            first_stage_steps=self._first_stage_steps,
            parity=self._parity.record if self._parity else None,
        )

    def _start_loop(self, start: Tokenizer, spelled: SpelledPieces) -> Job[MergeLoop | ParityLoop]:
        """Return the job that counts the pairs, and gives a loop that goes on from the tokenizer `start`."""
        if self._parity:
            speller = self._recipe.alphabet.speller
            return start_parity_loop(start, speller, self._pieces.languages, self._settings, self._parity)
        merges_left = self._goal - self.record.last_step
        return start_loop(start, self._pieces, spelled, self._settings, merges_left, floor=self._floor(start))

    def _floor(self, start: Tokenizer) -> int:
        """Return the count below which the loop may forget a pair, as that pair will never be merged."""
        if self._constraints.forced:  # A forced merge may be of any pair.
            return 1
        alphabet = self._recipe.alphabet
        size = len(alphabet) + self._goal
        least = least_winning_count(
            self._pieces, start, alphabet.speller, size, self._constraints.banned, self._settings.limits
        )
        return max(self._settings.min_count, least)


def build_bpe(recipe: Recipe, pairs: NDArray[np.int32]) -> Tokenizer:
    """Return the BPE tokenizer with these merges. Each is a pair of ids, and makes the next free id."""
    model, vocabulary = merged_model(Bpe, recipe.alphabet, pairs)
    return Tokenizer.from_recipe(recipe, model, vocabulary)


def merged_model(
    model_class: type[Bpe], alphabet: Alphabet, pairs: NDArray[np.int32], crosses: Flags | None = None
) -> tuple[Bpe, Vocabulary]:
    """Return the model that runs these merges, and the tokens that they make. `crosses` marks supermerges."""
    vocabulary = alphabet.vocabulary.extended_by(pairs)
    results = len(alphabet) + np.arange(len(pairs))
    model = model_class(
        lexicon=Lexicon(vocabulary.tokens),
        by_bytes=alphabet.speller.by_bytes,
        unknown=alphabet.unknown,
        merges=MergeList.of(pairs, results, crosses=crosses),
        speller=alphabet.speller,
    )
    return model, vocabulary


def least_winning_count(
    pieces: PieceCounts,
    start: Tokenizer,
    speller: Speller,
    size: int,
    banned: Collection[Rule],
    limits: TokenLimits = NO_LIMITS,
) -> int:
    """Return a count that every merge of a vocabulary of this size must reach. Rarer pairs cannot win.

    Take the `size` most frequent pieces. Until the vocabulary is full, they cannot each be one token. So one
    of them still holds a pair, and that pair is at least as frequent as the rarest of them. Pieces in which
    a ban, a limit or an unknown symbol might block that pair are left out.
    """
    counts = pieces.counts
    if limits.max_bytes is not None:
        counts = np.where(pieces.pieces.lengths <= limits.max_bytes, counts, 0)
    if len(counts) <= size or len(banned) > _FEW_BANS:
        return 0
    # Twice as many are taken, in case some must be left out.
    others = max(0, len(counts) - 2 * size)
    frequent = np.flatnonzero(counts >= max(1, np.partition(counts, others)[others]))
    if limits:
        # A piece that may be a token always holds a pair that may be merged, until it is that token.
        frequent = frequent[: 4 * size]
        frequent = frequent[limits.allow_tokens(pieces.pieces.take(frequent))]
    if banned or not speller.by_bytes:
        is_short = pieces.pieces.lengths[frequent] < _LONG_PIECE
        frequent = frequent[is_short][: 4 * size]
        texts = pieces.pieces.take(frequent)
        spelling = speller.spell(*texts.spans)
        is_free = sums_between(~start.joinable[spelling.symbols], spelling.bounds) == 0
        for rule in banned:
            is_free &= ~texts.containing(token_for(rule.result).data)
        frequent = frequent[is_free]
    if len(frequent) < size:
        return 0
    return int(np.partition(counts[frequent], -size)[-size])
