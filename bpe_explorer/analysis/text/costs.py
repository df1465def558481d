"""This file says where a text's tokens go, for the window's Costs panel. It divides them into three shares.

The *floor* is one token for each piece, which the pre-tokenizer costs. The *vocabulary's* share is what
even the shortest split into known tokens needs beyond that. The *order's* share is what the real split has
beyond the shortest, because merges fire in a fixed order.

To compare the two splits, the tokens' bytes (with their markers) are laid end to end. A split is then an
array that has each token's id at its first byte, and MISSING at its other bytes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bpe_explorer.analysis.lazy_list import LazyList
from bpe_explorer.analysis.ranking import largest_first
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Flags, Ints, Packed, strides, sums_between
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.earlier_step import tokens_existing_at
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import PIECE_EDGE, Trace

_MOST_TOKENS_KEPT = 60  # of a word
_SCORE_OF_A_TOKEN = -1.0
_SCORE_NEVER_CHOSEN = -1e9


@dataclass(frozen=True)
class CostedWord:
    """A word that adds to one of the shares."""

    cost: int  # the tokens that it adds, in all its occurrences together
    occurrences: int
    offset: int  # of the first, in the text
    tokens: list[int]  # its real split, or the start of it if that is very long
    shortest: list[int]


@dataclass(frozen=True)
class Share:
    """The tokens that have one cause."""

    tokens: int
    words: Sequence[CostedWord]  # those that cost most first


@dataclass(frozen=True)
class Loss:
    """A text that became the unknown token."""

    text: bytes
    occurrences: int
    offset: int  # of the first


@dataclass(frozen=True, eq=False)
class Costs:
    """A text's tokens at one step, divided into the three shares."""

    tokenizer: Tokenizer
    floor: Share
    vocabulary: Share
    order: Share
    inner_words: int  # the words that do not start a piece; each one's first token is in `vocabulary`
    unknown: int  # how many of the tokens, in all three shares, are the unknown token
    losses: Sequence[Loss]  # the commonest first

    @property
    def total(self) -> int:
        return self.floor.tokens + self.vocabulary.tokens + self.order.tokens


@dataclass(frozen=True, eq=False)
class _Words:
    """The text's words, with both splits. Word i is the bytes from `bounds[i]` to `bounds[i + 1]`."""

    real: Ints
    shortest: Ints
    bounds: Ints
    offsets: Ints  # where each word starts in the user's text
    groups: Ints  # a number for each word, which is the same for words with the same real split
    first_in_group: Ints  # for each of those numbers, the first word that has it
    group_sizes: Ints

    def token_counts(self, split: Ints) -> Ints:
        """Return how many tokens each word has in the real or the shortest split."""
        return sums_between(split != MISSING, self.bounds)

    def share(self, cost_by_word: Ints) -> Share:
        """Add up the costs, and list the words by what they cost."""
        cost_by_group = np.bincount(self.groups, weights=cost_by_word).astype(np.int64)
        costliest = largest_first(cost_by_group, among=cost_by_group > 0)

        def word_at(row: int) -> CostedWord:
            group = costliest[row]
            return self._costed(
                int(self.first_in_group[group]), int(cost_by_group[group]), int(self.group_sizes[group])
            )

        return Share(int(cost_by_group.sum()), LazyList(len(costliest), word_at))

    def _costed(self, word: int, cost: int, occurrences: int) -> CostedWord:
        real = self._tokens_of(word, self.real)
        shortest = self._tokens_of(word, self.shortest)
        return CostedWord(
            cost,
            occurrences=occurrences,
            offset=int(self.offsets[word]),
            tokens=real[:_MOST_TOKENS_KEPT].tolist(),
            shortest=shortest[:_MOST_TOKENS_KEPT].tolist(),
        )

    def _tokens_of(self, word: int, split: Ints) -> Ints:
        entries: Ints = split[self.bounds[word] : self.bounds[word + 1]]
        return np.compress(entries != MISSING, entries)


