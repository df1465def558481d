"""Gathers short documents into batches, as the rows of a table are, so that each batch is cut in one go.

To start cutting and counting a text costs as much as several thousand of its bytes do. For a folder of
small files, that would be most of the work.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from bpe_explorer.core.base.job import STRIDE
from bpe_explorer.corpus.documents import Rows, Text

_LONGEST_SHORT_TEXT = 16_000  # bytes


def with_short_documents_gathered(parts: Iterator[Text | Rows | None]) -> Iterator[Text | Rows | None]:
    """Yield the same documents in the same order, but with each run of short texts as `Rows`."""
    batch: Rows | None = None
    batch_size = 0
    for part in parts:
        if part is None:
            yield None
            continue
        short_text = None
        if isinstance(part, Text):
            start = _start_of(part)
            if len(start) <= _LONGEST_SHORT_TEXT:
                short_text = start
            else:
                part = replace(part, chunks=chain([start], part.chunks))

        if batch and (short_text is None or part.weight != batch.weight or batch_size > STRIDE):
            yield batch
            batch = None
        if short_text is None:
            yield part
            continue
        if batch is None:
            batch = Rows(part.name, part.weight)
            batch_size = 0
        batch.lines.append(1)
        batch.texts.append(short_text)
        batch_size += len(short_text)
    if batch:
        yield batch


def _start_of(text: Text) -> bytes:
    """Use up chunks until the text ends or proves to be long, and return them joined."""
    start = b""
    for chunk in text.chunks:
        start += chunk
        if len(start) > _LONGEST_SHORT_TEXT:
            break
    return start
