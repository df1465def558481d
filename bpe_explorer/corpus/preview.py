"""The start of a source, read just as training would read it."""

from dataclasses import dataclass, replace
from itertools import repeat

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import STANDARD_INPUT, Corpus, CorpusSource
from bpe_explorer.corpus.reader import CorpusReader, Rows, Text

_MOST_DOCUMENTS = 30
_SHOWN_BYTES = 600
_SEARCHED_BYTES = 4 << 20


@dataclass(frozen=True)
class Excerpt:
    place: str
    text: bytes
    count: int | None = None


@dataclass(frozen=True)
class CorpusPreview:
    excerpts: list[Excerpt]
    fields: list[str]
    encoding: str  # of the last text file
    is_guess: bool
    file_count: int
    size: int
    skipped: tuple[str, ...]
    problem: str


def preview_of(corpus: Corpus, source: CorpusSource) -> Job[CorpusPreview]:
    reader = CorpusReader(replace(corpus.unread, sources=(replace(source, weight=1),), sample=None))
    excerpts: list[Excerpt] = []
    problem = ""
    try:
        if source.path == STANDARD_INPUT:
            raise UserError("Standard input cannot be read a second time. Remove it, or add its file.")
        yield from reader.list_files()
        for part in reader.parts():
            if isinstance(part, Text):
                excerpts += yield from _excerpts_of(part)
            elif isinstance(part, Rows):
                rows = zip(
                    part.lines[:_MOST_DOCUMENTS],
                    part.texts,
                    part.counts or repeat(None),
                    strict=False,
                )
                excerpts += [
                    Excerpt(f"{part.name}:{line}", _start_of(text), count) for line, text, count in rows
                ]
            yield None
            if len(excerpts) >= _MOST_DOCUMENTS:
                break
    except UserError as error:
        problem = str(error)
        excerpts = excerpts or [
            Excerpt(name, text[:200].encode(errors="replace")) for name, text in reader.fields.items()
        ]
    text, size = reader.last_text, sum(entry.stamp[0] for entry in reader.entries)
    how = (text.encoding_name, text.is_guess) if text else ("", False)
    return CorpusPreview(
        excerpts[:_MOST_DOCUMENTS],
        list(reader.fields),
        *how,
        len(reader.entries),
        size,
        reader.as_read().skipped,
        problem,
    )


def _excerpts_of(text: Text) -> Job[list[Excerpt]]:
    """Its start; and if that is all ASCII, the first line by which to judge its encoding."""
    read = b""
    for chunk in text.chunks:
        read += chunk
        if len(read) > _SEARCHED_BYTES or (len(read) > _SHOWN_BYTES and not chunk.isascii()):
            break
        yield None
    excerpts = [Excerpt(text.name, _start_of(read))]
    if read[:_SHOWN_BYTES].isascii() and (found := regex.search(rb"[\x80-\xff]", read)):
        start = max(read.rfind(b"\n", 0, found.start()) + 1, found.start() - 100)
        line = read.count(b"\n", 0, start) + 1
        excerpts.append(Excerpt(f"{text.name}:{line}", _start_of(read[start:])))
    return excerpts


def _start_of(text: bytes) -> bytes:
    if len(text) <= _SHOWN_BYTES:
        return text
    return regex.sub(rb"[\xc0-\xff][\x80-\xbf]*\Z", b"", text[:_SHOWN_BYTES]) + "…".encode()
