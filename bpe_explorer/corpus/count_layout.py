"""Works out how a word-count table is laid out: its separator, its two columns, and its first row.

The first lines are read in every dialect (a way to cut a line into cells), and with every choice of
two columns. The layout that fits best is taken. If two fit alike, the user is asked.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.corpus.corpus import GIVE_THE_COLUMN, ChoiceNeeded
from bpe_explorer.corpus.count_columns import CountColumns, SpacedDialect, count_in
from bpe_explorer.corpus.csv_dialects import SEPARATORS, CsvHead, CsvRow, Dialect, dialects_with

# What a header may call a column of counts, of words, or of numbers that are no counts.
_COUNT_NAME = regex.compile(r"(?i)count|freq|occurr|anzahl|häufig|^\W*(n|cnt|num|number|total|weight)\W*$")
_WORD_NAME = regex.compile(r"(?i)word|token|piece|term|text|lemma|type|wort|gram")
_RANK_NAME = regex.compile(r"(?i)rank|id|index|no\.?|#")
_ANY_NUMBER = regex.compile(r"\s*[-+]?\d[\d.,eE+-]*\s*")

_COUNT_SEPARATORS = SEPARATORS + ":"
_MOST_COLUMNS = 12
_MOST_ROWS_ABOVE = 10  # of title and header
_MOST_QUOTED_CHARACTERS = 60


class _Fit(NamedTuple):
    """How well a layout fits. The greater tuple is the better, so the fields are in order of weight."""

    rough_share: float  # the share below, in tenths, so that a header outweighs a few bad rows
    named_columns: int  # how many of the two columns the header calls by a fitting name
    share: float  # of the rows that give a word and a count
    earliness: int  # 0, less one for each row that is passed over with no header to justify that
    has_separator: bool  # and not just spaces
    has_real_words: bool  # not every word is a number


@dataclass(frozen=True)
class CountLayout:
    """One way to read the table."""

    columns: CountColumns
    first_line: int  # below any title and header
    is_padded: bool  # spaces stand between each word and the separator, as in "the | 12"
    fit: _Fit


def best_layout(head: CsvHead, name: str, column: str | None) -> CountLayout:
    """Return the layout that fits the first lines of the file called `name`, or raise a `UserError`.

    `column` is the user's name for the column of words, or its number from 1.
    """
    dialects: list[Dialect | SpacedDialect] = [
        *dialects_with(head.declared_separator or _COUNT_SEPARATORS),
        SpacedDialect(is_count_first=False),
        SpacedDialect(is_count_first=True),
    ]
    layouts: list[CountLayout] = []
    for dialect in dialects:
        layouts += _layouts_in(dialect, head.lines, column)
    if not layouts:
        raise _not_a_table(head.lines, name, column)

    best = max(layouts, key=lambda layout: layout.fit)
    best_choices = {
        (layout.columns.word_index, layout.columns.count_index)
        for layout in layouts
        if layout.fit == best.fit
    }
    if len(best_choices) > 1:
        raise _ambiguous(name, best.columns.width)
    return best


def _layouts_in(
    dialect: Dialect | SpacedDialect, lines: list[str], column: str | None
) -> Iterator[CountLayout]:
    """Yield a layout for each choice of two columns that gives some counts."""
    rows = list(dialect.rows(lines))
    width = _usual_width(rows)
    for word_index, count_index in permutations(range(min(width, _MOST_COLUMNS)), 2):
        columns = CountColumns(dialect, width=width, word_index=word_index, count_index=count_index)
        if isinstance(dialect, SpacedDialect) and dialect.is_count_first != columns.is_count_first:
            continue
        layout = _layout_with(columns, rows, column)
        if layout:
            yield layout


def _usual_width(rows: list[CsvRow]) -> int:
    """Return the median number of cells in a row, without the empty one after a last separator."""
    parsed_rows = [cells for _, cells in rows if cells]
    if not parsed_rows:
        return 0
    widths = sorted(len(cells) for cells in parsed_rows)
    width = widths[len(widths) // 2]
    last_cells = [cells[-1] for cells in parsed_rows if len(cells) == width]
    if width > 2 and not any(last_cells):
        return width - 1
    return width


def _layout_with(columns: CountColumns, rows: list[CsvRow], column: str | None) -> CountLayout | None:
    """Judge one choice of columns. Return None if it gives no counts, or the header or user rules it out."""
    start = _table_start(columns, rows)
    if start is None:
        return None
    table = rows[start:]
    words = _words_in(columns, table)
    if not words:
        return None

    header = rows[start - 1].cells if start > 0 else None
    word_name = _cell_at(header, columns.word_index).strip()
    count_name = _cell_at(header, columns.count_index).strip()
    word_number = str(columns.word_index + 1)
    if column is not None and column.strip().casefold() not in (word_name.casefold(), word_number):
        return None
    if _RANK_NAME.fullmatch(count_name):
        return None

    named_columns = 0
    if _WORD_NAME.search(word_name):
        named_columns += 1
    if _COUNT_NAME.search(count_name):
        named_columns += 1
    share = len(words) / len(table)
    fit = _Fit(
        rough_share=round(share, 1),
        named_columns=named_columns,
        share=share,
        earliness=0 if named_columns else -start,
        has_separator=isinstance(columns.dialect, Dialect),
        has_real_words=any(count_in(word) is None for word in words),
    )
    return CountLayout(columns, first_line=table[0].line, is_padded=_are_padded(words, columns), fit=fit)


def _table_start(columns: CountColumns, rows: list[CsvRow]) -> int | None:
    """Return the index of the first row below any title and header, or None if none is near the top."""
    last_header = None
    first_with_number = None
    for index, (_, cells) in enumerate(rows[:_MOST_ROWS_ABOVE]):
        has_count = columns.word_and_count(cells) is not None
        # A row of one cell is a title, whatever it says.
        count_cell = _cell_at(cells, columns.count_index) if cells and len(cells) > 1 else ""
        if not has_count and _COUNT_NAME.search(count_cell):
            last_header = index
        # A row with a number that is no count, such as 0.5, is not a title either. It is a bad row.
        if first_with_number is None and (has_count or _ANY_NUMBER.fullmatch(count_cell)):
            first_with_number = index
    # A title may end in a number, as a year does, so a header is the surer sign.
    if last_header is not None:
        return last_header + 1
    return first_with_number


def _words_in(columns: CountColumns, rows: list[CsvRow]) -> list[str]:
    """Return the word of each row that has both a word and a count."""
    words = []
    for row in rows:
        entry = columns.word_and_count(row.cells)
        if entry is not None:
            word, _ = entry
            words.append(word)
    return words


def _cell_at(cells: list[str] | None, index: int) -> str:
    """Return a cell of a row, or "" if the row has no such cell."""
    if cells and index < len(cells):
        return cells[index]
    return ""


def _are_padded(words: list[str], columns: CountColumns) -> bool:
    """Say whether every word has a space on the side of its count. One word alone proves nothing."""
    if len(words) < 2:
        return False
    if columns.is_count_first:
        return all(word.startswith(" ") for word in words)
    return all(word.endswith(" ") for word in words)


def _not_a_table(lines: list[str], name: str, column: str | None) -> UserError:
    filled_lines = [line.strip() for line in lines if line.strip()]
    beginning = filled_lines[0][:_MOST_QUOTED_CHARACTERS] if filled_lines else ""
    expected = "a table of words and whole counts"
    if column is not None:
        expected += f" with a column {column!r}"
    return UserError(f"{name} is not {expected}: it begins with {beginning!r}.")


def _ambiguous(name: str, width: int) -> ChoiceNeeded:
    why = "both of its columns are numbers" if width == 2 else "more than one reading of its columns fits"
    return ChoiceNeeded(
        f"{name} is ambiguous: {why}, and no header says which holds the words and which the counts. "
        "Add a header such as word,count, or choose the words' column by its number.",
        GIVE_THE_COLUMN,
    )
