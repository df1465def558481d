"""The files of a corpus, in an order that is the same on every system."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import Corpus, CorpusSource, Stamp, stamp_of


@dataclass(frozen=True)
class ListedFile:
    source: CorpusSource
    path: Path
    name: str
    stamp: Stamp = (0, 0)
    why_skipped: str = ""

    @property
    def is_in_folder(self) -> bool:
        return self.path != self.source.path


def entries_of(corpus: Corpus) -> Job[list[ListedFile]]:
    entries = []
    for source in (source for source in corpus.sources if source.weight):
        if not source.path.is_dir():
            entries.append(ListedFile(source, source.path, source.name, stamp_of(source.path)))
        for entry in _walk(source) if source.path.is_dir() else ():
            entries += [entry] if entry else []
            yield None
    return entries


def has_changed(corpus: Corpus) -> Job[bool]:
    """Whether a file is new, or not as it was read."""
    entries = [entry for entry in (yield from entries_of(corpus)) if not entry.why_skipped]
    return {entry.path: entry.stamp for entry in entries} != dict(
        zip(corpus.files, corpus.stamps, strict=False)
    )


def is_included(source: CorpusSource, name: str) -> bool:
    """`name` is relative to the folder or archive. A pattern may match that, or its last part."""

    def matches(pattern: str) -> bool:
        return any(fnmatchcase(each.lower(), pattern.lower()) for each in (name, name.rpartition("/")[2]))

    wanted = [pattern for pattern in source.include if not pattern.startswith("!")]
    unwanted = [pattern[1:] for pattern in source.include if pattern.startswith("!")]
    return (not wanted or any(map(matches, wanted))) and not any(map(matches, unwanted))


def is_hidden(name: str) -> bool:
    return any(
        (part.startswith(".") and part not in (".", "..")) or part == "__MACOSX" for part in name.split("/")
    )


def _walk(source: CorpusSource) -> Iterator[ListedFile | None]:
    """None stands for a file that the filter leaves out."""
    seen, waiting = set(), [(source.path, "")]
    while waiting:
        path, inner = waiting.pop()
        name, why = f"{source.name}/{inner}", ""
        try:
            if is_hidden(inner):
                why = "hidden"
            elif path.is_dir() and (real := path.resolve()) not in seen:
                seen.add(real)
                names = sorted(os.listdir(path), reverse=True)  # noqa: PTH208
                waiting += [(path / each, f"{inner}/{each}".lstrip("/")) for each in names]
                continue
            elif path.is_dir():
                why = "a link to a folder that is read already"
            elif not is_included(source, inner):
                yield None
                continue
            elif not path.is_file():
                why = "a broken link, or not a regular file"
            elif not os.access(path, os.R_OK):
                why = "not readable"
        except OSError as error:
            why = f"not readable ({error.strerror})"
        yield ListedFile(source, path, name, (0, 0) if why else stamp_of(path), why)
