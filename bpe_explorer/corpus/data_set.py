"""Reads a corpus as a data set, in which every row counts, and a row may be a whole conversation.

Several fields may be counted as one row. The column's name then has a plus sign between theirs, as in
"prompt + completion".
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from bpe_explorer.corpus.chat_rows import (
    REQUEST_KEYS,
    SYSTEM_KEY,
    as_request,
    is_conversation,
    is_from_sharegpt,
    is_message,
    messages_in,
    starts_like_conversation,
)
from bpe_explorer.corpus.corpus import GIVE_THE_COLUMN, ChoiceNeeded, CorpusSource
from bpe_explorer.corpus.reader import CorpusReader
from bpe_explorer.corpus.records import BROKEN, USUAL_NAMES, Record, RowText, SkippedRows
from bpe_explorer.corpus.tables import JSON_LINES_SUFFIXES, TableReader, TextFormat
from bpe_explorer.corpus.unpacking import Stream

_Row = dict[str, Any]

_USUAL_KEY = "messages"
# A row that has no obvious field, but has one of these groups of fields, is counted by the whole group.
_USUAL_GROUPS = (("prompt", "completion"), ("instruction", "input", "output"), ("instruction", "output"))
_BETWEEN_NAMES = re.compile(r" \+ |(?<=\w) ?\+ ?(?=\w)")
_MOST_NAMES = 8  # in a message
_MOST_NAME_CHARACTERS = 30


def column_of(names: Sequence[str]) -> str | None:
    """Return the name of the column that stands for these fields together, or None if there are none."""
    return " + ".join(names) or None


class DataSetTable(TableReader):
    """Reads a table's conversations if it has some, and otherwise its texts."""

    holds_conversations = False

    def texts(self, records: Iterator[Record]) -> Iterator[RowText]:
        first_records = self._read_first(records)
        records = chain(first_records, records)
        rows = [record.value for record in first_records if isinstance(record.value, dict)]
        if sum(is_conversation(record.value) for record in first_records) > len(rows):
            self._note("was read as conversations, each a bare list of messages.")
            yield from self._conversations(map(_under_usual_key, records), [_USUAL_KEY], [_USUAL_KEY])
            return

        counts = _count_conversations(rows)
        keys = self._joined_keys(rows, counts) or self._key_of_conversations(rows, counts)
        chat_keys = [key for key in keys if key in counts]
        if chat_keys:
            self._note(_note_on_conversations(keys, chat_keys, rows))
            yield from self._conversations(records, keys, chat_keys)
        elif keys:
            self._note(_note_on_joined_texts(keys, rows))
            yield from self._joined_texts(records, keys)
        else:
            if rows and all(map(is_message, rows)):
                self._note(
                    "has a message in each row, so each is counted by itself, with no chat template. "
                    "To count a conversation whole, save its list of messages on one line."
                )
            yield from super().texts(records)

    def _joined_keys(self, rows: list[_Row], counts: Counter[str]) -> list[str]:
        """Return the fields that are to be counted as one row, or none if a single field is."""
        names = _names_in(rows)
        if self.column is None:
            if any(name.casefold() in USUAL_NAMES for name in names):
                return []
            for group in _USUAL_GROUPS:
                if set(group) <= set(names) and set(counts) <= set(group):
                    return list(group)
            return []

        wanted_names = [name.strip() for name in _BETWEEN_NAMES.split(self.column)]
        if len(wanted_names) == 1 or self.column in names:
            return []
        name_in_any_case = {name.strip().casefold(): name for name in names}
        keys = []
        for wanted in wanted_names:
            key = wanted if wanted in names else name_in_any_case.get(wanted.casefold())
            if key is None:
                problem = f"{self._stream.name} has no field {_listed([wanted])} to join."
                raise ChoiceNeeded(f"{problem} Its rows have: {_listed(names) or 'none'}.", GIVE_THE_COLUMN)
            keys.append(key)
        return keys

    def _key_of_conversations(self, rows: list[_Row], counts: Counter[str]) -> list[str]:
        """Return the one field that holds the conversations, or none if the table is read for its text."""
        if self.column is not None:
            # A corpus that is trained on names the text inside the messages, as in "messages.content".
            wanted = self.column.casefold().removesuffix(".content").removesuffix(".value")
            return [key for key in counts if key.casefold() == wanted][:1]

        rows_with_text = sum(any(isinstance(row.get(name), str) for name in USUAL_NAMES) for row in rows)
        if not counts or max(counts.values()) < rows_with_text:
            return []
        if _USUAL_KEY in counts:
            return [_USUAL_KEY]
        if len(counts) > 1:
            raise ChoiceNeeded(
                f"{self._stream.name} has several fields of conversations. "
                f"Choose one of: {_listed(list(counts))}.",
                GIVE_THE_COLUMN,
            )
        return list(counts)

    def _conversations(
        self, records: Iterator[Record], keys: list[str], chat_keys: list[str]
    ) -> Iterator[RowText]:
        """Yield each row as a request. Of its fields `keys`, the `chat_keys` have messages."""
        self.holds_conversations = True
        skipped = SkippedRows()
        for record in records:
            row = record.value if isinstance(record.value, dict) else {}
            messages = _joined_messages(row, keys, chat_keys)
            if messages is not None:
                yield record.line, as_request(messages, row), None
                continue
            if record.value is BROKEN:
                skipped.add_broken(record.line)
            else:
                skipped.add(f"with no conversation under {_listed(chat_keys)}", record.line)
            yield record.line, "", 0
        self._note_at_end(skipped)

    def _joined_texts(self, records: Iterator[Record], keys: list[str]) -> Iterator[RowText]:
        skipped = SkippedRows()
        for record in records:
            row = record.value
            if isinstance(row, dict) and any(key in row for key in keys):
                yield record.line, "".join(_as_text(row.get(key)) for key in keys), None
                continue
            if row is BROKEN:
                skipped.add_broken(record.line)
            else:
                skipped.add(f"with none of {_listed(keys)}", record.line)
            yield record.line, "", 0
        self._note_at_end(skipped)


