"""Runs a pattern over a text, in portions where the text is long, so that the caller can pause between them.

There are two engines. Most named patterns, such as "gpt2", have a *scanner*: compiled code that reads
bytes, and whose matches cover the whole text, so that each match is a piece and only its end is needed.
Any other pattern is run by the `regex` library, on a `str` and under a time limit. For most such
patterns, `simple_patterns.py` has a quicker way to the same matches.
"""

import time
from collections.abc import Iterator

import numpy as np
import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.kernels.buffers import view, zeros
from bpe_explorer.core.kernels.scanner import Scanner

# More text can change at most a scanner's last three pieces, as when a half-read character ends a word.
# So where the text goes on, this many are held back and scanned again. The pattern "thousands" also holds
# back all of a number that may go on.
UNCERTAIN_PIECES = 4

BATCH_SECONDS = 0.02  # how long `regex` runs between two pauses
PATTERN_SECONDS = 2.0  # how long it may take on a short text before it is stopped
_CHARACTERS_PER_EXTRA_SECOND = 10_000_000


def scan(pattern: str, data: bytes) -> Ints:
    """Return where each piece of the data ends, by the scanner of this name.

    >>> scan("gpt2", b"it's ok").tolist()
    [2, 4, 7]
    """
    ends, _bounds = scan_each(pattern, data, starts=np.array([0]), stops=np.array([len(data)]))
    return ends


def scan_each(pattern: str, data: bytes, starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Scan each `data[start:stop]` as a text by itself, and return the ends of all the pieces, and bounds.

    The pieces of text i end at `ends[bounds[i]:bounds[i + 1]]`, which are offsets in `data`.
    """
    ends = np.empty(len(data), np.int64)  # at most, each byte is a piece
    bounds = np.zeros(len(starts) + 1, np.int64)
    Scanner(pattern, data).scan(view(starts, np.int64), view(stops, np.int64), ends.data, bounds.data)
    return ends[: bounds[-1]], bounds


def scan_so_far(pattern: str, data: bytes, goes_on: bool) -> Ints:
    """Return 0, and then where each piece ends. If the text `goes_on`, only the certain pieces are given.

    With the 0, the one array gives the pieces' starts too, with no copying.
    """
    edges = np.empty(len(data) + 1, np.int64)
    edges[0] = 0
    bounds = zeros(2, np.int64)
    scanner = Scanner(pattern, data)
    scanner.scan(edges[:1].data, view([len(data)], np.int64), edges[1:].data, bounds)
    _, count = bounds
    if goes_on:
        count = max(0, count - UNCERTAIN_PIECES)
        if scanner.open_number >= 0:
            count = min(count, scanner.open_number)
    return edges[: count + 1]


def scan_in_strides(pattern: str, text: bytes) -> Iterator[tuple[int, bytes, Ints, Ints]]:
    """Scan a long text about STRIDE bytes at a time, and yield `(offset, data, starts, ends)` each time.

    `data` is the text from `offset` on, as far as it was read. Its pieces are each `data[start:end]`.
    """
    offset = 0
    length = STRIDE
    while offset < len(text):
        data = text[offset : offset + length]
        edges = scan_so_far(pattern, data, goes_on=offset + length < len(text))
        if len(edges) > 1:
            yield offset, data, edges[:-1], edges[1:]
            offset += int(edges[-1])
            length = STRIDE
        else:
            # The pieces here are so long that none is certain yet, so read further.
            length *= 4


def match_edges(pattern: regex.Pattern[str], text: str, first: int = 0) -> Iterator[list[int]]:
    """Yield the matches from the character `first` on, a few milliseconds' worth at a time.

    Each batch is one flat list: a match's start, its end, the next one's start, and so on.

    >>> list(match_edges(regex.compile("[a-z]+"), "to be"))
    [[0, 2, 3, 5]]
    """
    seconds_allowed = PATTERN_SECONDS + len(text) / _CHARACTERS_PER_EXTRA_SECOND
    start = first
    has_more = True
    while has_more:
        has_more = False
        pause_at = time.monotonic() + BATCH_SECONDS
        edges: list[int] = []
        try:
            # With `concurrent`, other threads can run during the search.
            for match in pattern.finditer(text, start, concurrent=True, timeout=seconds_allowed):
                edges += match.span()
                # A batch must get past its start, or the next would find the same empty match for ever.
                if time.monotonic() > pause_at and edges[-1] > start:
                    start = edges[-1]
                    has_more = True
                    break
        except (TimeoutError, MemoryError):
            reached = edges[-1] if edges else start
            excerpt = text[reached : reached + 30]
            raise UserError(
                f"The pattern ran away: it took over {seconds_allowed:.0f} seconds on the text from "
                f"{excerpt!r}. Nested repeats such as (a+)+ are the usual cause."
            ) from None
        yield edges
