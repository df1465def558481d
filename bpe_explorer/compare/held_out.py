"""The files that tokenizers are measured on. They are read like any corpus, and held whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import regex

from bpe_explorer.compare.rows import told_apart
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Ints, Packed, bounds_of
from bpe_explorer.core.pipeline.finders import CharacterFlags
from bpe_explorer.core.pipeline.pieces import Spans
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.corpus.corpus import Corpus, CorpusSource
from bpe_explorer.corpus.reader import CorpusReader, Rows
from bpe_explorer.project.corpora.samples import RESOURCES

MAX_FILE_BYTES = 50_000_000
LANGUAGES = RESOURCES / "parallel"
ABOUT_LANGUAGES = (
    "The bundled languages were written by a language model, and no translator has checked them."
)

_INK, _LETTER = 1, 2
_KINDS = CharacterFlags(
    lambda character: (
        _INK * bool(regex.match(r"\S", character))
        | _LETTER * bool(regex.match(r"[\p{L}\p{M}\p{N}]", character))
    )
)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A word is what stands between whitespace. Its core is from its first letter or digit to its last."""

    name: str
    texts: Packed  # its documents
    lines: int  # that are not blank
    core_starts: Ints
    core_ends: Ints
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str, texts: Packed, notes: tuple[str, ...] = ()) -> "HeldOut":
        whole = Spans(np.arange(len(texts)), texts.bounds[:-1], texts.bounds[1:])
        flags = _KINDS.by_byte(texts.data.tobytes(), whole)[:-1]
        starts, ends = _runs(flags & _INK != 0, texts.bounds)
        letter_starts, letter_ends = (
            np.append(each, 0) for each in _runs(flags & _LETTER != 0, texts.bounds)
        )
        firsts = np.searchsorted(letter_starts[:-1], np.append(starts, len(flags)))
        has_letters = np.diff(firsts) > 0
        line_starts = np.append(np.flatnonzero(texts.data == ord("\n")), texts.bounds)
        lines = len(np.unique(np.searchsorted(np.sort(line_starts), starts, "right")))
        cores = np.where(
            has_letters, (letter_starts[firsts[:-1]], letter_ends[firsts[1:] - 1]), (starts, ends)
        )
        return cls(name, texts, lines, cores[0], cores[1], notes)

    @property
    def size(self) -> int:
        return len(self.texts.data)


def bundled_languages() -> list[Path]:
    """English first."""
    return sorted(LANGUAGES.glob("*.txt"), key=lambda path: (path.stem != "English", path.stem))


def names_for(paths: Sequence[Path]) -> list[str]:
    """Files of the same name get their folder's too."""
    names = [path.stem if path.parent == LANGUAGES else CorpusSource(path).name for path in paths]
    return told_apart(
        [
            f"{path.parent.name}/{name}".lstrip("/") if names.count(name) > 1 else name
            for path, name in zip(paths, names, strict=True)
        ]
    )


def read_held_out(source: CorpusSource, name: str, keeps_line_ends: bool = False) -> Job[HeldOut]:
    corpus = Corpus("", keeps_line_ends=keeps_line_ends).with_sources([source])
    texts, reader = yield from read_texts(corpus)
    about_ends = [f"The CRLF or CR line ends of {name} are counted as LF."] * reader.has_changed_line_ends
    return HeldOut.of(name, texts, (*reader.as_read().notes, *about_ends))


def read_texts(corpus: Corpus) -> Job[tuple[Packed, CorpusReader]]:
    """Its documents, and the reader that has been through them."""
    reader, chunks, lengths = CorpusReader(corpus), list[bytes](), list[int]()
    yield from reader.list_files()
    for part in filter(None, reader.parts()):
        first = len(chunks)
        for chunk in [b"".join(part.texts)] if isinstance(part, Rows) else part.chunks:
            if reader.size > MAX_FILE_BYTES:
                raise UserError(
                    f"{corpus.name} holds over {MAX_FILE_BYTES // 10**6} MB of text, the most that is "
                    "compared as one. Take a part of it: a few megabytes give steady figures."
                )
            chunks.append(chunk)
            yield reader.progress
        lengths += map(len, part.texts) if isinstance(part, Rows) else [sum(map(len, chunks[first:]))]
    return Packed(np.frombuffer(b"".join(chunks), np.uint8), bounds_of(lengths)), reader


def check_parallel(files: Sequence[HeldOut], reference: HeldOut) -> None:
    for file in files:
        if file.lines != reference.lines:
            raise UserError(
                f"{file.name} has {counted(file.lines, 'line')} of text and {reference.name} has "
                f"{reference.lines:,}. Parallel files must say the same, line for line."
            )


def _runs(members: Flags, bounds: Ints) -> tuple[Ints, Ints]:
    """None goes on into the next text."""
    goes_on = np.append(False, np.append(members[:-1] & members[1:], False))[: len(members) + 1]
    goes_on[bounds] = False
    return np.flatnonzero(members & ~goes_on[:-1]), np.flatnonzero(members & ~goes_on[1:]) + 1
