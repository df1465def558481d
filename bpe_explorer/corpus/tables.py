"""Tells a table from plain text, and takes the texts of one field out of it.

Every format of table is first read into records. A record is one row, as dicts, lists and strings.
"""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from itertools import chain

import regex

from bpe_explorer.corpus.corpus import READ_AS_IT_IS, ChoiceNeeded, CorpusSource
from bpe_explorer.corpus.csv_records import csv_records
from bpe_explorer.corpus.json_lines import is_json_lines, json_line_records
from bpe_explorer.corpus.json_records import JsonReader
from bpe_explorer.corpus.lines import lines_of
from bpe_explorer.corpus.records import (
    BROKEN,
    FieldPath,
    NotJson,
    Record,
    RowText,
    SkippedRows,
    choose_field,
    fields_in,
    name_of,
)
from bpe_explorer.corpus.unpacking import Stream

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
JSON_SUFFIXES = (".json", *JSON_LINES_SUFFIXES)
_CSV_SUFFIXES = (".csv", ".tsv", ".tab")
_ONE_JSON_VALUE = regex.compile(rb"\s*(\[|\{\s*\n)")  # a list, or an object that goes on past its line

# The field is chosen by the first records. Fewer are enough where they are very large.
_FIRST_RECORDS = 300
_FEWEST_FIRST_RECORDS = 11
_FIRST_BYTES = 16 << 20
_MOST_NAME_CHARACTERS = 40


class TextFormat(Enum):
    """What the text of a file is."""

    PLAIN = auto()
    JSON_LINES = auto()
    JSON = auto()
    CSV = auto()


def format_of(stream: Stream, head: bytes, source: CorpusSource) -> TextFormat:
    """Tell a table from plain text. `head` is the start of the file's text, in UTF-8.

    A table shows by its suffix, or by a field that was chosen for it. JSON Lines also shows by its content.
    """
    if source.is_plain:
        return TextFormat.PLAIN
    suffix = stream.suffix
    opening = head.lstrip()[:1]
    # A field that was chosen for a folder does not make a table of every file in it.
    has_chosen_field = source.column is not None and stream.stands_alone

    is_json = suffix in JSON_SUFFIXES
    if has_chosen_field and suffix not in _CSV_SUFFIXES and opening in (b"{", b"["):
        is_json = True
    may_be_unnamed_json = opening == b"{" and (stream.stands_alone or suffix in ("", ".txt"))

    if (is_json or may_be_unnamed_json) and is_json_lines(head):
        return TextFormat.JSON_LINES
    if suffix in JSON_LINES_SUFFIXES and not _ONE_JSON_VALUE.match(head):
        return TextFormat.JSON_LINES
    if is_json:
        return TextFormat.JSON
    if suffix in _CSV_SUFFIXES or has_chosen_field:
        return TextFormat.CSV
    return TextFormat.PLAIN


def records_in(
    text_format: TextFormat,
    chunks: Iterator[bytes],
    name: str,
    table: "TableReader",
    note: Callable[[str], None],
) -> Iterator[Record] | None:
    """Return the records of a table, or None for plain text. `chunks` is the file's whole text in UTF-8."""
    match text_format:
        case TextFormat.JSON_LINES:
            return json_line_records(chunks, name, note)
        case TextFormat.JSON:
            return JsonReader(chunks, name, note).records()
        case TextFormat.CSV:
            return csv_records(lines_of(chunks, name), table.column, table.note_later)
    return None


class TableReader:
    """Chooses the text field of one table, and reads it.

    `column` is the user's name for the field, if any. `note` takes a sentence for the user, which is
    to follow the file's name.
    """

    def __init__(self, stream: Stream, column: str | None, note: Callable[[str], None]) -> None:
        self._stream = stream
        self.column = column
        self._note = note
        self.fields: dict[FieldPath, str] = {}  # each field that holds text, with its first text
        self.chosen: FieldPath | None = None
        self._format_notes: dict[str, None] = {}  # a set that keeps its order

    def note_later(self, note: str) -> None:
        """Keep a note from the reader of the table's format, to follow the note that says it is a table."""
        self._format_notes[note] = None

    def texts(self, records: Iterator[Record]) -> Iterator[RowText]:
        """Yield the line of each text in the chosen field, the text, and None in place of a word's count.

        A row with no text gives an empty one with a count of 0, so that the caller can pause.
        """
        first_records = self._read_first(records)
        self.fields = {field: _first_text(first_records, field) for field in fields_in(first_records)}
        self.chosen = choose_field(list(self.fields), self.column, self._stream.name)
        quoted_name = f"“{name_of(self.chosen)[:_MOST_NAME_CHARACTERS]}”"
        if self.column is None:
            self._note(f"was read as a table, by its field {quoted_name}.")

        skipped = SkippedRows()
        for record in chain(first_records, records):
            if record.value is BROKEN:
                texts = None
                skipped.add_broken(record.line)
            else:
                texts = record.texts(self.chosen)
                if texts == []:  # and not None, which is a part of a JSON file that is no row
                    skipped.add(f"without {quoted_name}", record.line)
            if not texts:
                yield record.line, "", 0
            for text in texts or ():
                yield record.line, text, None
        self._note_at_end(skipped)

    def _note_at_end(self, skipped: SkippedRows) -> None:
        for note in chain(skipped.notes(), self._format_notes):
            self._note(note)

    def _read_first(self, records: Iterator[Record]) -> list[Record]:
        """Return the first records. None is handed on yet, so a file that fails here can be skipped whole."""
        first = []
        try:
            for record in records:
                first.append(record)
                are_large = len(first) >= _FEWEST_FIRST_RECORDS and self._stream.size_read > _FIRST_BYTES
                if len(first) == _FIRST_RECORDS or are_large:
                    break
        except NotJson as error:
            raise ChoiceNeeded(str(error), READ_AS_IT_IS) from None
        if first and all(record.value is BROKEN for record in first):
            broken = f"line {first[0].line:,} and those after it are broken"
            raise ChoiceNeeded(f"{self._stream.name} is not a table: {broken}.", READ_AS_IT_IS)
        return first


def _first_text(records: list[Record], field: FieldPath) -> str:
    for record in records:
        texts = record.texts(field)
        if texts:
            return texts[0]
    return ""
