"""A corpus: where its text comes from, and how that is to be read."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Self

from bpe_explorer.core.base.errors import UserError

STANDARD_INPUT = Path("-")
MAX_WEIGHT = 1_000_000
READ_AS_IT_IS = "To read it as it is, add --plain"

Stamp = tuple[int, int]  # a file's size and the time it was last changed


class ChoiceNeeded(UserError):
    """The corpus can be read once the user has chosen how. `option` is the command line's way to say it."""

    def __init__(self, message: str, option: str, sample: int | None = None) -> None:
        super().__init__(message)
        self.option = option
        self.sample = sample  # of a size that would do


@dataclass(frozen=True)
class CorpusSource:
    """A file, a folder or an archive."""

    path: Path
    weight: int = 1  # as if it were given so many times
    column: str | None = None  # of its tables; without one, the obvious one
    is_plain: bool = False  # its tables are read as they are, like any text
    encoding: str | None = None
    include: tuple[str, ...] = ()  # patterns for the names of the files in it; one led by ! leaves them out

    def __post_init__(self) -> None:
        if not 0 <= self.weight <= MAX_WEIGHT:
            raise UserError(f"A weight is a whole number from 0 to {MAX_WEIGHT:,}.")
        try:
            b"text".decode("utf-8" if self.encoding is None else self.encoding, "ignore")
        except (LookupError, ValueError):
            raise UserError(
                f"There is no encoding {self.encoding!r}. Try utf-8, cp1252 or shift_jis."
            ) from None

    @property
    def name(self) -> str:
        return "standard input" if self.path == STANDARD_INPUT else self.path.name or str(self.path)


@dataclass(frozen=True)
class Corpus:
    """Sources, or else text that was pasted or bundled. No piece spans two documents."""

    name: str
    sources: tuple[CorpusSource, ...] = ()
    text: bytes = b""
    is_count_table: bool = False
    keeps_line_ends: bool = False
    sample: int | None = None  # about so many bytes in all, from the start of each file
    # Known once it has been read:
    size: int = 0
    files: tuple[Path, ...] = ()
    stamps: tuple[Stamp, ...] = ()  # of the files
    notes: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()

    @classmethod
    def of_files(cls, paths: list[Path], is_count_table: bool = False) -> Self:
        return cls("", is_count_table=is_count_table).with_sources(list(map(CorpusSource, paths)))

    def with_sources(self, sources: list[CorpusSource]) -> Self:
        located = tuple(
            each if each.path == STANDARD_INPUT else replace(each, path=Path(os.path.abspath(each.path)))  # noqa: PTH100
            for each in sources
        )
        more = f" and {len(located) - 1:,} more" * (len(located) > 1)
        return replace(self, name=located[0].name + more if located else self.name, sources=located)

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(source.path for source in self.sources)

    @property
    def unread(self) -> Self:
        """Just what the user chose."""
        return replace(self, size=0, files=(), stamps=(), notes=(), skipped=())

    def changed_files(self) -> list[Path]:
        """The sources that are gone; or else the files that are not as they were when they were read."""
        gone = [path for path in self.paths if path == STANDARD_INPUT or not path.exists()]
        stamped = zip(self.files, self.stamps, strict=False)
        return gone or [path for path, stamp in stamped if stamp != stamp_of(path)]


def open_file(path: Path) -> AbstractContextManager[BinaryIO]:
    if path == STANDARD_INPUT:
        return nullcontext(sys.stdin.buffer)
    if path.is_dir():
        raise UserError(f"{path} is a folder. Choose a file in it.")
    try:
        return path.open("rb")
    except FileNotFoundError:
        raise UserError(f"{path} does not exist.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def stamp_of(path: Path) -> Stamp:
    with suppress(OSError):
        if path != STANDARD_INPUT:
            status = path.stat()
            return status.st_size, status.st_mtime_ns
    return 0, 0
