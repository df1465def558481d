"""The other models' training, slow and obvious, as in `plain.py`. The tests hold the trainers to this."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from bpe_explorer.core.reference.plain_bpe import Pair, Word, count_pairs, join
from bpe_explorer.core.settings import Ties


def learn_wordpiece(
    words: dict[Word, int], size: int, ties: Ties, min_count: int
) -> Iterator[tuple[Pair, int, bool]]:
    """Join the pair that is most frequent for the tokens that it is made of. `size` is the alphabet's."""
    while counts := {pair: count for pair, count in count_pairs(words).items() if count >= min_count}:
        tokens: Counter[int] = Counter()
        for word, occurrences in words.items():
            for token in word:
                tokens[token] += occurrences
        scores = {(a, b): Fraction(count, tokens[a] * tokens[b]) for (a, b), count in counts.items()}
        leaders = [pair for pair, score in scores.items() if score == max(scores.values())]
        pair = leaders[0] if ties is Ties.FIRST_SEEN else min(leaders)
        words, size = {join(word, pair, size): count for word, count in words.items()}, size + 1
        yield pair, counts[pair], len(leaders) > 1


def learn_boundless(
    text: list[Word], alphabet: Sequence[bytes], is_word: Callable[[bytes], bool], min_count: int
) -> Iterator[tuple[Pair, int, bool]]:
    """Each merge, its count, and whether it is a supermerge. Inside pieces, ties go to the lowest ids."""
    spellings = list(alphabet)

    def is_whole(word: Word) -> bool:
        return len(word) == 1 and is_word(spellings[word[0]])

    while True:
        inside = count_pairs(Counter(text))
        between = Counter(
            (one[0], other[0]) for one, other in pairwise(text) if is_whole(one) and is_whole(other)
        )
        if (best := max([0, *inside.values(), *between.values()])) < min_count:
            return
        if crosses := best not in inside.values():
            pair, joined = next(pair for pair, count in between.items() if count == best), list[Word]()
            for word in text:
                is_pair = (*joined[-1:], word) == (pair[:1], pair[1:])
                joined[len(joined) - is_pair :] = [(len(spellings),) if is_pair else word]
            text = joined
        else:
            pair = min(pair for pair, count in inside.items() if count == best)
            text = [join(word, pair, len(spellings)) for word in text]
        spellings.append(spellings[pair[0]] + spellings[pair[1]])
        yield pair, best, crosses


def splits(text: bytes, tokens: Sequence[bytes]) -> list[Word]:
    if not text:
        return [()]
    fitting = ((token, data) for token, data in enumerate(tokens) if text.startswith(data))
    return [(token, *rest) for token, data in fitting for rest in splits(text[len(data) :], tokens)]


def expected_counts(words: dict[bytes, int], tokens: Sequence[bytes], scores: Sequence[float]) -> list[float]:
    """Unigram's E step: every split of every word votes for its tokens, by its probability."""
    counts = [0.0] * len(tokens)
    for word, occurrences in words.items():
        chances = {split: math.exp(sum(scores[token] for token in split)) for split in splits(word, tokens)}
        for split, chance in chances.items():
            for token in split:
                counts[token] += occurrences * chance / sum(chances.values())
    return counts
