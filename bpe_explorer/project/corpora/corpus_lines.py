"""Reads a corpus's files again, to find lines in which a token is made. A token's story quotes them."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from bpe_explorer.analysis.tokens.sightings import Passage, Sighting, sightings_of
from bpe_explorer.analysis.tokens.story import Story
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.browsing.present_files import can_be_read_again
from bpe_explorer.corpus.corpus import STANDARD_INPUT, Corpus
from bpe_explorer.corpus.documents import Rows, Text
from bpe_explorer.corpus.reader import CorpusReader

_LONGEST_LINE = 1 << 20  # bytes; a longer line is searched in parts


class ChangedFile(NamedTuple):
    """A file that is no longer as it was when the corpus was counted."""

    path: Path
    still_exists: bool


@dataclass(frozen=True)
class CorpusLines:
    """The lines that were found, and the files for which they may not match the counts."""

    sightings: list[Sighting]
    changed: list[ChangedFile]


def corpus_lines(story: Story, corpus: Corpus) -> Job[CorpusLines]:
    """Search those of the corpus's sources that can still be read, for the token of this story."""
    changed = [ChangedFile(path, path != STANDARD_INPUT and path.exists()) for path in corpus.changed_files()]
    readable = tuple(source for source in corpus.sources if can_be_read_again(source.path))
    if corpus.sources and not readable:
        return CorpusLines([], changed)
    reader = CorpusReader(replace(corpus, sources=readable))
    yield from reader.list_files()
    sightings = yield from sightings_of(story, _passages(reader))
    return CorpusLines(sightings, changed)


def _passages(reader: CorpusReader) -> Iterator[Passage]:
    for part in reader.parts():
        if isinstance(part, Text):
            yield from _passages_of_text(part)
        elif isinstance(part, Rows):
            yield _passage_of_rows(part)


def _passages_of_text(text: Text) -> Iterator[Passage]:
    """Yield a document in passages that end where a line ends."""

    def passage(data: bytes, first_line: int) -> Passage:
        return Passage(text.name, data, lambda offset: first_line + data.count(b"\n", 0, offset))

    held = b""
    line = 1
    for chunk in text.chunks:
        held += chunk
        cut = held.rfind(b"\n") + 1
        if cut == 0 and len(held) > _LONGEST_LINE:
            cut = len(held)
        yield passage(held[:cut], line)
        line += held.count(b"\n", 0, cut)
        held = held[cut:]
    yield passage(held, line)


def _passage_of_rows(rows: Rows) -> Passage:
    """Return a table's texts as one passage. Each text is on the line where its row starts in the file."""
    row_ends = list(accumulate(len(text) + 1 for text in rows.texts))
    return Passage(rows.name, b"\n".join(rows.texts), lambda offset: rows.lines[bisect(row_ends, offset)])
