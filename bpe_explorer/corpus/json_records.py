"""Reads the rows of a JSON file as it streams by, so that the whole file is never in memory.

ijson does the parsing. It turns the text into events: for [{"a": 1}] they are start_array, start_map,
map_key, number, end_map and end_array. This module decides which values are rows, and finds their lines.
"""

import io
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import ijson

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.corpus.half_pairs import without_half_pairs
from bpe_explorer.corpus.lines import MAX_LINE_BYTES
from bpe_explorer.corpus.records import NestedTooDeep, NotJson, Record

MAX_DEPTH = 1000

_Event = tuple[str, Any]  # its kind, and its key, string or number if it has one

_BYTES_OF_ESCAPES_AND_NUMBERS = b"\\u0123456789abcdefABCDEF+-.NaNInfinity"
# Python's json.dump writes these, and ijson refuses them. An integer of 19 digits may be beyond 64 bits.
_UNUSUAL_NUMBER = re.compile(rb"NaN|-?Infinity|(?<![0-9.eE+])(?P<integer>[0-9]{19,300})(?![0-9.eE])")
_DIGITS_TO_ZEROS = bytes.maketrans(b"123456789", b"000000000")
# These are the commonest faults of JSON that was edited by hand, by ijson's words for them.
_PLAINER_REASONS = {
    "unallowed token at this point in JSON text": "a value is missing. Is there a comma before a ]?",
    "invalid object key (must be a string)": "a key in quotes is missing. Is there a comma before a }?",
    "invalid character inside string": "a string holds a real tab or line break. Write it as \\t or \\n.",
}


