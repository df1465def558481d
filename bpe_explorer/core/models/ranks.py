"""Recovers a merge list from tokens that only have ranks, as tiktoken's and SentencePiece's do.

Those libraries join whichever pair spells the best token. But the joins inside a token do not depend on
what stands around it, so a token is only ever made from one pair: the last two that its own text passes
through. A list of those pairs therefore gives the same ids. A token whose text never gets down to two is
made by no merge.
"""

from itertools import pairwise

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints, Packed, strides
from bpe_explorer.core.kernels.id_encoder import PairTable
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.tokens.speller import Speller


def recover_merges(keys: Packed, speller: Speller, ids: Ints, ranks: Ints) -> Job[MergeList]:
    """`ids` are the tokens that joins may make. A lower rank fires first, and ranks may be equal."""
    # Among equals the longest comes first, which is how a list without ties best imitates "leftmost".
    key_lengths = keys.lengths
    order = np.lexsort((-key_lengths[ids], ranks))
    draft = MergeList.of(np.full((len(ids), 2), -1), ids[order], ranks[order])
    table = PairTable(len(draft))
    # Shorter tokens first: they are all that a longer one can pass through.
    lengths = key_lengths[draft.results]
    rows = np.argsort(lengths, kind="stable")
    for first, stop in pairwise([0, *np.flatnonzero(np.diff(lengths[rows])) + 1, len(rows)]):
        texts = keys.take(draft.results[rows[first:stop]])
        for start, end in strides(texts.bounds):
            tokens, places = draft.ids_of(speller.spell(*texts.part(start, end).spans), table=table)
            twos = np.flatnonzero(np.diff(places) == 2)
            pairs = tokens[places[twos, None] + np.arange(2)]
            # A pair that spells something else holds a stand-in for a character outside the alphabet.
            true = key_lengths[pairs[:, 0]] + key_lengths[pairs[:, 1]] == lengths[rows[first]]
            found = rows[first + start + twos[true]]
            draft.pairs[found] = pairs[true]
            table.add(
                draft.pairs[found].ravel().data, draft.results[found].data, draft.priorities[found].data
            )
            yield None
    made = draft.pairs[:, 0] >= 0
    return MergeList.of(draft.pairs[made], draft.results[made], draft.priorities[made])
