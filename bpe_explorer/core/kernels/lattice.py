"""Goes over all the ways to split a text into tokens, to count the tokens or to find the best way.

The *lattice* has an edge for each token that fits at each place. Edge i is the token `tokens[i]`, from byte
`starts[i]` to `ends[i]`, and the edges are in the order of their starts. A split is a path from the first
byte to the last. No edge leaves its piece, so many pieces end to end are one lattice.

`scores[token]` is the logarithm of a token's probability. Each pass costs O(edges).
`core.training.unigram_lattice` calls this to train Unigram. The twin is `plain_other_models.expected_counts`.
"""

import cython
import numpy as np
from cython.cimports.libc.math import exp, log

from bpe_explorer.core.kernels.buffers import zeros

NO_WAY = -1e30  # the score of a place that no path passes
BELOW_ALL = cython.declare(cython.const[cython.double], -1e300)


def add_expected_counts(
    starts: cython.const[cython.int][::1],
    ends: cython.const[cython.int][::1],
    tokens: cython.const[cython.int][::1],
    scores: cython.const[cython.double][::1],
    weights: cython.const[cython.double][::1],
    counts: cython.double[::1],
) -> None:
    """Add to `counts` how often each token is used, when each split counts by its probability.

    `weights` has, for each byte, how often its piece occurs in the corpus.
    """
    size = len(weights)
    shares: cython.double[::1] = _shares_of_edges(starts, ends, tokens, scores, size)
    reached: cython.double[::1] = zeros(size + 1, np.float64)  # the chance of a boundary at each byte
    edge: cython.Py_ssize_t
    with cython.nogil:
        reached[0] = 1
        for edge in range(len(starts)):
            chance: cython.double = reached[starts[edge]] * shares[edge]
            reached[ends[edge]] += chance
            counts[tokens[edge]] += chance * weights[starts[edge]]


@cython.cfunc
def _shares_of_edges(
    starts: cython.const[cython.int][::1],
    ends: cython.const[cython.int][::1],
    tokens: cython.const[cython.int][::1],
    scores: cython.const[cython.double][::1],
    size: cython.Py_ssize_t,
) -> cython.double[::1]:
    """Return, for each edge, the chance that a split with a boundary at its start takes that edge."""
    shares: cython.double[::1] = zeros(len(starts) + 1, np.float64)
    # From the last byte back, `onward[i]` becomes the logarithm of the probability of all that follows i.
    onward: cython.double[::1] = np.full(size + 1, NO_WAY).data
    onward[size] = 0
    stop: cython.Py_ssize_t = len(starts)
    edge: cython.Py_ssize_t
    with cython.nogil:
        while stop > 0:
            # The edges from `first` to `stop` are those that start at this byte.
            start: cython.int = starts[stop - 1]
            first: cython.Py_ssize_t = stop
            best: cython.double = BELOW_ALL
            while first > 0 and starts[first - 1] == start:
                first -= 1
                shares[first] = scores[tokens[first]] + onward[ends[first]]
                best = max(best, shares[first])
            # The probabilities are too small for a float, so they are taken as multiples of the best.
            total: cython.double = 0
            for edge in range(first, stop):
                shares[edge] = exp(shares[edge] - best)
                total += shares[edge]
            for edge in range(first, stop):
                shares[edge] /= total
            onward[start] = best + log(total)
            stop = first
    return shares


def mark_best_split(
    starts: cython.const[cython.int][::1],
    ends: cython.const[cython.int][::1],
    tokens: cython.const[cython.int][::1],
    scores: cython.const[cython.double][::1],
    size: cython.Py_ssize_t,
    taken: cython.uchar[::1],
) -> None:
    """Set `taken[edge]` for each edge of the most probable split of all `size` bytes, by Viterbi's method."""
    # For each byte: the score of the best path that ends there, and that path's last edge.
    best: cython.double[::1] = np.full(size + 1, NO_WAY).data
    best[0] = 0
    last_edge: cython.longlong[::1] = zeros(size + 1, np.int64)
    edge: cython.Py_ssize_t
    with cython.nogil:
        for edge in range(len(starts)):
            score: cython.double = best[starts[edge]] + scores[tokens[edge]]
            if score > best[ends[edge]]:
                best[ends[edge]] = score
                last_edge[ends[edge]] = edge
        at: cython.Py_ssize_t = size
        while at > 0:
            taken[last_edge[at]] = 1
            at = starts[last_edge[at]]
