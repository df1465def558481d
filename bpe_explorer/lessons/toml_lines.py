"""This file parses TOML, and finds the line of each key, which Python's own parser does not keep.

The text is cut into *statements*. Each is a table's header, or one key with its value, which may run over
several lines. Every statement is valid TOML by itself, so the parser can say which key it has.
"""

import tomllib
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import regex

from bpe_explorer.core.base.errors import UserError

# The keys that lead to a value. ("pages", 0, "say") is the key `say` of the first [[pages]].
KeyPath = tuple[str | int, ...]

_DEEPEST_NESTING = 50  # Far beyond this, the parser runs out of stack or of memory.
# Strings and comments are matched only so that the brackets and line ends inside them are passed over.
_MARKS = regex.compile(
    r"""
      "{3} (?: [^"\\] | \\. | "(?!"") )*+ (?: "{3,5} | \Z )
    | '{3} .*? (?: '{3,5} | \Z )
    | " (?: [^"\\\n] | \\[^\n] )*+ "?
    | ' [^'\n]* '?
    | \# [^\n]*
    | [\[\]{}.\n]
    """,
    regex.VERBOSE | regex.DOTALL,
)
_PLACE_IN_MESSAGE = regex.compile(r" \(at (?:line (?P<line>\d+), column \d+|end of document)\)$")


class LessonError(UserError):
    """Something is wrong on one line of a lesson's file."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line:,}: {problem}")


class Statement(NamedTuple):
    line: int  # its first line, counted from 1
    text: str

    def line_of(self, fragment: str) -> int:
        """Return the line on which the value has this fragment, or else the statement's first line."""
        value_start = self.text.find("=") + 1
        # With its quotes, an item of a list is not confused with a longer item that contains it.
        for written in (f'"{fragment}"', f"'{fragment}'", fragment):
            offset = self.text.find(written, value_start)
            if fragment and offset >= 0:
                return self.line + self.text.count("\n", 0, offset)
        return self.line


def parse_toml(source: str) -> tuple[dict[str, Any], dict[KeyPath, Statement]]:
    """Return the values of a TOML text, and the statement in which each key or table first appears."""
    statements = list(_statements_in(source))
    try:
        values = tomllib.loads(source)
    except ValueError as error:
        raise _syntax_mistake(str(error), statements) from None
    return values, _by_key_path(statements)


def _statements_in(source: str) -> Iterator[Statement]:
    """Yield each statement. A blank line or a comment counts as one too, which has no key."""
    start = 0
    line = 1
    open_brackets = 0
    dots = 0
    for mark in _MARKS.finditer(source):
        if mark.group() in ("[", "{"):
            open_brackets += 1
        elif mark.group() in ("]", "}"):
            open_brackets = max(0, open_brackets - 1)
        elif mark.group() == ".":
            dots += 1
        elif mark.group() == "\n" and open_brackets == 0:
            text = source[start : mark.end()]
            yield Statement(line, text)
            start = mark.end()
            line += text.count("\n")
            dots = 0
        if open_brackets + dots > _DEEPEST_NESTING:
            raise LessonError(
                line, "This has too many brackets or dots outside quotes. Check that each is closed."
            )
    yield Statement(line, source[start:])


def _by_key_path(statements: list[Statement]) -> dict[KeyPath, Statement]:
    found: dict[KeyPath, Statement] = {}
    table: KeyPath = ()  # the table whose header came last
    tables_in_list: Counter[KeyPath] = Counter()
    for statement in statements:
        path = _keys_in(statement)
        opening = statement.text.lstrip()
        if opening.startswith("[["):
            tables_in_list[path] += 1
            path = (*path, tables_in_list[path] - 1)
        if opening.startswith("["):
            table = path
        else:
            path = table + path
        for length in range(1, len(path) + 1):
            found.setdefault(path[:length], statement)
    return found


def _keys_in(statement: Statement) -> KeyPath:
    """Return ("a", "b") for `[a.b]`, for `[[a.b]]` and for `a.b = 1`."""
    keys: list[str] = []
    value: Any = tomllib.loads(statement.text)
    while isinstance(value, dict) and value:
        key = next(iter(value))
        keys.append(key)
        value = value[key]
    return tuple(keys)


def _syntax_mistake(message: str, statements: list[Statement]) -> LessonError:
    """Add advice and a line number to the parser's message. The parser does not always name a line."""
    place = _PLACE_IN_MESSAGE.search(message)
    if place and place["line"]:
        line = int(place["line"])
        statement = next(each for each in reversed(statements) if each.line <= line)
    else:
        statement = next((each for each in statements if not _is_valid(each)), statements[-1])
        line = statement.line

    cause = _PLACE_IN_MESSAGE.sub("", message)
    if "\N{NO-BREAK SPACE}" in statement.text:
        advice = "There is a no-break space here, as text from a web page often has. Type the spaces again."
    elif statement.line < line:
        advice = f"Check the quotes, commas and brackets of what begins on line {statement.line:,}."
    elif _is_valid(statement):
        advice = "A key or a table may be given only once. Each page begins with [[pages]]."
    else:
        advice = 'Write key = "text", with straight quotes, and close every quote and bracket.'
    return LessonError(line, f"This is not valid TOML ({cause}). {advice}")


def _is_valid(statement: Statement) -> bool:
    try:
        tomllib.loads(statement.text)
    except ValueError:
        return False
    return True
