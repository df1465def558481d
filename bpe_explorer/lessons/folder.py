"""This file decides which files a lesson may read: those in its folder, and the program's own texts."""

import os
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from bpe_explorer.compare.held_out import read_texts
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokens.display import byte_size
from bpe_explorer.corpus.corpus import Corpus, CorpusSource, stamp_of
from bpe_explorer.project.resource_folder import RESOURCES

MAX_TEXT_BYTES = 5_000_000


@dataclass(frozen=True)
class LessonFolder:
    path: Path

    def file_named(self, name: str) -> Path:
        """Return the file that a lesson means by this name, such as "poem.txt" or "samples/library.txt"."""
        # Windows's rules are used everywhere, as they know drives and both kinds of slash.
        relative = PureWindowsPath(name)
        if relative.anchor or ".." in relative.parts or "\0" in name:
            raise UserError(
                "A lesson reads only files in its own folder. Put the file there, and name it without "
                "“..” or a full path."
            )
        folder = Path(os.path.realpath(self.path))
        path = Path(os.path.realpath(folder.joinpath(*relative.parts)))
        if not path.is_relative_to(folder):
            raise UserError(f"“{name}” is a link that leads out of the lesson's folder. Copy the file in.")
        if not os.path.isfile(path):  # noqa: PTH113, as `Path.is_file` raises an error for a long name
            return _bundled_text(relative.as_posix())
        size, _ = stamp_of(path)
        check_text_size(size)
        return path


def check_text_size(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise UserError(f"A text in a lesson may have up to {byte_size(MAX_TEXT_BYTES)}. Take a part of it.")


def read_text_file(path: Path) -> Job[Corpus]:
    """Read a file as plain text, whatever its encoding and line ends. The corpus has the text in it."""
    texts, reader = yield from read_texts(Corpus("").with_sources([CorpusSource(path, is_plain=True)]))
    check_text_size(len(texts.data))  # The file may have been compressed.
    return Corpus(path.name, text=b"\n".join(texts), notes=reader.as_read().notes)


def _bundled_text(name: str) -> Path:
    for path in RESOURCES.glob("*/*.txt"):
        if path.relative_to(RESOURCES).as_posix() == name:
            return path
    raise UserError(f"The lesson's folder has no file “{name}”. Put it there, or correct the name.")
