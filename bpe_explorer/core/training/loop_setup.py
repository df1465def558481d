"""Sets the merge loop going: from the alphabet, or from the tokens of some later step."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.base.packed import Flags, Ints, Packed, bounds_of, strides
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.merge_loop import MergeLoop
from bpe_explorer.core.kernels.pair_queue import PairQueue
from bpe_explorer.core.settings import Settings, Ties
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.alphabet import Alphabet
from bpe_explorer.core.tokens.forms import Rule, token_for
from bpe_explorer.core.tokens.speller import Speller
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD
from bpe_explorer.core.trace import Replay

MAX_SYMBOLS = 200_000_000  # in the distinct pieces; three places for each must fit in 31 bits
# Uncut text that repeats itself makes each token longer than the last, and their sum quadratic.
MAX_MERGED_BYTES = 50_000_000
_LONG_PIECE = 100  # bytes
_FEW_BANS = 20


@dataclass(frozen=True)
class Stretches:
    """The distinct pieces as tokens, some at a time, each time with the pieces' bounds among them."""

    parts: Iterator[tuple[Ints, Ints]]
    most_tokens: int

    @classmethod
    def spelled(cls, pieces: Packed, speller: Speller) -> "Stretches":
        spellings = (speller.spell(*pieces.part(*stride).spans) for stride in strides(pieces.bounds))
        most = len(pieces.data) + len(pieces) * (speller.marker is not None)
        return cls(((each.symbols, each.bounds) for each in spellings), most)

    @classmethod
    def of_ids(cls, pieces: Packed) -> "Stretches":
        """Each piece is its tokens' ids, four bytes each."""
        parts = (pieces.part(*stride) for stride in strides(pieces.bounds // 4))
        return cls(((each.data.view(np.int32), each.bounds // 4) for each in parts), len(pieces.data) // 4)

    @classmethod
    def replayed(cls, replay: Replay, bounds: Ints, step: int) -> "Stretches":
        def parts() -> Iterator[tuple[Ints, Ints]]:
            for first, stop in strides(bounds):
                firsts, ids = replay.tokens_at(step, bounds[first], bounds[stop])
                yield ids, np.searchsorted(firsts, bounds[first : stop + 1])

        return cls(parts(), int(np.count_nonzero(replay.closes > step)))


def count_symbols(pieces: PieceCounts, alphabet: Alphabet) -> Job[Ints]:
    """By id."""
    counts, done = np.zeros(len(alphabet), np.int64), 0
    for symbols, bounds in Stretches.spelled(pieces.pieces, alphabet.speller).parts:
        np.add.at(counts, symbols, np.repeat(pieces.counts[done : done + len(bounds) - 1], np.diff(bounds)))
        done += len(bounds) - 1
        yield None
    return counts


def least_winning_count(
    pieces: PieceCounts, start: Tokenizer, speller: Speller, size: int, banned: Collection[Rule]
) -> int:
    """No merge of a vocabulary of this size has a lower count.

    Until it is full, no `size` pieces can each be one token. So one of them holds a pair, which may be
    merged unless a ban or a symbol that joins nothing is in the way.
    """
    if len(pieces.counts) <= size or len(banned) > _FEW_BANS:
        return 0
    cut = max(0, len(pieces.counts) - 2 * size)
    frequent = np.flatnonzero(pieces.counts >= np.partition(pieces.counts, cut)[cut])
    if banned or not speller.by_bytes:
        frequent = frequent[pieces.pieces.lengths[frequent] < _LONG_PIECE][: 4 * size]
        texts = pieces.pieces.take(frequent)
        spelling = speller.spell(*texts.spans)
        is_free = np.diff(bounds_of(~start.joinable[spelling.symbols])[spelling.bounds]) == 0
        for rule in banned:
            is_free &= ~texts.containing(token_for(rule.result).data)
        frequent = frequent[is_free]
    return int(np.partition(pieces.counts[frequent], -size)[-size]) if len(frequent) >= size else 0


def tie_spelling(data: bytes, ends_word: bool) -> bytes:
    """What the lexicographic rule compares: subword-nmt spells the marker out."""
    return data + END_OF_WORD.encode() * ends_word


def start_loop(
    start: Tokenizer,
    pieces: PieceCounts,
    stretches: Stretches,
    settings: Settings,
    most_merges: int,
    joinable: Flags | None = None,
    floor: int | None = None,
) -> Job[MergeLoop]:
    """The loop gives its new tokens the ids after those of `start`, and forgets pairs rarer than `floor`."""
    if stretches.most_tokens > MAX_SYMBOLS:
        raise UserError(
            f"The corpus's distinct pieces hold {stretches.most_tokens:,} bytes, and the limit is "
            f"{MAX_SYMBOLS:,}. Use a preset that cuts text into words, or less text."
        )
    spellings, marked = start.vocabulary.tokens, start.vocabulary.ends_word
    if marked.any():
        spellings = Packed.of(list(map(tie_spelling, spellings, marked.tolist())))
    loop = MergeLoop(
        stretches.most_tokens,
        view(pieces.counts, np.int64),
        PairQueue(settings.ties is Ties.LEXICOGRAPHIC, spellings.data, spellings.bounds),
        settings.ties is Ties.FIRST_SEEN,
        settings.min_count,
        floor or settings.min_count,
        most_merges,
        MAX_MERGED_BYTES - int(spellings.lengths[start.first_steps > 0].sum()),
    )
    may_join, done = view(start.joinable if joinable is None else joinable, np.uint8), 0
    for tokens, bounds in stretches.parts:
        for at in range(0, max(1, len(tokens)), 4 * STRIDE):
            yield Progress("Counting pairs", done / len(pieces.counts))
            stop = min(len(tokens), at + 4 * STRIDE)
            loop.add_pieces(view(tokens, np.int32), view(bounds, np.int64), may_join, at, stop)
        done += len(bounds) - 1
    while not loop.start(4 * STRIDE):
        yield None
    return loop
