"""Recovers a merge list from tokens that have only ranks, as tiktoken's and SentencePiece's do.

Those libraries join whichever pair spells the best token. But the joins inside a token do not depend on
what stands around it, so a token is only ever made from one pair: the last two that its own text passes
through. A list of those pairs therefore gives the same ids. A token whose text never gets down to two is
made by no merge.
"""

from itertools import pairwise

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Ints, Packed, strides
from bpe_explorer.core.kernels.pair_table import PairTable
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.tokens.speller import Speller


def recover_merges(keys: Packed, speller: Speller, ids: Ints, ranks: Ints) -> Job[MergeList]:
    """Return the merge list that gives the same tokens as these ranks.

    `keys` has the bytes of every token, by id. `ids` are the tokens that joins may make, and `ranks` has the
    rank of each. A lower rank fires first, and ranks may be equal.
    """
    lengths = keys.lengths
    # Among equal ranks the longest comes first, which is how a list without ties best imitates "leftmost".
    order = np.lexsort((-lengths[ids], ranks))
    # Each row has its result from the start, and gets its pair when that is found.
    merges = MergeList.of(np.full((len(ids), 2), MISSING), ids[order], ranks[order])
    found_so_far = PairTable(len(merges))
    # Shorter tokens go first, as they are all that a longer one can pass through.
    for rows in _grouped_by_length(lengths[merges.results]):
        texts = keys.take(merges.results[rows])
        for first, stop in strides(texts.bounds):
            spelling = speller.spell(*texts.part(first, stop).spans)
            tokens, bounds = merges.ids_of(spelling, table=found_so_far)
            is_two_tokens = np.diff(bounds) == 2
            candidates = rows[first:stop][is_two_tokens]
            lefts = tokens[bounds[:-1][is_two_tokens]]
            rights = tokens[bounds[:-1][is_two_tokens] + 1]
            # A pair of another length holds a stand-in for a character outside the alphabet.
            spells_result = lengths[lefts] + lengths[rights] == lengths[merges.results[candidates]]
            found = candidates[spells_result]
            pairs = np.column_stack([lefts, rights])[spells_result]
            merges.pairs[found] = pairs
            found_so_far.add(pairs.ravel().data, merges.results[found].data, merges.priorities[found].data)
            yield None
    return merges.only((merges.pairs != MISSING).all(axis=1))


def _grouped_by_length(lengths: Ints) -> list[Ints]:
    """Return the row numbers in groups of equal length, the shortest first."""
    rows = np.argsort(lengths, kind="stable")
    edges = np.flatnonzero(np.diff(lengths[rows])) + 1
    return [rows[first:stop] for first, stop in pairwise([0, *edges, len(rows)])]
