"""Parity-aware BPE, slow and obvious. Read `plain_bpe.py` first; the tests hold the trainer equal to this."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bpe_explorer.core.reference.plain_bpe import Pair, Word, join, learn_merges
from bpe_explorer.core.settings import Ties

Words = dict[Word, int]  # each with how often it occurs


class ChosenMerge(NamedTuple):
    """A merge, the language that chose it, whether it tied there, and each language's cost after it."""

    pair: Pair
    language: int
    tied: bool
    costs: list[int]


def cost_of(parallel: Words) -> int:
    """Return the number of tokens in a language's parallel text."""
    return sum(len(word) * occurrences for word, occurrences in parallel.items())


def joined(words: Words, pair: Pair, token: int) -> Words:
    return {join(word, pair, token): occurrences for word, occurrences in words.items()}


def learn_parity_merges(
    corpora: list[Words], parallels: list[Words], alphabet: Sequence[bytes], ties: Ties, min_count: int
) -> Iterator[ChosenMerge]:
    """Let the costliest language that still has a pair choose, again and again, and merge in all of them."""
    spellings = list(alphabet)
    while True:
        costliest_first = sorted(range(len(corpora)), key=lambda language: -cost_of(parallels[language]))
        for language in costliest_first:
            best = next(learn_merges(corpora[language], spellings, ties, min_count), None)
            if best:
                break
        else:
            return
        corpora = [joined(words, best.pair, len(spellings)) for words in corpora]
        parallels = [joined(words, best.pair, len(spellings)) for words in parallels]
        left, right = best.pair
        spellings.append(spellings[left] + spellings[right])
        yield ChosenMerge(best.pair, language, best.tied, [cost_of(words) for words in parallels])
