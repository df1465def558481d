"""This file works out how a fork differs from its original, for the window's What If panel.

A fork is a tokenizer with some edits. The two may give one token different ids, so tokens are matched by
their *forms*: their bytes together with their markers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bpe_explorer.analysis.lazy_list import LazyList
from bpe_explorer.analysis.ranking import largest_first
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Flags, Ints, Packed, bounds_of, sums_between
from bpe_explorer.core.base.piece_counts import PieceCounter, PieceCounts
from bpe_explorer.core.encoding.sections import run_whole
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.training.corpus_stats import CorpusStats, add_word_counts

_MOST_COMMON_WORDS = 400  # that are compared from each side, where the two cut text differently
_LONGEST_WORD = 200  # bytes
_BYTES_PER_ID = 4


@dataclass(frozen=True)
class Side:
    """The original or the fork."""

    tokenizer: Tokenizer
    stats: CorpusStats | None
    corpus: object = None  # any value that is equal on both sides if their `stats` are of the same text


@dataclass(frozen=True)
class Resplit:
    """A word that the fork splits otherwise."""

    count: int  # how often the word occurs
    before: list[int]  # the original's ids
    after: list[int]  # the fork's ids


class TokenTotals(NamedTuple):
    """How many tokens a text is for the original, and for the fork."""

    before: int
    after: int


@dataclass(frozen=True, eq=False)
class ForkDifference:
    """What a fork changed."""

    original: Tokenizer
    fork: Tokenizer
    diverges_at: int | None  # the first step whose merge differs, or None if none does
    gained: Ints  # the fork's ids of the tokens that only it has
    lost: Ints  # the original's ids of the tokens that only it has
    dropped: Ints  # the original's steps, of the merges that need a lost token
    waiting: Ints  # the fork's steps, of the merges that now come before a token that they need
    in_corpus: TokenTotals | None
    in_text: TokenTotals
    words: Sequence[Resplit]  # of the corpus, or else of the text; the most frequent first
    words_are_of_corpus: bool
    word_count: int | None  # how many split otherwise in all; None if only the most frequent were compared


class _WordChanges(NamedTuple):
    """The fields of a `ForkDifference` that come from encoding words."""

    words: Sequence[Resplit]
    word_count: int | None
    in_corpus: TokenTotals | None
    are_of_corpus: bool


def difference_of(original: Side, fork: Side, text: bytes, specials: bool) -> Job[ForkDifference]:
    """Compare the two at their last steps. `text` is the user's own."""
    old = original.tokenizer
    new = fork.tokenizer
    old_id_of = old.forms.find(*new.forms.keys.spans)  # for each new id; MISSING if the token is new
    new_id_of = new.forms.find(*old.forms.keys.spans)
    is_gained = new.joinable & (old_id_of == MISSING)
    is_lost = old.joinable & (new_id_of == MISSING)
    needs_lost_token = is_lost[old.merges].any(axis=1)
    waited_already = np.isin(old_id_of[new.model.merges.results], old.model.merges.results[_waits(old)])
    yield None

    old_ids = yield from old.encoding(text, old.last_step, specials)
    new_ids = yield from new.encoding(text, new.last_step, specials)
    if _cut_text_alike(old, new):
        changes = yield from _compare_all_words(old, fork, old_id_of, text, specials)
        if old.pipeline.added != new.pipeline.added:  # then the words alone do not give the original's total
            changes = changes._replace(in_corpus=_totals_of_same_corpus(original, fork))
    else:
        changes = yield from _compare_common_words(original, fork, text, specials)
    return ForkDifference(
        original=old,
        fork=new,
        diverges_at=_first_different_step(old, new, old_id_of),
        gained=np.flatnonzero(is_gained | _added_only_in(new, old)),
        lost=np.flatnonzero(is_lost | _added_only_in(old, new)),
        dropped=np.flatnonzero(needs_lost_token) + 1,
        waiting=np.flatnonzero(_waits(new) & ~waited_already) + 1,
        in_corpus=changes.in_corpus,
        in_text=TokenTotals(len(old_ids), len(new_ids)),
        words=changes.words,
        words_are_of_corpus=changes.are_of_corpus,
        word_count=changes.word_count,
    )


def _added_only_in(tokenizer: Tokenizer, other: Tokenizer) -> Flags:
    """Return, for each id, whether it is a special or added token whose name the other tokenizer lacks."""
    other_names = {token.content for token in other.pipeline.added}
    flags = np.zeros(len(tokenizer.vocabulary), np.bool_)
    for token in tokenizer.pipeline.added:
        flags[token.id] = token.content not in other_names
    return flags


def _first_different_step(old: Tokenizer, new: Tokenizer, old_id_of: Ints) -> int | None:
    shared_steps = min(old.last_step, new.last_step)
    differs = (old_id_of[new.merges[:shared_steps]] != old.merges[:shared_steps]).any(axis=1)
    if differs.any():
        return int(differs.argmax()) + 1
    return None if old.last_step == new.last_step else shared_steps + 1


def _waits(tokenizer: Tokenizer) -> Flags:
    """Return, for each merge, whether one of its two tokens is not made until that step or later."""
    steps = np.arange(1, tokenizer.last_step + 1)
    waits: Flags = tokenizer.first_steps[tokenizer.merges].max(axis=1) >= steps
    return waits


