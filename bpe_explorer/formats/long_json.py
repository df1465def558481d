"""Reads JSON that may be very long, and checks the type of whatever is taken from it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.kernels.json_outline import next_comma

Json = dict[str, Any]
Value = TypeVar("Value")

_BATCH_BYTES = 1 << 17
_MOST_MEMBERS = 100
_SPACE = regex.compile(rb"[ \t\r\n]*+")
_KEY = regex.compile(rb'[ \t\r\n]*+("(?:[^"\\]|\\.)*+")[ \t\r\n]*+:[ \t\r\n]*+')
_BRACKETS = {ord("{"): b"{}", ord("["): b"[]"}
_NOUNS = {dict: "an object", list: "a list", str: "text", int: "a whole number", bool: "true or false"}
_REQUIRED: Any = object()


@dataclass(frozen=True)
class Unread:
    """A list or an object, from its opening bracket on. Read at once it would hold the GIL for a second."""

    data: bytes
    start: int

    @classmethod
    def of_file(cls, data: bytes) -> "Unread":
        start = _past_space(data, 0)
        if data[start : start + 1] != b"{":
            raise UserError("it is not a JSON object")
        end = next_comma(data, start + 1, len(data))
        if end == len(data):
            raise UserError(f"its JSON is cut short, after {len(data):,} bytes, as by a broken download")
        if data[end] != ord("}") or _past_space(data, end + 1) < len(data):
            raise _invalid(data, end, "the brackets do not match")
        return cls(data, start)

    @property
    def is_object(self) -> bool:
        return self.data[self.start] == ord("{")

    def batches(self, parse_float: Callable[[str], float] = float) -> Iterator[Any]:
        """Consecutive parts of it, each a list or a dict."""
        opening, closing = (bytes([bracket]) for bracket in _BRACKETS[self.data[self.start]])
        for start, end in self._runs(_BATCH_BYTES):
            yield _parsed(self.data, start, end, opening, closing, parse_float)

    def members(self, unread: tuple[str, ...]) -> Json:
        """An object with few members. Those with these names are left unread."""
        members: Json = {}
        for start, end in self._runs(0):
            if not (key := _KEY.match(self.data, start, end)):
                raise _invalid(self.data, start, "a name was expected")
            if len(members) > _MOST_MEMBERS:
                raise UserError("it has more fields than any tokenizer")
            name, at = _parsed(self.data, *key.span(1)), key.end()
            stays = name in unread and self.data[at] in _BRACKETS
            members[name] = Unread(self.data, at) if stays else _parsed(self.data, at, end)
        return members

    def _runs(self, least: int) -> Iterator[tuple[int, int]]:
        end = self.start
        if self.data[_past_space(self.data, end + 1)] in b"]}":
            return
        while end == self.start or self.data[end] == ord(","):
            start, end = end + 1, next_comma(self.data, end + 1, end + 1 + least)
            yield start, end


def small_json(data: bytes, name: str) -> Json:
    try:
        return typed(_parsed(data, 0, len(data)), dict, "the whole")
    except UserError as error:
        raise UserError(f"in {name} beside it, {error}") from None


def field(members: Json, key: str, kind: type[Value], default: Value = _REQUIRED) -> Value:
    """A null counts as missing."""
    if members.get(key) is not None:
        return typed(members[key], kind, f'"{key}"')
    if default is _REQUIRED:
        raise UserError(f'"{key}" is missing')
    return default


def typed(value: Any, kind: type[Value], what: str) -> Value:
    if type(value) is not kind:
        shown = "a list or an object" if isinstance(value, Unread) else json.dumps(value, default=str)[:40]
        raise UserError(f"{what} should be {_NOUNS.get(kind, 'a list or an object')}, and is {shown}")
    return value


def _past_space(data: bytes, at: int) -> int:
    space = _SPACE.match(data, at)
    assert space
    return space.end()


def _parsed(
    data: bytes,
    start: int,
    end: int,
    opening: bytes = b"",
    closing: bytes = b"",
    parse_float: Callable[[str], float] = float,
) -> Any:
    try:
        text = (opening + data[start:end] + closing).decode()
        return json.loads(text, parse_float=parse_float)
    except UnicodeDecodeError as error:
        raise _invalid(data, start + error.start, "a byte is not UTF-8") from None
    except json.JSONDecodeError as error:
        raise _invalid(data, start + len(text[: error.pos].encode()), error.msg.removesuffix(" at")) from None
    except (RecursionError, ValueError):
        raise _invalid(data, start, "it is nested too deep, or a number is absurdly long") from None


def _invalid(data: bytes, at: int, why: str) -> UserError:
    line = data.count(b"\n", 0, at) + 1
    return UserError(f"its JSON is not valid near line {line:,} ({why[0].lower()}{why[1:]})")
