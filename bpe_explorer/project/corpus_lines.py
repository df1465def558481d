"""Reads a corpus again, for lines in which a token is made."""

from dataclasses import dataclass, replace
from pathlib import Path

from bpe_explorer.analysis.sightings import Sighting, sightings_of
from bpe_explorer.analysis.story import Story
from bpe_explorer.core.job import Job
from bpe_explorer.corpus.corpus import STANDARD_INPUT, Corpus, readers_of


@dataclass(frozen=True)
class CorpusLines:
    sightings: list[Sighting]
    changed: list[tuple[Path, bool]]  # each file that is not as it was read, and whether it is there at all


def corpus_lines(story: Story, corpus: Corpus) -> Job[CorpusLines]:
    readable = tuple(path for path in corpus.paths if path != STANDARD_INPUT and path.is_file())
    changed = [(path, path in readable) for path in corpus.changed_files()]
    if corpus.paths and not readable:
        return CorpusLines([], changed)
    files = ((reader.name, reader.chunks()) for reader in readers_of(replace(corpus, paths=readable)))
    return CorpusLines((yield from sightings_of(story, files)), changed)
