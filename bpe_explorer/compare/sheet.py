"""A table of results, and the forms that it is written in. Whatever a cell says, it stays text in each."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import regex

from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.formats.merge_csv import CSV_MARK, as_csv_text

CellValue: TypeAlias = str | int | float | None

_MARKDOWN = regex.compile(r"[\\`*_\[\]|~$!#:@]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\n": " ", "\r": " "})
_WIDE = regex.compile(r"[\p{East_Asian_Width=W}\p{East_Asian_Width=F}]")
_BATCH = 500

LOSSY_SHARE = 0.01  # of unknown tokens, from which a row's counts are marked
LOSS_MARK = "†"
ABOUT_LOSS = (
    f"{LOSS_MARK} Loses text: {LOSSY_SHARE:.0%} or more of its tokens are unknown, which flatters the figure."
)


@dataclass(frozen=True)
class Field:
    key: str  # in JSON
    title: str
    tip: str
    spelling: str | Callable[[Any], str] = ""  # of a number; without one, the column holds text
    gains_by_loss: bool = False  # it looks better when text is lost

    def shown(self, value: CellValue) -> str:
        if value is None:
            return "–"
        return self.spelling(value) if callable(self.spelling) else format(value, self.spelling)


@dataclass(frozen=True, eq=False)
class Sheet:
    fields: tuple[Field, ...]
    rows: Sequence[Sequence[CellValue]]
    caption: str = ""

    @property
    def loses_text(self) -> bool:
        return any(map(self.is_lossy, self.rows))

    def is_lossy(self, row: Sequence[CellValue]) -> bool:
        unknown = next((value for field, value in zip(self.fields, row, strict=True) if field is UNKNOWN), 0)
        return isinstance(unknown, float) and unknown >= LOSSY_SHARE

    def is_marked(self, row: Sequence[CellValue], at: int) -> bool:
        return self.fields[at].gains_by_loss and row[at] is not None and self.is_lossy(row)

    def column(self, key: str) -> list[CellValue]:
        at = [field.key for field in self.fields].index(key)
        return [row[at] for row in self.rows]

    def only(self, keys: Sequence[str]) -> "Sheet":
        fields = {field.key: field for field in self.fields}
        return Sheet(
            tuple(fields[key] for key in keys), list(zip(*map(self.column, keys), strict=True)), self.caption
        )

    def remarking(self, remark: str) -> "Sheet":
        return replace(self, caption=f"{self.caption} {remark}".strip())

    def cell(self, row: Sequence[CellValue], at: int) -> str:
        return f"{LOSS_MARK} " * self.is_marked(row, at) + self.fields[at].shown(row[at])

    def shown(self, row: Sequence[CellValue]) -> list[str]:
        return [self.cell(row, at) for at in range(len(self.fields))]

    def as_json(self) -> list[dict[str, CellValue]]:
        return [
            {field.key: value for field, value in zip(self.fields, row, strict=True)} for row in self.rows
        ]

    def as_csv(self) -> Job[str]:
        """Numbers are not rounded."""

        def line(row: Iterable[CellValue]) -> str:
            cells = (as_csv_text(cell) if isinstance(cell, str) else cell for cell in row)
            csv.writer(stream := io.StringIO()).writerow(cells)
            return stream.getvalue()

        return CSV_MARK + line(field.title for field in self.fields) + (yield from self._each_row(line))

    def as_markdown(self) -> Job[str]:
        def line(cells: Iterable[str]) -> str:
            return f"| {' | '.join(map(_as_markdown_text, cells))} |\n"

        rule = f"|{'|'.join('---:' if field.spelling else '---' for field in self.fields)}|\n"
        body = yield from self._each_row(lambda row: line(self.shown(row)))
        caption = f"\n{_as_markdown_text(self.caption)}\n" * bool(self.caption)
        return line(field.title for field in self.fields) + rule + body + caption

    def as_text(self) -> Job[str]:
        """For a terminal."""
        lines = [[field.title for field in self.fields], *map(self.shown, self.rows)]
        widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
        yield None

        def padded(field: Field, cell: str, width: int) -> str:
            room = " " * (width - _width(cell))
            return room + cell if field.spelling else cell + room

        table = "".join("  ".join(map(padded, self.fields, line, widths)).rstrip() + "\n" for line in lines)
        return table + f"\n{self.caption}\n" * bool(self.caption)

    def _each_row(self, written: Callable[[Sequence[CellValue]], str]) -> Job[str]:
        parts = []
        for at in range(len(self.rows)):
            parts.append(written(self.rows[at]))
            if at % _BATCH == 0:
                yield Progress("Exporting", at / len(self.rows))
        return "".join(parts)


WAY = Field("tokenizer", "Tokenizer", "A tokenizer, or another way to cut text")
FILE = Field("file", "File", "The text that was cut")
TOKENS = Field(
    "tokens", "Tokens", "The length of the sequence that a model would read", ",", gains_by_loss=True
)
BYTES_PER_TOKEN = Field(
    "bytes_per_token",
    "Bytes/token",
    "The text's UTF-8 bytes, divided by its tokens. Higher is a shorter sequence.",
    ".2f",
    gains_by_loss=True,
)
UNKNOWN = Field(
    "unknown_rate", "Unknown", "The share of tokens that are the unknown token, whose text is lost", ".2%"
)


def share(part: float, whole: float | None) -> float | None:
    return part / whole if whole else None


def _as_markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text).translate(_ENTITIES)


def _width(text: str) -> int:
    return len(text) if text.isascii() else len(regex.sub(r"\p{Mn}", "", text)) + len(_WIDE.findall(text))
