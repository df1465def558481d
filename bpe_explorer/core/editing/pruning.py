"""Shrinks a BPE vocabulary for a corpus, by removing leaves of the merge tree, the least used first.

A *leaf* is a token that is no part of another. When one is removed, its uses pass to its parts, which may
then be leaves themselves. The order does not depend on where it stops, so one order serves every size.
The slow twin is `core/reference/plain_pruning.py`.
"""

import heapq
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Flags, Ints, Packed, bounds_of, strides
from bpe_explorer.core.editing.merge_editor import model_with_merges
from bpe_explorer.core.editing.merge_tree import MergeTree, merge_tree
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.core.training.corpus_stats import CutCorpus

_TOKENS_BETWEEN_PAUSES = 2000


@dataclass(frozen=True, eq=False)
class PruningOrder:
    """The order in which a tokenizer's tokens go, for one corpus."""

    tokenizer: Tokenizer
    tokens: Ints  # the ids of all that may go, in their order
    # The corpus's number of tokens after each number of removals, from 0. All but the first are estimates,
    # since the parts of a removed token may be merged with their neighbours.
    costs: Ints
    pinned: frozenset[int]  # the ids that the user asked to keep

    @property
    def smallest(self) -> int:
        """The number of tokens that must stay."""
        return self.tokenizer.size - len(self.tokens)

    def cost_at(self, size: int) -> int:
        """Return about how many tokens the corpus is with a vocabulary of this size."""
        return int(self.costs[self.tokenizer.size - size])

    def smallest_within(self, share: float) -> int:
        """Return the smallest size at which the corpus has at most this share more tokens."""
        removals = int(np.count_nonzero(self.costs[1:] <= self.costs[0] * (1 + share)))
        return self.tokenizer.size - removals

    def removed_for(self, size: int) -> Ints:
        """Return the ids to remove for a vocabulary of this size, or say why it cannot have that size."""
        check_is_smaller(self.tokenizer, size)
        if size < self.smallest:
            others = "the added and the pinned tokens" if self.pinned else "the added tokens"
            raise UserError(
                f"The vocabulary cannot shrink to {counted(size, 'token')}, because {self.smallest:,} must "
                f"stay: the alphabet, {others}, and the tokens that those are made of. "
                f"Ask for {self.smallest:,} or more."
            )
        return self.tokens[: self.tokenizer.size - size]


def check_is_prunable(tokenizer: Tokenizer) -> None:
    if not tokenizer.model.is_editable:
        raise UserError(f"Only BPE can be pruned, and this is a {tokenizer.model.name} tokenizer.")


def check_is_smaller(tokenizer: Tokenizer, size: int) -> None:
    if size >= tokenizer.size:
        raise UserError(f"The tokenizer has only {tokenizer.size:,} tokens. Ask for a smaller vocabulary.")


def pruning_order(tokenizer: Tokenizer, cut: CutCorpus, pinned: Collection[int] = ()) -> Job[PruningOrder]:
    """Work out the order for this corpus. The `pinned` ids stay, and so do their parts."""
    check_is_prunable(tokenizer)
    uses = yield from _count_uses(tokenizer, cut)
    tree = yield from merge_tree(tokenizer)
    stays = _must_stay(tokenizer, tree)
    stays[list(pinned)] = True
    tokens, extra_costs = yield from _remove_leaves(tree, uses, may_go=tokenizer.vocabulary.is_token & ~stays)
    costs = cut.added_tokens + int(uses.sum()) + bounds_of(extra_costs)
    return PruningOrder(tokenizer, np.array(tokens, np.int64), costs, frozenset(pinned))


def without_tokens(tokenizer: Tokenizer, forms: Sequence[bytes]) -> Job[Tokenizer]:
    """Return the tokenizer without the tokens of these forms. Their ids become gaps.

    The tokenizer may have changed since they were chosen, as when an earlier ban was lifted. So a form that
    it lacks is passed over, and a token stays if it is a part of one that stays.
    """
    ids = tokenizer.forms.find(*Packed.of(forms).spans)
    stays = np.ones(len(tokenizer.vocabulary), np.bool_)
    stays[ids[ids != MISSING]] = False
    tree = yield from merge_tree(tokenizer)
    stays = tree.with_parts(stays | _must_stay(tokenizer, tree))
    yield None
    return _without_ids(tokenizer, is_removed=~stays)


