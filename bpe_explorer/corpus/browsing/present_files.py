"""Finds out which of the files that a corpus was read from are still there, and which have changed."""

from dataclasses import dataclass
from pathlib import Path

from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import STANDARD_INPUT, Corpus
from bpe_explorer.corpus.listing import ListedFile, file_of_text, files_of


@dataclass(frozen=True)
class PresentFiles:
    """What has become of a corpus's files. A file that was added to its folder since is no part of it."""

    readable: tuple[ListedFile, ...]
    gone: tuple[Path, ...] = ()  # A pipe is among these, as it cannot be read a second time.
    changed: tuple[Path, ...] = ()  # These are among the readable ones.


def present_files(corpus: Corpus) -> Job[PresentFiles]:
    if not corpus.sources:
        return PresentFiles((file_of_text(corpus),))
    stamps_then = dict(zip(corpus.files, corpus.stamps, strict=False))
    read_then = set(corpus.files)
    readable = []
    changed = []
    for file in (yield from files_of(corpus)):
        if file.path in read_then and not file.why_skipped and can_be_read_again(file.path):
            readable.append(file)
            if stamps_then.get(file.path, file.stamp) != file.stamp:
                changed.append(file.path)
        yield None

    found = {file.path for file in readable}
    # A folder that is gone is named in place of all the files in it.
    gone = [source.path for source in corpus.used_sources if not can_be_read_again(source.path)]
    gone_sources = set(gone)
    for path in corpus.files:
        if path not in found and gone_sources.isdisjoint((path, *path.parents)):
            gone.append(path)
        yield None
    return PresentFiles(tuple(readable), tuple(gone), tuple(changed))


def can_be_read_again(path: Path) -> bool:
    """Return whether the path is a file or a folder. A pipe cannot be read a second time."""
    return path != STANDARD_INPUT and (path.is_file() or path.is_dir())
