"""Reads a corpus, file by file, into documents. A document is a text file, or one text in a table.

Counting, attaching, comparing and the preview all read through `CorpusReader`:

    reader = CorpusReader(corpus)
    yield from reader.list_files()
    for part in reader.parts():
        ...
    corpus = reader.as_read()

They do so in a job, which is a generator that pauses often so that it can be cancelled.
"""

import io
import os
import stat
import time
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import IO

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.tokens.display import byte_size
from bpe_explorer.corpus.corpus import NO_STAMP, ChoiceNeeded, Corpus, CorpusSource, NotText, Stamp, open_file
from bpe_explorer.corpus.documents import DocumentMeter, Rows, Text
from bpe_explorer.corpus.encodings import KNOWN_UTF8, encoding_of
from bpe_explorer.corpus.hints import hint_on, refuse_if_not_the_text
from bpe_explorer.corpus.lines import lines_of
from bpe_explorer.corpus.listing import ListedFile, file_of_text, files_of, is_hidden, is_included
from bpe_explorer.corpus.parquet_records import is_parquet, parquet_records
from bpe_explorer.corpus.reading_log import ReadingLog
from bpe_explorer.corpus.reading_progress import reading_progress
from bpe_explorer.corpus.records import MOST_FIELDS, name_of
from bpe_explorer.corpus.tables import JSON_SUFFIXES, TableReader, TextFormat, format_of, records_in
from bpe_explorer.corpus.text_reader import TextReader
from bpe_explorer.corpus.unpacking import Stream, Unpacker
from bpe_explorer.corpus.weights import note_on_scale


