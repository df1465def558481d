"""Cutters cut a text into pieces (roughly words) by a pattern, while the text is still arriving in chunks.

A corpus is too big to hold, so training reads it in chunks. A chunk may end anywhere, even inside a
character. A cutter therefore holds back the end of what it has been given, until more text or the end of
the text makes it certain. So where the chunks end never changes the pieces.

    >>> cutter = cutter_for("gpt2")
    >>> for chunk, last in [(b"a b c d e f", False), (b"g", True)]:
    ...     for data, edges in cutter.feed(chunk, last):
    ...         print(data, edges.tolist())
    b'a b' [0, 1, 3]
    b' c d e fg' [0, 2, 4, 6, 9]
"""

import codecs
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.kernels.scanner import SCANNERS
from bpe_explorer.core.pipeline.patterns import compile_pattern
from bpe_explorer.core.pipeline.simple_patterns import quick_match_edges
from bpe_explorer.core.pipeline.streaming import scan_so_far

REACH = 65_536  # how many characters a custom pattern may look ahead of a match, or behind it
_REACHES_PER_WINDOW = 32

# The bytes of some consecutive pieces, and their *edges*: 0, and then where each piece ends.
CutBatch = tuple[bytes, Ints]


class Cutter(Protocol):
    """Cuts one text after another, each of which it is given in chunks."""

    def feed(self, chunk: bytes, last: bool) -> Iterator[CutBatch]:
        """Take a chunk, and yield the pieces that are now certain. After a `last` one, a new text begins."""


def cutter_for(pattern: str) -> Cutter:
    """Return a new cutter for this pattern, which is a name or a regular expression."""
    if pattern in SCANNERS:
        return ScannerCutter(pattern)
    if pattern == "none":
        return WholeTextCutter()
    return WindowCutter(pattern)


class ScannerCutter:
    """The cutter for a named pattern that has a scanner, which is compiled code that finds its pieces."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self._held: list[bytes] = []
        self._bytes_wanted = 0  # how many more must come before it is worth scanning again

    def feed(self, chunk: bytes, last: bool) -> Iterator[CutBatch]:
        """Scan all that is held, and yield all but the last few pieces, which more text could change."""
        self._held.append(chunk)
        self._bytes_wanted -= len(chunk)
        if self._bytes_wanted > 0 and not last:
            return
        data = b"".join(self._held)
        edges = scan_so_far(self._pattern, data, goes_on=not last)
        certain_end = int(edges[-1])
        rest = data[certain_end:]
        self._held = [rest]
        # Waiting for the rest to double keeps one enormous piece from being scanned again and again.
        self._bytes_wanted = len(rest)
        if certain_end > 0:
            yield data[:certain_end], edges


class WholeTextCutter:
    """The cutter for the pattern "none", by which each text is one piece."""

    def __init__(self) -> None:
        self._held: list[bytes] = []

    def feed(self, chunk: bytes, last: bool) -> Iterator[CutBatch]:
        self._held.append(chunk)
        if not last:
            return
        data = b"".join(self._held)
        self._held = []
        if data:
            yield data, np.array([0, len(data)])


class WindowCutter:
    """The cutter for a custom pattern, which is run on one long window of text at a time.

    The pattern may look ahead and behind, but only so far as REACH. One that needs more, such as `"[^"]*"`
    on a very long quotation, may cut otherwise than it would in the whole text. A window has three
    parts, and the next window starts REACH before the end of what this one could cut:

        | cut already, and kept to look behind at | to be cut now | only to look ahead at |
    """

    def __init__(self, pattern: str) -> None:
        self._pattern = compile_pattern(pattern)
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._begin_text()

    def _begin_text(self) -> None:
        self._held: list[str] = []
        self._cut_already = 0  # how many characters at the start of what is held are cut already
        self._bytes_wanted = _REACHES_PER_WINDOW * REACH  # how many more must come to fill the window

    def feed(self, chunk: bytes, last: bool) -> Iterator[CutBatch]:
        """Once the window is full, cut at each match in it that has REACH characters after it."""
        self._held.append(self._decoder.decode(chunk, final=last))
        self._bytes_wanted -= len(chunk)
        if self._bytes_wanted > 0 and not last:
            return
        text = "".join(self._held)
        done = self._cut_already
        certain_end = len(text) if last else len(text) - REACH
        for edges in quick_match_edges(self._pattern, text, done):
            cuts = _cuts_between(edges, after=done, up_to=certain_end)
            if len(cuts):
                last_cut = int(cuts[-1])
                yield _in_bytes(text[done:last_cut], cuts - done)
                done = last_cut

        rest_length = len(text) - done
        if last:
            if rest_length > 0:
                yield _in_bytes(text[done:], np.array([rest_length]))
            self._begin_text()
        else:
            self._cut_already = min(done, REACH)
            self._held = [text[done - self._cut_already :]]
            # Waiting for a long rest to double keeps it from being searched again and again.
            self._bytes_wanted = max(_REACHES_PER_WINDOW * REACH, rest_length)


def _cuts_between(edges: Ints, *, after: int, up_to: int) -> Ints:
    """Return the places to cut, in order, for the matches that end by `up_to`.

    `edges` has the start and the end of each match in turn. Both are cuts, so that text which the pattern
    skips is kept as a piece.
    """
    matches = edges.reshape(-1, 2)
    _starts, ends = matches.T
    # The edges are nearly always in order already, and a stable sort is quick to find that out.
    cuts = np.sort(matches.compress(ends <= up_to, axis=0), axis=None, kind="stable")
    cuts = cuts[cuts > after]
    return cuts.compress(np.diff(cuts, prepend=after) > 0)


def _in_bytes(text: str, ends: Ints) -> CutBatch:
    """Return the text in UTF-8, and the edges of its pieces. `ends` counts characters, and edges bytes."""
    if not text.isascii():
        widths = utf8.byte_widths(utf8.code_points(text))
        end_of_each_character = np.cumsum(widths, dtype=np.int64)
        ends = end_of_each_character[ends - 1]
    return utf8.to_bytes(text), np.append(0, ends)
