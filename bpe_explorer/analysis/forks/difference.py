"""How a fork differs from its original."""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Flags, Ints, Packed, bounds_of
from bpe_explorer.core.base.piece_counts import PieceCounter, PieceCounts
from bpe_explorer.core.encoding.sections import run_whole
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.training.corpus_stats import CorpusStats, count_words

MOST_WORDS = 10
_MOST_RECUT = 400  # words from each side, where the two cut text differently
_LONGEST_WORD = 200


@dataclass(frozen=True)
class Side:
    tokenizer: Tokenizer
    stats: CorpusStats | None
    corpus: object = None  # equal on both sides if their surveys are of the same text


@dataclass(frozen=True)
class Resplit:
    count: int
    before: list[int]
    after: list[int]


@dataclass(frozen=True, eq=False)
class Difference:
    original: Tokenizer
    fork: Tokenizer
    diverges_at: int | None
    gained: Ints  # the fork's ids
    lost: Ints  # the original's
    dropped: Ints  # the original's steps, of the merges that need a lost token
    waiting: Ints  # the fork's steps, of the merges that now come before a token that they need
    in_corpus: tuple[int, int] | None  # tokens, before and after
    in_text: tuple[int, int]
    words: tuple[Resplit, ...]  # of the corpus, or else of the text; the most frequent first
    word_count: int | None  # None if only the most frequent were compared


def difference_of(original: Side, fork: Side, text: bytes, specials: bool) -> Job[Difference]:
    old, new = original.tokenizer, fork.tokenizer
    as_old = old.forms.find(*new.forms.keys.spans)
    gained = np.flatnonzero(new.joinable & (as_old == MISSING))
    is_lost = old.joinable & (new.forms.find(*old.forms.keys.spans) == MISSING)
    shared = min(old.last_step, new.last_step)
    same = np.append((as_old[new.merges[:shared]] == old.merges[:shared]).all(axis=1), False).argmin()
    was_waiting = np.isin(as_old[new.model.merges.results], old.model.merges.results[_waits(old)])
    yield None
    before = yield from old.encoding(text, old.last_step, specials)
    after = yield from new.encoding(text, new.last_step, specials)
    if _cuts(old) == _cuts(new):
        pieces = fork.stats.pieces if fork.stats else (yield from _words_in(new, text, specials))
        words, word_count, saved = yield from _resplit(old, new, as_old, pieces)
        total = int(fork.stats.totals[-1]) if fork.stats else 0
        in_corpus = (total + saved, total) if fork.stats else None
    else:
        words, word_count = (yield from _recut(original, fork, text, specials)), None
        in_corpus = None
        if original.stats and fork.stats and original.corpus == fork.corpus:
            in_corpus = int(original.stats.totals[-1]), int(fork.stats.totals[-1])
    return Difference(
        old,
        new,
        None if same == old.last_step == new.last_step else int(same) + 1,
        gained,
        np.flatnonzero(is_lost),
        np.flatnonzero(is_lost[old.merges].any(axis=1)) + 1,
        np.flatnonzero(_waits(new) & ~was_waiting) + 1,
        in_corpus,
        (len(before), len(after)),
        words,
        word_count,
    )


def _cuts(tokenizer: Tokenizer) -> object:
    pipeline = tokenizer.pipeline
    return pipeline.added, pipeline.normalisers, pipeline.pre_tokenizers


def _waits(tokenizer: Tokenizer) -> Flags:
    waits: Flags = tokenizer.first_steps[tokenizer.merges].max(axis=1) > np.arange(tokenizer.last_step)
    return waits


def _words_in(tokenizer: Tokenizer, text: bytes, specials: bool) -> Job[PieceCounts]:
    counter = PieceCounter()
    yield from count_words(tokenizer.model, (yield from tokenizer.pipeline.prepare(text, specials)), counter)
    return counter.result()


def _split(tokenizer: Tokenizer, pieces: Packed) -> Job[Packed]:
    """Each piece's ids, four bytes each."""
    outcome = yield from run_whole(tokenizer.model, pieces)
    firsts, ids = outcome.replay.tokens_at(tokenizer.last_step)
    return Packed(ids.astype(np.int32).view(np.uint8), 4 * np.searchsorted(firsts, outcome.bounds))


def _resplit(
    old: Tokenizer, new: Tokenizer, as_old: Ints, counted: PieceCounts
) -> Job[tuple[tuple[Resplit, ...], int, int]]:
    """The most frequent pieces that split otherwise, how many do, and the tokens that the fork saves."""
    before, after = (yield from _split(old, counted.pieces)), (yield from _split(new, counted.pieces))
    differs = before.lengths != after.lengths
    alike = np.flatnonzero(~differs)
    old_ids, new_ids = (each.take(alike).data.view(np.int32) for each in (before, after))
    other = (as_old[new_ids] != old_ids) & (old.joinable[old_ids] | new.joinable[new_ids])
    differs[alike] = np.diff(bounds_of(other)[bounds_of(before.lengths[alike] // 4)]) > 0
    shown = np.flatnonzero(differs & (counted.pieces.lengths <= _LONGEST_WORD))
    words = tuple(
        Resplit(
            int(counted.counts[piece]),
            *(np.frombuffer(each[piece], np.int32).tolist() for each in (before, after)),
        )
        for piece in shown[np.argsort(-counted.counts[shown], kind="stable")[:MOST_WORDS]]
    )
    return words, int(differs.sum()), int((before.lengths - after.lengths) // 4 @ counted.counts)


def _recut(original: Side, fork: Side, text: bytes, specials: bool) -> Job[tuple[Resplit, ...]]:
    """The commonest pieces of either, each encoded by both as a text of its own."""
    counts: dict[bytes, int] = {}
    for side in (original, fork):
        counted = side.stats.pieces if side.stats else (yield from _words_in(side.tokenizer, text, specials))
        short = np.flatnonzero(counted.pieces.lengths <= _LONGEST_WORD)
        common = short[np.argsort(-counted.counts[short], kind="stable")[:_MOST_RECUT]]
        for word, count in zip(counted.pieces.take(common), counted.counts[common].tolist(), strict=True):
            counts[word] = min(count, counts.get(word, count))
    words: list[Resplit] = []
    old, new = original.tokenizer, fork.tokenizer
    for word in sorted(counts, key=counts.__getitem__, reverse=True):
        before = (yield from old.encoding(word, old.last_step, False)).tolist()
        after = (yield from new.encoding(word, new.last_step, False)).tolist()
        if list(map(old.form_of, before)) != list(map(new.form_of, after)):
            words.append(Resplit(counts[word], before, after))
        if len(words) == MOST_WORDS:
            break
    return tuple(words)
