"""Word-count tables: on each row a word and how often it occurs, in either order."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, permutations

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.settings import MAX_COUNT
from bpe_explorer.corpus.corpus import ChoiceNeeded
from bpe_explorer.corpus.csv_records import CsvRow, Dialect, dialects, head_of
from bpe_explorer.corpus.records import Record

_GROUPED = regex.compile(
    r"[1-9]\d{0,2}(?:([,.'’_ \xa0\u202f\u2009])\d{3}(?:\1\d{3})*|(?:,\d\d)+,\d{3})", regex.ASCII
)
_WHOLE = regex.compile(r"\+?(\d+)(?:[.,]0{1,2})?|(\d(?:[.,]\d+)?[eE]\+?\d{1,2})", regex.ASCII)
_COUNT_NAME = regex.compile(r"(?i)count|freq|occurr|anzahl|häufig|^\W*(n|cnt|num|number|total|weight)\W*$")
_WORD_NAME = regex.compile(r"(?i)word|token|piece|term|text|lemma|type|wort|gram")
_NO_COUNT_NAME = regex.compile(r"(?i)rank|id|index|no\.?|#")
_TOTAL_NAME = regex.compile(r"(?i)\W*((grand )?totals?|sum|summe|gesamt)\W*")
_FIRST_AND_REST = regex.compile(r"(?s) *(\S*) (.*)")
_MOST_COLUMNS = 12
_MOST_ABOVE = 10  # rows of title and header


class _Spaced:
    """The count is at one end of the line. After it, as `uniq -c` writes, the word may have spaces."""

    def __init__(self, count_first: bool) -> None:
        self.count_first = count_first

    def rows(self, lines: Iterable[str]) -> Iterator[CsvRow]:
        for number, line in enumerate(lines, 1):
            if self.count_first and (found := _FIRST_AND_REST.fullmatch(line.rstrip("\r\n"))) and found[1]:
                yield number, [found[1], found[2].strip(" ")]
            elif "\t" in line.strip():  # only before a tab can a word's own spaces be told from padding
                yield number, list(line.rstrip().rpartition("\t")[::2])
            elif line.strip():
                word, _, count = line.strip(" \r\n").rpartition(" ")
                yield number, [word.rstrip(" "), count] if word else [count]


@dataclass(frozen=True)
class _Layout:
    dialect: Dialect | _Spaced
    word: int
    count: int
    width: int
    first_line: int
    fit: tuple[float, ...]  # the higher, the better
    is_padded: bool = False  # as in "the | 12"

    def entry(self, cells: list[str] | None) -> tuple[str, int] | None:
        if cells and self.width == 2 < len(cells) and any(cells[2:]) and isinstance(self.dialect, Dialect):
            # A separator inside the word, unless it is inside the count, as in walk,1,100.
            glue = self.dialect.separator
            if count_in(glue.join(cells[-2:] if self.count else cells[:2])) is not None:
                return None
            cells = [glue.join(cells[:-1]), cells[-1]] if self.count else [cells[0], glue.join(cells[1:])]
        if (
            not cells
            or len(cells) <= max(self.word, self.count)
            or (count := count_in(cells[self.count])) is None
        ):
            return None
        return cells[self.word].strip(" ") if self.is_padded else cells[self.word], count


def count_in(cell: str) -> int | None:
    cell = cell.strip()
    if len(cell) > 40:
        return None
    if cell.isascii() and cell.isdigit():
        return int(cell)
    if _GROUPED.fullmatch(cell):
        return int("".join(filter(str.isdigit, cell)))
    if found := _WHOLE.fullmatch(cell):
        value = Decimal((found[1] or found[2]).replace(",", "."))
        return int(value) if value == int(value) else None
    return None


def read_counts(
    lines: Iterator[str], name: str, column: str | None, note: Callable[[str], None]
) -> Iterator[tuple[int, str, int]]:
    """Each row's line, word and count. `column` names the words' own, or numbers it from 1."""
    head, separators = head_of(lines)
    layout = _best_layout(head, separators, name, column)
    total = 0
    held: list[tuple[int, str, int]] = []  # a row that is the total, unless another follows
    for line, cells in layout.dialect.rows(chain(head, lines)):
        if line < layout.first_line:
            continue
        if not (entry := layout.entry(cells)):
            found = "quotes that do not pair up" if cells is None else repr(" ".join(cells)[:60])
            raise UserError(f"{name}, line {line:,}: expected a word and a whole count, but found {found}.")
        if entry[1] > MAX_COUNT:
            raise UserError(f"{name}, line {line:,}: the count does not fit in 64 bits.")
        yield from held
        held = [(line, *entry)] * bool(entry[1] == total and _TOTAL_NAME.fullmatch(entry[0]))
        total += entry[1]
        if not held:
            yield line, *entry
    if held:
        note(f"has the sum of its counts on line {held[0][0]:,}: skipped.")


def counts_in_json(records: Iterator[Record], name: str) -> Iterator[tuple[int, str, int]]:
    """An object of words and counts, or rows that each have one string and one whole number."""
    for line, value, member in records:
        cells = (
            list(value.values())
            if isinstance(value, dict)
            else value
            if isinstance(value, list)
            else [member, value]
        )
        words, counts = (
            [cell for cell in cells if type(cell) is str],
            [cell for cell in cells if type(cell) is int],
        )
        if len(words) != 1 or len(counts) != 1 or not 0 <= counts[0] <= MAX_COUNT:
            raise UserError(f"{name}, line {line:,}: expected a word and a whole count, and no other number.")
        yield line, words[0], counts[0]


def _best_layout(head: list[str], separators: str, name: str, column: str | None) -> _Layout:
    readings: list[Dialect | _Spaced] = [
        *dialects(separators + ":" * (len(separators) > 1)),
        _Spaced(False),
        _Spaced(True),
    ]
    layouts = [each for dialect in readings for each in _layouts(dialect, list(dialect.rows(head)), column)]
    if not layouts:
        first = next((line for line in head if line.strip()), "").strip()[:60]
        lacks = "" if column is None else f" with a column {column!r}"
        raise UserError(f"{name} is not a table of words and whole counts{lacks}: it begins with {first!r}.")
    best = max(layouts, key=lambda layout: layout.fit)
    rivals = (each for each in layouts if each.fit == best.fit and type(each.dialect) is type(best.dialect))
    if any((each.word, each.count) != (best.word, best.count) for each in rivals):
        both = (
            "both of its columns are numbers"
            if best.width == 2
            else "more than one reading of its columns fits"
        )
        raise ChoiceNeeded(
            f"{name} is ambiguous: {both}, and no header says which holds the words and which the counts. "
            "Add a header such as word,count, or choose the words' column by its number.",
            "Give it with --column",
        )
    return best


def _layouts(dialect: Dialect | _Spaced, rows: list[CsvRow], column: str | None) -> Iterator[_Layout]:
    """Each choice of two columns that gives some counts."""
    widths = sorted(len(cells) for _, cells in rows if cells)
    width = widths[len(widths) // 2] if widths else 0
    width -= all(not cells[-1] for _, cells in rows if cells and len(cells) == width) and width > 2
    for word, count in permutations(range(min(width, _MOST_COLUMNS)), 2):
        if isinstance(dialect, _Spaced) and dialect.count_first != (count == 0):
            continue
        draft = _Layout(dialect, word, count, width, 0, ())
        entries = [draft.entry(cells) for _, cells in rows]
        # A title may end in a number, as a year does, so the table starts below its header, if it has one.
        above = [
            at
            for at, (_, cells) in enumerate(rows[:_MOST_ABOVE])
            if not entries[at] and _is_header(cells, count)
        ]
        numbered = (
            at for at, (_, cells) in enumerate(rows[:_MOST_ABOVE]) if entries[at] or _has_number(cells, count)
        )
        start = above[-1] + 1 if above else next(numbered, None)
        if start is None or not any(entries[start:]):
            continue
        header = (rows[start - 1][1] or []) if start else []
        names = [cell.strip() for cell in header] + [""] * width
        if column is not None and column.strip().casefold() not in (names[word].casefold(), str(word + 1)):
            continue
        if _NO_COUNT_NAME.fullmatch(names[count]):
            continue
        named = bool(_COUNT_NAME.search(names[count])) + bool(_WORD_NAME.search(names[word]))
        share = sum(map(bool, entries[start:])) / len(entries[start:])
        is_text = any(count_in(entry[0]) is None for entry in entries[start:] if entry)
        fit = round(share, 1), named, share, -start * (not named), isinstance(dialect, Dialect), is_text
        words = [entry[0] for entry in entries[start:] if entry]
        is_padded = len(words) > 1 and all(
            each.endswith(" ") if count else each.startswith(" ") for each in words
        )
        yield _Layout(dialect, word, count, width, rows[start][0], fit, is_padded)


def _is_header(cells: list[str] | None, count: int) -> bool:
    return bool(cells and len(cells) > max(1, count) and _COUNT_NAME.search(cells[count]))


def _has_number(cells: list[str] | None, count: int) -> bool:
    """If so it is no title but a row, whose count is wrong."""
    return bool(
        cells and len(cells) > max(1, count) and regex.fullmatch(r"\s*[-+]?\d[\d.,eE+-]*\s*", cells[count])
    )
