"""Held-out files are the texts that tokenizers are measured on, as opposed to trained on.

They are read like any corpus, and then held whole in memory. Reading is a job: a generator that pauses.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Ints, Packed, bounds_of
from bpe_explorer.core.pipeline.finders import CharacterFlags
from bpe_explorer.core.pipeline.pieces import Spans
from bpe_explorer.core.tokens.display import counted, with_repeats_numbered
from bpe_explorer.corpus.corpus import Corpus, CorpusSource
from bpe_explorer.corpus.documents import Rows
from bpe_explorer.corpus.reader import CorpusReader
from bpe_explorer.project.resource_folder import RESOURCES

_MEGABYTE = 10**6
MAX_FILE_BYTES = 50 * _MEGABYTE
LANGUAGES = RESOURCES / "parallel"  # the folder with the same lines in several languages
ABOUT_LANGUAGES = (
    "The bundled languages were written by a language model, and no translator has checked them."
)

# A character's flags are these bits.
_IN_A_WORD = 1  # anything but whitespace
_LETTER = 2  # a letter, an accent or a digit


def _flags_of(character: str) -> int:
    flags = 0
    if regex.match(r"\S", character):
        flags |= _IN_A_WORD
    if regex.match(r"[\p{L}\p{M}\p{N}]", character):
        flags |= _LETTER
    return flags


_CHARACTER_FLAGS = CharacterFlags(_flags_of)


class _ByteRuns(NamedTuple):
    """Run i is the bytes from `starts[i]` up to `ends[i]`. The runs are in order, and do not overlap."""

    starts: Ints
    ends: Ints


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A file's text, and where its words are.

    A word is what stands between whitespace. Its core is from its first letter or digit to its last, so
    the core of `(well-known),` is `well-known`. A word with no letter or digit is all core.
    """

    name: str
    texts: Packed  # its documents
    lines: int  # the number of lines that are not blank
    core_starts: Ints  # a byte offset in `texts.data` for each word
    core_ends: Ints
    notes: tuple[str, ...] = ()  # what the user should know of how it was read

    @classmethod
    def of(cls, name: str, texts: Packed, notes: tuple[str, ...] = ()) -> "HeldOut":
        """Find the words and count the lines of some documents."""
        documents = Spans(owners=np.arange(len(texts)), starts=texts.bounds[:-1], ends=texts.bounds[1:])
        # Each byte gets the flags of its character. One more entry follows the last byte, and is dropped.
        flags = _CHARACTER_FLAGS.by_byte(texts.data.tobytes(), documents)[:-1]
        words = _runs_of((flags & _IN_A_WORD) != 0, texts.bounds)
        letters = _runs_of((flags & _LETTER) != 0, texts.bounds)
        cores = _cores_of(words, letters)
        return cls(name, texts, _count_lines(texts, words), cores.starts, cores.ends, notes)

    @property
    def size(self) -> int:
        """The length of the text, in bytes."""
        return len(self.texts.data)


def bundled_languages() -> list[Path]:
    """Return the bundled parallel files: English first, and then the rest by name."""
    return sorted(LANGUAGES.glob("*.txt"), key=lambda path: (path.stem != "English", path.stem))


def names_for(paths: Sequence[Path]) -> list[str]:
    """Return a name for each file. Files of the same name get their folder's too, and then a number."""
    short_names = [path.stem if path.parent == LANGUAGES else CorpusSource(path).name for path in paths]
    names = []
    for path, name in zip(paths, short_names, strict=True):
        if short_names.count(name) > 1:
            name = f"{path.parent.name}/{name}".lstrip("/")
        names.append(name)
    return with_repeats_numbered(names)


def read_held_out(source: CorpusSource, name: str, keeps_line_ends: bool = False) -> Job[HeldOut]:
    """Read a file to measure on. CRLF and CR become LF, with a note, unless it keeps its line ends."""
    corpus = Corpus("", keeps_line_ends=keeps_line_ends).with_sources([source])
    texts, reader = yield from read_texts(corpus)
    notes = list(reader.as_read().notes)
    if reader.has_changed_line_ends:
        notes.append(f"The CRLF or CR line ends of {name} are counted as LF.")
    return HeldOut.of(name, texts, tuple(notes))