class CorpusReader:
    """Reads one corpus, once."""

    table_reader = TableReader  # what takes the texts out of each table
    keeps_empty_rows = False

    def __init__(self, corpus: Corpus) -> None:
        self.files: list[ListedFile] = []  # those that are to be read
        # These tell how the latest file is being read.
        self.last_stream: Stream | None = None
        self.last_format: TextFormat | None = None
        self.last_table: TableReader | None = None
        self.last_text: TextReader | None = None
        self.has_changed_line_ends = False  # in running text; those of a table only part its rows

        self._corpus = corpus
        self._weight_scale = corpus.weight_scale
        self._log = ReadingLog()
        self._earlier_fields: dict[str, str] = {}
        self._meter = DocumentMeter(corpus.keeps_line_ends, self.keeps_empty_rows)

        self._start_time = time.monotonic()
        self._size_of_all_files = 0
        self._size_of_finished_files = 0
        self._open_file: IO[bytes] | None = None

    def list_files(self) -> Job[None]:
        """Find the files to read. This must come before `parts`."""
        for file in (yield from files_of(self._corpus)):
            if file.why_skipped:
                self._log.skip(f"{file.name}: {file.why_skipped}")
            else:
                self.files.append(file)
        self._size_of_all_files = sum(file.size for file in self.files) or len(self._corpus.text)

    def parts(self) -> Iterator[Text | Rows | None]:
        """Yield the documents. Each `Text` must be used up before the next. None is a chance to pause."""
        files = self.files
        if not self._corpus.sources:
            files = [file_of_text(self._corpus)]
        for file in files:
            yield from self.parts_of(file, self._size_of_all_files)
            yield None
        if not self.document_count:
            raise self._log.why_nothing_was_read(self._corpus)

    def parts_of_source(self, source: CorpusSource) -> Iterator[Text | Rows | None]:
        """Yield the documents of one of the corpus's sources, as `parts` does for all."""
        documents_before = self.document_count
        for file in self.files:
            if file.source is source:
                yield from self.parts_of(file, self._size_of_all_files)
                yield None
        if self.document_count == documents_before:
            raise UserError(f"{source.name} has no text to read.")

    def parts_of(self, file: ListedFile, size_of_all_files: int) -> Generator[Text | Rows | None, None, None]:
        """Yield the documents of one file, as `parts` does. A sample takes from each file by its size."""
        if self._corpus.sample is not None:
            share = file.size / size_of_all_files if file.size else 1
            self._meter.allowance = self._corpus.sample * share
        with self._open(file) as opened:
            self._open_file = opened
            stamp = _stamp_of_open_file(opened)
            yield from self._read_file(file, opened)
            self._note_any_change(file.name, stamp, _stamp_of_open_file(opened))
        self._open_file = None
        self._size_of_finished_files += file.size

    def as_read(self) -> Corpus:
        """Return the corpus with what reading has found out: its size, its files and the notes."""
        notes = self._log.sentences()
        if self._corpus.sample is not None:
            notes.append(f"This is a sample of {byte_size(self.size)}, from the start of each file.")
        if self._weight_scale > 1:
            notes.append(note_on_scale(self._weight_scale))
        return replace(
            self._corpus,
            size=self.size,
            weighted_size=self._meter.weighted_size,
            files=tuple(file.path for file in self.files),
            stamps=tuple(file.stamp for file in self.files),
            notes=tuple(notes),
            skipped=self._log.skipped,
        )

    @property
    def size(self) -> int:
        """Return the bytes of text that have been handed on so far."""
        return self._meter.size

    @property
    def document_count(self) -> int:
        return self._meter.documents

    @property
    def fields(self) -> dict[str, str]:
        """Return the names of the text fields in the tables so far, each with a text from it."""
        fields = dict(self._earlier_fields)
        if self.last_table:
            for path, text in self.last_table.fields.items():
                fields[name_of(path)] = text
        return dict(islice(fields.items(), MOST_FIELDS))

    @property
    def file_bytes_read(self) -> int:
        """Return how far reading has come in the files themselves, before any unpacking or decoding."""
        if self._open_file and self._open_file.seekable():
            return self._size_of_finished_files + self._open_file.tell()
        return self._size_of_finished_files

    @property
    def progress(self) -> Progress:
        if self._corpus.sample:
            total = self._corpus.sample
            done = self.size
        else:
            total = self._size_of_all_files
            done = self.file_bytes_read
        if not total or not done:
            return Progress("Reading", 0, detail=byte_size(self.size))
        return reading_progress(min(done, total), total, seconds_spent=time.monotonic() - self._start_time)

    def _open(self, file: ListedFile) -> AbstractContextManager[IO[bytes]]:
        if self._corpus.sources:
            return open_file(file.path)
        return io.BytesIO(self._corpus.text)

    def _note_any_change(self, name: str, before: Stamp, after: Stamp) -> None:
        size_before, _ = before
        size_after, _ = after
        if size_after < size_before:
            sizes = f"from {size_before:,} bytes to {size_after:,}"
            self._log.note(name, f"was cut short while it was read, {sizes}. Only a part of it may be here.")
        elif after != before:
            self._log.note(name, "changed while it was read. Read it again once it is complete.")

    def _read_file(self, file: ListedFile, opened: IO[bytes]) -> Iterator[Text | Rows | None]:
        """Unpack a file, and yield the documents of all that is in it."""

        def is_wanted(name: str, name_in_archive: str) -> bool:
            if is_hidden(name_in_archive):
                self._log.skip(f"{name}: hidden")
                return False
            # In a folder, the filter has let the whole archive through already.
            return file.is_in_folder or is_included(file.source, name_in_archive)

        for found in Unpacker(file.name, file.size, is_wanted).streams(opened):
            if isinstance(found, NotText):
                self._log.skip(found.skipped, found)
            elif isinstance(found, Stream):
                yield from self._read_or_skip(found, file)
            if self._meter.allowance <= 0:
                return
            yield None

    def _read_or_skip(self, stream: Stream, file: ListedFile) -> Iterator[Text | Rows]:
        """Yield the documents of one unpacked file, or record why it is skipped."""
        self._earlier_fields = self.fields
        table = self.table_reader(stream, file.source.column, partial(self._log.note, stream.name))
        self.last_stream = stream
        self.last_table = table
        try:
            if is_parquet(stream.head):
                yield from self._read_parquet(stream, file.source, table)
            else:
                yield from self._read_text_file(stream, file.source, table)
        except NotText as error:
            self._log.skip(error.skipped, error)
        except ChoiceNeeded as error:
            if not file.is_in_folder and stream.name == file.name:
                raise
            # Among other files, a stray one such as a package.json must not stop the rest.
            line = str(error).rstrip(".").replace(f"{stream.name} ", f"{stream.name}: ", 1)
            self._log.skip(line, error)

    def _read_parquet(self, stream: Stream, source: CorpusSource, table: TableReader) -> Iterator[Rows]:
        if self._corpus.is_count_table:
            raise UserError(f"{stream.name} is a Parquet file. Save word counts as CSV.")
        records = parquet_records(stream, chosen_field=lambda: table.chosen)
        yield from self._meter.in_batches(table.texts(records), stream.name, self._whole_weight(source))

    def _read_text_file(
        self, stream: Stream, source: CorpusSource, table: TableReader
    ) -> Iterator[Text | Rows]:
        """Decode a file, and read it as word counts, as a table or as one document."""
        name = stream.name
        weight = self._whole_weight(source)
        note = partial(self._log.note, name)
        refuse_if_not_the_text(stream.head, name)
        encoding = encoding_of(stream, source.encoding) if self._corpus.sources else KNOWN_UTF8
        text = TextReader(stream, encoding, keeps_line_ends=self._corpus.keeps_line_ends)
        self.last_text = text
        chunks = text.chunks()
        head = next(chunks, b"")
        chunks = chain([head], chunks)
        self.last_format = self._format_of(stream, head, source)
        records = records_in(self.last_format, chunks, name, table, note)

        if self._corpus.is_count_table:
            # The import takes 15 ms, which a launch need not spend.
            from bpe_explorer.corpus.count_table import counts_in_json, read_counts

            if records is not None and stream.suffix in JSON_SUFFIXES:
                words = counts_in_json(records, name)
            else:
                words = read_counts(lines_of(chunks, name), name, source.column, note)
            yield from self._meter.in_batches(words, name, weight)
        elif records is not None:
            yield from self._meter.in_batches(table.texts(records), name, weight)
        else:
            yield self._meter.as_text(chunks, name, weight)
            if text.has_changed_line_ends:
                self.has_changed_line_ends = True

        for sentence in text.notes:
            note(sentence)
        user_said_how = self._corpus.is_count_table or source.is_plain or source.column is not None
        if not user_said_how:
            hint = hint_on(head, is_read_as_table=records is not None)
            if hint:
                note(hint)

    def _format_of(self, stream: Stream, head: bytes, source: CorpusSource) -> TextFormat:
        """Tell a table from plain text. `DataSetReader` knows one more form of table."""
        return format_of(stream, head, source)

    def _whole_weight(self, source: CorpusSource) -> int:
        return int(source.weight * self._weight_scale)


def _stamp_of_open_file(opened: IO[bytes]) -> Stamp:
    """Return a file's size and time of change, or `NO_STAMP` for a pipe or for text in memory."""
    try:
        status = os.fstat(opened.fileno())
    except OSError:
        return NO_STAMP
    return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else NO_STAMP
