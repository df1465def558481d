"""The training of WordPiece, BoundlessBPE and Unigram, slow and obvious. Read `plain_bpe.py` first.

The tests hold the fast trainers equal to this. A word is a tuple of ids, and each merge makes the next id.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from bpe_explorer.core.reference.plain_bpe import Pair, Word, count_pairs, join
from bpe_explorer.core.settings import Ties


class WordPieceMerge(NamedTuple):
    """A merge that WordPiece learned. It is `tied` if another pair had the same score."""

    pair: Pair
    occurrences: int
    tied: bool


class BoundlessMerge(NamedTuple):
    """A merge that BoundlessBPE learned. A supermerge joins two whole words."""

    pair: Pair
    occurrences: int
    is_supermerge: bool


def count_tokens(words: dict[Word, int]) -> Counter[int]:
    """Return how often each token occurs, given how often each word does."""
    counts: Counter[int] = Counter()
    for word, occurrences in words.items():
        for token in word:
            counts[token] += occurrences
    return counts


def learn_wordpiece(
    words: dict[Word, int], alphabet_size: int, ties: Ties, min_count: int
) -> Iterator[WordPieceMerge]:
    """Join the pair with the best score, again and again.

    The score is count(pair) / (count(left) * count(right)). So where BPE takes the most frequent pair,
    WordPiece prefers one whose tokens are seldom seen apart.
    """
    new_token = alphabet_size
    while True:
        pair_counts = count_pairs(words)
        token_counts = count_tokens(words)
        scores: dict[Pair, Fraction] = {}
        for (left, right), count in pair_counts.items():
            if count >= min_count:
                scores[left, right] = Fraction(count, token_counts[left] * token_counts[right])
        if not scores:
            return

        best = max(scores.values())
        leaders = [pair for pair, score in scores.items() if score == best]
        pair = leaders[0] if ties is Ties.FIRST_SEEN else min(leaders)
        words = {join(word, pair, new_token): count for word, count in words.items()}
        new_token += 1
        yield WordPieceMerge(pair, pair_counts[pair], tied=len(leaders) > 1)


def join_words(text: list[Word], pair: Pair, token: int) -> list[Word]:
    """Replace two neighbouring words with `token` wherever they are just the two tokens of `pair`.

    >>> join_words([(1,), (2,), (1, 2), (1,), (2, 2)], pair=(1, 2), token=9)
    [(9,), (1, 2), (1,), (2, 2)]
    """
    left, right = pair
    joined: list[Word] = []
    for word in text:
        if joined and joined[-1] == (left,) and word == (right,):
            joined[-1] = (token,)
        else:
            joined.append(word)
    return joined


def learn_boundless(
    text: list[Word], alphabet: Sequence[bytes], is_word: Callable[[bytes], bool], min_count: int
) -> Iterator[BoundlessMerge]:
    """Join the most frequent pair, again and again, whether it is inside a word or between two words.

    `text` is the corpus's words in their order. Two of them can be joined, by a supermerge, once each is
    a single token whose bytes `is_word` accepts. On a tie, a pair inside a word wins. Among those the
    lowest ids win, and among supermerges the first that was seen.
    """
    spellings = list(alphabet)

    def is_whole(word: Word) -> bool:
        return len(word) == 1 and is_word(spellings[word[0]])

    while True:
        inside = count_pairs(Counter(text))
        between: Counter[Pair] = Counter()
        for word, next_word in pairwise(text):
            if is_whole(word) and is_whole(next_word):
                between[word[0], next_word[0]] += 1
        best_inside = max(inside.values(), default=0)
        best_between = max(between.values(), default=0)
        best = max(best_inside, best_between)
        if best < min_count:
            return

        new_token = len(spellings)
        is_supermerge = best_between > best_inside
        if is_supermerge:
            leaders = [pair for pair, count in between.items() if count == best]
            pair = leaders[0]
            text = join_words(text, pair, new_token)
        else:
            leaders = [pair for pair, count in inside.items() if count == best]
            pair = min(leaders)
            text = [join(word, pair, new_token) for word in text]
        left, right = pair
        spellings.append(spellings[left] + spellings[right])
        yield BoundlessMerge(pair, best, is_supermerge)


def splits(text: bytes, tokens: Sequence[bytes]) -> list[Word]:
    """Return every way to spell the text in these tokens. A token's id is its index.

    >>> splits(b"ab", tokens=[b"a", b"b", b"ab"])
    [(0, 1), (2,)]
    """
    if not text:
        return [()]
    found = []
    for token, spelling in enumerate(tokens):
        if text.startswith(spelling):
            for rest in splits(text.removeprefix(spelling), tokens):
                found.append((token, *rest))
    return found


def expected_counts(words: dict[bytes, int], tokens: Sequence[bytes], scores: Sequence[float]) -> list[float]:
    """Return how often each token is expected to be used. This is the E step of Unigram's training.

    A token's score is the logarithm of its probability, and a split's probability is the product of its
    tokens'. Every split of a word votes for its tokens, with its share of the word's total probability.
    """
    counts = [0.0] * len(tokens)
    for word, occurrences in words.items():
        probabilities: dict[Word, float] = {}
        for split in splits(word, tokens):
            probabilities[split] = math.exp(sum(scores[token] for token in split))
        total = sum(probabilities.values())
        for split, probability in probabilities.items():
            for token in split:
                counts[token] += occurrences * probability / total
    return counts