def _cut_text_alike(old: Tokenizer, new: Tokenizer) -> bool:
    """Return whether the two cut alike what lies between their added tokens."""
    return (
        old.pipeline.normalisers == new.pipeline.normalisers
        and old.pipeline.pre_tokenizers == new.pipeline.pre_tokenizers
    )


def _words_of(side: Side, text: bytes, specials: bool) -> Job[PieceCounts]:
    """Return the words of this side's corpus, or those of the user's text if it has no corpus."""
    if side.stats:
        return side.stats.pieces
    counter = PieceCounter()
    pieces = yield from side.tokenizer.pipeline.prepare(text, specials)
    yield from add_word_counts(side.tokenizer.model, pieces, counter)
    return counter.result()


def _compare_all_words(
    old: Tokenizer, fork: Side, old_id_of: Ints, text: bytes, specials: bool
) -> Job[_WordChanges]:
    """Compare two tokenizers that cut text alike, by giving the same pieces to both their models."""
    counted = yield from _words_of(fork, text, specials)
    before = yield from _packed_ids(old, counted.pieces)
    after = yield from _packed_ids(fork.tokenizer, counted.pieces)
    differs = before.lengths != after.lengths

    # The words with as many tokens as before are compared token by token.
    as_long = np.flatnonzero(~differs)
    old_ids = before.take(as_long).data.view(np.int32)
    new_ids = after.take(as_long).data.view(np.int32)
    has_form = old.joinable[old_ids] | fork.tokenizer.joinable[new_ids]  # the unknown token has none
    is_other_token = has_form & (old_id_of[new_ids] != old_ids)
    differs[as_long] = sums_between(is_other_token, bounds_of(before.lengths[as_long] // _BYTES_PER_ID)) > 0

    is_short = counted.pieces.lengths <= _LONGEST_WORD
    listed = largest_first(counted.counts, among=differs & is_short)

    def resplit_at(row: int) -> Resplit:
        word = int(listed[row])
        return Resplit(int(counted.counts[word]), _unpack(before[word]), _unpack(after[word]))

    in_corpus = None
    if fork.stats:
        total = int(fork.stats.totals[-1])
        tokens_saved = (before.lengths - after.lengths) // _BYTES_PER_ID
        in_corpus = TokenTotals(before=total + int(tokens_saved @ counted.counts), after=total)
    words = LazyList(len(listed), resplit_at)
    return _WordChanges(words, int(differs.sum()), in_corpus, are_of_corpus=fork.stats is not None)


def _packed_ids(tokenizer: Tokenizer, pieces: Packed) -> Job[Packed]:
    """Return the ids of each piece as one string of bytes, so that `Packed` can pick out any of them."""
    run = yield from run_whole(tokenizer.model, pieces)
    firsts, ids = run.replay.tokens_at(tokenizer.last_step)
    id_bounds = np.searchsorted(firsts, run.bounds)
    return Packed(ids.astype(np.int32).view(np.uint8), _BYTES_PER_ID * id_bounds)


def _unpack(packed_ids: bytes) -> list[int]:
    ids: list[int] = np.frombuffer(packed_ids, np.int32).tolist()
    return ids


def _compare_common_words(original: Side, fork: Side, text: bytes, specials: bool) -> Job[_WordChanges]:
    """Compare two tokenizers that cut text differently. Both encode each common word as a text of its own."""
    old = original.tokenizer
    new = fork.tokenizer
    counts = yield from _common_words(original, fork, text, specials)
    words = []
    for word in sorted(counts, key=lambda word: counts[word], reverse=True):
        old_ids = yield from old.encoding(word, old.last_step, specials=False)
        new_ids = yield from new.encoding(word, new.last_step, specials=False)
        before, after = old_ids.tolist(), new_ids.tolist()
        if [old.form_of(token) for token in before] != [new.form_of(token) for token in after]:
            words.append(Resplit(counts[word], before, after))
    in_corpus = _totals_of_same_corpus(original, fork)
    return _WordChanges(
        tuple(words), word_count=None, in_corpus=in_corpus, are_of_corpus=bool(original.stats or fork.stats)
    )


def _totals_of_same_corpus(original: Side, fork: Side) -> TokenTotals | None:
    if original.stats and fork.stats and original.corpus == fork.corpus:
        return TokenTotals(int(original.stats.totals[-1]), int(fork.stats.totals[-1]))
    return None


def _common_words(original: Side, fork: Side, text: bytes, specials: bool) -> Job[dict[bytes, int]]:
    """Return the commonest words of each side, with their counts. A word of both has the lower count."""
    sides = [original, fork]
    if (original.stats or fork.stats) and original.corpus != fork.corpus:
        sides = [fork if fork.stats else original]  # Words of two different texts do not belong in one list.
    counts: dict[bytes, int] = {}
    for side in sides:
        counted = yield from _words_of(side, text, specials)
        is_short = counted.pieces.lengths <= _LONGEST_WORD
        common = largest_first(counted.counts, among=is_short)[:_MOST_COMMON_WORDS]
        for word, count in zip(counted.pieces.take(common), counted.counts[common].tolist(), strict=True):
            counts[word] = min(count, counts.get(word, count))
    return counts
