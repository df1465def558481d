"""Reads the long lists of a tokenizer's JSON in batches, so that the job can pause between them.

All the parsing is done by the standard `json`. This file only cuts a list or an object at its commas.
No single library call can take its place. These are the costs of opening Gemma 3, whose file has 33 MB:

                    time    memory    longest step, in which the window cannot answer
    in batches      3.1 s   160 MB    0.2 s
    json.loads      3.5 s   350 MB    1.5 s
    ijson           4.9 s   320 MB    0.3 s

Nor can ijson be used safely here. Unigram's scores need the digits as they are written, and in the mode that
keeps them, a very long integer crashes the process. It also turns half a surrogate pair into "?".
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.kernels.json_outline import next_comma

_BATCH_BYTES = 128 * 1024
_MOST_MEMBERS = 100
_SPACE = regex.compile(rb"[ \t\r\n]*+")
# The start of an object's member: its name, and the colon. The value starts where the match ends.
_NAME_AND_COLON = regex.compile(rb'[ \t\r\n]*+(?P<name>"(?:[^"\\]|\\.)*+")[ \t\r\n]*+:[ \t\r\n]*+')


@dataclass(frozen=True)
class LongJson:
    """A list or an object that has not been parsed yet.

    >>> file = LongJson.of_file(b'{"type": "BPE", "vocab": {"a": 0, "b": 1}}')
    >>> members = file.members(left_unparsed=("vocab",))
    >>> members["type"], list(members["vocab"].batches())
    ('BPE', [{'a': 0, 'b': 1}])
    """

    data: bytes  # the whole file
    start: int  # the offset of the opening bracket

    @classmethod
    def of_file(cls, data: bytes) -> Self:
        """Return the object that is the whole file, after checking that its closing bracket is there."""
        start = _after_space(data, 0)
        if not data.startswith(b"{", start):
            raise UserError("it is not a JSON object")
        # No comma lies beyond the data, so this finds the closing bracket.
        end = next_comma(data, start + 1, len(data))
        if end == len(data):
            raise UserError(f"its JSON is cut short, after {len(data):,} bytes, as by a broken download")
        if data[end] != ord("}") or _after_space(data, end + 1) < len(data):
            raise _invalid(data, end, "the brackets do not match")
        return cls(data, start)

    @property
    def is_object(self) -> bool:
        return self.data.startswith(b"{", self.start)

    def batches(self, parse_float: Callable[[str], float] = float) -> Iterator[Any]:
        """Yield all the items in order: an object's as several dicts, and a list's as several lists."""
        brackets = b"{}" if self.is_object else b"[]"
        for start, end in self._runs_of_items(_BATCH_BYTES):
            yield _parse_span(self.data, start, end, brackets, parse_float)

    def members(self, left_unparsed: tuple[str, ...]) -> dict[str, Any]:
        """Parse an object with few members. A list or object with one of these names stays a `LongJson`."""
        members: dict[str, Any] = {}
        for start, end in self._runs_of_items(least_bytes=0):
            match = _NAME_AND_COLON.match(self.data, start, end)
            if not match:
                raise _invalid(self.data, start, "a name was expected")
            if len(members) > _MOST_MEMBERS:
                raise UserError("it has more fields than any tokenizer")
            name = _parse_span(self.data, match.start("name"), match.end("name"))
            value_start = match.end()
            if name in left_unparsed and self.data[value_start] in b"[{":
                members[name] = LongJson(self.data, value_start)
            else:
                members[name] = _parse_span(self.data, value_start, end)
        return members

    def _runs_of_items(self, least_bytes: int) -> Iterator[tuple[int, int]]:
        """Yield the start and end of each run of whole items. Only the last may be under `least_bytes`."""
        start = self.start + 1
        is_empty = self.data[_after_space(self.data, start)] in b"]}"
        if is_empty:
            return
        while True:
            end = next_comma(self.data, start, start + least_bytes)
            yield start, end
            if self.data[end] != ord(","):
                return
            start = end + 1


def parse_json(data: bytes) -> Any:
    """Parse a small file at once. An error gives the line, as it does for a long one."""
    return _parse_span(data, 0, len(data))


def _parse_span(
    data: bytes, start: int, end: int, brackets: bytes = b"", parse_float: Callable[[str], float] = float
) -> Any:
    """Parse `data[start:end]`, after putting it between a pair of brackets if one is given."""
    try:
        text = (brackets[:1] + data[start:end] + brackets[1:]).decode()
        return json.loads(text, parse_float=parse_float)
    except UnicodeDecodeError as error:
        raise _invalid(data, start + error.start, "a byte is not UTF-8") from None
    except json.JSONDecodeError as error:
        offset = start + len(text[: error.pos].encode())
        raise _invalid(data, offset, error.msg.removesuffix(" at")) from None
    except (RecursionError, ValueError):
        raise _invalid(data, start, "it is nested too deep, or a number is absurdly long") from None


def _after_space(data: bytes, offset: int) -> int:
    space = _SPACE.match(data, offset)
    assert space
    return space.end()


def _invalid(data: bytes, offset: int, why: str) -> UserError:
    line = data.count(b"\n", 0, offset) + 1
    return UserError(f"its JSON is not valid near line {line:,} ({why[0].lower()}{why[1:]})")