def read_with_line_ends(sources: Sequence[CorpusSource]) -> Job[list[HeldOut]]:
    """Read files for an audit or a verdict. Their line ends stay as they are, as a fault may lie in those."""
    files = []
    names = names_for([source.path for source in sources])
    for source, name in zip(sources, names, strict=True):
        file = yield from read_held_out(source, name, keeps_line_ends=True)
        files.append(file)
    return files


def read_texts(corpus: Corpus) -> Job[tuple[Packed, CorpusReader]]:
    """Return all the documents of a corpus, and the reader that has been through them."""
    reader = CorpusReader(corpus)
    yield from reader.list_files()
    chunks: list[bytes] = []
    document_lengths: list[int] = []
    for part in reader.parts():
        if isinstance(part, Rows):  # Each of a table's rows is a document.
            _check_size(reader, corpus)
            chunks.append(b"".join(part.texts))
            document_lengths += [len(text) for text in part.texts]
            yield reader.progress
        elif part is not None:  # Running text is one document, which comes in chunks.
            length = 0
            for chunk in part.chunks:
                _check_size(reader, corpus)
                chunks.append(chunk)
                length += len(chunk)
                yield reader.progress
            document_lengths.append(length)
    data = np.frombuffer(b"".join(chunks), np.uint8)
    return Packed(data, bounds_of(document_lengths)), reader


def check_parallel(files: Sequence[HeldOut], reference: HeldOut) -> None:
    """Refuse files that cannot be translations of the reference, as they have more or fewer lines."""
    for file in files:
        if file.lines != reference.lines:
            raise UserError(
                f"{file.name} has {counted(file.lines, 'line')} of text and {reference.name} has "
                f"{reference.lines:,}. Parallel files must say the same, line for line."
            )


def _check_size(reader: CorpusReader, corpus: Corpus) -> None:
    if reader.size > MAX_FILE_BYTES:
        raise UserError(
            f"{corpus.name} holds over {MAX_FILE_BYTES // _MEGABYTE} MB of text, the most that is "
            "compared as one. Take a part of it: a few megabytes give steady figures."
        )


def _runs_of(is_member: Flags, document_bounds: Ints) -> _ByteRuns:
    """Return the runs of bytes that are members. No run goes on from one document into the next."""
    # Gap i is before byte i, and the last gap is after the last byte.
    gap_is_inside_a_run = np.zeros(len(is_member) + 1, np.bool_)
    gap_is_inside_a_run[1:-1] = is_member[:-1] & is_member[1:]
    gap_is_inside_a_run[document_bounds] = False
    is_first = is_member & ~gap_is_inside_a_run[:-1]
    is_last = is_member & ~gap_is_inside_a_run[1:]
    return _ByteRuns(starts=np.flatnonzero(is_first), ends=np.flatnonzero(is_last) + 1)


def _cores_of(words: _ByteRuns, letters: _ByteRuns) -> _ByteRuns:
    """Trim each word to reach from its first run of letters to its last, if it has any."""
    # Every run of letters lies in some word, so a word's runs end where those of the next word begin.
    first_run = np.searchsorted(letters.starts, words.starts)
    stop_run = np.append(first_run, len(letters.starts))[1:]
    has_letters = first_run < stop_run
    starts = words.starts.copy()
    ends = words.ends.copy()
    starts[has_letters] = letters.starts[first_run[has_letters]]
    ends[has_letters] = letters.ends[stop_run[has_letters] - 1]
    return _ByteRuns(starts, ends)


def _count_lines(texts: Packed, words: _ByteRuns) -> int:
    """Count the lines that hold a word. The end of a document ends a line too."""
    line_feeds = np.flatnonzero(texts.data == ord("\n"))
    line_breaks = np.sort(np.append(line_feeds, texts.bounds))
    line_of_each_word = np.searchsorted(line_breaks, words.starts, "right")
    return len(np.unique(line_of_each_word))
