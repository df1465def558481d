"""Learns merges from piece counts, and records the little from which all else can be derived."""

import time
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.base.packed import Flags, Ints
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.kernels.merge_loop import MergeLoop
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.alphabet import Alphabet, alphabet_for
from bpe_explorer.core.tokens.display import counted, times
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.core.training.constraints import UNCONSTRAINED, Constraints, Steering
from bpe_explorer.core.training.corpus_stats import CorpusStats
from bpe_explorer.core.training.loop_setup import Stretches, least_winning_count, start_loop

_SNAPSHOT_SECONDS = 0.1


class Stop(StrEnum):
    GOAL = "goal"
    NO_PAIRS = "no-pairs"
    MIN_COUNT = "min-count"
    TOKEN_LENGTH = "token-length"
    CANCELLED = "cancelled"


@dataclass(frozen=True, eq=False)
class Training(CorpusStats):
    """How a tokenizer came to be: the survey of its own corpus, taken as it was learned."""

    recipe: Recipe
    settings: Settings
    tied: Flags  # for each merge
    stop: Stop
    constraints: Constraints = UNCONSTRAINED
    part_counts: Ints | None = None  # WordPiece's: how often each merge's two tokens occurred, at its turn
    unknown: int = 0  # of the corpus's tokens, in a model without merges

    @cached_property
    def forced(self) -> Flags:
        """For each merge."""
        steps = [self.tokenizer.step_of(rule) or 0 for rule in self.constraints.forced]
        return np.isin(np.arange(1, self.tokenizer.last_step + 1), steps)

    def score_at(self, step: int) -> float:
        assert self.part_counts is not None
        left, right = self.part_counts[step - 1].tolist()
        return float(self.counts[step - 1] / (float(left) * right))

    @property
    def outcome(self) -> str:
        model, often = self.settings.model, times(self.settings.min_count)
        if not model.has_merges:
            ran_out = (
                f"no other word occurs {often}" if model is ModelKind.WORD else "no other string is of use"
            )
            kept = f"Kept {counted(self.tokenizer.size, 'token')}" + f": {ran_out}" * (
                self.stop is not Stop.GOAL
            )
            unknown = f", {self.unknown / self.totals[0]:.1%} unknown" * bool(self.unknown)
            return f"{kept}. The corpus is {counted(int(self.totals[0]), 'token')}{unknown}."
        made = counted(self.tokenizer.last_step, "merge")
        if model is ModelKind.BOUNDLESS:
            made += f" ({self.tokenizer.model.merges.crosses.sum():,} super)"
        return {
            Stop.GOAL: f"Learned {made}, for a vocabulary of {self.tokenizer.size:,} tokens.",
            Stop.NO_PAIRS: f"Stopped after {made}: the pairs ran out, with nothing left to join.",
            Stop.MIN_COUNT: f"Stopped after {made}: the pairs ran out, as none left occurs {often}.",
            Stop.TOKEN_LENGTH: f"Stopped after {made}: the tokens together reached the length limit.",
            Stop.CANCELLED: f"Cancelled after {made}, which are kept.",
        }[self.stop]


@dataclass(frozen=True)
class Head:
    """The first steps of an earlier training, and its corpus after them."""

    training: Training
    steps: int
    stretches: Stretches

    @property
    def record(self) -> Ints:
        training = self.training
        merged = np.column_stack([training.tokenizer.merges, training.counts, training.tied])
        return np.column_stack([np.pad(merged, ((1, 0), (0, 0))), training.totals])[: self.steps + 1]


def train(
    pieces: PieceCounts,
    settings: Settings,
    constraints: Constraints = UNCONSTRAINED,
    head: Head | None = None,
    is_watched: bool = True,
) -> Job[Training]:
    """If it is watched and no fork, it has partial results: each is what a cancel then would leave."""
    if head:
        alphabet, stretches = head.training.recipe.alphabet, head.stretches
    else:
        alphabet = yield from alphabet_for(pieces.pieces, settings.units, settings.specials, settings.model)
        stretches = Stretches.spelled(pieces.pieces, alphabet.speller)
    goal = max([merges_wanted(settings, alphabet), *constraints.forced.values()])
    record = np.zeros((goal + 1, 5), np.int64)  # row 0 is step 0, which has only a total
    recipe, steps = Recipe(settings.pre_tokenizer, alphabet), head.steps if head else 0
    if head:
        record[: steps + 1] = head.record

    def so_far() -> Training:
        merged = record[1 : steps + 1]
        tokenizer = replace(recipe.with_merges(merged[:, :2].astype(np.int32)), banned=constraints.banned)
        surveyed = tokenizer, pieces, merged[:, 2], record[: steps + 1, 4], pieces.total_bytes
        return Training(*surveyed, recipe, settings, merged[:, 3] != 0, Stop.CANCELLED, constraints)

    start = so_far().tokenizer
    floor = 1  # a forced merge may be of any pair
    if not constraints.forced:
        least = least_winning_count(pieces, start, alphabet.speller, len(alphabet) + goal, constraints.banned)
        floor = max(settings.min_count, least)
    loop = yield from start_loop(start, pieces, stretches, settings, goal - steps, floor=floor)
    record[steps, 4] = loop.total
    steering, snapshot_due = Steering(constraints, loop, start), 0.0
    while steps < goal and (made := steering.run(record, steps)):
        steps += made
        if time.monotonic() < snapshot_due:
            yield None
        else:
            began = time.monotonic()
            partial = so_far() if is_watched and constraints is UNCONSTRAINED else None
            snapshot_due = began + max(_SNAPSHOT_SECONDS, 20 * (time.monotonic() - began))
            yield Progress("Merging", steps / goal, partial)
    stop = Stop.GOAL if steps == goal else why_stopped(loop, settings)
    del loop, steering  # most of the memory
    return replace(so_far(), stop=stop)


def merges_wanted(settings: Settings, alphabet: Alphabet) -> int:
    if settings.merges is not None:
        return settings.merges
    if settings.vocabulary_size < len(alphabet):
        reserved = alphabet.first_mergeable
        others = f" and {reserved:,} special or reserved token{'s' * (reserved != 1)}" if reserved else ""
        raise UserError(
            f"A vocabulary of {settings.vocabulary_size:,} is smaller than the alphabet of "
            f"{len(alphabet) - reserved:,} symbols{others}. Choose at least {len(alphabet):,}."
        )
    return settings.vocabulary_size - len(alphabet)


def why_stopped(loop: MergeLoop, settings: Settings) -> Stop:
    best = loop.best_count_left()
    if best == 0:
        return Stop.NO_PAIRS
    return Stop.MIN_COUNT if best < settings.min_count else Stop.TOKEN_LENGTH
