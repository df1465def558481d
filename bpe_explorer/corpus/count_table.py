"""Reads a word-count table: on each row a word and how often it occurs, in either order.

`count_layout.py` works out which columns those are. This module reads and checks the rows.
"""

from collections.abc import Callable, Iterator
from itertools import chain

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.settings import MAX_COUNT
from bpe_explorer.corpus.count_layout import best_layout
from bpe_explorer.corpus.csv_dialects import read_head
from bpe_explorer.corpus.records import Record, RowText

_TOTAL_NAME = regex.compile(r"(?i)\W*((grand )?totals?|sum|summe|gesamt)\W*")
_MOST_QUOTED_CHARACTERS = 60


def read_counts(
    lines: Iterator[str], name: str, column: str | None, note: Callable[[str], None]
) -> Iterator[RowText]:
    """Yield each row's line, word and count, but for a last row that holds the total.

    `name` is the file's, and `note` takes a sentence that is to follow it. `column` is the user's name
    for the column of words, or its number from 1.
    """
    head = read_head(lines)
    layout = best_layout(head, name, column)
    total = 0
    possible_total: RowText | None = None  # it is an ordinary word after all if another row follows
    for line, cells in layout.columns.dialect.rows(chain(head.lines, lines)):
        if line < layout.first_line:
            continue
        entry = layout.columns.word_and_count(cells)
        if entry is None:
            found = _described(cells)
            raise UserError(f"{name}, line {line:,}: expected a word and a whole count, but found {found}.")
        word, count = entry
        if count > MAX_COUNT:
            raise UserError(f"{name}, line {line:,}: the count does not fit in 64 bits.")
        if layout.is_padded:
            word = word.strip(" ")

        if possible_total is not None:
            yield possible_total
            possible_total = None
        if count == total and _TOTAL_NAME.fullmatch(word):
            possible_total = (line, word, count)
        else:
            yield line, word, count
        total += count
    if possible_total is not None:
        total_line, _, _ = possible_total
        note(f"has the sum of its counts on line {total_line:,}: skipped.")


def counts_in_json(records: Iterator[Record], name: str) -> Iterator[RowText]:
    """Yield the words and counts of {"walk": 11}, of [["walk", 11]] or of [{"word": "walk", "n": 11}]."""
    for record in records:
        if isinstance(record.value, dict):
            cells = list(record.value.values())
        elif isinstance(record.value, list):
            cells = record.value
        else:
            cells = [record.member, record.value]
        words = [cell for cell in cells if type(cell) is str]
        counts = [cell for cell in cells if type(cell) is int]  # `isinstance` would take True for an int
        if len(words) != 1 or len(counts) != 1 or not 0 <= counts[0] <= MAX_COUNT:
            raise UserError(
                f"{name}, line {record.line:,}: expected a word and a whole count, and no other number."
            )
        yield record.line, words[0], counts[0]


def _described(cells: list[str] | None) -> str:
    """Describe a bad row for a message. It has no cells if it could not be parsed."""
    if cells is None:
        return "quotes that do not pair up"
    return repr(" ".join(cells)[:_MOST_QUOTED_CHARACTERS])
