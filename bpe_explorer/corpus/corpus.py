"""A corpus: where its text comes from, and the job that counts its pieces."""

import io
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np

from bpe_explorer.core.errors import UserError
from bpe_explorer.core.job import Job, Progress
from bpe_explorer.core.packed import Packed
from bpe_explorer.core.patterns import ALTERNATIVES
from bpe_explorer.core.piece_counts import MAX_CORPUS_BYTES, PieceCounter, PieceCounts
from bpe_explorer.core.pipeline.pieces import ORDINARY
from bpe_explorer.core.pre_tokenizer import PreTokenizer
from bpe_explorer.corpus.count_table import read_rows
from bpe_explorer.corpus.text_reader import TextReader

STANDARD_INPUT = Path("-")

Stamp = tuple[int, int]  # a file's size and the time it was last changed


@dataclass(frozen=True)
class Corpus:
    """Files, or else text that was pasted or bundled. No piece spans two files."""

    name: str
    paths: tuple[Path, ...] = ()
    text: bytes = b""
    is_count_table: bool = False
    # Known once it has been read:
    size: int = 0
    stamps: tuple[Stamp, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def of_files(cls, paths: list[Path], is_count_table: bool = False) -> Self:
        name = _name_of(paths[0]) + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
        located = tuple(path if path == STANDARD_INPUT else path.absolute() for path in paths)
        return cls(name, located, is_count_table=is_count_table)

    def stamped(self) -> Self:
        return replace(self, stamps=tuple(map(_stamp, self.paths)))

    def changed_files(self) -> list[Path]:
        """Those that are gone, or not as they were when they were read."""
        stamps = self.stamps or [None] * len(self.paths)
        return [
            path
            for path, stamp in zip(self.paths, stamps, strict=False)
            if not path.is_file() or stamp not in (None, _stamp(path))
        ]

    def has_changed(self) -> bool:
        """A file that is gone has not changed: the counts kept from it are still the best there are."""
        stamps = tuple(map(_stamp, self.paths))
        return (0, 0) not in stamps and stamps != self.stamps


def count_pieces(corpus: Corpus, pre_tokenizer: PreTokenizer) -> Job[tuple[Corpus, PieceCounts]]:
    """The corpus with what reading it found out, and its pieces."""
    stamps = corpus.stamped().stamps
    sizes = [size for size, _ in stamps] or [len(corpus.text)]
    counter = PieceCounter()
    table = _TableCounter(counter, pre_tokenizer)
    total, earlier = max(1, sum(sizes)), list(accumulate(sizes, initial=0))
    readers = []
    for index, (name, opened) in enumerate(_streams(corpus)):
        with opened as stream:
            readers.append(reader := TextReader(stream, name))
            if corpus.is_count_table:
                counting = table.add(reader, name)
            else:
                counting = _add_text(counter, reader, pre_tokenizer)
            for cut_so_far in counting:
                read = stream.tell() * cut_so_far / max(1, reader.size) if stream.seekable() else 0
                yield Progress("Reading", (earlier[index] + read) / total)
    pieces = counter.result()
    if not len(pieces.counts):
        raise UserError(f"{corpus.name} has no words to learn from.")
    notes = tuple(note for reader in readers for note in reader.notes)
    if (
        pre_tokenizer.pattern not in ALTERNATIVES
        and not corpus.is_count_table
        and pieces.total <= len(readers)
    ):
        names = ", ".join(ALTERNATIVES)
        notes += (f"The pattern cut the text nowhere. Was one of the named patterns meant ({names})?",)
    return replace(corpus, size=sum(reader.size for reader in readers), stamps=stamps, notes=notes), pieces


def readers_of(corpus: Corpus) -> Iterator[TextReader]:
    """Each file is open until the next is asked for."""
    for name, opened in _streams(corpus):
        with opened as stream:
            yield TextReader(stream, name)


def open_file(path: Path) -> AbstractContextManager[BinaryIO]:
    if path == STANDARD_INPUT:
        return nullcontext(sys.stdin.buffer)
    if path.is_dir():
        raise UserError(f"{path} is a folder. Choose the files in it.")
    try:
        return path.open("rb")
    except FileNotFoundError:
        raise UserError(f"{path} does not exist.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def _streams(corpus: Corpus) -> Iterator[tuple[str, AbstractContextManager[BinaryIO]]]:
    if not corpus.paths:
        yield corpus.name, io.BytesIO(corpus.text)
    for path in corpus.paths:
        yield _name_of(path), open_file(path)


def _add_text(counter: PieceCounter, reader: TextReader, pre_tokenizer: PreTokenizer) -> Iterator[int]:
    done = 0
    for cut in pre_tokenizer.cut(reader.chunks()):
        if cut:
            done += len(cut.data)
            if cut.special == ORDINARY:
                counter.add(cut.data, cut.starts, cut.ends)
        yield done


class _TableCounter:
    """Each word is one piece, unless a special token stands in it."""

    def __init__(self, counter: PieceCounter, pre_tokenizer: PreTokenizer) -> None:
        self._counter = counter
        self._pre_tokenizer = pre_tokenizer
        self._total_bytes = 0

    def add(self, reader: TextReader, name: str) -> Iterator[int]:
        for rows in read_rows(reader.chunks(), name):
            if self._pre_tokenizer.specials:
                rows = [(part, count) for word, count in rows for part in self._around_specials(word)]
            rows = [(word, count) for word, count in rows if word and count]
            self._total_bytes += sum(len(word) * count for word, count in rows)
            if self._total_bytes > MAX_CORPUS_BYTES:
                raise UserError(f"The counts in {name} add up to more than fits in 64 bits.")
            words = Packed.of([word for word, _ in rows])
            counts = np.array([count for _, count in rows], np.int64)
            self._counter.add(words.data, words.bounds[:-1], words.bounds[1:], counts)
            yield reader.size

    def _around_specials(self, word: bytes) -> list[bytes]:
        parts = [b""]
        for data, _, ends_part in self._pre_tokenizer.split_at_specials([word]):
            parts[-1] += data
            parts += [b""] * ends_part
        return parts


def _name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else path.name


def _stamp(path: Path) -> Stamp:
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return 0, 0
