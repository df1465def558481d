"""Reads JSON Lines, in which each line is one row of a table."""

import json
import re
from collections.abc import Callable, Iterator

import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.corpus.half_pairs import without_half_pairs
from bpe_explorer.corpus.lines import lines_of
from bpe_explorer.corpus.records import BROKEN, NestedTooDeep, Record

_MOST_DIGITS = 30
_BYTE_ORDER_MARK = "\ufeff"
_MAY_HAVE_HALF_PAIR = re.compile(r"\\u[dD]")  # On short rows, `re` is quicker than `regex`.
# An object or a string fills the first line, and another starts the next.
_TWO_ROWS = regex.compile(rb'\s*(?P<first_row>\{.*\}|".*")\s*\n\s*[{"]')


def _shortened_int(digits: str) -> int:
    """Read a number by its first digits. `int` refuses thousands of them, and no count needs so many."""
    return int(digits[:_MOST_DIGITS])


# Without `strict`, a string may hold a real tab or another control character.
_DECODER = json.JSONDecoder(strict=False, parse_int=_shortened_int)


def is_json_lines(head: bytes) -> bool:
    """Say whether a file that starts like this is JSON Lines, and not one value or other text."""
    found = _TWO_ROWS.match(head)
    if not found:
        return False
    try:
        _DECODER.decode(found["first_row"].decode(errors="replace"))
    except (ValueError, RecursionError):
        return False
    return True


def json_line_records(chunks: Iterator[bytes], name: str, note: Callable[[str], None]) -> Iterator[Record]:
    """Yield a record for each line that is not blank. A line that is not JSON has the value `BROKEN`."""
    for number, line in enumerate(lines_of(chunks, name), start=1):
        # Where files were joined, a byte-order mark can start any line.
        row = line.strip().removeprefix(_BYTE_ORDER_MARK)
        if not row:
            continue
        if _MAY_HAVE_HALF_PAIR.search(row):
            row = utf8.to_text(without_half_pairs(utf8.to_bytes(row), note))
        try:
            value = _DECODER.decode(row)
        except ValueError:
            value = BROKEN
        except RecursionError:
            raise NestedTooDeep(name, number) from None
        yield Record(number, value)
