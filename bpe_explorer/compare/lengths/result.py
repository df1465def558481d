"""The lengths of a data set's documents, and what is said of them: percentiles, rankings and a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from bpe_explorer.compare.lengths.batches import WHOLE_FILE
from bpe_explorer.compare.sheet import BYTES_PER_TOKEN, FILE, TOKENS, CellValue, Field, Sheet, share
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokens.display import counted, readable

PERCENTS = (0, 25, 50, 75, 90, 95, 99, 100)
LONGEST_CONTEXT = 999_999_999
_FEWEST_BYTES_RANKED = 32  # A shorter text is costly for its bytes merely because it is short.

FIELDS = (
    FILE,
    Field("line", "Line", "The line on which the row starts, or in Parquet its number", "d"),
    TOKENS,
    Field("bytes", "Bytes", "The size of its text in UTF-8. A conversation's includes the template's.", ","),
    BYTES_PER_TOKEN,
    Field("unknown", "Unknown", "The number of its tokens that are the unknown one, whose text is lost", ","),
)


class DocumentOrder(StrEnum):
    """A way to sort the documents, so that the unusual ones come first. Its value is its title."""

    LONGEST = "Longest"
    COSTLIEST = "Costliest for their bytes"
    LOSING = "Losing text"


@dataclass(frozen=True, eq=False)
class DocumentLengths:
    """Each array has a number for each document that was counted, of which there is at least one."""

    tokens: Ints
    sizes: Ints  # in bytes
    unknown: Ints  # how many of its tokens are the unknown one
    lines: Ints
    files: Ints  # an index into `file_names`
    places: Ints  # how many documents were read before it, with those that could not be counted
    file_names: tuple[str, ...]
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def percentiles(self) -> dict[int, int]:
        """The length at each of `PERCENTS`. For example, 90% of the documents are no longer than `[90]`."""
        lengths = np.percentile(self.tokens, PERCENTS, method="inverted_cdf")
        return dict(zip(PERCENTS, map(int, lengths), strict=True))

    def over(self, context: int) -> int:
        """Return the number of documents that are longer than the context."""
        return int(np.count_nonzero(self.tokens > context))

    def ranked(self, ranking: DocumentOrder) -> Ints:
        """Return the indexes of the documents that belong in a ranking, the worst first."""
        if ranking is DocumentOrder.LONGEST:
            return np.argsort(-self.tokens, kind="stable")
        if ranking is DocumentOrder.LOSING:
            losing = np.flatnonzero(self.unknown)
            return losing[np.argsort(-self.unknown[losing], kind="stable")]
        fewest_bytes = max(1, min(_FEWEST_BYTES_RANKED, float(np.median(self.sizes))))
        ranked = np.flatnonzero(self.sizes >= fewest_bytes)
        return ranked[np.argsort(-self.tokens[ranked] / self.sizes[ranked], kind="stable")]

    def summary(self, context: int | None) -> str:
        """Return the answer in a few sentences."""
        total = int(self.tokens.sum())
        words = f"{counted(len(self), 'document')}, with {counted(total, 'token')}."
        if len(self) > 1:
            words += f" The median has {self.percentiles[50]:,}, and the longest {self.percentiles[100]:,}."
        if context is None:
            return words
        over = self.over(context)
        if not over:
            return f"{words} None is longer than the context of {context:,}."
        cut = int(np.maximum(self.tokens - context, 0).sum())
        verb = "is" if over == 1 else "are"
        return (
            f"{words} Of the documents, {over:,} ({over / len(self):.1%}) {verb} longer "
            f"than the context of {context:,}, which cuts off {counted(cut, 'token')} ({cut / total:.1%})."
        )

    def name_of(self, index: int) -> str:
        """Return where a document is, such as "train.jsonl, line 12"."""
        file, line, *_ = self.values_of(index)
        return f"{file}, line {line}" if line else str(file)

    def values_of(self, index: int) -> tuple[CellValue, ...]:
        """Return a document's value for each of `FIELDS`."""
        file = readable(utf8.to_bytes(self.file_names[self.files[index]]))
        line = None if self.lines[index] == WHOLE_FILE else int(self.lines[index])
        tokens, size = int(self.tokens[index]), int(self.sizes[index])
        return file, line, tokens, size, share(size, tokens), int(self.unknown[index])

    def sheet(self, indexes: Sequence[int]) -> Sheet:
        return Sheet(FIELDS, [self.values_of(index) for index in indexes])


def check_context(context: int | None) -> None:
    if context is not None and not 1 <= context <= LONGEST_CONTEXT:
        raise UserError(
            f"A context cannot be {context}. Give a number of tokens, from 1 to {LONGEST_CONTEXT:,}."
        )
