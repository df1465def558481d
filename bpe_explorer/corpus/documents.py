"""The two forms in which documents are handed on, and the meter that counts them and ends a sample."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import STRIDE
from bpe_explorer.corpus.lines import with_line_feeds
from bpe_explorer.corpus.records import RowText

_ROW_COST = 40  # handling a row takes about as long as handling this many bytes of text
_REST_OF_LINE_OR_CHARACTER = regex.compile(rb"[^\n]{0,1000}\n|[\x80-\xbf]*")


@dataclass(frozen=True, eq=False)
class Text:
    """One document of any length, as chunks of UTF-8."""

    name: str
    weight: int  # it counts this many times
    chunks: Iterator[bytes]


@dataclass(frozen=True, eq=False)
class Rows:
    """A batch of documents, as from a table, or of words from a table of counts. The lists run in step."""

    name: str
    weight: int  # each row counts this many times
    lines: list[int] = field(default_factory=list)
    texts: list[bytes] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)  # empty unless the texts are words


class DocumentMeter:
    """Makes `Text` and `Rows`, counts what goes into them, and stops once the allowance is used up."""

    def __init__(self, keeps_line_ends: bool, keeps_empty_rows: bool) -> None:
        self.documents = 0
        self.size = 0  # the bytes of text handed on so far
        self.weighted_size = 0  # the same, with every weight and count multiplied out
        self.allowance = math.inf  # the bytes that a sample may still take from the open file
        self._keeps_line_ends = keeps_line_ends
        self._keeps_empty_rows = keeps_empty_rows

    def as_text(self, chunks: Iterator[bytes], name: str, weight: int) -> Text:
        """Return these chunks as one document. Its bytes are counted as they are taken."""
        self.documents += 1
        return Text(name, weight, self._within_allowance(chunks, weight))

    def in_batches(self, rows: Iterator[RowText], name: str, weight: int) -> Iterator[Rows]:
        """Gather a table's texts into batches, each of about `STRIDE` bytes: the work between two pauses."""
        batch = Rows(name, weight)
        effort = 0
        for line, text, word_count in rows:
            data = utf8.to_bytes(text)
            if (data or self._keeps_empty_rows) and word_count != 0:
                if not self._keeps_line_ends:
                    data = with_line_feeds(data)
                batch.lines.append(line)
                batch.texts.append(data)
                if word_count is not None:
                    batch.counts.append(word_count)
                self.documents += 1
                self._count_bytes(len(data), weight * (word_count or 1))
            effort += len(data) + _ROW_COST
            if effort > STRIDE:
                yield batch
                batch = Rows(name, weight)
                effort = 0
            if self.allowance <= 0:
                break
        yield batch

    def _within_allowance(self, chunks: Iterator[bytes], weight: int) -> Iterator[bytes]:
        for chunk in chunks:
            if len(chunk) >= self.allowance:
                chunk = _cut_after(chunk, int(self.allowance) + 1)
            self._count_bytes(len(chunk), weight)
            yield chunk
            if self.allowance <= 0:
                return

    def _count_bytes(self, size: int, weight: int) -> None:
        self.size += size
        self.weighted_size += weight * size
        self.allowance -= size


def _cut_after(chunk: bytes, size: int) -> bytes:
    """Return the first `size` bytes, and the rest of their line if that is short, or else of a character."""
    rest = _REST_OF_LINE_OR_CHARACTER.match(chunk, pos=min(size, len(chunk)))
    return chunk[: rest.end() if rest else size]