class JsonReader:
    """Reads one file, given as chunks of UTF-8. `note` takes a sentence that is to follow its name."""

    def __init__(self, chunks: Iterator[bytes], name: str, note: Callable[[str], None]) -> None:
        self._chunks = chunks
        self._name = name
        self._note = note
        self._line = 1  # the line of the latest event
        self._bytes_since_record = 0
        self._quotes_passed = 0  # While this is odd, the reader is inside a string.

    def records(self) -> Iterator[Record]:
        """Yield each item of a list, or each member of an object. The file may hold several of those."""
        events = self._events()
        for event in events:
            kind, _ = event
            if kind == "start_array":
                yield from self._items(events)
            elif kind == "start_map":
                yield from self._members(events)
            else:
                yield self._record(self._line, [event], events)

    def _items(self, events: Iterator[_Event], member: str | None = None) -> Iterator[Record]:
        """Yield the items of a list that has just been opened."""
        for event in events:
            kind, _ = event
            if kind == "end_array":
                return
            yield self._record(self._line, [event], events, member)

    def _members(self, events: Iterator[_Event]) -> Iterator[Record]:
        """Yield the members of an object that has just been opened.

        A member that is a list of objects, as in {"data": [{...}, {...}]}, gives each of them instead.
        """
        for kind, key in events:
            if kind == "end_map":
                return
            first = next(events)
            first_kind, _ = first
            line = self._line
            if first_kind != "start_array":
                yield self._record(line, [first], events, key)
                continue
            second = next(events)
            second_kind, _ = second
            if second_kind == "start_map":
                yield from self._items(chain([second], events), key)
            else:
                yield self._record(line, [first, second], events, key)

    def _record(
        self, line: int, taken: list[_Event], events: Iterator[_Event], member: str | None = None
    ) -> Record:
        """Build one value, from the events that have been `taken` already and as many more as it needs."""
        builder = ijson.ObjectBuilder()
        depth = 0
        for kind, content in chain(taken, events):
            builder.event(kind, content)
            if kind in ("start_map", "start_array"):
                depth += 1
                if depth > MAX_DEPTH:
                    raise NestedTooDeep(self._name, line)
            elif kind in ("end_map", "end_array"):
                depth -= 1
            if depth == 0:
                break
        self._bytes_since_record = 0
        return Record(line, builder.value, member)

    def _events(self) -> Iterator[_Event]:
        """Yield the file's events. ijson knows nothing of lines, so it is given one line at a time."""
        parsed = ijson.sendable_list()
        # Without `use_float`, an integer of thousands of digits crashes ijson's compiled parser.
        parser = ijson.basic_parse_coro(parsed, multiple_values=True, use_float=True)
        for chunk in self._chunks_with_safe_edges():
            chunk = self._with_only_characters(chunk)
            chunk = self._with_only_usual_numbers(chunk)
            for line in io.BytesIO(chunk):
                try:
                    parser.send(line)
                except ijson.JSONError as error:
                    raise self._invalid(_reason_in(error)) from None
                yield from parsed
                parsed.clear()
                if line.endswith(b"\n"):
                    self._line += 1
        try:
            parser.close()
        except ijson.JSONError:
            raise self._invalid("it is cut short.") from None
        yield from parsed

    def _chunks_with_safe_edges(self) -> Iterator[bytes]:
        r"""Yield the text in chunks that cut through no number, no escape and no pair like \ud83e\udd8a."""
        held: list[bytes] = []
        for chunk in self._chunks:
            if self._bytes_since_record > MAX_LINE_BYTES:
                raise UserError(f"{self._name} has one value of over {MAX_LINE_BYTES // 10**6} MB.")
            self._bytes_since_record += len(chunk)
            safe = chunk.rstrip(_BYTES_OF_ESCAPES_AND_NUMBERS)
            # ijson reads an unfinished string again at each call, so a long one is given to it whole.
            string_goes_on = self._quotes_passed % 2 == 1 and b'"' not in chunk
            if string_goes_on or not safe:
                held.append(chunk)
            else:
                yield b"".join([*held, safe])
                held = [chunk[len(safe) :]]
        yield b"".join(held)

    def _with_only_characters(self, chunk: bytes) -> bytes:
        """Put U+FFFD in place of what is no character, which ijson would refuse or misread.

        Bytes that are not UTF-8 need no note here, as they were counted when the file was decoded.
        """
        if not chunk.isascii():
            chunk = chunk.decode(errors="replace").encode()
        return without_half_pairs(chunk, self._note)

    def _with_only_usual_numbers(self, chunk: bytes) -> bytes:
        """Outside strings, turn NaN and Infinity into null, and an integer beyond 64 bits into a float."""
        # With the escapes blanked out, every quote that is left opens or closes a string.
        blanked = chunk.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        counted_to = 0

        def replacement(found: re.Match[bytes]) -> bytes:
            nonlocal counted_to
            self._quotes_passed += blanked.count(b'"', counted_to, found.start())
            counted_to = found.start()
            is_in_string = self._quotes_passed % 2 == 1
            return found.group() if is_in_string else _as_usual_number(found)

        # These three searches are many times quicker than the pattern.
        if b"NaN" in chunk or b"Infinity" in chunk or b"0" * 19 in chunk.translate(_DIGITS_TO_ZEROS):
            chunk = _UNUSUAL_NUMBER.sub(replacement, chunk)
        self._quotes_passed += blanked.count(b'"', counted_to)
        return chunk

    def _invalid(self, reason: str) -> NotJson:
        return NotJson(f"{self._name} is not valid JSON, at line {self._line:,}: {reason}")


def _as_usual_number(found: re.Match[bytes]) -> bytes:
    integer = found["integer"]
    if integer is None:
        return b"null"
    return integer if int(integer) < 2**63 else integer + b".0"


def _reason_in(error: Exception) -> str:
    """Shorten ijson's message, such as "parse error: after array element, I expect ',' or ']'"."""
    first_line, _, _ = str(error).partition("\n")  # the other lines quote the file
    reason = first_line.removeprefix("parse error: ").removeprefix("lexical error: ").rstrip(".")
    if reason in _PLAINER_REASONS:
        return _PLAINER_REASONS[reason]
    _, expects, expected = reason.partition("I expect ")
    return f"expecting {expected}." if expects else f"{reason}."
