"""What a file looks like, where it is being read as something else."""

import regex

from bpe_explorer.corpus.records import USUAL_NAMES

_COUNT_ROW = regex.compile(rb'(?:\d+[,;\t])?\S{1,60}[,;\t ]+"?\d[\d,.]*"?|\d+[,;\t ]\S{1,60}')
_HEADER = regex.compile(
    rb'(?i)(?:[\w "]{1,30}[,;\t])+"?(?:%b)"?(?:[,;\t].*)?|"?text"?[,;\t]\S+' % "|".join(USUAL_NAMES).encode()
)
_FEWEST_ROWS, _MOST_ROWS = 5, 200


def hints_on(head: bytes, is_table: bool) -> list[str]:
    """Each is to follow the file's name."""
    lines = [line.strip()[:300] for line in head.split(b"\n", _MOST_ROWS)[:-1] if line.strip()]
    if len(lines) >= _FEWEST_ROWS and sum(bool(_COUNT_ROW.fullmatch(line)) for line in lines[1:]) > 0.9 * (
        len(lines) - 1
    ):
        return ["looks like word counts, but its counts were not used. Say so in Sources, or with --counts."]
    if lines and not is_table and _HEADER.fullmatch(lines[0]):
        return [
            "looks like a table, but was read as plain text. Choose its field in Sources, or with --column."
        ]
    return []
