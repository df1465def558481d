"""This file sorts by value. Every answer in this package uses it, so that all of them break ties alike."""

import numpy as np

from bpe_explorer.core.base.packed import Flags, Ints


def largest_first(values: Ints, among: Flags) -> Ints:
    """Return the indices of the chosen values, from the largest value down. Equal ones keep their order.

    >>> values = np.array([5, 9, 0, 5])
    >>> largest_first(values, among=values > 0).tolist()
    [1, 0, 3]
    """
    indices = np.flatnonzero(among)
    return indices[np.argsort(-values[indices], kind="stable")]
