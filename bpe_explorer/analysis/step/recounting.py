"""This file gives a corpus's pair counts at one step from those at another.

Most merges change few pieces. So only those pieces are counted, once at each step, and the difference is
added to the counts that are known. That is many times quicker than counting a large corpus again.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bpe_explorer.analysis.corpus_replay import CorpusReplay
from bpe_explorer.analysis.piece_replay import PairCounts, PieceReplay
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Ints, owners_of

# The changed pieces are copied and counted twice, so with more joins than this a whole count is quicker.
_MOST_JOINS_PER_PIECE = 0.15
_KEY_BASE = 1 << 32  # This is more than any id.


class PairChange(NamedTuple):
    """One pair's count before and after."""

    left: int
    right: int
    before: int
    after: int


@dataclass(frozen=True, eq=False)
class PairChanges:
    """The pairs whose counts differ between two steps, by the size of the change, a fall before a rise."""

    pairs: Ints  # a row of left id and right id for each
    before: Ints
    after: Ints

    def __len__(self) -> int:
        return len(self.pairs)

    def at(self, row: int) -> PairChange:
        left, right = self.pairs[row].tolist()
        return PairChange(left, right, int(self.before[row]), int(self.after[row]))

    def first(self, most: int) -> list[PairChange]:
        return [self.at(row) for row in range(min(most, len(self)))]


def recount(corpus: CorpusReplay, known: PairCounts, step: int) -> Job[PairCounts]:
    """Return the pair counts after `step` merges, given those of any step. They are in no special order."""
    if known.step == step:
        return known
    gaps = yield from corpus.gaps_closing(min(known.step, step), max(known.step, step))
    if len(gaps) > _MOST_JOINS_PER_PIECE * len(corpus.weights):
        return (yield from corpus.count_pairs(step))
    pieces = np.unique(owners_of(gaps, starts=corpus.bounds))
    changes = yield from changes_in(corpus.only(pieces), known, step)
    return with_changes(known, changes, step)


def changes_in(changed: PieceReplay, known: PairCounts, step: int) -> Job[PairChanges]:
    """Return how the `known` counts differ at this step. `changed` must have every piece that differs."""
    lost = yield from changed.count_pairs(known.step)
    gained = yield from changed.count_pairs(step)
    keys = np.union1d(_keys_of(lost.pairs), _keys_of(gained.pairs))
    growth = np.zeros(len(keys), np.int64)
    growth[np.searchsorted(keys, _keys_of(lost.pairs))] -= lost.counts
    growth[np.searchsorted(keys, _keys_of(gained.pairs))] += gained.counts

    is_changed = growth != 0
    pairs = np.column_stack(np.divmod(keys[is_changed], _KEY_BASE))
    growth = growth[is_changed]
    before = np.zeros(len(pairs), np.int64)
    known_rows, rows = _shared_rows(known.pairs, pairs)
    before[rows] = known.counts[known_rows]
    order = np.lexsort((growth, -np.abs(growth)))  # The last key counts most.
    return PairChanges(pairs[order], before[order], before[order] + growth[order])


def with_changes(known: PairCounts, changes: PairChanges, step: int) -> PairCounts:
    """Return the counts after these changes, which lead to this step."""
    outdated_rows, _ = _shared_rows(known.pairs, changes.pairs)
    pairs = np.concatenate([known.pairs, changes.pairs])
    counts = np.concatenate([known.counts, changes.after])
    counts[outdated_rows] = 0
    occurs = counts > 0
    return PairCounts(step, np.compress(occurs, pairs, axis=0), counts[occurs])


def _keys_of(pairs: Ints) -> Ints:
    """Return one number for each pair, so that pairs can be sorted and compared."""
    lefts, rights = pairs.T
    keys: Ints = lefts * _KEY_BASE + rights
    return keys


def _shared_rows(many: Ints, few: Ints) -> tuple[Ints, Ints]:
    """Return the rows of the pairs that two tables share: first those in `many`, and then those in `few`."""
    # A quick look at each side by itself leaves few pairs that have to be sorted.
    many_lefts, many_rights = many.T
    few_lefts, few_rights = few.T
    rows = np.flatnonzero(_is_among(many_lefts, few_lefts))
    rows = rows[_is_among(many_rights[rows], few_rights)]
    _, places, rows_in_few = np.intersect1d(
        _keys_of(many[rows]), _keys_of(few), assume_unique=True, return_indices=True
    )
    return rows[places], rows_in_few


def _is_among(ids: Ints, wanted: Ints) -> Flags:
    """Do what `np.isin` does, which takes several times as long."""
    # An id above all the wanted ones is clipped to the spare entry at the end.
    is_wanted = np.zeros(wanted.max(initial=0) + 2, np.bool_)
    is_wanted[wanted] = True
    return is_wanted.take(ids, mode="clip")
