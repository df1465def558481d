"""Takes the word and the count out of one row of a word-count table, however people have written them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

import regex

from bpe_explorer.corpus.csv_dialects import CsvRow, Dialect

_MOST_COUNT_CHARACTERS = 40
_WHITESPACE = regex.compile(r"\s")
_GROUPED_DIGITS = regex.compile(
    r"""
    [1-9]\d{0,2}
    (?: (?P<mark>[,.'’_\ \xa0\u202f\u2009]) \d{3} (?:(?P=mark)\d{3})*  # 1,234,567 or 1.234.567
      | (?:,\d\d)+ ,\d{3}                                              # 12,34,567, as in India
    )
    """,
    regex.ASCII | regex.VERBOSE,
)
_DECIMAL = regex.compile(
    r"""
    \+? (?P<number>\d+) (?:[.,]0{1,2})?            # +12 or 12.00
    | (?P<number>\d (?:[.,]\d+)? [eE]\+?\d{1,2})   # 1.2E+3
    """,
    regex.ASCII | regex.VERBOSE,
)


def count_in(cell: str) -> int | None:
    """Return the whole number that a cell holds, such as 1100 for "1,100" or "1.1e3", or else None."""
    cell = cell.strip()
    if len(cell) > _MOST_COUNT_CHARACTERS:
        return None
    if cell.isascii() and cell.isdigit():
        return int(cell)
    if _GROUPED_DIGITS.fullmatch(cell):
        return int("".join(character for character in cell if character.isdigit()))
    found = _DECIMAL.fullmatch(cell)
    if found:
        value = Decimal(found["number"].replace(",", "."))
        if value == int(value):
            return int(value)
    return None


@dataclass(frozen=True)
class SpacedDialect:
    """Rows in which spaces part the count from the word. The count is at one end of the line."""

    is_count_first: bool

    def rows(self, lines: Iterable[str]) -> Iterator[CsvRow]:
        """Yield the rows that are not blank."""
        for number, line in enumerate(lines, start=1):
            cells = self._cells_of(line)
            if cells:
                yield CsvRow(number, cells)

    def _cells_of(self, line: str) -> list[str]:
        """Cut a line in two, beside its count. A blank line has no cells, and a single word has one."""
        if self.is_count_first:
            # After the count, as `uniq -c` writes it, the word may have spaces inside.
            count, space, word = line.rstrip("\r\n").lstrip(" ").partition(" ")
            if space and not _WHITESPACE.search(count):
                return [count, word.strip(" ")]
        if not line.strip():
            return []
        if "\t" in line.strip():
            # Only before a tab can a word's own spaces be told from padding.
            word, _, count = line.rstrip().rpartition("\t")
            return [word, count]
        word, _, count = line.strip(" \r\n").rpartition(" ")
        if not word:
            return [count]
        return [word.rstrip(" "), count]


@dataclass(frozen=True)
class CountColumns:
    """How a table's lines are cut into cells, and which cells hold the word and the count."""

    dialect: Dialect | SpacedDialect
    width: int  # the number of cells in a usual row
    word_index: int
    count_index: int

    @property
    def is_count_first(self) -> bool:
        return self.count_index == 0

    def word_and_count(self, cells: list[str] | None) -> tuple[str, int] | None:
        """Return the word and the count in a row's cells, or None if it lacks either."""
        if cells and len(cells) > self.width:
            cells = self._with_word_rejoined(cells)
        if not cells or len(cells) <= self.word_index or len(cells) <= self.count_index:
            return None
        count = count_in(cells[self.count_index])
        if count is None:
            return None
        return cells[self.word_index], count

    def _with_word_rejoined(self, cells: list[str]) -> list[str] | None:
        """In a table of two columns, mend a row whose word holds the separator, as in `a,b,7`.

        Return None if the separator may as well be inside the count, as in `walk,1,100`.
        """
        if self.width != 2 or not any(cells[2:]) or not isinstance(self.dialect, Dialect):
            return cells
        separator = self.dialect.separator
        if self.is_count_first:
            longer_count = separator.join(cells[:2])
            rejoined = [cells[0], separator.join(cells[1:])]
        else:
            longer_count = separator.join(cells[-2:])
            rejoined = [separator.join(cells[:-1]), cells[-1]]
        if count_in(longer_count) is not None:
            return None
        return rejoined
