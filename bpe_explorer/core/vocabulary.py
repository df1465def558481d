"""The merge list is the truth; the vocabulary is derived from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.alphabet import Alphabet
from bpe_explorer.core.errors import UserError
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.vocabulary import concatenate, measure_tokens
from bpe_explorer.core.packed import Flags, Packed

MAX_VOCABULARY_SIZE = 2_000_000
MAX_VOCABULARY_BYTES = 1 << 30


@dataclass(frozen=True, eq=False)
class Vocabulary:
    tokens: Packed
    ends_word: Flags


def derive_vocabulary(alphabet: Alphabet, merges: NDArray[np.int32]) -> Vocabulary:
    """Also checks the merges, which the kernels then trust as indices."""
    made = len(alphabet) + np.arange(len(merges))
    wrong = np.flatnonzero(((merges < alphabet.first_mergeable) | (merges >= made[:, None])).any(axis=1))
    if len(wrong):
        raise UserError(
            f"Merge {wrong[0] + 1} joins a token that does not exist by then, or cannot be joined."
        )
    parts = merges.ravel()
    bounds = np.pad(alphabet.tokens.bounds, (0, len(merges)))
    ends_word = np.pad(alphabet.ends_word, (0, len(merges)))
    if not measure_tokens(
        view(parts, np.int32), bounds.data, ends_word.view(np.uint8).data, MAX_VOCABULARY_BYTES
    ):
        raise UserError(f"The tokens add up to more than {MAX_VOCABULARY_BYTES >> 30} GiB.")
    base_bytes = len(alphabet.tokens.data)
    data = np.pad(alphabet.tokens.data, (0, bounds[-1] - base_bytes))
    concatenate(data.data, bounds[parts].data, bounds[parts + 1].data, data[base_bytes:].data)
    return Vocabulary(Packed(data, bounds), ends_word)
