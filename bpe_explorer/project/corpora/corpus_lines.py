"""Reads a corpus again, for lines in which a token is made."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from bpe_explorer.analysis.tokens.sightings import Passage, Sighting, sightings_of
from bpe_explorer.analysis.tokens.story import Story
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import STANDARD_INPUT, Corpus
from bpe_explorer.corpus.reader import CorpusReader, Rows, Text

_LONGEST_HELD = 1 << 20


@dataclass(frozen=True)
class CorpusLines:
    sightings: list[Sighting]
    changed: list[tuple[Path, bool]]  # each file that is not as it was read, and whether it is there at all


def corpus_lines(story: Story, corpus: Corpus) -> Job[CorpusLines]:
    # A pipe cannot be read a second time.
    there = (each for each in corpus.sources if each.path.is_file() or each.path.is_dir())
    readable = tuple(each for each in there if each.path != STANDARD_INPUT)
    changed = [(path, path != STANDARD_INPUT and path.exists()) for path in corpus.changed_files()]
    if corpus.sources and not readable:
        return CorpusLines([], changed)
    reader = CorpusReader(replace(corpus, sources=readable))
    yield from reader.list_files()
    return CorpusLines((yield from sightings_of(story, _passages(reader))), changed)


def _passages(reader: CorpusReader) -> Iterator[Passage]:
    for part in reader.parts():
        if isinstance(part, Text):
            yield from _whole_lines(part)
        elif part:
            yield _joined(part)


def _whole_lines(text: Text) -> Iterator[Passage]:
    def passage(data: bytes, line: int) -> Passage:
        return Passage(text.name, data, lambda offset: line + data.count(b"\n", 0, offset))

    held, line = b"", 1
    for chunk in text.chunks:
        held += chunk
        cut = held.rfind(b"\n") + 1 or len(held) * (len(held) > _LONGEST_HELD)
        yield passage(held[:cut], line)
        line, held = line + held.count(b"\n", 0, cut), held[cut:]
    yield passage(held, line)


def _joined(rows: Rows) -> Passage:
    ends = list(accumulate(len(text) + 1 for text in rows.texts))
    return Passage(rows.name, b"\n".join(rows.texts), lambda offset: rows.lines[bisect(ends, offset)])