def _count_uses(tokenizer: Tokenizer, cut: CutCorpus) -> Job[Ints]:
    """Return how often the corpus has each id, after the last merge."""
    pieces = cut.pieces.pieces
    uses = np.zeros(len(tokenizer.vocabulary), np.int64)
    for first, stop in strides(pieces.bounds):
        yield Progress("Counting tokens", first / len(pieces))
        ids, bounds = yield from tokenizer.model.ids_of(pieces.part(first, stop), tokenizer.last_step)
        np.add.at(uses, ids, np.repeat(cut.pieces.counts[first:stop], np.diff(bounds)))
    return uses


def _must_stay(tokenizer: Tokenizer, tree: MergeTree) -> Flags:
    """Return the ids that stay whatever the corpus. Their parts are not marked."""
    stays: Flags = tokenizer.in_alphabet | (tokenizer.vocabulary.kinds != TokenKind.ORDINARY)
    stays[[token.id for token in tokenizer.pipeline.added]] = True
    stays[[*tokenizer.template.before, *tokenizer.template.after]] = True
    if tokenizer.model.unknown is not None:
        stays[tokenizer.model.unknown] = True
    # An edit names a token by its form, which an empty token lacks, and which a duplicate shares.
    stays |= tokenizer.forms.find(*tokenizer.forms.keys.spans) != np.arange(len(stays))
    if tokenizer.model.looks_up:
        stays |= _holds_unknown_text(tokenizer, tree)
    return stays


def _holds_unknown_text(tokenizer: Tokenizer, tree: MergeTree) -> Flags:
    """Return the tokens with a character that the alphabet lacks. Only a lookup keeps their text."""
    lengths = tokenizer.vocabulary.tokens.lengths
    known_lengths = np.where(tokenizer.model.is_unknown(tree.parts), 0, lengths[tree.parts])
    holds_unknown: Flags = np.bincount(tree.wholes, known_lengths, minlength=len(lengths)) < lengths
    return holds_unknown


def _remove_leaves(tree: MergeTree, first_uses: Ints, may_go: Flags) -> Job[tuple[list[int], list[int]]]:
    """Remove every token that may go. Return their order, and how many tokens each adds to the corpus.

    Of two leaves that are used equally often, the one with the higher id goes first.
    """
    size = len(may_go)
    whole_counts = np.bincount(tree.parts, minlength=size)
    first_leaves = np.flatnonzero(may_go & (whole_counts == 0)).tolist()
    # Python's lists are much quicker than arrays, one item at a time.
    wholes_left = whole_counts.tolist()  # for each id, how many times it is still a part of a token
    uses = first_uses.tolist()
    is_removable = may_go.tolist()
    all_parts = tree.parts.tolist()
    part_bounds = np.searchsorted(tree.wholes, np.arange(size + 1)).tolist()
    yield None

    # A leaf gains no more uses, so its entry in the heap never goes stale.
    leaves = [(uses[token], -token) for token in first_leaves]
    heapq.heapify(leaves)
    order: list[int] = []
    extra_costs: list[int] = []
    while leaves:
        token_uses, negated_token = heapq.heappop(leaves)
        token = -negated_token
        parts = all_parts[part_bounds[token] : part_bounds[token + 1]]
        for part in parts:
            uses[part] += token_uses
            wholes_left[part] -= 1
            if wholes_left[part] == 0 and is_removable[part]:
                heapq.heappush(leaves, (uses[part], -part))
        order.append(token)
        extra_costs.append(token_uses * (len(parts) - 1))
        if len(order) % _TOKENS_BETWEEN_PAUSES == 0:
            yield Progress("Ordering tokens", len(order) / size)
    return order, extra_costs


def _without_ids(tokenizer: Tokenizer, is_removed: Flags) -> Tokenizer:
    """Make gaps of these ids, and drop every merge that makes or joins one of them."""
    model = model_with_merges(tokenizer)
    is_dropped = is_removed[model.merges.results] | is_removed[model.merges.pairs].any(axis=1)
    keys = model.lexicon.keys
    lexicon = Lexicon(keys.only(~is_removed[: len(keys)]))
    old = tokenizer.vocabulary
    kinds = old.kinds.copy()
    kinds[is_removed] = TokenKind.GAP
    vocabulary = replace(
        old,
        tokens=old.tokens.only(~is_removed),
        kinds=kinds,
        names=None if old.names is None else old.names.only(~is_removed),
    )
    model = replace(model, merges=model.merges.only(~is_dropped), lexicon=lexicon)
    pruned = tokenizer.pruned.union(tokenizer.forms.keys.take(np.flatnonzero(is_removed)))
    return replace(tokenizer, model=model, vocabulary=vocabulary, pruned=pruned)
