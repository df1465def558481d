"""The tokens that Unigram's training starts from: every character, and the frequent strings of them."""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.base.packed import Ints, Packed, concatenated
from bpe_explorer.core.base.piece_counts import PieceCounter, PieceCounts
from bpe_explorer.core.kernels.buffers import spans_view
from bpe_explorer.core.kernels.characters import INSIDE, Reader
from bpe_explorer.core.tokens.alphabet import Alphabet

LONGEST_TOKEN = 16  # characters
MOST_SEEDS = 1_000_000
_STRAY = 1


@dataclass(frozen=True, eq=False)
class Seeds:
    tokens: Packed  # the single symbols first
    singles: int
    worth: Ints  # the symbols of the corpus that each could cover


def seeds_of(pieces: PieceCounts, alphabet: Alphabet, min_count: int, most: int) -> Job[Seeds]:
    """A string is counted only where the one that is a symbol shorter was frequent."""
    data, by_bytes = pieces.pieces.data, alphabet.speller.by_bytes
    edges, is_stray, opens_character = _symbols(pieces.pieces, by_bytes)
    owners = np.searchsorted(pieces.pieces.bounds, edges[:-1], "right") - 1
    weights, goes_on = pieces.counts[owners], np.append((owners[1:] == owners[:-1]) & ~is_stray[1:], False)
    places = np.arange(len(owners), dtype=np.int32)
    characters = np.zeros(len(places), np.int8)
    levels: list[tuple[Packed, Ints]] = []
    shorter = places
    while len(places):
        length = len(levels) + 1
        counter, numbers = PieceCounter(), np.empty(len(places), np.int32)
        for at in range(0, len(places), STRIDE):
            some = places[at : at + STRIDE]
            numbers[at : at + STRIDE] = counter.number(data, edges[some], edges[some + length], weights[some])
            yield Progress("Finding frequent strings", min(1, length / LONGEST_TOKEN))
        found = counter.result()
        is_frequent = found.counts >= min_count
        if length > 2:
            # A string that always goes on in the same way can do nothing that the longer one cannot.
            worth = levels[-1][1]
            worth[shorter[found.counts[numbers] * (length - 1) == worth[shorter]]] = 0
        chosen = np.flatnonzero(is_frequent | (length == 1))
        levels.append((found.pieces.take(chosen), found.counts[chosen] * length))
        last = places + length - 1
        characters += opens_character[last]
        fits = characters + opens_character.take(last + 1, mode="clip") <= LONGEST_TOKEN
        kept = is_frequent[numbers] & goes_on[last] & ~is_stray[last] & fits & (length < 4 * LONGEST_TOKEN)
        places, characters, shorter = places[kept], characters[kept], np.searchsorted(chosen, numbers[kept])
    singles, worth = len(levels[0][1]), concatenated(worth for _, worth in levels)
    best = (
        singles + np.argsort(-worth[singles:], kind="stable")[: min(most, np.count_nonzero(worth[singles:]))]
    )
    chosen = np.append(np.arange(singles), best)
    return Seeds(Packed.joined([tokens for tokens, _ in levels]).take(chosen), singles, worth[chosen])


def _symbols(pieces: Packed, by_bytes: bool) -> tuple[Ints, Ints, Ints]:
    """Their edges, which are outside every alphabet of characters, and which begin a character."""
    flags, known = np.zeros(len(pieces.data), np.uint8), np.zeros(0x110000, np.uint8)
    Reader(*spans_view(*pieces.spans), False).classify(
        known.data, lambda code: 0xDC80 <= code <= 0xDCFF, flags.data
    )
    opens = flags & INSIDE == 0
    starts = np.flatnonzero(opens | by_bytes)
    return np.append(starts, len(flags)), (flags[starts] & _STRAY != 0) & (not by_bytes), opens[starts]
