"""Lists the files of a corpus, in an order that is the same on every system.

A folder may be large, so listing is a job: a generator that pauses often, by yielding None.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import NO_STAMP, Corpus, CorpusSource, Stamp, stamp_of


@dataclass(frozen=True)
class ListedFile:
    """A file that is a source itself, or that was found in a source's folder."""

    source: CorpusSource
    path: Path
    name: str  # as notes show it, such as "texts/a.txt"
    stamp: Stamp = NO_STAMP  # its size, and the time of its last change
    why_skipped: str = ""  # empty for a file that is to be read

    @property
    def size(self) -> int:
        size, _ = self.stamp
        return size

    @property
    def is_in_folder(self) -> bool:
        return self.path != self.source.path


class _FolderEntry(NamedTuple):
    """A file or a folder that was found in a source."""

    path: Path
    inner_name: str  # its path within the source
    is_regular: bool  # it is known to be a regular file, and so no folder or link


def file_of_text(corpus: Corpus) -> ListedFile:
    """Return what stands for text that was pasted or bundled, which is read as if it were one plain file."""
    return ListedFile(CorpusSource(Path(), is_plain=True), Path(), corpus.name)


def files_of(corpus: Corpus) -> Job[list[ListedFile]]:
    """Return the files of every source that has a weight, with those that are to be skipped."""
    files = []
    for source in corpus.used_sources:
        if not source.path.is_dir():
            files.append(ListedFile(source, source.path, source.name, stamp_of(source.path)))
            continue
        for file in _walk(source):
            if file:
                files.append(file)
            yield None
    return files


def has_changed(corpus: Corpus) -> Job[bool]:
    """Say whether a file has come, gone or changed since the corpus was read."""
    files = yield from files_of(corpus)
    stamps_now = {file.path: file.stamp for file in files if not file.why_skipped}
    stamps_then = dict(zip(corpus.files, corpus.stamps, strict=False))
    parallel_stamps_now = tuple(stamp_of(path) for path in corpus.parallel_files)
    return stamps_now != stamps_then or parallel_stamps_now != corpus.parallel_stamps


def is_included(source: CorpusSource, inner_name: str) -> bool:
    """Say whether the source's filter lets through this path within its folder or archive."""
    if not source.include:
        return True
    wanted = [pattern for pattern in source.include if not pattern.startswith("!")]
    unwanted = [pattern.removeprefix("!") for pattern in source.include if pattern.startswith("!")]
    if wanted and not _matches_any(inner_name, wanted):
        return False
    return not _matches_any(inner_name, unwanted)


def is_hidden(inner_name: str) -> bool:
    """Say whether this path leads to or through something hidden, such as ".git"."""
    for part in inner_name.split("/"):
        if part.startswith(".") and part not in (".", ".."):
            return True
        if part == "__MACOSX":  # macOS adds this folder to the zips that it makes
            return True
    return False


def _matches_any(inner_name: str, patterns: list[str]) -> bool:
    """Say whether a pattern matches the whole path or its last part, in upper or lower case."""
    whole = inner_name.lower()
    _, _, last_part = whole.rpartition("/")
    for pattern in patterns:
        if fnmatchcase(whole, pattern.lower()) or fnmatchcase(last_part, pattern.lower()):
            return True
    return False


def _walk(source: CorpusSource) -> Iterator[ListedFile | None]:
    """Yield all that is in a folder, depth first and by name. None stands for a file that is filtered out."""
    source_name = source.name
    seen_folders: set[Path] = set()
    waiting = [_FolderEntry(source.path, inner_name="", is_regular=False)]  # a stack
    while waiting:
        path, inner_name, is_regular = waiting.pop()
        try:
            if is_hidden(inner_name):
                why_skipped = "hidden"
            elif not is_regular and path.is_dir():
                if path.resolve() not in seen_folders:
                    seen_folders.add(path.resolve())
                    waiting += reversed(_entries_of(path, inner_name))
                    continue
                why_skipped = "a link to a folder that is read already"
            elif not is_included(source, inner_name):
                yield None
                continue
            elif not is_regular and not path.is_file():
                why_skipped = "a broken link, or not a regular file"
            else:
                why_skipped = "" if os.access(path, os.R_OK) else "not readable"
        except OSError as error:
            why_skipped = f"not readable ({error.strerror})"
        stamp = NO_STAMP if why_skipped else stamp_of(path)
        yield ListedFile(source, path, f"{source_name}/{inner_name}", stamp, why_skipped)


def _entries_of(folder: Path, inner_name: str) -> list[_FolderEntry]:
    """Return what is in a folder, in the order of the names. `inner_name` is the folder's own."""
    entries = []
    with os.scandir(folder) as found:
        for entry in sorted(found, key=lambda entry: entry.name):
            its_inner_name = f"{inner_name}/{entry.name}".lstrip("/")
            is_regular = entry.is_file(follow_symlinks=False)
            entries.append(_FolderEntry(folder / entry.name, its_inner_name, is_regular))
    return entries
