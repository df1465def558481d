"""The rows of a table, whatever its format, and the choice of the field that holds their text.

A record is one row, as the dicts, lists and strings of JSON. A field is named by the keys that lead
to it, and lists on the way are passed through: in {"messages": [{"content": "Hi"}]}, the field
("messages", "content") holds "Hi".
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.corpus.corpus import GIVE_THE_COLUMN, READ_AS_IT_IS, ChoiceNeeded

FieldPath = tuple[str, ...]
# A text taken from a table: its line, the text, and its count if it is a word in a table of counts.
# A table may have millions, and a NamedTuple for each would slow the reading by a tenth.
RowText = tuple[int, str, int | None]

BROKEN = object()  # the value of a row that cannot be parsed
USUAL_NAMES = ("text", "content", "body", "document", "article", "sentence")  # of a field of text
MOST_FIELDS = 200

_NO_NAME = "(value)"  # the name of the field of a row that is just a string
_ANY_KEY = "*"  # stands for a field's first key, where that is a row's id or the name of a split
_MOST_ITEMS_SEARCHED = 100  # for fields, in one list
_MOST_FIELDS_LISTED = 12  # in a message
_MOST_NAME_CHARACTERS = 30


class NotJson(UserError):
    """A file is not valid JSON."""


class NestedTooDeep(UserError):
    """A JSON value has more levels of lists and objects than can be read."""

    def __init__(self, name: str, line: int) -> None:
        super().__init__(
            f"{name}, line {line:,}: its JSON is nested hundreds of levels deep, too deep to read."
        )


class Record(NamedTuple):
    """One row of a table."""

    line: int  # on which it starts
    value: Any
    # If the whole file is one JSON object, this is the key that the row lies under.
    member: str | None = None

    def texts(self, field: FieldPath) -> list[str] | None:
        """Return the strings in this field.

        Return None if the record lies under another key than the field does. It is then no row at all,
        like the "v1" of {"version": "v1", "data": [...]}.
        """
        if self.member is None:
            return _strings_at(self.value, field)
        if field and field[0] in (self.member, _ANY_KEY):
            return _strings_at(self.value, field[1:])
        return None


class RowTally:
    """Counts the rows of which each remark is true, and keeps the line of the first."""

    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._first_lines: dict[str, int] = {}

    def add(self, remark: str, line: int) -> None:
        self._counts[remark] += 1
        self._first_lines.setdefault(remark, line)

    def tallied(self) -> Iterator[tuple[str, str, str]]:
        """Yield each remark, with words such as "2 rows" and "the first on line 7"."""
        for remark, count in self._counts.items():
            where = f"on line {self._first_lines[remark]:,}"
            if count > 1:
                where = f"the first {where}"
            yield remark, counted(count, "row"), where


class SkippedRows(RowTally):
    """Counts the rows that gave no text, by the reason."""

    def add_broken(self, line: int) -> None:
        self.add("that cannot be parsed", line)

    def notes(self) -> Iterator[str]:
        for reason, rows, where in self.tallied():
            yield f"has {rows} {reason}, {where}: skipped."


def name_of(field: FieldPath) -> str:
    """Return the field's name as the user gives it, such as "messages.content"."""
    return ".".join(field) or _NO_NAME


def fields_in(records: Iterable[Record]) -> list[FieldPath]:
    """Return the fields that hold a string with a letter in it, in the order that they are met."""
    found: dict[FieldPath, None] = {}  # a set that keeps its order
    for record in records:
        root: FieldPath = () if record.member is None else (record.member,)
        waiting = [(root, record.value)]  # a stack, as a value may be nested too deep for recursion
        while waiting and len(found) < MOST_FIELDS:
            field, value = waiting.pop()
            items = _as_list(value)
            if items is not None:
                for item in items[:_MOST_ITEMS_SEARCHED]:
                    waiting.append((field, item))
            elif isinstance(value, dict):
                for key, item in reversed(value.items()):
                    waiting.append(((*field, key), item))
            elif isinstance(value, str) and any(map(str.isalpha, value)):
                found[field] = None
    return list(found)


def choose_field(fields: list[FieldPath], column: str | None, file_name: str) -> FieldPath:
    """Return the field that `column` names or, without one, the obvious field.

    Raise `ChoiceNeeded`, with the fields to choose from, if there is no such field.
    """
    wanted_names = USUAL_NAMES if column is None else (column,)
    for wanted in wanted_names:
        field = _field_called(wanted, fields)
        if field is not None:
            return field
    if column is None and len(fields) == 1:
        return fields[0]

    if not fields:
        raise ChoiceNeeded(f"{file_name} is a table with no field of text.", READ_AS_IT_IS)
    names = [name_of(field)[:_MOST_NAME_CHARACTERS] for field in fields[:_MOST_FIELDS_LISTED]]
    if len(fields) > _MOST_FIELDS_LISTED:
        names.append("…")
    problem = "has several fields of text" if column is None else f"has no text under {column!r}"
    raise ChoiceNeeded(f"{file_name} {problem}. Choose one of: {', '.join(names)}.", GIVE_THE_COLUMN)


def _field_called(name: str, fields: list[FieldPath]) -> FieldPath | None:
    """Find a field by its exact name, else by its name in any case, else by its last key."""
    exactly = [field for field in fields if name_of(field) == name]
    in_any_case = [field for field in fields if _are_alike(name_of(field), name)]
    by_last_key = [field for field in fields if field and _are_alike(field[-1], name)]
    for matches in (exactly, in_any_case, by_last_key):
        if len(matches) == 1:
            return matches[0]
        # Fields that differ only in their first key, as train.text and test.text do, are one field.
        endings = {field[1:] for field in matches}
        if len(endings) == 1 and endings != {()}:
            return (_ANY_KEY, *endings.pop())
    return None


def _are_alike(name: str, other: str) -> bool:
    return name.strip().casefold() == other.strip().casefold()


def _strings_at(root: Any, field: FieldPath) -> list[str]:
    """Return the strings that the field's keys lead to from `root`, in their order in the file."""
    if len(field) == 1 and isinstance(root, dict) and isinstance(root.get(field[0]), str):
        return [root[field[0]]]  # Most rows are like this, and need no search.
    strings = []
    waiting = [(root, 0)]  # a stack of values, each with the number of keys that led to it
    while waiting:
        value, depth = waiting.pop()
        next_key = field[depth] if depth < len(field) else None
        if isinstance(value, str):
            if next_key is None:
                strings.append(value)
        elif isinstance(value, dict) and next_key in value:
            waiting.append((value[next_key], depth + 1))
        elif isinstance(value, dict) and next_key == _ANY_KEY:
            waiting += [(item, depth + 1) for item in reversed(value.values())]
        else:
            items = _as_list(value) or []
            waiting += [(item, depth) for item in reversed(items)]
    return strings


def _as_list(value: Any) -> list[Any] | None:
    """Return the items of a value that is a list in effect, or None for any other value.

    pandas writes a column as an object whose keys are the numbers of its rows: {"0": "a", "1": "b"}.
    """
    if isinstance(value, list):
        return value
    if isinstance(value, dict) and value:
        first_key = next(iter(value))
        if first_key == "0" and all(key.isdigit() for key in value):
            return list(value.values())
    return None
