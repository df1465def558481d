"""Where a text's tokens go: to the pre-tokenizer, to the vocabulary, and to the order of the merges."""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Flags, Ints, Packed, strides
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.earlier_step import tokens_by
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import PIECE_EDGE, Trace

MOST_WORDS = 8
_MOST_SHOWN = 12  # tokens of a word
_NEVER_CHOSEN = -1e9


@dataclass(frozen=True)
class CostedWord:
    cost: int  # of all its occurrences together
    occurrences: int
    offset: int  # of the first, in the text
    tokens: list[int]
    shortest: list[int]
    is_cut_short: bool


@dataclass(frozen=True)
class Share:
    tokens: int
    words: tuple[CostedWord, ...]  # those that cost most


@dataclass(frozen=True)
class Loss:
    """A text that became the unknown token."""

    text: bytes
    occurrences: int
    offset: int  # of the first


@dataclass(frozen=True, eq=False)
class Costs:
    tokenizer: Tokenizer
    floor: Share  # one for each piece
    vocabulary: Share  # what even the shortest split needs beyond that
    order: Share  # what the real split has beyond the shortest
    inner_words: int  # that do not start a piece; the first token of each is in the vocabulary's share
    unknown: int  # of the tokens in all three shares
    losses: tuple[Loss, ...]  # the commonest

    @property
    def total(self) -> int:
        return self.floor.tokens + self.vocabulary.tokens + self.order.tokens


def costs_of(tokenizer: Tokenizer, trace: Trace, step: int) -> Job[Costs]:
    firsts, ids = trace.tokens_at(step)
    opens_piece = trace.closes[firsts] == PIECE_EDGE
    # Places are bytes of the tokens' forms, laid end to end. A token that no merge joins is one NUL.
    keys, joinable = tokenizer.forms.keys, tokenizer.joinable[ids]
    text = Packed.joined([keys, Packed.of([b"\0"])]).take(np.where(joinable, ids, len(keys)))
    real = np.full(len(text.data), MISSING, np.int32)
    real[text.bounds[:-1]] = ids
    apart = opens_piece | ~joinable | ~np.roll(joinable, 1)
    present = tokens_by(tokenizer, step)
    present[ids] = True
    # A superword can only stand where the pieces have been joined.
    present[np.setdiff1d(tokenizer.model.merges.results[tokenizer.model.merges.crosses], ids)] = False
    shortest = yield from _shortest(
        tokenizer, Packed(text.data, text.bounds[np.append(apart, True)]), present
    )
    shortest[text.bounds[:-1][~joinable]] = ids[~joinable]
    # Where a piece holds several words, as in Llama 2, it is the words that are listed.
    starts = text.bounds[:-1]
    is_after_word = (text.data[starts] == ord(" ")) & ~np.isin(text.data[starts - 1], list(b" \t\r\n"))
    opens_word = opens_piece | (is_after_word & (shortest[starts] != MISSING))
    bounds, offsets = text.bounds[np.append(opens_word, True)], trace.starts[firsts[opens_word]]
    spelled = real.view(np.uint8), 4 * bounds[:-1], 4 * bounds[1:]
    kinds = PieceCounter().number(*spelled)
    yield None

    def share(costs: Ints) -> Share:
        sums, words = np.bincount(kinds, costs).astype(np.int64), []
        for kind in np.argsort(-sums, kind="stable")[: min(MOST_WORDS, np.count_nonzero(sums))]:
            at = int((is_same := kinds == kind).argmax())
            tokens, fewest = (each[bounds[at] : bounds[at + 1]] for each in (real, shortest))
            tokens, fewest = tokens[tokens != MISSING], fewest[fewest != MISSING]
            shown = tokens[:_MOST_SHOWN].tolist(), fewest[:_MOST_SHOWN].tolist(), len(tokens) > _MOST_SHOWN
            words.append(CostedWord(int(sums[kind]), int(is_same.sum()), int(offsets[at]), *shown))
        return Share(int(sums.sum()), tuple(words))

    def in_each_word(starts: Ints) -> Ints:
        return np.diff(np.searchsorted(np.flatnonzero(starts != MISSING), bounds))

    floor, fewest = opens_piece[opens_word].astype(np.int64), in_each_word(shortest)
    inner_words, in_words = int(np.count_nonzero(floor == 0)), share(fewest - 1)
    vocabulary = Share(in_words.tokens + inner_words, in_words.words)
    order = share(in_each_word(real) - fewest)
    is_lost = tokenizer.model.is_unknown(ids)
    lasts = np.append(firsts[1:], len(trace.symbols)) - 1
    losses = _commonest(trace.text, trace.starts[firsts[is_lost]], trace.ends[lasts[is_lost]])
    return Costs(tokenizer, share(floor), vocabulary, order, inner_words, int(is_lost.sum()), losses)


def _commonest(text: bytes, starts: Ints, ends: Ints) -> tuple[Loss, ...]:
    _, firsts, counts = np.unique(PieceCounter().number(text, starts, ends), True, return_counts=True)
    kinds = np.lexsort((firsts, -counts))[:MOST_WORDS]
    return tuple(
        Loss(text[starts[at] : ends[at]], int(count), int(starts[at]))
        for at, count in zip(firsts[kinds], counts[kinds], strict=True)
    )


def _shortest(tokenizer: Tokenizer, stretches: Packed, present: Flags) -> Job[Ints]:
    """It is Unigram's best split, when every token costs the same. Each token stands at its first byte."""
    scores, chosen = np.where(present, -1.0, _NEVER_CHOSEN), np.full(len(stretches.data), MISSING, np.int32)
    trie = tokenizer.forms.trie
    for first, stop in strides(stretches.bounds):
        yield None
        part, there = stretches.part(first, stop), chosen[stretches.bounds[first] : stretches.bounds[stop]]
        trie.take_best(part.data.data, part.bounds.data, scores.data, _NEVER_CHOSEN, True, False, there.data)
    return chosen
