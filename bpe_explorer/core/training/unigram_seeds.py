"""The tokens that Unigram's training starts from: every symbol of the corpus, and its frequent strings.

The strings are counted by length: first single symbols, then two, and so on. A string is counted only where
the one that is a symbol shorter was frequent, so each round has fewer places to look at.
"""

import sys
from dataclasses import dataclass

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.base.packed import Flags, Ints, Packed, concatenated, owners_of
from bpe_explorer.core.base.piece_counts import PieceCounter, PieceCounts
from bpe_explorer.core.kernels.buffers import spans_view
from bpe_explorer.core.kernels.characters import INSIDE, Reader
from bpe_explorer.core.tokens.alphabet import Alphabet

LONGEST_TOKEN = 16  # characters
MOST_SEEDS = 1_000_000
_MOST_SYMBOLS = 4 * LONGEST_TOKEN  # where the symbols are bytes, a character has up to four
_STRAY = 1  # the flag of a byte that is not UTF-8


@dataclass(frozen=True, eq=False)
class Seeds:
    """The tokens to start from. The single symbols come first, and then the longer strings."""

    tokens: Packed
    singles: int  # how many are single symbols
    worth: Ints  # for each token: its count times its length, which is how much of the corpus it could cover


@dataclass(frozen=True, eq=False)
class _Symbols:
    """The symbols of all the distinct pieces, end to end. Symbol i is `data[edges[i]:edges[i + 1]]`."""

    edges: Ints
    weights: Ints  # how often the symbol's piece occurs
    opens_character: Flags  # false only for the later bytes of a character, where the symbols are bytes
    may_go_on: Flags  # a string may hold both this symbol and the next


def seeds_of(pieces: PieceCounts, alphabet: Alphabet, min_count: int, most: int) -> Job[Seeds]:
    """Return every symbol, and the `most` strings that occur `min_count` times and are worth the most."""
    symbols = _symbols_of(pieces, alphabet.speller.by_bytes)
    strings_by_length: list[Packed] = []
    worth_by_length: list[Ints] = []
    # Three facts for each place at which a string of the current length is counted:
    starts = np.arange(len(symbols.weights), dtype=np.int32)  # its first symbol
    characters = np.zeros(len(starts), np.int8)  # its length in characters
    prefixes: Ints = starts  # which of the last round's strings it is without its last symbol
    length = 1
    while len(starts):
        found, numbers = yield from _count_strings(pieces.pieces, symbols, starts, length)
        if length > 2:
            # A string that always goes on in the same way can do nothing that the longer one cannot.
            prefix_worth = worth_by_length[-1]
            is_only_way_on = found.counts[numbers] * (length - 1) == prefix_worth[prefixes]
            prefix_worth[prefixes[is_only_way_on]] = 0
        is_frequent = found.counts >= min_count
        chosen = np.arange(len(found.counts)) if length == 1 else np.flatnonzero(is_frequent)
        strings_by_length.append(found.pieces.take(chosen))
        worth_by_length.append(found.counts[chosen] * length)
        if length == _MOST_SYMBOLS:
            break

        lasts = starts + length - 1
        characters += symbols.opens_character[lasts]
        has_room = characters + symbols.opens_character.take(lasts + 1, mode="clip") <= LONGEST_TOKEN
        grows = is_frequent[numbers] & symbols.may_go_on[lasts] & has_room
        starts = starts[grows]
        characters = characters[grows]
        prefixes = np.searchsorted(chosen, numbers[grows])
        length += 1

    singles = len(worth_by_length[0])
    return _best_seeds(Seeds(Packed.joined(strings_by_length), singles, concatenated(worth_by_length)), most)


def _best_seeds(seeds: Seeds, most: int) -> Seeds:
    """Keep the single symbols, and the `most` best of the longer strings that are worth anything."""
    longer_worth = seeds.worth[seeds.singles :]
    best_first = seeds.singles + np.argsort(-longer_worth, kind="stable")
    useful = np.count_nonzero(longer_worth)
    kept = np.append(np.arange(seeds.singles), best_first[: min(most, useful)])
    return Seeds(seeds.tokens.take(kept), seeds.singles, seeds.worth[kept])


def _count_strings(
    pieces: Packed, symbols: _Symbols, starts: Ints, length: int
) -> Job[tuple[PieceCounts, Ints]]:
    """Count the strings of `length` symbols from these starts. Also return which string is at each start."""
    counter = PieceCounter()
    numbers = np.empty(len(starts), np.int32)
    for first in range(0, len(starts), STRIDE):
        some = starts[first : first + STRIDE]
        numbers[first : first + STRIDE] = counter.number(
            pieces.data, symbols.edges[some], symbols.edges[some + length], symbols.weights[some]
        )
        yield Progress("Finding frequent strings", min(1, length / LONGEST_TOKEN))
    return counter.result(), numbers


def _symbols_of(pieces: PieceCounts, by_bytes: bool) -> _Symbols:
    """Find the pieces' symbols, which are their bytes or else their characters."""
    texts = pieces.pieces
    flags = np.zeros(len(texts.data), np.uint8)  # for each byte
    flags_by_code = np.zeros(sys.maxunicode + 1, np.uint8)
    reader = Reader(*spans_view(*texts.spans), by_bytes=False)
    reader.classify(flags_by_code.data, _flag_if_stray, flags.data)
    opens_character = (flags & INSIDE) == 0
    starts = np.arange(len(flags)) if by_bytes else np.flatnonzero(opens_character)
    piece_of_symbol = owners_of(starts, texts.bounds)
    may_go_on = piece_of_symbol[1:] == piece_of_symbol[:-1]
    if not by_bytes:
        # A stray byte is outside every alphabet of characters, so no longer string may hold one.
        is_stray = (flags[starts] & _STRAY) != 0
        may_go_on &= ~is_stray[:-1] & ~is_stray[1:]
    return _Symbols(
        edges=np.append(starts, len(flags)),
        weights=pieces.counts[piece_of_symbol],
        opens_character=opens_character[starts],
        may_go_on=np.append(may_go_on, False),
    )


def _flag_if_stray(code: int) -> int:
    """Return the flag if this code is one of the surrogates that stand for invalid bytes, or else 0."""
    return _STRAY if utf8.FIRST_STRAY_CODE <= code <= utf8.LAST_STRAY_CODE else 0
