"""Counts the words for SuperBPE's first stage, while `counting.py` counts the phrases for its second.

Both come from one reading of the corpus, since standard input cannot be read twice.
"""

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.base.piece_counts import PieceCounter, PieceCounts
from bpe_explorer.core.pipeline.cutters import cutter_for
from bpe_explorer.core.pipeline.pre_tokenizer import PreTokenizer


class FirstStageWords:
    """Cuts the text that it is given by this pre-tokenizer, and counts the pieces."""

    def __init__(self, pre_tokenizer: PreTokenizer) -> None:
        self._pipeline = pre_tokenizer.pipeline
        self._cutter = cutter_for(pre_tokenizer.pattern)
        self._counter = PieceCounter()

    def add_stretch(self, stretch: bytes, weight: int) -> None:
        """Add the next stretch of a text. It must be normalised already, and hold no special token."""
        self._cut(stretch, weight, last=False)

    def end_text(self, weight: int) -> None:
        """Count the last words of a text, which stops here or at a special token."""
        self._cut(b"", weight, last=True)

    def add_documents(self, documents: Packed, weight: int) -> Job[None]:
        """Add whole documents, as they were read."""
        pieces = yield from self._pipeline.prepare_each(documents, specials=True)
        self._count(pieces.data, pieces.ordinary.starts, pieces.ordinary.ends, weight)

    def result(self) -> PieceCounts:
        return self._counter.result()

    def _cut(self, stretch: bytes, weight: int, last: bool) -> None:
        for data, edges in self._cutter.feed(stretch, last):
            self._count(data, edges[:-1], edges[1:], weight)

    def _count(self, data: bytes, starts: Ints, ends: Ints, weight: int) -> None:
        self._counter.add(data, starts, ends, np.full(len(starts), weight))
