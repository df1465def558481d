"""The records of JSON Lines, and of one JSON value, read as they stream by."""

import codecs
import json
from collections.abc import Iterator
from typing import Any

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.corpus.records import BROKEN, Record
from bpe_explorer.corpus.text_reader import MAX_LINE_BYTES, lines_of

_DECODER = json.JSONDecoder(strict=False, parse_int=lambda digits: int(digits[:30]))  # int refuses thousands
_BLANK = regex.compile(r"[\s\ufeff]*")
_LINE_OF_ITS_OWN = regex.compile(rb'\s*(\{.*\}|".*")\s*\n\s*[{"]')


class NotJson(UserError):
    pass


def is_json_lines(head: bytes) -> bool:
    try:
        first = _LINE_OF_ITS_OWN.match(head)
        return bool(first) and _DECODER.decode(first[1].decode(errors="replace")) is not None  # type: ignore[index]
    except (ValueError, RecursionError):
        return False


def json_lines(chunks: Iterator[bytes], name: str) -> Iterator[Record]:
    for number, line in enumerate(lines_of(chunks, name), 1):
        if text := line.strip().removeprefix("\ufeff"):
            try:
                yield Record(number, _DECODER.decode(text))
            except ValueError:
                yield Record(number, BROKEN)
            except RecursionError:
                raise _too_deep(name, number) from None


class JsonRecords:
    """The items of a list. Of an object: each member, and of a list of objects in it, each of those."""

    def __init__(self, chunks: Iterator[bytes], name: str) -> None:
        self._texts = codecs.iterdecode(chunks, "utf-8", "surrogateescape")
        self._name = name
        self._text, self._at = "", 0
        self._line, self._counted = 1, 0  # the line of the place up to which line ends are counted

    def __iter__(self) -> Iterator[Record]:
        while opening := self._peek():
            if opening == "[":
                yield from (Record(self._line_now(), self._value()) for _ in self._items("]"))
            elif opening == "{":
                yield from self._members()
            else:
                yield Record(self._line_now(), self._value())

    def _members(self) -> Iterator[Record]:
        for _ in self._items("}"):
            key = str(self._value())
            self._expect(":")
            if self._peek() == "[" and self._peek(ahead=1) == "{":
                yield from (Record(self._line_now(), self._value(), key) for _ in self._items("]"))
            else:
                yield Record(self._line_now(), self._value(), key)

    def _items(self, closing: str) -> Iterator[None]:
        """Stops at the start of each, for the caller to read it."""
        self._at += 1
        while self._peek() != closing:
            yield None
            if self._peek() != closing:
                self._expect(",")
        self._at += 1

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                if end + 20 < len(self._text) or not self._read_more():  # a number may go on
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                may_go_on = error.pos + 20 > len(self._text) or error.msg.startswith("Unterminated")
                if not may_go_on or not self._read_more():
                    self._at = error.pos
                    raise self._invalid("it is cut short" if may_go_on else error.msg.lower()) from None
            except RecursionError:
                raise _too_deep(self._name, self._line_now()) from None

    def _peek(self, ahead: int = 0) -> str:
        """The next character that is not blank, or the one after that; none at the end."""
        while True:
            self._at = place = _BLANK.match(self._text, self._at).end()  # type: ignore[union-attr]
            if ahead:
                place = _BLANK.match(self._text, place + 1).end()  # type: ignore[union-attr]
            if place < len(self._text) or not self._read_more():
                return self._text[place : place + 1]

    def _expect(self, character: str) -> None:
        if (found := self._peek()) != character:
            raise self._invalid(f"expecting {character!r}" if found else "it is cut short")
        self._at += 1
        self._peek()

    def _read_more(self) -> bool:
        """At least as much again, so that a long value is not parsed again and again."""
        wanted, more = len(self._text) - self._at, []
        if wanted > MAX_LINE_BYTES:
            raise UserError(f"{self._name} has one value of over {MAX_LINE_BYTES // 10**6} MB.")
        while wanted >= 0 and (text := next(self._texts, "")):
            more.append(text)
            wanted -= len(text)
        if more:
            self._line_now()
            self._text, self._at, self._counted = "".join([self._text[self._at :], *more]), 0, 0
        return bool(more)

    def _line_now(self) -> int:
        self._line, self._counted = self._line + self._text.count("\n", self._counted, self._at), self._at
        return self._line

    def _invalid(self, why: str) -> NotJson:
        return NotJson(f"{self._name} is not valid JSON, at line {self._line_now():,}: {why}.")


def _too_deep(name: str, line: int) -> UserError:
    return UserError(f"{name}, line {line:,}: its JSON is nested hundreds of levels deep, too deep to read.")
