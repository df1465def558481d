"""An n-gram model of a corpus's bytes says how hard the next byte is to guess. Entropy patches use it.

A context is the few bytes before some place. It is kept as one number, in which the nearest byte is the
lowest: the context b"ab" is 0x6162. Slow methods return a job, which is a generator that pauses.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.compare.held_out import read_texts
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.corpus.corpus import STANDARD_INPUT, Corpus

Floats = NDArray[np.float64]

DEFAULT_ORDER = 3
HIGHEST_ORDER = 6  # Six bytes of context and the next byte fit in the 63 bits of a positive int64.
SAMPLE_BYTES = 4_000_000  # the most of a corpus that is read
# After a context that was seen once, the next byte would seem certain. So a context that was seen fewer
# times than this gives way to a shorter one.
LEAST_SEEN = 10
_BITS_PER_BYTE = 8
_NO_CONTEXT = -1


class _EntropyTable(NamedTuple):
    """The contexts of one length, in ascending order, and the entropy of the byte after each.

    The last row is a filler that matches nothing. A search for too high a context lands on it.
    """

    contexts: Ints
    entropies: Floats


@dataclass(frozen=True)
class NextByteModel:
    """A model of what follows each context in a corpus. It reads the corpus when it is first asked."""

    corpus: Corpus
    order: int  # the most bytes of context
    # There is a table for each length of context, from 0 to `order`, once the corpus has been read.
    _tables: dict[int, _EntropyTable] = field(default_factory=dict, compare=False, repr=False, init=False)

    def __post_init__(self) -> None:
        if not 1 <= self.order <= HIGHEST_ORDER:
            raise UserError(f"The n-gram model's context is from 1 to {HIGHEST_ORDER} bytes.")
        if self.corpus.is_count_table:
            raise UserError("Entropy patches need a corpus of text, and this one is word counts.")

    def entropies(self, texts: Packed) -> Job[tuple[Floats, Ints]]:
        """Return each byte's entropy in bits, and the length of the context that gave it.

        That context is the longest that the model knows, and never reaches into the text before.
        """
        if self.order not in self._tables:  # That table is made last, so a cancelled reading starts again.
            yield from self._fit()
        entropies = np.zeros(len(texts.data))
        context_lengths = np.zeros(len(texts.data), np.int8)
        full_contexts = self._contexts(texts.data)
        bytes_before = texts.offsets_within
        for start in range(0, len(texts.data), STRIDE):
            unanswered = np.arange(start, min(len(texts.data), start + STRIDE))
            for length in reversed(range(self.order + 1)):
                table = self._tables[length]
                sought = _shortened(full_contexts[unanswered], length)
                rows = np.searchsorted(table.contexts[:-1], sought)
                is_known = (table.contexts[rows] == sought) & (bytes_before[unanswered] >= length)
                answered = unanswered[is_known]
                entropies[answered] = table.entropies[rows[is_known]]
                context_lengths[answered] = length
                unanswered = unanswered[~is_known]
            yield None
        return entropies, context_lengths

    def _fit(self) -> Job[None]:
        """Read the corpus, and make the table for each length of context."""
        texts = yield from self._read_sample()
        full_contexts = self._contexts(texts.data)
        bytes_before = texts.offsets_within
        for length in range(self.order + 1):
            yield Progress("Counting bytes", length / (self.order + 1))
            has_context = bytes_before >= length
            contexts = _shortened(full_contexts[has_context], length)
            # The empty context is kept however rare it is, as there is no shorter one to give way to.
            least_seen = LEAST_SEEN if length > 0 else 0
            self._tables[length] = _entropy_table(contexts, texts.data[has_context], least_seen)

    def _read_sample(self) -> Job[Packed]:
        """Return the corpus's documents, or a sample of them if the corpus is large."""
        corpus = self.corpus
        for path in corpus.paths:
            if path == STANDARD_INPUT or not path.exists():
                why = "it came from standard input" if path == STANDARD_INPUT else f"{path} does not exist"
                raise UserError(f"Entropy patches must read the corpus again, but {why}.")
        if corpus.size > SAMPLE_BYTES:
            corpus = replace(corpus, sample=min(SAMPLE_BYTES, corpus.sample or SAMPLE_BYTES))
        texts, _ = yield from read_texts(corpus)
        return texts

    def _contexts(self, data: NDArray[np.uint8]) -> Ints:
        """Return the context of `order` bytes before each byte."""
        contexts = np.zeros(len(data), np.int64)
        for distance in range(1, self.order + 1):
            earlier_bytes = data[:-distance].astype(np.int64)
            contexts[distance:] |= earlier_bytes << (_BITS_PER_BYTE * (distance - 1))
        return contexts


def _shortened(contexts: Ints, length: int) -> Ints:
    """Keep only the nearest `length` bytes of each context."""
    lowest_bytes = (1 << (_BITS_PER_BYTE * length)) - 1
    return contexts & lowest_bytes


def _entropy_table(contexts: Ints, next_bytes: Ints, least_seen: int) -> _EntropyTable:
    """Work out the entropy after each context, given that `next_bytes[i]` followed `contexts[i]`."""
    # An n-gram is a context and the byte after it.
    ngrams, ngram_counts = np.unique((contexts << _BITS_PER_BYTE) | next_bytes, return_counts=True)
    distinct_contexts, context_of_ngram = np.unique(ngrams >> _BITS_PER_BYTE, return_inverse=True)
    context_counts = np.bincount(context_of_ngram, weights=ngram_counts)

    # A context's entropy is the sum of p × log2(1 / p), over the chance p of each byte that follows it.
    totals = context_counts[context_of_ngram]
    terms = ngram_counts / totals * np.log2(totals / ngram_counts)
    entropies = np.bincount(context_of_ngram, weights=terms)

    is_kept = context_counts >= least_seen
    return _EntropyTable(np.append(distinct_contexts[is_kept], _NO_CONTEXT), np.append(entropies[is_kept], 0))
