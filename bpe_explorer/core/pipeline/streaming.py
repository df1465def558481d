"""Cutters turn a stream of bytes into pieces. Where the stream's chunks end never changes the pieces."""

import codecs
import time
from collections.abc import Iterator
from typing import Protocol

import numpy as np
import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.kernels.buffers import view, zeros
from bpe_explorer.core.kernels.scanner import SCANNERS, Scanner
from bpe_explorer.core.pipeline.patterns import compile_pattern

PATTERN_SECONDS = 2.0
_CHARACTERS_PER_EXTRA_SECOND = 10_000_000
BATCH_SECONDS = 0.02
REACH = 65_536  # characters
_WINDOWS = 32  # reaches in one
# More text can change at most a scanner's last three pieces, as when a half-read character ends a word.
_UNCERTAIN = 4

CutBatch = tuple[bytes, Ints]  # consecutive pieces, and where each one ends


class Cutter(Protocol):
    def feed(self, chunk: bytes, last: bool) -> Iterator[CutBatch]:
        """The pieces that are now certain. After the `last` chunk of a text, a new text begins."""


def cutter_for(pattern: str) -> Cutter:
    if pattern in SCANNERS:
        return ScannerCutter(pattern)
    return WholeTextCutter() if pattern == "none" else WindowCutter(pattern)


def scan(pattern: str, data: bytes) -> Ints:
    return scan_each(pattern, data, np.array([0]), np.array([len(data)]))[0]


def scan_each(pattern: str, data: bytes, starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """The ends of the pieces of each `data[start:stop]`, and the bounds of each one's share of them."""
    ends, bounds = np.empty(len(data), np.int64), np.zeros(len(starts) + 1, np.int64)
    Scanner(pattern, data).scan(view(starts, np.int64), view(stops, np.int64), ends.data, bounds.data)
    return ends[: bounds[-1]], bounds


def scan_in_strides(pattern: str, text: bytes) -> Iterator[tuple[int, bytes, Ints, Ints]]:
    """Stretches of the text: the offset of each, its bytes, and the starts and ends of the pieces in it."""
    at, reach = 0, STRIDE
    while at < len(text):
        data = text[at : at + reach]
        edges = np.empty(len(data) + 1, np.int64)
        edges[0], bounds = 0, zeros(2, np.int64)
        Scanner(pattern, data).scan(edges[:1].data, view([len(data)], np.int64), edges[1:].data, bounds)
        count = bounds[1] - _UNCERTAIN * (at + reach < len(text))
        if count > 0:
            yield at, data, edges[:count], edges[1 : count + 1]
            at, reach = at + int(edges[count]), STRIDE
        else:
            reach *= 4


class ScannerCutter:
    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self._held: list[bytes] = []
        self._wanted = 0

    def feed(self, chunk: bytes, last: bool) -> Iterator[CutBatch]:
        self._held.append(chunk)
        self._wanted -= len(chunk)
        if self._wanted > 0 and not last:
            return
        data = b"".join(self._held)
        ends = scan(self._pattern, data)
        if not last:
            ends = ends[:-_UNCERTAIN]
        certain = int(ends[-1]) if len(ends) else 0
        self._held = [data[certain:]]
        # Waiting for the rest to double keeps one enormous piece from being scanned again and again.
        self._wanted = len(data) - certain
        if certain:
            yield data[:certain], ends


class WholeTextCutter:
    def __init__(self) -> None:
        self._held: list[bytes] = []

    def feed(self, chunk: bytes, last: bool) -> Iterator[CutBatch]:
        self._held.append(chunk)
        if last and any(self._held):
            data, self._held = b"".join(self._held), []
            yield data, np.array([len(data)])


class WindowCutter:
    """A custom pattern may look ahead of a match and behind it, but only so far as `REACH`."""

    def __init__(self, pattern: str) -> None:
        self._pattern = compile_pattern(pattern)
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._held: list[str] = []
        self._done = 0  # what is held begins with so many characters that are cut already
        self._wanted = _WINDOWS * REACH

    def feed(self, chunk: bytes, last: bool) -> Iterator[CutBatch]:
        self._held.append(self._decoder.decode(chunk, final=last))
        self._wanted -= len(chunk)
        if self._wanted > 0 and not last:
            return
        text, done = "".join(self._held), self._done
        certain = len(text) if last else len(text) - REACH
        for edges in match_edges(self._pattern, text, done):
            # Both edges of each match, so that text which the pattern skips is kept as a piece.
            spans = np.array(edges, np.int64).reshape(-1, 2)
            cuts = np.unique(spans[spans[:, 1] <= certain])
            if len(cuts := cuts[cuts > done] - done):
                yield _batch(text[done : done + cuts[-1]], cuts)
                done += int(cuts[-1])
        if last and done < len(text):
            yield _batch(text[done:], np.array([len(text) - done]))
        self._done = 0 if last else min(done, REACH)
        self._held = [] if last else [text[done - self._done :]]
        self._wanted = max(_WINDOWS * REACH, 0 if last else len(text) - done)


def match_edges(pattern: regex.Pattern[str], text: str, first: int = 0) -> Iterator[list[int]]:
    """The start and end of every match, a few milliseconds' worth at a time."""
    allowed = PATTERN_SECONDS + len(text) / _CHARACTERS_PER_EXTRA_SECOND
    start: int | None = first
    while start is not None:
        pause = time.monotonic() + BATCH_SECONDS
        edges: list[int] = []
        try:
            for match in pattern.finditer(text, start, concurrent=True, timeout=allowed):
                edges += match.span()
                if edges[-1] > start and time.monotonic() > pause:
                    start = edges[-1]
                    break
            else:
                start = None
        except (TimeoutError, MemoryError):
            near = text[edges[-1] if edges else start :][:30]
            raise UserError(
                f"The pattern ran away: it took over {allowed:.0f} seconds on the text from {near!r}. "
                "Nested repeats such as (a+)+ are the usual cause."
            ) from None
        yield edges


def _batch(part: str, cuts: Ints) -> CutBatch:
    widths = utf8.byte_widths(utf8.code_points(part))
    return utf8.to_bytes(part), np.cumsum(widths, dtype=np.int64)[cuts - 1]
