"""Describes a corpus: where its text comes from, and how that is to be read.

Nothing here reads the text; `reader.py` does. The errors that reading can meet are here too.
"""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO, Self

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.corpus.weights import MAX_WEIGHT, Weight, scale_of

STANDARD_INPUT = Path("-")
READ_AS_IT_IS = "To read it as it is, add --plain"
GIVE_THE_COLUMN = "Give it with --column"

# A stamp shows whether a file has changed. It is the file's size, and the time of its last change.
Stamp = tuple[int, int]
NO_STAMP: Stamp = (0, 0)


class ChoiceNeeded(UserError):
    """The corpus can be read once the user has chosen how.

    `option` is a sentence that says how to choose on the command line. If the corpus is too large,
    `sample` is the size in bytes of a sample that would fit.
    """

    def __init__(self, message: str, option: str, sample: int | None = None) -> None:
        super().__init__(message)
        self.option = option
        self.sample = sample


class NotText(UserError):
    """A file holds no text to read. By itself it is refused, and among other files it is skipped."""

    def __init__(self, name: str, what: str) -> None:
        super().__init__(f"{name} is {what}.")
        self.skipped = f"{name}: {what}"  # its line in the list of skipped files


@dataclass(frozen=True)
class CorpusSource:
    """A file, a folder or an archive, with the user's choices of how to read it."""

    path: Path
    weight: Weight = 1  # it counts as if it were given this many times
    column: str | None = None  # the field of its tables that holds the text; None takes the obvious one
    is_plain: bool = False  # its tables are read as they are, like any other text
    encoding: str | None = None  # None has it detected
    include: tuple[str, ...] = ()  # patterns for the files to read in it; one led by "!" leaves files out
    parallel: Path | None = None  # for parity-aware training: a text that the other sources have too

    def __post_init__(self) -> None:
        if not 0 <= self.weight <= MAX_WEIGHT:
            raise UserError(f"A weight is a number from 0 to {MAX_WEIGHT:,}.")
        if self.parallel == STANDARD_INPUT:
            raise UserError("A parallel text cannot come from standard input. Give it as a file.")
        if self.encoding is not None and not _is_text_encoding(self.encoding):
            raise UserError(f"There is no encoding {self.encoding!r}. Try utf-8, cp1252 or shift_jis.")

    @property
    def name(self) -> str:
        if self.path == STANDARD_INPUT:
            return "standard input"
        return self.path.name or str(self.path)


