"""This file reads a list of merges from a spreadsheet: a table that has the columns "left" and "right"."""

import csv
import io
from itertools import islice
from typing import NamedTuple

from bpe_explorer.analysis.merge_lists.written import WrittenList, WrittenMerge, error_on
from bpe_explorer.core.base.job import Job

_DELIMITERS = ",;\t"
_LINES_SEARCHED = 6  # A title may stand above the header.
_ROWS_PER_PAUSE = 2000


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]  # of the columns, in lower case


def find_header(text: str) -> Header | None:
    """Return the line that names the two columns, or None if the text is no such table."""
    for number, line in enumerate(islice(io.StringIO(text), _LINES_SEARCHED), start=1):
        for delimiter in _DELIMITERS:
            names = [name.strip(' "\n').lower() for name in line.split(delimiter)]
            if "left" in names and "right" in names:
                return Header(number, delimiter, names)
    return None


def read_table(text: str, header: Header) -> Job[WrittenList]:
    columns = [header.names.index("left"), header.names.index("right")]
    # Cells that were copied from a table have tabs between them, and a quote in one is just a token.
    rows = csv.reader(
        islice(io.StringIO(text), header.line, None),
        delimiter=header.delimiter,
        quoting=csv.QUOTE_NONE if header.delimiter == "\t" else csv.QUOTE_MINIMAL,
    )
    merges = []
    try:
        for row in rows:
            line = header.line + rows.line_num
            tokens = [row[column] for column in columns if column < len(row) and row[column]]
            if "left_id" in header.names:  # Our own export puts a ' before what looks like a formula.
                tokens = [token.removeprefix("'") for token in tokens]
            if len(tokens) == 2:
                left, right = tokens
                merges.append(WrittenMerge(left, right, line))
            elif "".join(row).strip():
                raise error_on(line, "this row needs a token under “left”, and one under “right”.")
            if line % _ROWS_PER_PAUSE == 0:
                yield None
    except csv.Error:
        raise error_on(header.line + rows.line_num, "this row cannot be read. Check its quotes.") from None

    notes = []
    if header.line > 1:
        notes.append(f"What stands above the header, which is on line {header.line}, was skipped.")
    if len(header.names) > len(columns):
        notes.append("Only the columns “left” and “right” were checked.")
    return WrittenList(merges, notes)
