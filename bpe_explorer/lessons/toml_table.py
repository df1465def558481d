"""This file gives out the values of a lesson's file by their types. Each error names its line."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Self

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.lessons.toml_lines import KeyPath, LessonError, Statement, parse_toml

_LONGEST_NAME_QUOTED = 40  # characters


@dataclass(frozen=True, eq=False)
class TomlTable:
    """The whole file, or one table in it, such as a page. A key that is left out gives its default."""

    values: Mapping[str, Any]
    path: KeyPath
    statements: Mapping[KeyPath, Statement]  # those of the whole file

    @classmethod
    def parse(cls, source: str) -> Self:
        values, statements = parse_toml(source)
        return cls(values, (), statements)

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def mistake(self, problem: str, key: str = "", fragment: str = "") -> LessonError:
        """Return an error on the line of this table, or of its key, or of a fragment of that key's value."""
        path = (*self.path, key)
        while path and path not in self.statements:
            path = path[:-1]
        line = self.statements[path].line_of(fragment) if path else 1
        return LessonError(line, problem)

    @contextmanager
    def blaming(self, key: str = "", fragment: str = "") -> Iterator[None]:
        """Add a line number to any `UserError` that the block raises. `mistake` chooses the line."""
        try:
            yield
        except LessonError:
            raise
        except UserError as error:
            raise self.mistake(str(error), key, fragment) from None

    def check_keys(self, owner: str, known: Collection[str], required: Collection[str] = ()) -> None:
        """Refuse unknown and missing keys. `owner` names the table in a message, as in "This page"."""
        for key in self.values:
            with self.blaming(key):
                check_name(key, "key", known, owner)
        for key in required:
            if key not in self:
                raise self.mistake(f'{owner} needs the key “{key}”. Add a line such as {key} = "…".')

    def text(self, key: str, default: str = "", longest: int | None = None) -> str:
        value = self.values.get(key, default)
        if not isinstance(value, str):
            raise self.mistake(f'“{key}” must be text in quotes, as in {key} = "…".', key)
        if longest is not None and len(value) > longest:
            raise self.mistake(f"“{key}” may have up to {longest:,} characters. Shorten it.", key)
        return value

    def whole_number(self, key: str) -> int:
        value = self.values[key]
        if not isinstance(value, int) or isinstance(value, bool) or value < 0:
            raise self.mistake(f"“{key}” must be a whole number, without quotes, as in {key} = 10.", key)
        return value

    def flag(self, key: str) -> bool:
        value = self.values.get(key, False)
        if not isinstance(value, bool):
            raise self.mistake(f"“{key}” must be true or false, without quotes.", key)
        return value

    def texts(self, key: str, default: tuple[str, ...] = ()) -> tuple[str, ...]:
        if key not in self:
            return default
        value = self.values[key]
        if not _is_list_of(str, value):
            raise self.mistake(f'“{key}” must be a list of one or more texts, as in {key} = ["…"].', key)
        return tuple(value)

    def table(self, key: str, example: str) -> "TomlTable":
        """Return a table that has at least one key. `example` shows in a message how to write it."""
        value = self.values.get(key)
        if not isinstance(value, dict) or not value:
            raise self.mistake(f"“{key}” must be written as in {example}.", key)
        return TomlTable(value, (*self.path, key), self.statements)

    def tables(self, key: str) -> list["TomlTable"]:
        """Return the one or more tables that are each headed [[key]]."""
        value = self.values.get(key)
        if not _is_list_of(dict, value):
            raise self.mistake(f"Each of the {key} must begin with the line [[{key}]].", key)
        return [
            TomlTable(table, (*self.path, key, index), self.statements)
            for index, table in enumerate(self.values[key])
        ]


def check_name(name: str, noun: str, known: Collection[str], owner: str = "The program") -> None:
    """Refuse a name that is not known. The message suggests the nearest one, or else lists them all."""
    if name in known:
        return
    shown = name[:_LONGEST_NAME_QUOTED]
    by_lower_case = {each.lower(): each for each in known}
    if nearest := get_close_matches(shown.lower(), by_lower_case, n=1, cutoff=0.7):
        advice = f"Did you mean “{by_lower_case[nearest[0]]}”?"
    else:
        advice = f"Choose from {', '.join(known)}."
    raise UserError(f"{owner} has no {noun} “{shown}”. {advice}")


def _is_list_of(kind: type, value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)
