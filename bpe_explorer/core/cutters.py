"""Cutters turn a stream of bytes into pieces. Where the stream's chunks end never changes the pieces."""

import time
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from bpe_explorer.core import utf8
from bpe_explorer.core.errors import UserError
from bpe_explorer.core.kernels.scanner import SCANNERS, Scanner
from bpe_explorer.core.packed import Ints
from bpe_explorer.core.patterns import compile_pattern

PATTERN_SECONDS = 2.0
_CHARACTERS_PER_EXTRA_SECOND = 10_000_000
_BATCH_SECONDS = 0.02

Batch = tuple[bytes, Ints]  # consecutive pieces, and where each one ends


class Cutter(Protocol):
    def feed(self, chunk: bytes, last: bool) -> Iterator[Batch]:
        """The pieces that are now certain. After the `last` chunk of a text, a new text begins."""


def cutter_for(pattern: str) -> Cutter:
    return ScannerCutter(pattern) if pattern in SCANNERS else WholeTextCutter(pattern)


def scan(pattern: str, data: bytes) -> Ints:
    ends = np.empty(len(data), np.int64)
    return ends[: Scanner(data).scan(pattern, ends.data)]


class ScannerCutter:
    # More text can change at most the last three pieces, as when a half-read character ends a word.
    _UNCERTAIN = 4

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self._held: list[bytes] = []
        self._wanted = 0

    def feed(self, chunk: bytes, last: bool) -> Iterator[Batch]:
        self._held.append(chunk)
        self._wanted -= len(chunk)
        if self._wanted > 0 and not last:
            return
        data = b"".join(self._held)
        ends = scan(self._pattern, data)
        if not last:
            ends = ends[: -self._UNCERTAIN]
        certain = int(ends[-1]) if len(ends) else 0
        self._held = [data[certain:]]
        # Waiting for the rest to double keeps one enormous piece from being scanned again and again.
        self._wanted = len(data) - certain
        if certain:
            yield data[:certain], ends


class WholeTextCutter:
    """A custom pattern may look any distance ahead or behind, so it is given the whole text."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self._held: list[bytes] = []

    def feed(self, chunk: bytes, last: bool) -> Iterator[Batch]:
        self._held.append(chunk)
        if not last:
            return
        data, self._held = b"".join(self._held), []
        if self._pattern != "none":
            yield from self._match(utf8.to_text(data))
        elif data:
            yield data, np.array([len(data)])

    def _match(self, text: str) -> Iterator[Batch]:
        done = 0
        while done < len(text):
            cuts = np.unique(self._next_cuts(text, done))
            cuts = cuts[cuts > done] - done
            part = text[done : done + cuts[-1]]
            done += len(part)
            widths = utf8.byte_widths(utf8.code_points(part))
            yield utf8.to_bytes(part), np.cumsum(widths, dtype=np.int64)[cuts - 1]

    def _next_cuts(self, text: str, start: int) -> list[int]:
        """Both edges of each match, so that text which the pattern skips is kept as a piece."""
        allowed = PATTERN_SECONDS + len(text) / _CHARACTERS_PER_EXTRA_SECOND
        pause = time.monotonic() + _BATCH_SECONDS
        cuts = [start]
        try:
            for match in compile_pattern(self._pattern).finditer(
                text, start, concurrent=True, timeout=allowed
            ):
                cuts += match.span()
                if cuts[-1] > start and time.monotonic() > pause:
                    return cuts
        except (TimeoutError, MemoryError):
            near = text[cuts[-1] : cuts[-1] + 30]
            raise UserError(
                f"The pattern ran away: it took over {allowed:.0f} seconds on the text from {near!r}. "
                "Nested repeats such as (a+)+ are the usual cause."
            ) from None
        return [*cuts, len(text)]
