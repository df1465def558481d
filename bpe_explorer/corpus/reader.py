"""Reads a corpus, file by file, into documents; and keeps count of all that it guessed or skipped."""

import io
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.tokens.display import byte_size, counted
from bpe_explorer.corpus.corpus import ChoiceNeeded, Corpus, CorpusSource, open_file
from bpe_explorer.corpus.hints import hints_on
from bpe_explorer.corpus.listing import ListedFile, entries_of, is_hidden, is_included
from bpe_explorer.corpus.parquet_records import PARQUET_MAGIC, parquet_records
from bpe_explorer.corpus.records import name_of
from bpe_explorer.corpus.tables import TableReader, records_in
from bpe_explorer.corpus.text_reader import TextReader, lines_of, with_line_feeds
from bpe_explorer.corpus.unpacking import NotText, Stream, Unpacker

_MOST_NOTES, _MOST_SKIPPED = 20, 1000
_MOST_FIELDS = 200
_ROW_COST = 40  # a row takes about as long as so many bytes


@dataclass(frozen=True, eq=False)
class Text:
    """One document, of any length."""

    name: str
    weight: int
    chunks: Iterator[bytes]


@dataclass(frozen=True, eq=False)
class Rows:
    """Some documents of a table; or with `counts`, words."""

    name: str
    weight: int
    lines: list[int] = field(default_factory=list)
    texts: list[bytes] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)


