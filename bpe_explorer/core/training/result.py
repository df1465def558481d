"""What every trainer returns: the tokenizer, and the record of how it was learned."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.base.packed import Flags, Ints, strides
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, times
from bpe_explorer.core.tokens.limits import TokenLimits
from bpe_explorer.core.training.constraints import UNCONSTRAINED, Constraints
from bpe_explorer.core.training.corpus_stats import CorpusStats, CutCorpus
from bpe_explorer.core.training.parity_record import ParityRecord


class StopReason(StrEnum):
    """Why training ended. Projects save these values."""

    GOAL = "goal"
    NO_PAIRS = "no-pairs"
    MIN_COUNT = "min-count"
    TOKEN_LENGTH = "token-length"
    FORBIDDEN = "forbidden"  # every pair that is frequent enough breaks one of the settings' limits
    CANCELLED = "cancelled"


@dataclass(frozen=True, eq=False)
class Training(CorpusStats):
    """How a tokenizer came to be: its counts and totals on its own corpus, and its settings."""

    settings: Settings
    tied: Flags  # for each merge: whether another pair was just as good
    stop: StopReason
    constraints: Constraints = UNCONSTRAINED  # the merges that a fork banned or forced
    # Only where merges are chosen by score: how often each merge's left and right token occurred by then.
    part_counts: Ints | None = None
    unknown: int = 0  # in a model without merges: how many of the corpus's tokens are the unknown token
    # Only in SuperBPE: how many merges were learned inside words. Their counts are those in the words.
    first_stage_steps: int | None = None
    parity: ParityRecord | None = None  # only if the corpus's languages chose the merges

    @property
    def recipe(self) -> Recipe:
        """The tokenizer's pre-tokenizer and alphabet. A trained tokenizer always has them."""
        assert self.tokenizer.recipe
        return self.tokenizer.recipe

    @cached_property
    def forced(self) -> Flags:
        """For each merge, whether the user forced it."""
        forced = np.zeros(self.tokenizer.last_step, np.bool_)
        for rule in self.constraints.forced:
            if step := self.tokenizer.step_of(rule):
                forced[step - 1] = True
        return forced

    def limits_at(self, step: int) -> TokenLimits:
        return self.settings.limits

    def is_in_second_stage(self, step: int) -> bool:
        """Return whether this step is one of those that SuperBPE learns in phrases, and not in words."""
        return self.first_stage_steps is not None and step > self.first_stage_steps

    def pieces_counted_for(self, step: int) -> PieceCounts:
        """Return the pieces whose pairs chose this step's merge. In SuperBPE's first stage they are words."""
        if self.pieces.words and not self.is_in_second_stage(step):
            return self.pieces.words
        return self.pieces

    def score_at(self, step: int) -> float:
        """Return WordPiece's score for this step's pair: count(ab) / (count(a) · count(b))."""
        assert self.part_counts is not None
        left_count, right_count = self.part_counts[step - 1].tolist()
        return float(self.counts[step - 1] / (float(left_count) * right_count))

    @property
    def outcome(self) -> str:
        """A sentence or two that tell the user what was learned, and why training ended."""
        if not self.settings.model.has_merges:
            return self._outcome_without_merges()
        made = counted(self.tokenizer.last_step, "merge")
        if self.parity:
            made = counted(self.tokenizer.last_step, "parity-aware merge")
        if self.tokenizer.model.second_pass:
            made += f" ({self.tokenizer.model.merges.crosses.sum():,} super)"
        if self.first_stage_steps is not None:
            made += f" ({self.tokenizer.last_step - self.first_stage_steps:,} in the second stage)"
        often = times(self.settings.min_count)
        if self.parity:
            often += " in one language"
        match self.stop:
            case StopReason.GOAL:
                return f"Learned {made}, for a vocabulary of {self.tokenizer.size:,} tokens."
            case StopReason.NO_PAIRS:
                return f"Stopped after {made}: the pairs ran out, with nothing left to join."
            case StopReason.MIN_COUNT:
                return f"Stopped after {made}: the pairs ran out, as none left occurs {often}."
            case StopReason.TOKEN_LENGTH:
                return f"Stopped after {made}: the tokens together reached the length limit."
            case StopReason.FORBIDDEN:
                return (
                    f"Stopped after {made}: the pairs ran out, as none that the rules allow occurs {often}."
                )
            case StopReason.CANCELLED:
                return f"Cancelled after {made}, which are kept."

    def _outcome_without_merges(self) -> str:
        kept = f"Kept {counted(self.tokenizer.size, 'token')}"
        if self.stop is not StopReason.GOAL:
            if self.settings.model.takes_whole_pieces:
                kept += f": no other word occurs {times(self.settings.min_count)}"
            else:
                kept += ": no other string is of use"
        corpus = f"The corpus is {counted(int(self.totals[0]), 'token')}"
        if self.unknown:
            corpus += f", {self.unknown / self.totals[0]:.1%} unknown"
        return f"{kept}. {corpus}."


def training_without_merges(
    tokenizer: Tokenizer, pieces: PieceCounts, settings: Settings, stop: StopReason
) -> Job[Training]:
    """Return the record of a model that has only step 0, by counting its tokens in the corpus."""
    total = 0
    unknown = 0
    for first, end in strides(pieces.pieces.bounds):
        yield Progress("Counting tokens", first / len(pieces.counts))
        run = yield from tokenizer.model.run(pieces.pieces.part(first, end))
        weights = np.repeat(pieces.counts[first:end], np.diff(run.bounds))
        total += int(weights.sum())
        unknown += int(weights[tokenizer.model.is_unknown(run.replay.symbols)].sum())
    return Training(
        tokenizer,
        CutCorpus.of(pieces),
        counts=np.zeros(0, np.int64),
        totals=np.array([total]),
        settings=settings,
        tied=np.zeros(0, np.bool_),
        stop=stop,
        unknown=unknown,
    )
