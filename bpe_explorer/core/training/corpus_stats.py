"""How a tokenizer fares on a corpus at each step: each merge's count, and the corpus's number of tokens.

Training records these as it goes. For a tokenizer that was opened or edited, `measure_corpus` works them out.
"""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.base.packed import Ints, strides
from bpe_explorer.core.base.piece_counts import PieceCounter, PieceCounts
from bpe_explorer.core.encoding.sections import is_hardly_cut
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.limits import NO_LIMITS, TokenLimits
from bpe_explorer.core.trace import NEVER

_WORD_OPENERS = b" \n\xe2"  # the last is the first byte of ▁, which stands for a space in SentencePiece


@dataclass(frozen=True, eq=False)
class CutCorpus:
    """What is kept of a corpus once a tokenizer's pipeline has cut it."""

    pieces: PieceCounts  # the distinct pieces, and how often each occurs
    added_tokens: int  # how many special or added tokens it holds; they are not among the pieces
    size: int  # the bytes that all its tokens stand for

    @classmethod
    def of(cls, pieces: PieceCounts) -> "CutCorpus":
        """Return a corpus that is these pieces and nothing else, as training sees one."""
        return cls(pieces, added_tokens=0, size=pieces.total_bytes)


@dataclass(frozen=True, eq=False)
class CorpusStats:
    """A tokenizer's record on one corpus."""

    tokenizer: Tokenizer
    cut: CutCorpus
    counts: Ints  # for each merge: how often its pair occurred in the corpus when its turn came
    totals: Ints  # for each step, from 0: the number of tokens in the whole corpus

    @property
    def pieces(self) -> PieceCounts:
        return self.cut.pieces

    @property
    def superjoins(self) -> tuple[Ints, Ints]:
        """The steps of the supermerges, and the joins that each made. The pieces alone cannot tell this."""
        steps = np.flatnonzero(self.tokenizer.model.merges.crosses) + 1
        return steps, self.totals[steps - 1] - self.totals[steps]

    def limits_at(self, step: int) -> TokenLimits:
        """Return the limits under which this corpus chose merge number `step`, or would choose one more."""
        return NO_LIMITS


@dataclass(frozen=True, eq=False)
class ExtensionStats(CorpusStats):
    """A tokenizer's record on the corpus from which its last merges were learned, under some limits."""

    limits: TokenLimits
    old_merges: int  # how many merges come before those

    def limits_at(self, step: int) -> TokenLimits:
        return self.limits if step > self.old_merges else NO_LIMITS


def measure_corpus(tokenizer: Tokenizer, cut: CutCorpus) -> Job[CorpusStats]:
    """Run the tokenizer's model on each distinct piece, and add up what each step did."""
    pieces = cut.pieces.pieces
    fired = np.zeros(tokenizer.last_step + 1, np.int64)  # how often each step's merge fired
    # How many gaps closed at each step. That differs where a file lists a merge before those that it needs.
    closed = np.zeros(tokenizer.last_step + 1, np.int64)
    symbols = cut.added_tokens
    for first, stop in strides(pieces.bounds):
        yield Progress("Counting merges", first / len(pieces))
        run = yield from tokenizer.model.run(pieces.part(first, stop))
        replay = run.replay
        weights = np.repeat(cut.pieces.counts[first:stop], np.diff(run.bounds))
        symbols += int(weights.sum())
        is_joined = replay.closes < NEVER
        np.add.at(closed, replay.closes[is_joined], weights[is_joined])
        np.add.at(fired, replay.fired[replay.turns[is_joined]], weights[is_joined])
    return CorpusStats(tokenizer, cut, counts=fired[1:], totals=symbols - np.cumsum(closed))


def add_word_counts(model: Model, prepared: Pieces, counter: PieceCounter, weight: int = 1) -> Job[None]:
    """Add the `words_of` a text to the counter, each `weight` times."""
    starts, ends = words_of(model, prepared)
    for first in range(0, len(starts), STRIDE):
        some = slice(first, first + STRIDE)
        counter.add(prepared.data, starts[some], ends[some], np.full(len(starts[some]), weight))
        yield None


def words_of(model: Model, prepared: Pieces) -> tuple[Ints, Ints]:
    """Return the starts and ends of a text's ordinary pieces.

    Where the pieces are whole lines or more, they are cut into words, at places that no token can span.
    """
    piece_starts = prepared.ordinary.starts
    piece_ends = prepared.ordinary.ends
    if not is_hardly_cut(prepared) or not model.may_cut_into_words:
        return piece_starts, piece_ends
    starts, ends = model.sections(prepared.data, piece_starts, piece_ends)
    data = np.frombuffer(prepared.data, np.uint8)
    opens_word = np.isin(data[starts], list(_WORD_OPENERS)) | (data[starts - 1] == ord("\n"))
    opens_word[np.searchsorted(starts, piece_starts)] = True
    closes_word = np.roll(opens_word, -1)
    return starts[opens_word], ends[closes_word]


def may_part_words(left: bytes, right: bytes) -> bool:
    """Return whether `words_of` may have cut between these two tokens' texts."""
    return right[:1] in _WORD_OPENERS or left.endswith(b"\n")
