"""Word-count tables: on each line a word, then spaces or a tab, then how often it occurs."""

from collections.abc import Iterable, Iterator

from bpe_explorer.core import utf8
from bpe_explorer.core.errors import UserError
from bpe_explorer.core.settings import MAX_COUNT


def read_rows(chunks: Iterable[bytes], name: str) -> Iterator[list[tuple[bytes, int]]]:
    """The rows, a chunk's worth at a time."""
    number = 1
    for lines in _whole_lines(chunks):
        yield [_row(line, name, at) for at, line in enumerate(lines, number) if line.strip()]
        number += len(lines)


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    unfinished: list[bytes] = []
    for chunk in chunks:
        unfinished.append(chunk)
        if b"\n" in chunk:
            *lines, rest = b"".join(unfinished).split(b"\n")
            unfinished = [rest]
            yield lines
    yield [b"".join(unfinished)]


def _row(line: bytes, name: str, number: int) -> tuple[bytes, int]:
    line = line.rstrip()
    # Only before a tab can a word's own spaces, as in " the", be told from padding.
    word, _, count = line.rpartition(b"\t") if b"\t" in line else line.strip().rpartition(b" ")
    word, count = word if b"\t" in line else word.rstrip(), count.strip()
    if not word or not count.isdigit():
        shown = utf8.to_text(line[:60])
        raise UserError(f"{name}, line {number:,}: expected a word and then its count, but found {shown!r}.")
    if len(count) > 30 or int(count) > MAX_COUNT:
        raise UserError(f"{name}, line {number:,}: the count does not fit in 64 bits.")
    return word, int(count)
