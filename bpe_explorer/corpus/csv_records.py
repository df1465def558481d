"""The rows of a CSV or TSV file, as spreadsheets and scripts save them."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import regex

from bpe_explorer.corpus.records import BROKEN, Record
from bpe_explorer.corpus.text_reader import MAX_LINE_BYTES

SEPARATORS = "\t;,|"
_HEAD_LINES, _HEAD_CHARACTERS = 1000, 4_000_000
_SENTENCE_SPACES = 5
_DECLARED = regex.compile(r'"?sep=(.)"?\s*')

CsvRow = tuple[int, list[str] | None]  # its first line, and its cells unless its quotes are wrong


@dataclass(frozen=True)
class Dialect:
    separator: str
    has_quotes: bool = True
    escape: str | None = None

    def rows(self, lines: Iterable[str]) -> Iterator[CsvRow]:
        """But for the empty ones."""
        csv.field_size_limit(MAX_LINE_BYTES)
        quote = '"' if self.has_quotes else None
        reader = csv.reader(
            lines, delimiter=self.separator, quotechar=quote, escapechar=self.escape, strict=True
        )
        while True:
            line = reader.line_num + 1
            try:
                if any(cells := next(reader)) and (len(cells) > 1 or cells[0].strip()):
                    yield line, cells
            except csv.Error:
                yield line, None
            except StopIteration:
                return


def head_of(lines: Iterator[str]) -> tuple[list[str], str]:
    """The first lines, and the separators that they may have."""
    head: list[str] = []
    size = 0
    while len(head) < _HEAD_LINES and size < _HEAD_CHARACTERS and (line := next(lines, None)) is not None:
        head.append(line)
        size += len(line)
    declared = _DECLARED.fullmatch(head[0]) if head else None
    return (["\n", *head[1:]], declared[1]) if declared else (head, SEPARATORS)


def dialects(separators: str) -> list[Dialect]:
    """Tabs often come with no quoting at all, and Spark's commas with a backslash before a quote."""
    others = Dialect("\t", has_quotes=False), Dialect(",", escape="\\")
    return [*map(Dialect, separators), *(each for each in others if each.separator in separators)]


def csv_records(lines: Iterator[str], column: str | None) -> Iterator[Record]:
    """A `column` that is a number says that there is no header; so does a sentence in its place."""
    head, separators = head_of(lines)
    layouts = [
        (each, *_layout(list(each.rows(head)), column, each.separator)) for each in dialects(separators)
    ]
    dialect, _, header_line, names = max(layouts, key=lambda layout: layout[1])
    for line, cells in dialect.rows(chain(head, lines)):
        if line > header_line and cells != names:  # files that were joined have it again
            is_whole = cells is not None and not any(cells[len(names) :])
            yield Record(line, dict(zip(names, cells, strict=False)) if cells and is_whole else BROKEN)


def _layout(
    rows: list[CsvRow], column: str | None, separator: str
) -> tuple[tuple[float, ...], int, list[str]]:
    """How well the rows fit a table, the line of its header, and the names in that."""
    whole = [(line, cells) for line, cells in rows if cells]
    if not whole:
        return (0,), 0, []
    wanted = (column or "text").strip().casefold()
    named = [row for row in whole[:20] if wanted in (cell.strip().casefold() for cell in row[1])]
    named *= not wanted.isdigit()
    width = max(Counter(len(cells) for _, cells in whole).items(), key=lambda item: item[::-1])[0]
    # A title has one cell, though a spreadsheet pads it with empty ones.
    filled = (row for row in whole if len(row[1]) >= width and sum(map(bool, row[1])) >= min(2, width))
    is_alone = bool(named) and len(named[0][1]) == 1
    line, names = named[0] if named else next(filled, whole[0])
    if not named and (wanted.isdigit() or any(name.count(" ") >= _SENTENCE_SPACES for name in names)):
        line *= names == [str(number) for number in range(width)]  # pandas' own header
        names = [str(number) for number in range(1, width + 1)]
    below = [cells for at, cells in rows if at >= line]
    # A stray quote can swallow whole rows, up to the next one.
    swallowed = regex.compile(rf"\n(?:[^\t\n]*\t){{{len(names) - 1}}}" if separator == "\t" else "(?!)")
    fitting = (cells for cells in below if cells and len(cells) == len(names))
    fit = sum(not any(map(swallowed.search, cells)) for cells in fitting) / len(below)
    names = [name if name and name not in names[:at] else f"column {at + 1}" for at, name in enumerate(names)]
    return (bool(named), fit * (len(names) > 1 or is_alone), len(names)), line, names