class CorpusReader:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self.entries: list[ListedFile] = []
        self.size = 0  # of the text handed on so far
        self.documents = 0
        self._fields: dict[str, str] = {}
        self._table: TableReader | None = None
        self.last_text: TextReader | None = None
        self.has_changed_line_ends = False  # of running text; a table's only part its rows
        self._notes: dict[str, dict[str, None]] = {}  # by what they say, less the file's name
        self._skipped: list[str] = []
        self._refusal: UserError | None = None
        self._started, self._total, self._done = time.monotonic(), 0, 0
        self._opened: IO[bytes] | None = None
        self._allowance: float = 0  # what a sample may still take of this file

    def list_files(self) -> Job[None]:
        self.entries = yield from entries_of(self._corpus)
        self._skipped += [f"{entry.name}: {entry.why_skipped}" for entry in self.entries if entry.why_skipped]
        self.entries = [entry for entry in self.entries if not entry.why_skipped]
        self._total = sum(entry.stamp[0] for entry in self.entries) or len(self._corpus.text)

    def parts(self) -> Iterator[Text | Rows | None]:
        """Each must be used up before the next. None is a chance to pause."""
        pasted = ListedFile(CorpusSource(Path(), is_plain=True, encoding="utf-8"), Path(), self._corpus.name)
        for entry in self.entries if self._corpus.sources else [pasted]:
            share = entry.stamp[0] / self._total if entry.stamp[0] else 1
            self._allowance = float("inf") if self._corpus.sample is None else self._corpus.sample * share
            with (
                open_file(entry.path)
                if entry is not pasted
                else io.BytesIO(self._corpus.text) as self._opened
            ):
                yield from self._parts_of(entry, self._opened)
            self._opened, self._done = None, self._done + entry.stamp[0]
            yield None
        if not self.documents:
            raise self._nothing_read()

    @property
    def fields(self) -> dict[str, str]:
        """Of the tables so far, each with a text from it."""
        latest = {name_of(field): text for field, text in self._table.fields.items()} if self._table else {}
        return dict(islice((self._fields | latest).items(), _MOST_FIELDS))

    @property
    def bytes_read(self) -> int:
        return self._done + (self._opened.tell() if self._opened and self._opened.seekable() else 0)

    @property
    def progress(self) -> Progress:
        total, done = (
            (self._corpus.sample, self.size) if self._corpus.sample else (self._total, self.bytes_read)
        )
        if not total or not done:
            return Progress("Reading", 0, detail=byte_size(self.size))
        spent, done = time.monotonic() - self._started, min(done, total)
        left = spent * (total - done) / done
        estimate = f"{left / 60:.0f}\xa0minutes" if left > 90 else f"{max(1, left):.0f}\xa0s"
        detail = f"{byte_size(done)} of {byte_size(total)}" + f", about\xa0{estimate}\xa0left" * (spent > 0.5)
        return Progress("Reading", done / total, detail=detail)

    def note(self, name: str, said: str) -> None:
        self._notes.setdefault(said, {})[name] = None

    def as_read(self) -> Corpus:
        notes = [
            f"{next(iter(names))} {said}"
            + f" The same goes for {counted(len(names) - 1, 'more file')}." * (len(names) > 1)
            for said, names in self._notes.items()
        ]
        notes[_MOST_NOTES:] = [f"There are {len(notes) - _MOST_NOTES:,} more such notes."] * (
            len(notes) > _MOST_NOTES
        )
        if self._skipped:
            some = "; ".join(self._skipped[:3]) + "; …" * (len(self._skipped) > 3)
            notes.append(f"Skipped {len(self._skipped):,}: {some}" + "." * (len(self._skipped) <= 3))
        if self._corpus.sample is not None:
            notes.append(f"This is a sample of {byte_size(self.size)}, from the start of each file.")
        return replace(
            self._corpus,
            size=self.size,
            files=tuple(entry.path for entry in self.entries),
            stamps=tuple(entry.stamp for entry in self.entries),
            notes=tuple(notes),
            skipped=tuple(self._skipped[:_MOST_SKIPPED]),
        )

    def _parts_of(self, entry: ListedFile, opened: IO[bytes]) -> Iterator[Text | Rows | None]:
        def is_wanted(name: str, inner: str) -> bool:
            self._skipped += [f"{name}: hidden"] * is_hidden(inner)
            # In a folder it is the archive that the filter has let through.
            return not is_hidden(inner) and (entry.is_in_folder or is_included(entry.source, inner))

        for found in Unpacker(entry.name, entry.stamp[0], is_wanted).streams(opened):
            if isinstance(found, NotText):
                self._skip(found.skipped, found)
            elif found:
                yield from self._unless_skipped(found, entry)
            if self._allowance <= 0:
                return
            yield None

    def _unless_skipped(self, stream: Stream, entry: ListedFile) -> Iterator[Text | Rows]:
        try:
            yield from self._documents_in(stream, entry.source)
        except NotText as error:
            self._skip(error.skipped, error)
        except ChoiceNeeded as error:
            # Among other files, a stray one such as a package.json must not stop the rest.
            if not entry.is_in_folder and stream.name == entry.name:
                raise
            self._skip(str(error).rstrip(".").replace(f"{stream.name} ", f"{stream.name}: ", 1), error)

    def _skip(self, line: str, error: UserError) -> None:
        self._skipped.append(line)
        if not isinstance(self._refusal, ChoiceNeeded):
            self._refusal = error

    def _nothing_read(self) -> UserError:
        if self._refusal and (len(self._skipped) == 1 or isinstance(self._refusal, ChoiceNeeded)):
            return self._refusal
        why = f" Skipped {len(self._skipped):,}, such as {self._skipped[0]}." if self._skipped else ""
        filtered = " that the filter lets through" * any(source.include for source in self._corpus.sources)
        return UserError(f"{self._corpus.name} holds no text{filtered}.{why}")

    def _documents_in(self, stream: Stream, source: CorpusSource) -> Iterator[Text | Rows]:
        name, note = stream.name, partial(self.note, stream.name)
        self._fields = self.fields
        self._table = table = TableReader(stream, source.column, note)
        if stream.head.startswith(PARQUET_MAGIC) and 0 in stream.head:
            if self._corpus.is_count_table:
                raise UserError(f"{name} is a Parquet file. Save word counts as CSV.")
            yield from self._batched(name, source, table.texts(parquet_records(stream, lambda: table.chosen)))
            return
        self.last_text = text = TextReader(stream, source.encoding, self._corpus.keeps_line_ends)
        chunks = text.chunks()
        chunks = chain([head := next(chunks, b"")], chunks)
        records = records_in(stream, head, chunks, source)
        if self._corpus.is_count_table:
            from bpe_explorer.corpus.count_table import counts_in_json, read_counts

            if records and stream.suffix in (".json", ".jsonl", ".ndjson"):
                counts = counts_in_json(records, name)
            else:
                counts = read_counts(lines_of(chunks, name), name, source.column, note)
            yield from self._batched(name, source, counts)
        elif records:
            yield from self._batched(name, source, table.texts(records))
        else:
            self.documents += 1
            yield Text(name, source.weight, self._measured(chunks))
            self.has_changed_line_ends |= text.has_changed_line_ends
        is_sure = self._corpus.is_count_table or source.is_plain or source.column is not None
        for said in text.notes + ([] if is_sure else hints_on(head, is_table=table.chosen is not None)):
            note(said)

    def _measured(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            if len(chunk) >= self._allowance:
                # A sample ends with its line if that is near, and else with a character.
                end = int(self._allowance) + 1
                near = regex.match(rb"[^\n]{0,1000}\n|[\x80-\xbf]*", chunk, pos=min(end, len(chunk)))
                chunk = chunk[: near.end() if near else end]
            self.size, self._allowance = self.size + len(chunk), self._allowance - len(chunk)
            yield chunk
            if self._allowance <= 0:
                return

    def _batched(
        self, name: str, source: CorpusSource, rows: Iterator[tuple[int, str, int | None]]
    ) -> Iterator[Rows]:
        batch, effort = Rows(name, source.weight), 0
        for line, text, count in rows:
            try:
                data = text.encode("utf-8", "surrogateescape")
            except UnicodeEncodeError:
                data = utf8.to_bytes(utf8.without_half_characters(text))
                self.note(name, "has half of a surrogate pair, which was read as U+FFFD.")
            if data and count != 0:
                batch.lines.append(line)
                batch.texts.append(data := data if self._corpus.keeps_line_ends else with_line_feeds(data))
                batch.counts.extend([] if count is None else [count])
                self.size, self._allowance = self.size + len(data), self._allowance - len(data)
                self.documents += 1
            if (effort := effort + len(data) + _ROW_COST) > STRIDE:
                yield batch
                batch, effort = Rows(name, source.weight), 0
            if self._allowance <= 0:
                break
        yield batch
