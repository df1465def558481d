"""Lists some tokens of a vocabulary as a sheet, which the Vocabulary tab and the `tokens` command write."""

from pathlib import Path

from bpe_explorer.analysis.tokens.census import Census
from bpe_explorer.compare.sheet import CellValue, Field, Sheet
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokens.display import label
from bpe_explorer.formats.merge_csv import as_csv_text
from bpe_explorer.project.atomic_write import atomic_write
from bpe_explorer.project.files.saving import check_target

_FIELDS = (
    Field("id", "id", "The token's id", "d"),
    Field("token", "token", "The token, with its spaces and unseen characters drawn"),
    Field("hex", "hex", "The token's exact bytes"),
    Field("bytes", "bytes", "The token's length in bytes", "d"),
    Field("step", "step", "The first merge that makes the token", "d"),
    Field("count", "count", "How often the corpus has the token, after the last merge", "d"),
    Field("notes", "notes", "What is unusual about the token"),
)
_ROWS_PER_PAUSE = 500


def token_sheet(census: Census, ids: Ints) -> Job[Sheet]:
    rows: list[tuple[CellValue, ...]] = []
    for token_id in ids.tolist():
        if len(rows) % _ROWS_PER_PAUSE == 0:
            yield Progress("Listing tokens", len(rows) / len(ids))
        token = census.tokenizer.token(token_id)
        step = census.tokenizer.step_that_made(token_id) or None
        count = census.frequency_of(token_id)
        notes = ", ".join(census.notes_on(token_id))
        shown = label(token, limit=None)
        rows.append((token_id, shown, token.data.hex(), len(token.data), step, count, notes))
    return Sheet(_FIELDS, rows)


def write_tokens(census: Census, ids: Ints, path: Path, inputs: tuple[Path, ...]) -> Job[None]:
    """Write a CSV file, but never over one of the `inputs`."""
    check_target(path, inputs)
    sheet = yield from token_sheet(census, ids)
    text = yield from sheet.as_csv()
    with atomic_write(path) as stream:
        stream.write(text.encode())


def tokens_for_pasting(census: Census, ids: Ints) -> Job[str]:
    """Return a line of headings and a line for each token, with tabs between the cells, for a spreadsheet."""
    sheet = yield from token_sheet(census, ids)
    lines = ["\t".join(field.title for field in sheet.fields)]
    for row in sheet.rows:
        lines.append("\t".join(map(_pasted_cell, row)))
        if len(lines) % _ROWS_PER_PAUSE == 0:
            yield None
    return "\n".join(lines)


def _pasted_cell(value: CellValue) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return str(value)
    text = as_csv_text(value)
    if text.startswith('"'):  # A spreadsheet would read on to the next quotation mark.
        return '"' + text.replace('"', '""') + '"'
    return text
