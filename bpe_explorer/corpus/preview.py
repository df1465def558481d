"""Reads the start of a source just as training would, for the Sources dialog to show.

The reading is a job: a generator that pauses often, by yielding None.
"""

from dataclasses import dataclass, replace

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import STANDARD_INPUT, Corpus, CorpusSource
from bpe_explorer.corpus.documents import Rows, Text
from bpe_explorer.corpus.reader import CorpusReader

_MOST_EXCERPTS = 30
_SHOWN_BYTES = 600  # of one document
_SHOWN_FIELD_CHARACTERS = 200
_SEARCHED_BYTES = 4 << 20  # for a character beyond ASCII
_MOST_BYTES_BEFORE = 100  # that character, in its excerpt
_BEYOND_ASCII = regex.compile(rb"[\x80-\xff]")
_LAST_CHARACTER_BEYOND_ASCII = regex.compile(rb"[\xc0-\xff][\x80-\xbf]*\Z")


@dataclass(frozen=True)
class Excerpt:
    """A little of the text, and where it is from."""

    place: str  # such as "a.txt" or "a.csv:2", or the name of a table's field
    text: bytes
    count: int | None = None  # if the text is a word in a table of counts


@dataclass(frozen=True)
class CorpusPreview:
    """What reading the start of a source found."""

    excerpts: list[Excerpt]
    fields: list[str]  # the fields of its tables that hold text
    encoding: str  # the encoding of the last text file, or "" if there was none
    is_guess: bool  # that encoding is a guess
    file_count: int
    size: int  # of all its files
    skipped: tuple[str, ...]
    problem: str  # the error that stopped the reading, or ""


def preview_of(corpus: Corpus, source: CorpusSource) -> Job[CorpusPreview]:
    """Read the start of one source with the corpus's settings. An error becomes the preview's `problem`."""
    only_source = replace(source, weight=1)
    reader = CorpusReader(replace(corpus.unread, sources=(only_source,), sample=None))
    excerpts: list[Excerpt] = []
    problem = ""
    try:
        if source.path == STANDARD_INPUT:
            raise UserError("Standard input cannot be read a second time. Remove it, or add its file.")
        yield from reader.list_files()
        for part in reader.parts():
            if isinstance(part, Text):
                excerpts += yield from _excerpts_of_text(part)
            elif isinstance(part, Rows):
                excerpts += _excerpts_of_rows(part)
            yield None
            if len(excerpts) >= _MOST_EXCERPTS:
                break
    except UserError as error:
        problem = str(error)
        if not excerpts:
            # A table may have stopped for want of a field, so show what there is to choose from.
            excerpts = _excerpts_of_fields(reader.fields)

    last_text = reader.last_text
    return CorpusPreview(
        excerpts=excerpts[:_MOST_EXCERPTS],
        fields=list(reader.fields),
        encoding=last_text.encoding.name if last_text else "",
        is_guess=last_text is not None and last_text.is_guess,
        file_count=len(reader.files),
        size=sum(file.size for file in reader.files),
        skipped=reader.as_read().skipped,
        problem=problem,
    )


def _excerpts_of_text(text: Text) -> Job[list[Excerpt]]:
    """Return the text's start. If that is all ASCII, add the first line that shows the encoding at work."""
    read = b""
    for chunk in text.chunks:
        read += chunk
        has_enough = len(read) > _SHOWN_BYTES and not chunk.isascii()
        if has_enough or len(read) > _SEARCHED_BYTES:
            break
        yield None

    excerpts = [Excerpt(text.name, _shortened(read))]
    found = _BEYOND_ASCII.search(read)
    if found and found.start() >= _SHOWN_BYTES:
        line_start = read.rfind(b"\n", 0, found.start()) + 1
        start = max(line_start, found.start() - _MOST_BYTES_BEFORE)
        line = read.count(b"\n", 0, start) + 1
        excerpts.append(Excerpt(f"{text.name}:{line}", _shortened(read[start:])))
    return excerpts


def _excerpts_of_rows(rows: Rows) -> list[Excerpt]:
    excerpts = []
    for index, text in enumerate(rows.texts[:_MOST_EXCERPTS]):
        count = rows.counts[index] if rows.counts else None
        excerpts.append(Excerpt(f"{rows.name}:{rows.lines[index]}", _shortened(text), count))
    return excerpts


def _excerpts_of_fields(first_texts: dict[str, str]) -> list[Excerpt]:
    return [
        Excerpt(field, text[:_SHOWN_FIELD_CHARACTERS].encode(errors="replace"))
        for field, text in first_texts.items()
    ]


def _shortened(text: bytes) -> bytes:
    """Return the text or, if it is long, its start and an ellipsis."""
    if len(text) <= _SHOWN_BYTES:
        return text
    # The cut may fall inside a character of several bytes, so such a last character is dropped.
    return _LAST_CHARACTER_BEYOND_ASCII.sub(b"", text[:_SHOWN_BYTES]) + "…".encode()