class DataSetReader(CorpusReader):
    """Reads a data set. An empty row is a document too, so that the documents keep in step with the rows."""

    table_reader = DataSetTable
    keeps_empty_rows = True

    @property
    def is_at_conversations(self) -> bool:
        """Say whether the latest rows are conversations."""
        return isinstance(self.last_table, DataSetTable) and self.last_table.holds_conversations

    def _format_of(self, stream: Stream, head: bytes, source: CorpusSource) -> TextFormat:
        """Take a list of messages on each line for JSON Lines. In training, each message would be a row."""
        first_line, _, _ = head.decode(errors="replace").lstrip().partition("\n")
        if not source.is_plain and starts_like_conversation(first_line):
            messages = messages_in(first_line)  # It is None if the line is longer than the head.
            if is_conversation(messages) or (messages is None and stream.suffix in JSON_LINES_SUFFIXES):
                return TextFormat.JSON_LINES
        return super()._format_of(stream, head, source)


def _under_usual_key(record: Record) -> Record:
    if isinstance(record.value, list):
        return Record(record.line, {_USUAL_KEY: record.value})
    return record


def _names_in(rows: list[_Row]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(rows)))


def _count_conversations(rows: list[_Row]) -> Counter[str]:
    """Count the rows that have a conversation in each field.

    A conversation that is written as a text counts only if most rows have one, as any text may quote one.
    """
    counts = Counter(key for row in rows for key, value in row.items() if is_conversation(value))
    written = Counter(key for row in rows for key, value in row.items() if starts_like_conversation(value))
    for key, count in written.items():
        if 2 * (count + counts[key]) >= len(rows):
            counts[key] += count
    return counts


def _joined_messages(row: _Row, keys: list[str], chat_keys: list[str]) -> list[Any] | None:
    """Return the messages of all the fields, or None if one of the `chat_keys` has no list."""
    messages: list[Any] = []
    role_of_text = "user"
    for key in keys:
        if key in chat_keys:
            its_messages = messages_in(row.get(key))
            if its_messages is None:
                return None
            messages += its_messages
            role_of_text = "assistant"
        elif text := _as_text(row.get(key)):
            messages.append({"role": "system" if key == SYSTEM_KEY else role_of_text, "content": text})
    return messages


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _note_on_conversations(keys: list[str], chat_keys: list[str], rows: list[_Row]) -> str:
    if len(keys) == 1:
        note = f"was read as conversations, by its field {_listed(keys)}."
    else:
        note = f"was read as conversations, each with the messages of {_listed(keys)}, in that order."
    if text_keys := [key for key in keys if key not in chat_keys and key != SYSTEM_KEY]:
        note += (
            f" The text of {_listed(text_keys)} is one more message: the user's before a list of messages,"
            " and the assistant's after one."
        )
    values = [row.get(key) for row in rows for key in chat_keys]
    if any(map(starts_like_conversation, values)):
        note += " The messages were parsed from text, in JSON or as Python prints them."
    lists = [value for value in values if isinstance(value, list)]
    if any(map(is_from_sharegpt, chain.from_iterable(lists))):
        note += " They are in ShareGPT's form, so “human” is the user and “gpt” the assistant."
    names = _names_in([row for row in rows if chat_keys[0] in row])
    if SYSTEM_KEY in names:
        note += f" “{SYSTEM_KEY}” is the system message of each row that does not start with one."
    if unused := [name for name in names if name not in (*keys, SYSTEM_KEY, *REQUEST_KEYS)]:
        note += f" The chat template is not given {_listed(unused)}."
    return note


def _note_on_joined_texts(keys: list[str], rows: list[_Row]) -> str:
    note = (
        f"was read by its fields {_listed(keys)}, joined in that order with nothing between them. "
        "Any words that your training code puts around them are not counted."
    )
    if unused := [name for name in _names_in(rows) if name not in keys]:
        note += f" Also left out: {_listed(unused)}."
    return note


def _listed(names: list[str]) -> str:
    """Quote some names of fields. `repr` spells out any control character in them."""
    quoted = [f"“{repr(name[:_MOST_NAME_CHARACTERS])[1:-1]}”" for name in names[:_MOST_NAMES]]
    if len(names) > _MOST_NAMES:
        quoted.append("…")
    return ", ".join(quoted)
