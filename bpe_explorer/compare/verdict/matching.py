"""Matches two tokenizers' tokens by their text, and says how their vocabularies, ids and merges differ."""

from typing import NamedTuple

import numpy as np

from bpe_explorer.compare.verdict.difference import MOST_SUSPECTS, StageDifference, StageName
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, label, quoted_rule
from bpe_explorer.core.tokens.vocabulary import TokenKind

_TOKENS_BETWEEN_PAUSES = 10_000
_MOST_MOVED_MERGES = 200  # Only this many moved merges are searched for the merges that compete with them.
_MOST_RIVALS = 200  # on each side of one merge

# What tells a token from the others: its bytes, its two markers, whether it stands in for a byte, and how
# many tokens so far are alike in all of that.
_Spelling = tuple[bytes, bool, bool, bool, int]


class _Numbered(NamedTuple):
    """A tokenizer, with a number for each id. A token that both tokenizers have gets one number in both."""

    tokenizer: Tokenizer
    numbers: Ints  # -1 for a gap

    @property
    def merge_numbers(self) -> Ints:
        """A number for each merge, which is the same in both tokenizers too."""
        lefts, rights = self.numbers[self.tokenizer.merges].T
        numbers: Ints = (lefts << 32) + rights
        return numbers


def token_differences(first: Tokenizer, second: Tokenizer) -> Job[list[StageDifference]]:
    """Return the differences in vocabulary, in ids and in merges."""
    known: dict[_Spelling, int] = {}
    one = yield from _numbered(first, known)
    other = yield from _numbered(second, known)
    found = _tokens_only_in(one, other, "first") + _tokens_only_in(other, one, "second")
    found += _other_ids(one, other)
    yield None
    if first.model.replays_merges and second.model.replays_merges:
        if not np.array_equal(one.merge_numbers, other.merge_numbers):
            found += _merges_only_in(one, other, "first")
            yield None
            found += _merges_only_in(other, one, "second")
            yield None
        found += yield from _other_order(one, other)
    return found


def _numbered(tokenizer: Tokenizer, known: dict[_Spelling, int]) -> Job[_Numbered]:
    """Number the tokens. `known` has the numbers so far, and gets those of the new spellings."""
    vocabulary = tokenizer.vocabulary
    is_gap = (vocabulary.kinds == TokenKind.GAP).tolist()
    spellings = zip(
        vocabulary.tokens,
        vocabulary.ends_word.tolist(),
        vocabulary.continues_word.tolist(),
        (vocabulary.kinds == TokenKind.BYTE).tolist(),
        strict=True,
    )
    repeats: dict[tuple[bytes, bool, bool, bool], int] = {}
    numbers = []
    for token, spelling in enumerate(spellings):
        if is_gap[token]:
            numbers.append(-1)
        else:
            repeats[spelling] = repeats.get(spelling, 0) + 1
            numbers.append(known.setdefault((*spelling, repeats[spelling]), len(known)))
        if token % _TOKENS_BETWEEN_PAUSES == 0:
            yield None
    return _Numbered(tokenizer, np.array(numbers, np.int64))


def _tokens_only_in(one: _Numbered, other: _Numbered, which: str) -> list[StageDifference]:
    ids = np.flatnonzero((one.numbers >= 0) & ~np.isin(one.numbers, other.numbers))
    if not len(ids):
        return []
    example = _with_example(len(ids), "token", f"“{label(one.tokenizer.token(ids[0]))}”")
    return [
        StageDifference(StageName.VOCABULARY, f"Only the {which} has {example}.", _texts(one.tokenizer, ids))
    ]


def _other_ids(one: _Numbered, other: _Numbered) -> list[StageDifference]:
    numbers, ids, other_ids = np.intersect1d(one.numbers, other.numbers, return_indices=True)
    moved = (numbers >= 0) & (ids != other_ids)
    if not moved.any():
        return []
    ids = ids[moved]
    token = label(one.tokenizer.token(ids[0]))
    message = (
        f"The id differs for {counted(len(ids), 'shared token')}: "
        f"“{token}” is {ids[0]} in the first and {other_ids[moved][0]} in the second."
    )
    return [StageDifference(StageName.IDS, message, _texts(one.tokenizer, ids))]


def _merges_only_in(one: _Numbered, other: _Numbered, which: str) -> list[StageDifference]:
    rows = np.flatnonzero(~np.isin(one.merge_numbers, other.merge_numbers))
    if not len(rows):
        return []
    tokenizer = one.tokenizer
    example = _with_example(len(rows), "merge", quoted_rule(tokenizer.rule_at(int(rows[0]) + 1)))
    message = f"Only the {which} has {example}."
    results = tokenizer.model.merges.results[rows]
    if np.isin(one.numbers[results], other.numbers).all():
        message += " That adds no token that the other lacks, so it need not change any ids."
    return [StageDifference(StageName.MERGES, message, _texts(tokenizer, results))]


def _other_order(one: _Numbered, other: _Numbered) -> Job[list[StageDifference]]:
    """Compare the order of the merges that both have.

    Order counts where two merges want the same token. So if `a + b` and `b + c` have changed places, `abc`
    is a suspect.
    """
    _, rows, other_rows = np.intersect1d(one.merge_numbers, other.merge_numbers, return_indices=True)
    tokenizer = one.tokenizer
    merges = tokenizer.model.merges
    yield None
    ranks = _ranks_of(merges.priorities[rows])
    other_ranks = _ranks_of(other.tokenizer.model.merges.priorities[other_rows])
    distances = np.abs(ranks - other_ranks)
    moved = np.flatnonzero(distances)
    if not len(moved):
        return []

    # The merges that have moved furthest come first, and of those the earliest.
    furthest = moved[np.lexsort((ranks[moved], -distances[moved]))][:_MOST_MOVED_MERGES]
    tokens = tokenizer.vocabulary.tokens
    lefts, rights = merges.pairs[rows].T
    suspects = []
    for merge in furthest.tolist():
        joined = tokens[lefts[merge]] + tokens[rights[merge]]
        has_changed_places = np.sign(ranks - ranks[merge]) != np.sign(other_ranks - other_ranks[merge])
        suspects.append(joined)
        for token in rights[has_changed_places & (lefts == rights[merge])][:_MOST_RIVALS]:
            suspects.append(joined + tokens[token])
        for token in lefts[has_changed_places & (rights == lefts[merge])][:_MOST_RIVALS]:
            suspects.append(tokens[token] + joined)
        yield None

    step = int(rows[furthest[0]]) + 1
    other_step = int(other_rows[furthest[0]]) + 1
    rule = quoted_rule(tokenizer.rule_at(step))
    if step == other_step:
        example = f"{rule} is tied with other merges in only one of the two"
    else:
        example = f"{rule} is step {step:,} in the first and step {other_step:,} in the second"
    message = f"The shared merges fire in another order: {example}."
    return [StageDifference(StageName.MERGES, message, tuple(suspects[:MOST_SUSPECTS]))]


def _ranks_of(priorities: Ints) -> Ints:
    """Return, for each merge, how many fire before it."""
    return np.searchsorted(np.sort(priorities), priorities)


def _texts(tokenizer: Tokenizer, ids: Ints) -> tuple[bytes, ...]:
    return tuple(tokenizer.vocabulary.tokens.take(ids[:MOST_SUSPECTS]))


def _with_example(count: int, noun: str, example: str) -> str:
    if count == 1:
        return f"the {noun} {example}"
    return f"{counted(count, noun)}, such as {example}"