def costs_of(tokenizer: Tokenizer, trace: Trace, step: int) -> Job[Costs]:
    firsts, ids = trace.tokens_at(step)
    opens_piece = trace.closes[firsts] == PIECE_EDGE
    tokens = _laid_end_to_end(tokenizer, ids)
    real = np.full(len(tokens.data), MISSING, np.int32)
    real[tokens.bounds[:-1]] = ids
    shortest = yield from _shortest_split(tokenizer, step, tokens, ids, opens_piece)

    opens_word = opens_piece | _opens_inner_word(tokens, shortest)
    bounds = tokens.bounds[np.append(opens_word, True)]
    groups = _group_by_split(real, bounds)
    _, first_in_group, group_sizes = np.unique(groups, return_index=True, return_counts=True)
    offsets = trace.starts[firsts[opens_word]]
    words = _Words(real, shortest, bounds, offsets, groups, first_in_group, group_sizes)
    yield None

    word_opens_piece = opens_piece[opens_word]
    inner_words = int(np.count_nonzero(~word_opens_piece))
    fewest_tokens = words.token_counts(shortest)
    beyond_first_token = words.share(fewest_tokens - 1)
    is_unknown = tokenizer.model.is_unknown(ids)
    lasts = np.append(firsts[1:], len(trace.symbols)) - 1
    return Costs(
        tokenizer,
        floor=words.share(word_opens_piece.astype(np.int64)),
        vocabulary=Share(beyond_first_token.tokens + inner_words, beyond_first_token.words),
        order=words.share(words.token_counts(real) - fewest_tokens),
        inner_words=inner_words,
        unknown=int(is_unknown.sum()),
        losses=_commonest_losses(trace.text, trace.starts[firsts[is_unknown]], trace.ends[lasts[is_unknown]]),
    )


def _laid_end_to_end(tokenizer: Tokenizer, ids: Ints) -> Packed:
    """Return the bytes of each token. One that no merge may join, such as a special token, is one NUL."""
    forms = tokenizer.forms.keys
    forms_and_nul = Packed.joined([forms, Packed.of([b"\0"])])
    return forms_and_nul.take(np.where(tokenizer.joinable[ids], ids, len(forms)))


def _shortest_split(
    tokenizer: Tokenizer, step: int, tokens: Packed, ids: Ints, opens_piece: Flags
) -> Job[Ints]:
    """Split the tokens' bytes again, into as few tokens as the vocabulary of this step allows.

    That is Unigram's best split when every token has the same score, so Unigram's search is used.
    """
    # No token may reach across the edge of a piece, or into a token that no merge may join.
    joinable = tokenizer.joinable[ids]
    follows_joinable = np.roll(joinable, 1)
    opens_stretch = opens_piece | ~joinable | ~follows_joinable
    stretches = Packed(tokens.data, tokens.bounds[np.append(opens_stretch, True)])

    scores = np.where(_usable_tokens(tokenizer, step, ids), _SCORE_OF_A_TOKEN, _SCORE_NEVER_CHOSEN)
    split = np.full(len(tokens.data), MISSING, np.int32)
    trie = tokenizer.forms.trie
    for first, stop in strides(stretches.bounds):
        yield None
        part = stretches.part(first, stop)
        trie.take_best(
            part.data.data,
            part.bounds.data,
            scores.data,
            _SCORE_NEVER_CHOSEN,  # the score of the unknown token
            True,  # the symbols are bytes
            False,  # sums need not be rounded as SentencePiece rounds them
            split[stretches.bounds[first] : stretches.bounds[stop]].data,
        )
    split[tokens.bounds[:-1][~joinable]] = ids[~joinable]
    return split


def _usable_tokens(tokenizer: Tokenizer, step: int, real_ids: Ints) -> Flags:
    """Return, for each id, whether the shortest split may use that token."""
    usable = tokens_existing_at(tokenizer, step)
    # A superword, which spans pieces, counts only if the real split has it too.
    merges = tokenizer.model.merges
    usable[merges.results[merges.crosses]] = False
    usable[real_ids] = True
    return usable


def _opens_inner_word(tokens: Packed, shortest: Ints) -> Flags:
    """Return which tokens start with the first space after a word, where both splits have a boundary.

    A piece may hold many words, as in Llama 2, and then it is the words that are listed.
    """
    starts = tokens.bounds[:-1]
    starts_with_space = tokens.data[starts] == ord(" ")
    follows_whitespace = np.isin(tokens.data[starts - 1], list(b" \t\r\n"))
    opens: Flags = starts_with_space & ~follows_whitespace & (shortest[starts] != MISSING)
    return opens


def _group_by_split(split: Ints, word_bounds: Ints) -> Ints:
    # A `PieceCounter` gives equal strings of bytes the same number, so it is given the split's raw bytes.
    byte_bounds = split.itemsize * word_bounds
    return PieceCounter().number(split.view(np.uint8), byte_bounds[:-1], byte_bounds[1:])


def _commonest_losses(text: bytes, starts: Ints, ends: Ints) -> Sequence[Loss]:
    """Group these spans by their text. Of two that are as common, the one that occurs earlier comes first."""
    groups = PieceCounter().number(text, starts, ends)
    _, first_spans, counts = np.unique(groups, return_index=True, return_counts=True)
    order = np.lexsort((first_spans, -counts))

    def loss_at(row: int) -> Loss:
        group = order[row]
        span = first_spans[group]
        return Loss(text[starts[span] : ends[span]], int(counts[group]), int(starts[span]))

    return LazyList(len(order), loss_at)
