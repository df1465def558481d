"""The merge table, for a spreadsheet."""

import csv
import io
from collections.abc import Callable

from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.base.packed import Flags, Ints
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.vocabulary import Token

CSV_MARK = "\ufeff"  # Excel needs it to see that a file is UTF-8

_HEADER = (
    "step",
    "left",
    "right",
    "token",
    "left_id",
    "right_id",
    "id",
    "hex",
    "adds_token",
    "count",
    "tied",
)


def as_csv_text(text: str) -> str:
    """A spreadsheet would run some as a formula, or read them as a number or a date."""
    return "'" + text if text.lstrip(" ").startswith(tuple("=+-@'\t\r\n")) or text[:1].isdigit() else text


def write_merge_csv(
    tokenizer: Tokenizer, steps: int, label: Callable[[Token], str], counts: Ints | None, tied: Flags | None
) -> Job[bytes]:
    def cell(token: int) -> str:
        return as_csv_text(label(tokenizer.token(token)))

    stream, parts = io.StringIO(), []
    writer = csv.writer(stream)
    writer.writerow(_HEADER)
    for row in range(steps):
        ids = *tokenizer.merges[row].tolist(), tokenizer.id_made_at(row + 1)
        spelled = "0x" + tokenizer.token(ids[2]).data.hex()
        history = ("" if column is None else column[row] for column in (counts, tied))
        writer.writerow(
            [row + 1, *map(cell, ids), *ids, spelled, tokenizer.model.merges.adds_token[row], *history]
        )
        if row % 500 == 0:
            parts.append(stream.getvalue().encode())
            stream.seek(0)
            stream.truncate()
            yield Progress("Exporting", row / steps)
    return b"".join([CSV_MARK.encode(), *parts, stream.getvalue().encode()])
