"""Tells a table from plain text, and takes the texts of one field out of it."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain

import regex

from bpe_explorer.core.tokens.display import counted
from bpe_explorer.corpus.corpus import READ_AS_IT_IS, ChoiceNeeded, CorpusSource
from bpe_explorer.corpus.csv_records import csv_records
from bpe_explorer.corpus.json_records import JsonRecords, NotJson, is_json_lines, json_lines
from bpe_explorer.corpus.records import BROKEN, FieldPath, Record, choose_field, fields_in, name_of
from bpe_explorer.corpus.text_reader import lines_of
from bpe_explorer.corpus.unpacking import Stream

_FIRST_RECORDS, _FIRST_BYTES = 300, 16 << 20
_ONE_VALUE = regex.compile(rb"\s*(\[|\{\s*\n)")


def records_in(
    stream: Stream, head: bytes, chunks: Iterator[bytes], source: CorpusSource
) -> Iterator[Record] | None:
    """None for plain text. A table shows by its suffix, or by a field chosen for it, or as JSON Lines."""
    suffix, opening = stream.suffix, head.lstrip()[:1]
    stands_alone = "/" not in stream.name  # and not in a folder or an archive
    is_asked_for = stands_alone and source.column is not None
    is_lines, is_csv = suffix in (".jsonl", ".ndjson"), suffix in (".csv", ".tsv", ".tab")
    is_json = is_lines or suffix == ".json" or (is_asked_for and not is_csv and opening in (b"{", b"["))
    if source.is_plain:
        return None
    if (is_json or ((stands_alone or suffix in ("", ".txt")) and opening == b"{")) and is_json_lines(head):
        return json_lines(chunks, stream.name)
    if is_lines and not _ONE_VALUE.match(head):
        return json_lines(chunks, stream.name)
    if is_json:
        return iter(JsonRecords(chunks, stream.name))
    return csv_records(lines_of(chunks, stream.name), source.column) if is_csv or is_asked_for else None


class TableReader:
    def __init__(self, stream: Stream, column: str | None, note: Callable[[str], None]) -> None:
        self._stream, self._column, self._note = stream, column, note
        self.fields: dict[FieldPath, str] = {}  # each with its first text
        self.chosen: FieldPath | None = None

    def texts(self, records: Iterator[Record]) -> Iterator[tuple[int, str, None]]:
        """Each with its line. A row with none gives an empty one, so that the reader can pause."""
        first = self._first_of(records)
        self.fields = {
            field: next((text for record in first for text in record.texts(field) or ()), "")
            for field in fields_in(first)
        }
        self.chosen = chosen = choose_field(list(self.fields), self._column, self._stream.name)
        named = f"“{name_of(chosen)[:40]}”"
        if self._column is None:
            self._note(f"was read as a table, by its field {named}.")
        lost = Counter[str]()
        first_lost: dict[str, int] = {}
        for record in chain(first, records):
            texts = [] if record.value is BROKEN else record.texts(chosen)
            if texts == []:
                why = "that cannot be parsed" if record.value is BROKEN else f"without {named}"
                lost[why] += 1
                first_lost.setdefault(why, record.line)
            yield from ((record.line, text, None) for text in texts or [""])
        for why, count in lost.items():
            where = f"{'the first ' * (count > 1)}on line {first_lost[why]:,}"
            self._note(f"has {counted(count, 'row')} {why}, {where}: skipped.")

    def _first_of(self, records: Iterator[Record]) -> list[Record]:
        """Until these are read nothing is counted, so a file that fails here can still be left out whole."""
        first = []
        try:
            for record in records:
                first.append(record)
                if len(first) == _FIRST_RECORDS or (
                    len(first) > 10 and self._stream.size_read > _FIRST_BYTES
                ):
                    break
        except NotJson as error:
            raise ChoiceNeeded(str(error), READ_AS_IT_IS) from None
        if first and all(record.value is BROKEN for record in first):
            broken = f"line {first[0].line:,} and those after it are broken"
            raise ChoiceNeeded(f"{self._stream.name} is not a table: {broken}.", READ_AS_IT_IS)
        return first
