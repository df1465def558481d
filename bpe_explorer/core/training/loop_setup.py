"""What the trainers share: how many merges are wanted, and how to load a corpus into the merge loop.

The merge loop is the compiled kernel that counts pairs and joins the best one. It can start from a corpus
spelled in the alphabet, or in the tokens of some later step.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.base.packed import Flags, Ints, Packed, strides
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.merge_loop import MergeLoop
from bpe_explorer.core.kernels.pair_queue import PairQueue
from bpe_explorer.core.settings import Settings, Ties
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.alphabet import Alphabet
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.core.tokens.limits import TokenLimits
from bpe_explorer.core.tokens.speller import Speller
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD
from bpe_explorer.core.trace import Replay
from bpe_explorer.core.training.result import StopReason

MAX_SYMBOLS = 200_000_000  # in the distinct pieces; three places for each must fit in 31 bits
# Uncut text that repeats itself makes each token longer than the last, and their sum quadratic.
MAX_MERGED_BYTES = 50_000_000
ID_BYTES = 4


@dataclass(frozen=True)
class SpelledPieces:
    """A corpus's distinct pieces as token ids. They come in parts, so that not all are in memory at once."""

    parts: Iterator[tuple[Ints, Ints]]  # each is some pieces' ids, and the bounds of each piece among them
    most_tokens: int  # the parts hold no more ids than this in all

    @classmethod
    def in_alphabet(cls, pieces: Packed, speller: Speller) -> "SpelledPieces":
        """Return the pieces as they are before any merge."""

        def parts() -> Iterator[tuple[Ints, Ints]]:
            for first, stop in strides(pieces.bounds):
                spelling = speller.spell(*pieces.part(first, stop).spans)
                yield spelling.symbols, spelling.bounds

        markers = 0 if speller.marker is None else len(pieces)
        return cls(parts(), most_tokens=len(pieces.data) + markers)

    @classmethod
    def at_step(cls, replay: Replay, bounds: Ints, step: int) -> "SpelledPieces":
        """Return the pieces as they are after `step` merges. `bounds` marks them off in the replay."""

        def parts() -> Iterator[tuple[Ints, Ints]]:
            for first, stop in strides(bounds):
                first_symbols, ids = replay.tokens_at(step, bounds[first], bounds[stop])
                yield ids, np.searchsorted(first_symbols, bounds[first : stop + 1])

        return cls(parts(), most_tokens=int(np.count_nonzero(replay.closes > step)))

    @classmethod
    def of_ids(cls, pieces: Packed) -> "SpelledPieces":
        """Return pieces whose bytes are not text but ids already, of `ID_BYTES` each."""

        def parts() -> Iterator[tuple[Ints, Ints]]:
            for first, stop in strides(pieces.bounds // ID_BYTES):
                part = pieces.part(first, stop)
                yield part.data.view(np.int32), part.bounds // ID_BYTES

        return cls(parts(), most_tokens=len(pieces.data) // ID_BYTES)


class EndedLoop(Protocol):
    """What `why_stopped` asks of a `MergeLoop`, or of something that drives several."""

    def best_count_left(self) -> int: ...

    def best_forbidden_count(self) -> int: ...


def merges_wanted(settings: Settings, alphabet: Alphabet) -> int:
    """Return how many tokens training should add to this alphabet."""
    if settings.merges is not None:
        return settings.merges
    if settings.vocabulary_size >= len(alphabet):
        return settings.vocabulary_size - len(alphabet)
    reserved = alphabet.first_mergeable
    contents = f"{len(alphabet) - reserved:,} symbols"
    if reserved:
        contents += f" and {counted(reserved, 'special or reserved token')}"
    raise UserError(
        f"A vocabulary of {settings.vocabulary_size:,} is smaller than the alphabet of {contents}. "
        f"Choose at least {len(alphabet):,}."
    )


def start_loop(
    start: Tokenizer,
    pieces: PieceCounts,
    spelled: SpelledPieces,
    settings: Settings,
    most_merges: int,
    joinable: Flags | None = None,
    floor: int | None = None,
    limits: TokenLimits | None = None,
) -> Job[MergeLoop]:
    """Return a merge loop that has counted the corpus's pairs, and is ready to make its first merge.

    `spelled` has the `pieces` in the tokens of `start`, and new tokens get the ids after those. Only the
    `joinable` ids are merged. Pairs that are rarer than `floor` are forgotten, to save time and memory.
    No merge breaks the `limits`, which are those of the settings unless they are given.
    """
    if spelled.most_tokens > MAX_SYMBOLS:
        raise UserError(
            f"The corpus's distinct pieces hold {spelled.most_tokens:,} bytes, and the limit is "
            f"{MAX_SYMBOLS:,}. Use a preset that cuts text into words, or less text."
        )
    spellings = _tie_spellings(start)
    bytes_merged_so_far = int(spellings.lengths[start.first_steps > 0].sum())
    compares_spellings = settings.ties is Ties.LEXICOGRAPHIC
    loop = MergeLoop(
        symbol_count=spelled.most_tokens,
        weights=view(pieces.counts, np.int64),
        queue=PairQueue(compares_spellings, spellings.data, spellings.bounds),
        by_place=settings.ties is Ties.FIRST_SEEN,
        min_count=settings.min_count,
        floor=floor or settings.min_count,
        max_merges=most_merges,
        room=MAX_MERGED_BYTES - bytes_merged_so_far,
    )
    if limits is None:
        limits = settings.limits
    if limits:
        loop.set_limits(limits.compiled_check(start.vocabulary.tokens, most_merges))
    if joinable is None:
        joinable = start.joinable
    yield from _count_pairs(loop, spelled, len(pieces.counts), joinable)
    return loop


def _count_pairs(loop: MergeLoop, spelled: SpelledPieces, piece_count: int, joinable: Flags) -> Job[None]:
    """Give all the pieces to a new loop, and have it list the places of each pair."""
    may_join = view(joinable, np.uint8)
    between_pauses = 4 * STRIDE
    pieces_done = 0
    for ids, bounds in spelled.parts:
        # One piece can be a whole corpus, so a part may go into the loop a little at a time.
        for first in range(0, max(1, len(ids)), between_pauses):
            yield Progress("Counting pairs", pieces_done / piece_count)
            stop = min(len(ids), first + between_pauses)
            loop.add_pieces(view(ids, np.int32), view(bounds, np.int64), may_join, first, stop)
        pieces_done += len(bounds) - 1
    while not loop.start(between_pauses):
        yield None


def why_stopped(loop: EndedLoop, settings: Settings) -> StopReason:
    """Return why a loop could make no more merges, although more were wanted."""
    best_count = loop.best_count_left()
    if best_count < settings.min_count <= loop.best_forbidden_count():
        return StopReason.FORBIDDEN
    if best_count == 0:
        return StopReason.NO_PAIRS
    if best_count < settings.min_count:
        return StopReason.MIN_COUNT
    return StopReason.TOKEN_LENGTH


def every_pair_forbidden(limits: TokenLimits) -> UserError:
    """Return the refusal of limits under which not even one merge can be made."""
    return UserError(
        f"No pair can be merged, because {limits.in_words}. That forbids every pair that is frequent enough "
        "in this corpus. Loosen the rule, or leave it out."
    )


def count_symbols(pieces: PieceCounts, alphabet: Alphabet) -> Job[Ints]:
    """Return how often each id of the alphabet occurs in the corpus."""
    counts = np.zeros(len(alphabet), np.int64)
    first = 0
    for symbols, bounds in SpelledPieces.in_alphabet(pieces.pieces, alphabet.speller).parts:
        stop = first + len(bounds) - 1
        np.add.at(counts, symbols, np.repeat(pieces.counts[first:stop], np.diff(bounds)))
        first = stop
        yield None
    return counts


def tie_spelling(data: bytes, ends_word: bool) -> bytes:
    """Return the text of a token that the lexicographic tie rule compares. subword-nmt spells out `</w>`."""
    if ends_word:
        return data + END_OF_WORD.encode()
    return data


def _tie_spellings(tokenizer: Tokenizer) -> Packed:
    vocabulary = tokenizer.vocabulary
    if not tokenizer.marks_word_ends:
        return vocabulary.tokens
    tokens = zip(vocabulary.tokens, vocabulary.ends_word.tolist(), strict=True)
    return Packed.of([tie_spelling(data, ends_word) for data, ends_word in tokens])
