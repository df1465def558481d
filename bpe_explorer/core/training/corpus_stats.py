"""How a tokenizer fares on a corpus, step by step."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.base.packed import Ints, strides
from bpe_explorer.core.base.piece_counts import PieceCounter, PieceCounts
from bpe_explorer.core.encoding.sections import is_hardly_cut
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.models.unigram import Unigram
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import NEVER

_WORD_OPENERS = b" \n\xe2"  # the last leads ▁


@dataclass(frozen=True, eq=False)
class CorpusStats:
    tokenizer: Tokenizer
    pieces: PieceCounts
    counts: Ints  # how often each merge's pair occurred in the corpus, when its turn came
    totals: Ints  # the tokens in the whole corpus, at each step
    size: int  # of the corpus, in bytes

    @property
    def superjoins(self) -> tuple[Ints, Ints]:
        """The steps of the supermerges, which pieces alone cannot replay, and the joins that each made."""
        steps = np.flatnonzero(self.tokenizer.model.merges.crosses) + 1
        return steps, self.totals[steps - 1] - self.totals[steps]

    @cached_property
    def added(self) -> int:
        """The added tokens in the corpus: what its pieces' symbols leave of the first total."""
        model, pieces = self.tokenizer.model, self.pieces
        assert isinstance(model, Bpe)
        return int(self.totals[0] - np.diff(model.speller.spell(*pieces.pieces.spans).bounds) @ pieces.counts)


def words_of(model: Model, prepared: Pieces) -> tuple[Ints, Ints]:
    """A text's ordinary pieces. Where they are whole lines or more, they are cut into words."""
    starts, ends = prepared.ordinary.starts, prepared.ordinary.ends
    if is_hardly_cut(prepared) and (model.may_cut or isinstance(model, Unigram)):
        pieces = starts
        starts, ends = model.sections(prepared.data, starts, ends)
        data = np.frombuffer(prepared.data, np.uint8)
        opens = np.isin(data[starts], list(_WORD_OPENERS)) | (data[starts - 1] == ord("\n"))
        opens[np.searchsorted(starts, pieces)] = True
        starts, ends = starts[opens], ends[np.roll(opens, -1)]
    return starts, ends


def count_words(model: Model, prepared: Pieces, counter: PieceCounter, weight: int = 1) -> Job[None]:
    starts, ends = words_of(model, prepared)
    for at in range(0, len(starts), STRIDE):
        some = starts[at : at + STRIDE]
        counter.add(prepared.data, some, ends[at : at + STRIDE], np.full(len(some), weight))
        yield None


def may_part_words(left: bytes, right: bytes) -> bool:
    """Whether `words_of` may have cut between these two tokens' texts."""
    return right[:1] in _WORD_OPENERS or left.endswith(b"\n")


def measure_corpus(tokenizer: Tokenizer, counted: PieceCounts, added: int, size: int) -> Job[CorpusStats]:
    """`added` is the number of added tokens in the corpus, which are not among its pieces."""
    fired, closed = (np.zeros(tokenizer.last_step + 1, np.int64) for _ in range(2))
    symbols = added
    for first, stop in strides(counted.pieces.bounds):
        yield Progress("Counting merges", first / len(counted.pieces))
        outcome = yield from tokenizer.model.run(counted.pieces.part(first, stop))
        replay, weights = outcome.replay, np.repeat(counted.counts[first:stop], np.diff(outcome.bounds))
        joined = replay.closes < NEVER
        symbols += int(weights.sum())
        np.add.at(closed, replay.closes[joined], weights[joined])
        np.add.at(fired, replay.fired[replay.turns[joined]], weights[joined])
    return CorpusStats(tokenizer, counted, fired[1:], symbols - np.cumsum(closed), size)
