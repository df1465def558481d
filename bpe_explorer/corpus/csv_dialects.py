"""The ways in which a CSV or TSV file may be written, as spreadsheets and scripts save them.

Nothing in such a file says which way it is. So a caller reads the first lines in every dialect, and
keeps the one that fits them best.
"""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import regex

from bpe_explorer.corpus.lines import MAX_LINE_BYTES

SEPARATORS = "\t;,|"
_MOST_HEAD_LINES = 1000
_MOST_HEAD_CHARACTERS = 4_000_000
_SEPARATOR_LINE = regex.compile(r'"?sep=(?P<separator>.)"?\s*')  # Excel's way to name the separator


class CsvRow(NamedTuple):
    """One row, which may span several lines where a quoted cell has line breaks."""

    line: int  # on which it starts
    cells: list[str] | None  # None if its quotes do not pair up


@dataclass(frozen=True)
class Dialect:
    """One way to cut lines into cells: a separator, and a way of quoting."""

    separator: str
    has_quotes: bool = True
    escape: str | None = None  # the character before a quote that is part of a cell

    def rows(self, lines: Iterable[str]) -> Iterator[CsvRow]:
        """Yield the rows that are not empty."""
        csv.field_size_limit(MAX_LINE_BYTES)
        quote = '"' if self.has_quotes else None
        reader = csv.reader(
            lines, delimiter=self.separator, quotechar=quote, escapechar=self.escape, strict=True
        )
        while True:
            line = reader.line_num + 1
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error:
                yield CsvRow(line, None)
                continue
            is_blank_line = len(cells) == 1 and cells[0].isspace()
            if any(cells) and not is_blank_line:
                yield CsvRow(line, cells)


class CsvHead(NamedTuple):
    """The first lines of a file."""

    lines: list[str]
    declared_separator: str | None  # from a first line such as "sep=;", which is then left blank


def read_head(lines: Iterator[str]) -> CsvHead:
    """Take enough lines from the iterator to judge the file's dialect by."""
    head = []
    size = 0
    for line in lines:
        head.append(line)
        size += len(line)
        if len(head) >= _MOST_HEAD_LINES or size >= _MOST_HEAD_CHARACTERS:
            break
    declared = _SEPARATOR_LINE.fullmatch(head[0]) if head else None
    if declared is None:
        return CsvHead(head, declared_separator=None)
    head[0] = "\n"  # the other lines keep their numbers
    return CsvHead(head, declared["separator"])


def dialects_with(separators: str) -> list[Dialect]:
    """Return the dialects that have one of these characters as their separator, the usual ones first."""
    dialects = [Dialect(separator) for separator in separators]
    if "\t" in separators:
        dialects.append(Dialect("\t", has_quotes=False))  # tabs often come with no quoting at all
    if "," in separators:
        dialects.append(Dialect(",", escape="\\"))  # Spark puts a backslash before a quote
    return dialects