@dataclass(frozen=True)
class Corpus:
    """The text to train on: either some sources, or else text that was pasted or bundled."""

    name: str
    sources: tuple[CorpusSource, ...] = ()
    text: bytes = b""  # in UTF-8; it is read only if there are no sources
    is_count_table: bool = False  # it lists words with their counts, and is not running text
    keeps_line_ends: bool = False  # otherwise CR and CRLF are read as LF
    sample: int | None = None  # read about this many bytes in all, from the start of each file

    # The rest is known once the corpus has been read.
    size: int = 0  # the bytes of text that it gave
    # The same, with every weight and count multiplied out. An old project may not know it.
    weighted_size: int | None = field(default=None, compare=False)
    special_count: int = field(default=0, compare=False)  # the special tokens that its counts leave out
    files: tuple[Path, ...] = ()
    stamps: tuple[Stamp, ...] = ()  # one for each of the files
    parallel_stamps: tuple[Stamp, ...] = ()  # one for each of the `parallel_files`
    notes: tuple[str, ...] = ()  # sentences that tell the user what was guessed or left out
    skipped: tuple[str, ...] = ()  # each file that was left out, with the reason

    @classmethod
    def of_files(cls, paths: list[Path], is_count_table: bool = False) -> Self:
        sources = [CorpusSource(path) for path in paths]
        return cls("", is_count_table=is_count_table).with_sources(sources)

    def with_sources(self, sources: list[CorpusSource]) -> Self:
        """Return a copy that has these sources, with absolute paths, and is named after them."""
        located = tuple(_with_absolute_path(source) for source in sources)
        if not located:
            name = self.name
        elif len(located) == 1:
            name = located[0].name
        else:
            name = f"{located[0].name} and {len(located) - 1:,} more"
        return replace(self, name=name, sources=located)

    def with_parallel_texts(self, paths: list[Path]) -> Self:
        """Return a copy whose sources have these parallel texts, in order, if any are given."""
        if not paths:
            return self
        if len(paths) != len(self.sources):
            raise UserError(
                f"Parity-aware training got {counted(len(paths), 'parallel text')} for "
                f"{counted(len(self.sources), 'source')}. Give one for each source, in the same order."
            )
        pairs = zip(self.sources, paths, strict=True)
        return self.with_sources([replace(source, parallel=path) for source, path in pairs])

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(source.path for source in self.sources)

    @property
    def used_sources(self) -> tuple[CorpusSource, ...]:
        """Return the sources that are not left out by a weight of 0."""
        return tuple(source for source in self.sources if source.weight)

    @property
    def parallel_files(self) -> tuple[Path, ...]:
        """Return the sources' parallel texts. If there are any, training is parity-aware."""
        return tuple(source.parallel for source in self.used_sources if source.parallel)

    @property
    def weight_scale(self) -> int:
        """Every weight is multiplied by this, so that the counts are whole. It is 1 if none is a fraction."""
        return scale_of([source.weight for source in self.sources])

    @property
    def without_parallel_texts(self) -> Self:
        """Return a copy on which training is not parity-aware."""
        sources = tuple(replace(source, parallel=None) for source in self.sources)
        return replace(self, sources=sources, parallel_stamps=())

    @property
    def unread(self) -> Self:
        """Return a copy with only what the user chose, and nothing that reading found out."""
        unmeasured = replace(self, size=0, weighted_size=None, special_count=0)
        return replace(unmeasured, files=(), stamps=(), parallel_stamps=(), notes=(), skipped=())

    def changed_files(self) -> list[Path]:
        """Return the sources that are gone or, if none is, the files that changed since they were read."""
        gone = [path for path in self.paths if path == STANDARD_INPUT or not path.exists()]
        if gone:
            return gone
        stamped = zip(self.files, self.stamps, strict=False)
        return [path for path, stamp in stamped if stamp != stamp_of(path)]


def open_file(path: Path) -> AbstractContextManager[BinaryIO]:
    """Open a file, or standard input, for reading. Raise a `UserError` that says why if that fails."""
    if path == STANDARD_INPUT:
        return nullcontext(sys.stdin.buffer)
    try:
        return path.open("rb")
    except FileNotFoundError:
        raise UserError(f"{path} does not exist.") from None
    except OSError as error:
        if os.path.isdir(path):  # noqa: PTH112 (this one never raises)
            raise UserError(f"{path} is a folder. Choose a file in it.") from None
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def stamp_of(path: Path) -> Stamp:
    """Return the file's stamp, or `NO_STAMP` for standard input and for a file that cannot be found."""
    if path == STANDARD_INPUT:
        return NO_STAMP
    try:
        status = path.stat()
    except OSError:
        return NO_STAMP
    return status.st_size, status.st_mtime_ns


def _is_text_encoding(name: str) -> bool:
    """Say whether Python decodes bytes to text with this codec. Some of its codecs, such as rot13, do not."""
    try:
        b"text".decode(name, "ignore")
    except (LookupError, ValueError):
        return False
    return True


def _with_absolute_path(source: CorpusSource) -> CorpusSource:
    parallel = _absolute(source.parallel) if source.parallel else None
    return replace(source, path=_absolute(source.path), parallel=parallel)


def _absolute(path: Path) -> Path:
    if path == STANDARD_INPUT:
        return path
    # Unlike `Path.resolve`, this follows no links, so the file keeps the name that the user knows.
    return Path(os.path.abspath(path))  # noqa: PTH100
