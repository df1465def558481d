"""A table's rows, whatever its format, and the choice of the field that holds their text."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from bpe_explorer.corpus.corpus import READ_AS_IT_IS, ChoiceNeeded

BROKEN = object()  # in place of a row that cannot be read
NO_NAME = "(value)"  # the field of a row that is a string by itself
USUAL_NAMES = ("text", "content", "body", "document", "article", "sentence")
ANY = "*"  # in place of a first key, where that is a row's id or the name of a split
_MOST_FIELDS = 200

FieldPath = tuple[str, ...]  # the keys that lead to it


class Record(NamedTuple):
    line: int
    value: Any
    member: str | None = None  # of the one object that is the whole file

    def texts(self, field: FieldPath) -> list[str] | None:
        """None if this is some other part of the file, and no row."""
        if self.member is None:
            return list(_strings_at(self.value, field))
        return list(_strings_at(self.value, field[1:])) if field[:1] in ((self.member,), (ANY,)) else None


def name_of(field: FieldPath) -> str:
    return ".".join(field) or NO_NAME


def fields_in(records: Iterable[Record]) -> list[FieldPath]:
    """Those that hold text, in the order that they are met."""
    found: dict[FieldPath, None] = {}
    for record in records:
        waiting = [(() if record.member is None else (record.member,), record.value)]
        while waiting and len(found) < _MOST_FIELDS:
            field, value = waiting.pop()
            if isinstance(value, dict) and not _is_numbered(value):
                waiting += [((*field, key), each) for key, each in reversed(value.items())]
            elif isinstance(value, dict | list):
                waiting += [(field, each) for each in _items(value)[:100]]
            elif isinstance(value, str) and any(map(str.isalpha, value)):
                found[field] = None
    return list(found)


def choose_field(fields: list[FieldPath], column: str | None, name: str) -> FieldPath:
    """By its name, or its last part, in any case. Without one, only an obvious choice is made."""
    for wanted in USUAL_NAMES if column is None else [column]:
        loosely = wanted.strip().casefold()
        for matching in (
            [field for field in fields if name_of(field) == wanted],
            [field for field in fields if name_of(field).strip().casefold() == loosely],
            [field for field in fields if field and field[-1].strip().casefold() == loosely],
        ):
            if len(matching) == 1:
                return matching[0]
            if len(matching) > 1 and len({field[1:] for field in matching}) == 1 and matching[0][1:]:
                return ANY, *matching[0][1:]
    if column is None and len(fields) == 1:
        return fields[0]
    listed = ", ".join(name_of(field)[:30] for field in fields[:12]) + ", …" * (len(fields) > 12)
    if not fields:
        raise ChoiceNeeded(f"{name} is a table with no field of text.", READ_AS_IT_IS)
    asked = "has several fields of text" if column is None else f"has no text under {column!r}"
    raise ChoiceNeeded(f"{name} {asked}. Choose one of: {listed}.", "Give it with --column")


def _strings_at(root: Any, field: FieldPath) -> Iterator[str]:
    waiting = [(root, 0)]
    while waiting:
        value, depth = waiting.pop()
        if isinstance(value, dict) and depth < len(field) and field[depth] in value:
            waiting.append((value[field[depth]], depth + 1))
        elif isinstance(value, dict) and field[depth : depth + 1] == (ANY,):
            waiting += [(each, depth + 1) for each in reversed(value.values())]
        elif isinstance(value, list) or (isinstance(value, dict) and _is_numbered(value)):
            waiting += [(each, depth) for each in reversed(_items(value))]
        elif isinstance(value, str) and depth == len(field):
            yield value


def _is_numbered(value: dict[str, Any]) -> bool:
    """pandas writes a column as an object, by row number."""
    return next(iter(value), "") == "0" and all(map(str.isdigit, value))


def _items(value: dict[str, Any] | list[Any]) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else value
