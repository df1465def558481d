"""Streams a data set in batches of documents, which are large because many are quicker to encode at once."""

from collections.abc import Generator
from dataclasses import dataclass, field

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE
from bpe_explorer.corpus.data_set import DataSetReader
from bpe_explorer.corpus.documents import Rows, Text

MOST_DOCUMENT_MEGABYTES = 200  # A document is held whole while it is encoded.
WHOLE_FILE = 0  # the line of a document that is no row of a table
_STRIDES_PER_BATCH = 16
_ROW_COST = 40  # A row takes about as much memory as this many bytes of text.


@dataclass(eq=False)
class Batch:
    """Some consecutive documents of one file. `texts[i]` starts on line `lines[i]`."""

    file: str
    first: int  # the number of documents that were read before these
    holds_conversations: bool = False  # If so, each text is a request in JSON.
    lines: list[int] = field(default_factory=list)
    texts: list[bytes] = field(default_factory=list)


def batches_of(reader: DataSetReader) -> Generator[Batch | None, None, None]:
    """Yield all the documents, in batches. None is a chance to pause."""
    batch = Batch("", first=0)
    size = 0
    for part in reader.parts():
        yield None
        if part is None:
            continue
        holds_conversations = reader.is_at_conversations
        is_alike = part.name == batch.file and holds_conversations == batch.holds_conversations
        if not is_alike or size >= _STRIDES_PER_BATCH * STRIDE:
            if batch.texts:
                yield batch
            batch = Batch(part.name, batch.first + len(batch.texts), holds_conversations)
            size = 0
        if isinstance(part, Rows):
            lines, texts = part.lines, part.texts
        else:
            text = yield from _whole_text_of(part)
            lines, texts = [WHOLE_FILE], [text]
        batch.lines += lines
        batch.texts += texts
        size += sum(map(len, texts)) + _ROW_COST * len(texts)
    if batch.texts:
        yield batch


def _whole_text_of(document: Text) -> Generator[None, None, bytes]:
    chunks = []
    size = 0
    for chunk in document.chunks:
        size += len(chunk)
        if size > MOST_DOCUMENT_MEGABYTES * 10**6:
            raise UserError(
                f"{document.name} is one document of over {MOST_DOCUMENT_MEGABYTES} MB, too long to count "
                "whole. Save it as JSON Lines, with a row for each document."
            )
        chunks.append(chunk)
        yield None
    return b"".join(chunks)
