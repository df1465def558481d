"""Learns merges from piece counts, and records the little from which all else can be derived."""

import time
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from bpe_explorer.core.alphabet import Alphabet, Units, alphabet_for
from bpe_explorer.core.errors import UserError
from bpe_explorer.core.job import STRIDE, Job, Progress
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.merge_loop import MergeLoop, PairQueue
from bpe_explorer.core.packed import Flags, Packed, strides
from bpe_explorer.core.piece_counts import PieceCounts
from bpe_explorer.core.settings import Settings, Ties
from bpe_explorer.core.survey import Survey
from bpe_explorer.core.tokenizer import Recipe
from bpe_explorer.core.vocabulary import END_OF_WORD

MAX_SYMBOLS = 200_000_000  # in the distinct pieces; three places for each must fit in 31 bits
# Uncut text that repeats itself makes each token longer than the last, and their sum quadratic.
MAX_MERGED_SYMBOLS = 50_000_000
_SNAPSHOT_SECONDS = 0.1


class Stop(StrEnum):
    GOAL = "goal"
    NO_PAIRS = "no-pairs"
    MIN_COUNT = "min-count"
    TOKEN_LENGTH = "token-length"
    CANCELLED = "cancelled"


@dataclass(frozen=True, eq=False)
class Training(Survey):
    """How a tokenizer came to be: the survey of its own corpus, taken as it was learned."""

    recipe: Recipe
    settings: Settings
    tied: Flags  # for each merge
    stop: Stop

    @property
    def outcome(self) -> str:
        steps = self.tokenizer.last_step
        made = f"{steps:,} merge{'s' * (steps != 1)}"
        often = "twice" if self.settings.min_count == 2 else f"{self.settings.min_count:,} times"
        return {
            Stop.GOAL: f"Learned {made}, for a vocabulary of {self.tokenizer.size:,} tokens.",
            Stop.NO_PAIRS: f"Stopped after {made}: the pairs ran out, with nothing left to join.",
            Stop.MIN_COUNT: f"Stopped after {made}: the pairs ran out, as none left occurs {often}.",
            Stop.TOKEN_LENGTH: f"Stopped after {made}: the tokens together reached the length limit.",
            Stop.CANCELLED: f"Cancelled after {made}, which are kept.",
        }[self.stop]


def train(pieces: PieceCounts, settings: Settings) -> Job[Training]:
    """Each partial result is the training as a cancel at that moment would leave it."""
    alphabet = yield from alphabet_for(pieces.pieces, settings.units, settings.specials)
    goal = merges_wanted(settings, alphabet)
    loop = yield from _start_loop(pieces, settings, alphabet, goal)
    record = np.zeros((goal + 1, 5), np.int64)  # row 0 is step 0, which has only a total
    record[0, 4] = loop.total
    recipe, steps, snapshot_due = Recipe(settings.pre_tokenizer, alphabet), 0, 0.0

    def so_far() -> Training:
        merged = record[1 : steps + 1]
        tokenizer = recipe.with_merges(merged[:, :2].astype(np.int32))
        surveyed = tokenizer, pieces, merged[:, 2], record[: steps + 1, 4], pieces.total_bytes
        return Training(*surveyed, recipe, settings, merged[:, 3] != 0, Stop.CANCELLED)

    while steps < goal and (made := loop.run(record[steps + 1 :].data, STRIDE // 2)):
        steps += made
        if time.monotonic() < snapshot_due:
            yield None
        else:
            yield Progress("Merging", steps / goal, so_far())
            snapshot_due = time.monotonic() + _SNAPSHOT_SECONDS
    return replace(so_far(), stop=Stop.GOAL if steps == goal else _why_stopped(loop, settings))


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


def tie_spelling(data: bytes, ends_word: bool) -> bytes:
    """What the lexicographic rule compares: subword-nmt spells the marker out."""
    return data + END_OF_WORD.encode() * ends_word


def _start_loop(pieces: PieceCounts, settings: Settings, alphabet: Alphabet, goal: int) -> Job[MergeLoop]:
    packed = pieces.pieces
    most_symbols = len(packed.data) + len(packed) * (alphabet.units is Units.SEPARATE_MARKER)
    if most_symbols > MAX_SYMBOLS:
        raise UserError(
            f"The corpus's distinct pieces hold {most_symbols:,} bytes, and the limit is {MAX_SYMBOLS:,}. "
            "Use a preset that cuts text into words, or less text."
        )
    base = alphabet.vocabulary
    spellings = Packed.of(list(map(tie_spelling, base.tokens, base.ends_word.tolist())))
    loop = MergeLoop(
        most_symbols,
        view(pieces.counts, np.int64),
        PairQueue(settings.ties is Ties.LEXICOGRAPHIC, spellings.data, spellings.bounds),
        settings.ties is Ties.FIRST_SEEN,
        settings.min_count,
        goal,
        MAX_MERGED_SYMBOLS,
    )
    for first, stop in strides(packed.bounds):
        yield Progress("Counting pairs", first / len(packed))
        spelling = alphabet.speller.spell(*packed.part(first, stop).spans)
        loop.add_pieces(spelling.symbols.data, view(spelling.bounds, np.int64), alphabet.first_mergeable)
    loop.start()
    return loop


def _why_stopped(loop: MergeLoop, settings: Settings) -> Stop:
    best = loop.best_count_left()
    if best == 0:
        return Stop.NO_PAIRS
    return Stop.MIN_COUNT if best < settings.min_count else Stop.TOKEN_LENGTH
