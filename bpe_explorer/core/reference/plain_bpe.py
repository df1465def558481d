"""Byte-pair encoding, slow and obvious. Start reading here; the tests hold the kernels equal to this.

A word is a tuple of ids. `spellings[id]` is what an id stands for, and each merge adds one.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from bpe_explorer.core.settings import Ties

Word = tuple[int, ...]
Pair = tuple[int, int]


class LearnedMerge(NamedTuple):
    """A merge, whether another pair was as frequent, and how many tokens the corpus has after it."""

    pair: Pair
    occurrences: int
    tied: bool
    corpus_tokens: int


def cut(text: str, pattern: str) -> list[str]:
    """Return the pattern's matches, and whatever lies between them."""
    edges = {0, len(text)}
    for match in regex.finditer(pattern, text):
        edges.update(match.span())
    return [text[start:end] for start, end in pairwise(sorted(edges))]


def join(word: Word, pair: Pair, token: int) -> Word:
    """Replace `pair` with `token`, from left to right."""
    joined: list[int] = []
    for symbol in word:
        if joined and (joined[-1], symbol) == pair:
            joined[-1] = token
        else:
            joined.append(symbol)
    return tuple(joined)


def count_pairs(words: dict[Word, int]) -> Counter[Pair]:
    """Return each pair's count, in the order that they are first seen. In aaa, a + a counts twice."""
    counts: Counter[Pair] = Counter()
    for word, occurrences in words.items():
        for pair in pairwise(word):
            counts[pair] += occurrences
    return counts


def learn_merges(
    words: dict[Word, int],
    alphabet: Sequence[bytes],
    ties: Ties,
    min_count: int,
    allows: Callable[[bytes], bool] = lambda token: True,
) -> Iterator[LearnedMerge]:
    """Join the most frequent pair, again and again. A pair is passed over unless its token is allowed."""
    spellings = list(alphabet)
    while counts := count_pairs(words):
        for left, right in list(counts):
            if not allows(spellings[left] + spellings[right]):
                del counts[left, right]
        best = max(counts.values(), default=0)
        if best < min_count:
            return
        leaders = [pair for pair, count in counts.items() if count == best]
        if ties is Ties.FIRST_SEEN:
            left, right = leaders[0]
        elif ties is Ties.LOWEST_ID:
            left, right = min(leaders)
        else:
            left, right = max(sorted(leaders), key=lambda pair: (spellings[pair[0]], spellings[pair[1]]))
        words = {join(word, (left, right), len(spellings)): count for word, count in words.items()}
        spellings.append(spellings[left] + spellings[right])
        corpus_tokens = sum(len(word) * count for word, count in words.items())
        yield LearnedMerge((left, right), best, tied=len(leaders) > 1, corpus_tokens=corpus_tokens)


def encode(word: Word, merges: Sequence[Pair], alphabet_size: int) -> Word:
    """Replay the merges in the order they were learned. This is not longest match."""
    for token, pair in enumerate(merges, alphabet_size):
        word = join(word, pair, token)
    return word


def encode_by_priority(word: Word, merges: dict[Pair, tuple[int, int]]) -> Word:
    """Encode by a file's list, which gives each pair a priority and a result.

    The pair with the lowest priority is joined first, and of several the leftmost.
    """
    while True:
        ready = []  # the priority and the place of each pair that has a merge
        for at, pair in enumerate(pairwise(word)):
            if pair in merges:
                priority, _ = merges[pair]
                ready.append((priority, at))
        if not ready:
            return word
        _, at = min(ready)
        _, token = merges[word[at], word[at + 1]]
        word = (*word[:at], token, *word[at + 2 :])


def vocabulary(alphabet: Sequence[bytes], merges: Sequence[Pair]) -> list[bytes]:
    """Return what each id stands for: first the alphabet, and then the token of each merge."""
    spellings = list(alphabet)
    for left, right in merges:
        spellings.append(spellings[left] + spellings[right])
    return spellings
