"""The merge table, for a spreadsheet."""

import csv
import io
from collections.abc import Callable

from bpe_explorer.core.job import Job, Progress
from bpe_explorer.core.packed import Flags, Ints
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.vocabulary import Token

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


def write_merge_csv(
    tokenizer: Tokenizer, steps: int, label: Callable[[Token], str], counts: Ints | None, tied: Flags | None
) -> Job[bytes]:
    def cell(token: int) -> str:
        # A spreadsheet would run these as a formula, or read them as a number or a date.
        text = label(tokenizer.token(token))
        return "'" + text if text[:1] in "=+-@'" or text[0].isdigit() else text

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
    # Excel needs the byte-order mark to see that it is UTF-8.
    return b"".join([b"\xef\xbb\xbf", *parts, stream.getvalue().encode()])
