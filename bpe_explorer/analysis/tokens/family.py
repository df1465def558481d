"""What a token is made of, and what was made of it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Ints, Packed
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import NEVER

_BATCH = 10_000


@dataclass(frozen=True)
class Branch:
    token: int
    step: int
    first: int  # among the leaves
    middle: int
    stop: int


@dataclass(frozen=True)
class Tree:
    leaves: tuple[int, ...]
    branches: tuple[Branch, ...]  # each after its parts

    def steps_by_span(self, offset: int) -> dict[tuple[int, int], int]:
        return {(offset + each.first, offset + each.stop): each.step for each in self.branches}


def family_tree(tokenizer: Tokenizer, token: int) -> Job[Tree]:
    """As its own text merges; or as the list has it, if that text never gets there."""
    listed = _listed_tree(tokenizer, token)
    yield None
    symbols = np.array(listed.leaves, np.int32)
    replay = yield from tokenizer.model.merges.replay(symbols, np.array([0, len(symbols)]))
    if replay.tokens_at(NEVER - 1)[1].tolist() != [token]:
        return listed
    branches = []
    for gap in np.argsort(replay.turns)[:-1].tolist():
        first, stop = replay.joined_at(gap)
        branches.append(Branch(replay.id_of(first, stop), replay.step_fired_at(gap), first, gap, stop))
    return Tree(listed.leaves, tuple(branches))


def descendants_of(tokenizer: Tokenizer, token: int) -> Job[Flags]:
    """Which tokens have a merge that holds this one, however deep."""
    merges, found = tokenizer.model.merges, np.zeros(len(tokenizer.vocabulary), np.bool_)
    newest = np.arange(len(found)) == token
    while newest.any():
        made = np.zeros_like(found)
        made[merges.results[np.logical_or(*newest[merges.pairs.T])]] = True
        newest = made & ~found
        found |= newest
        yield None
    return found


def own_symbols(tokenizer: Tokenizer) -> Job[tuple[Ints, Ints]]:
    """Each token in base symbols, and their bounds by id. A token that no merges lead to has none."""
    merges, spelled = tokenizer.model.merges, [b""] * len(tokenizer.vocabulary)
    for token in np.flatnonzero(tokenizer.in_alphabet).tolist():
        spelled[token] = np.int32(token).tobytes()
    shortest_first = np.argsort(tokenizer.forms.keys.lengths[merges.results], kind="stable")
    rows = np.column_stack([merges.pairs, merges.results])[shortest_first]
    for at in range(0, len(rows), _BATCH):
        for left, right, made in rows[at : at + _BATCH].tolist():
            if not spelled[made] and spelled[left] and spelled[right]:
                spelled[made] = spelled[left] + spelled[right]
        yield None
    packed = Packed.of(spelled)
    return packed.data.view(np.int32), packed.bounds // 4


def _listed_tree(tokenizer: Tokenizer, root: int) -> Tree:
    leaves: list[int] = []
    branches: list[Branch] = []
    starts: list[int] = []  # of the parts that wait for their join
    for token, step in _parts_first(tokenizer, root):
        if step:
            middle = starts.pop()
            branches.append(Branch(token, step, starts[-1], middle, len(leaves)))
        else:
            starts.append(len(leaves))
            leaves.append(token)
    return Tree(tuple(leaves), tuple(branches))


def _parts_first(tokenizer: Tokenizer, root: int) -> Iterator[tuple[int, int]]:
    waiting = [(root, 0)]
    while waiting:
        token, step = waiting.pop()
        made = 0 if step or tokenizer.in_alphabet[token] else tokenizer.step_that_made(token)
        left, right = tokenizer.merges[made - 1].tolist() if made else (token, token)
        if token in (left, right):  # a file may join a token with an empty one
            yield token, step
        else:
            waiting += [(token, made), (right, 0), (left, 0)]
