"""An n-gram model of a corpus's bytes, which says how hard the next byte is to guess."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.compare.held_out import read_texts
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.corpus.corpus import STANDARD_INPUT, Corpus

Floats = NDArray[np.float64]

DEFAULT_ORDER = 3
HIGHEST_ORDER = 6  # with the next byte, that fits in 63 bits
SAMPLE_BYTES = 4_000_000
# After a context that was seen once, the next byte would seem certain. So a rare one gives way to a shorter.
LEAST_SEEN = 10


@dataclass(frozen=True)
class NextByteModel:
    """It reads the corpus when it is first asked."""

    corpus: Corpus
    order: int  # the most bytes of context
    # By length: the contexts, sorted, and the entropy after each.
    _tables: dict[int, tuple[Ints, Floats]] = field(
        default_factory=dict, compare=False, repr=False, init=False
    )

    def __post_init__(self) -> None:
        if not 1 <= self.order <= HIGHEST_ORDER:
            raise UserError(f"The n-gram model's context is from 1 to {HIGHEST_ORDER} bytes.")
        if self.corpus.is_count_table:
            raise UserError("Entropy patches need a corpus of text, and this one is word counts.")

    def entropies(self, texts: Packed) -> Job[tuple[Floats, Ints]]:
        """For each byte: its entropy in bits, and the length of the context that gave it."""
        if len(self._tables) <= self.order:
            yield from self._fit()
        entropies, lengths = np.zeros(len(texts.data)), np.zeros(len(texts.data), np.int8)
        keys, within = self._contexts(texts.data), texts.offsets_within
        for at in range(0, len(keys), STRIDE):
            places = np.arange(at, min(len(keys), at + STRIDE))
            for length in range(self.order, -1, -1):
                contexts, known = self._tables[length]
                sought = keys[places] & ((1 << 8 * length) - 1)
                rows = np.searchsorted(contexts[:-1], sought)
                found = (contexts[rows] == sought) & (within[places] >= length)
                entropies[places[found]], lengths[places[found]] = known[rows[found]], length
                places = places[~found]
            yield None
        return entropies, lengths

    def _fit(self) -> Job[None]:
        corpus = self.corpus
        if gone := next((path for path in corpus.paths if path == STANDARD_INPUT or not path.exists()), None):
            why = "it came from standard input" if gone == STANDARD_INPUT else f"{gone} does not exist"
            raise UserError(f"Entropy patches must read the corpus again, but {why}.")
        sample = (
            min(SAMPLE_BYTES, corpus.sample or SAMPLE_BYTES) if corpus.size > SAMPLE_BYTES else corpus.sample
        )
        texts, _ = yield from read_texts(replace(corpus, sample=sample))
        keys, within = self._contexts(texts.data), texts.offsets_within
        for length in range(self.order + 1):
            yield Progress("Counting bytes", length / (self.order + 1))
            seen = ((keys & ((1 << 8 * length) - 1)) << 8 | texts.data)[within >= length]
            grams, counts = np.unique(seen, return_counts=True)
            contexts, owners = np.unique(grams >> 8, return_inverse=True)
            totals = np.bincount(owners, counts)
            entropies = np.bincount(owners, counts / totals[owners] * np.log2(totals[owners] / counts))
            kept = (totals >= LEAST_SEEN) | (length == 0)
            self._tables[length] = np.append(contexts[kept], -1), np.append(entropies[kept], 0)

    def _contexts(self, data: NDArray[np.uint8]) -> Ints:
        """The bytes before each, as a number in which the nearest is the lowest."""
        keys = np.zeros(len(data), np.int64)
        for back in range(1, self.order + 1):
            keys[back:] |= data[:-back].astype(np.int64) << 8 * (back - 1)
        return keys
