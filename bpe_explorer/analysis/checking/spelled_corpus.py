"""This file spells a corpus so that Python's strings can merge it, and counts its pairs before any merge.

Each token is one character, `chr(id)`. So a word is a string, and a pair is a string of two characters.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import add

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.tokens.alphabet import Alphabet
from bpe_explorer.core.tokens.limits import TokenLimits
from bpe_explorer.core.training.loop_setup import SpelledPieces

SYMBOLS_PER_PAUSE = 20_000


@dataclass(frozen=True, eq=False)
class SpelledCorpus:
    """The distinct words, and their pairs. All are in the order in which the corpus first has them."""

    alphabet: Alphabet
    limits: TokenLimits  # No trainer may merge a pair that breaks them.
    words: list[str]
    weights: list[int]  # how often the corpus has each word
    holders: dict[str, list[int]]  # for each pair, the numbers of the words that hold it
    counts: dict[str, int]
    unweighted_counts: dict[str, int]  # as they would be if each word occurred once


def pairs_in(word: str) -> Iterator[str]:
    """Return each two neighbouring characters: "ab" and "bc" for "abc"."""
    return map(add, word, word[1:])


def spell_corpus(pieces: PieceCounts, alphabet: Alphabet, limits: TokenLimits) -> Job[SpelledCorpus]:
    """Spell each distinct piece in the alphabet, and count the pairs."""
    words: list[str] = []
    for symbols, bounds in SpelledPieces.in_alphabet(pieces.pieces, alphabet.speller).parts:
        text = "".join(map(chr, symbols.tolist()))
        words += [text[first:stop] for first, stop in pairwise(bounds.tolist())]
        yield None

    # For each pair, this has a word's number once for each time that the word holds the pair.
    places: defaultdict[str, list[int]] = defaultdict(list)
    work = 0
    for number, word in enumerate(words):
        # A word may be a whole corpus, so it is read in parts that overlap by one symbol.
        for start in range(0, len(word), SYMBOLS_PER_PAUSE):
            part = word[start : start + SYMBOLS_PER_PAUSE + 1]
            for pair in pairs_in(part):
                places[pair].append(number)
            work += len(part)
            if work > SYMBOLS_PER_PAUSE:
                work = 0
                yield None

    weights = pieces.counts.tolist()
    corpus = SpelledCorpus(alphabet, limits, words, weights, holders={}, counts={}, unweighted_counts={})
    for pair, numbers in places.items():
        corpus.holders[pair] = list(dict.fromkeys(numbers))
        corpus.counts[pair] = sum(weights[number] for number in numbers)
        corpus.unweighted_counts[pair] = len(numbers)
        work += len(numbers)
        if work > SYMBOLS_PER_PAUSE:
            work = 0
            yield None
    return corpus
