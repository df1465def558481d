"""Finding things in each ordinary piece: fixed strings, a kind of character, or a pattern's matches."""

import time
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import regex
from numpy.typing import NDArray

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.byte_spelling import spelled
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Ints, Packed, bounds_of, strides
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.kernels.buffers import spans_view
from bpe_explorer.core.kernels.characters import INSIDE, Reader
from bpe_explorer.core.kernels.scanner import SCANNERS
from bpe_explorer.core.pipeline.patterns import compile_pattern, source_of
from bpe_explorer.core.pipeline.pieces import Pieces, Spans
from bpe_explorer.core.pipeline.streaming import BATCH_SECONDS, match_edges, scan_each


class Finder(Protocol):
    @property
    def sought(self) -> str:
        """In plain words."""

    def find(self, pieces: Pieces) -> Job[Spans]: ...


class CharacterFlags:
    """Up to six flags for each character, asked for when it is first met."""

    def __init__(self, flags_of: Callable[[str], int]) -> None:
        self._flags_of = flags_of
        self._known = np.zeros(0x110000, np.uint8)

    def by_byte(self, data: bytes, spans: Spans) -> NDArray[np.uint8]:
        """Zero outside the spans, and for one more byte at the end."""
        flags = np.zeros(len(data) + 1, np.uint8)
        reader = Reader(*spans_view(data, spans.starts, spans.ends), False)
        reader.classify(self._known.data, lambda code: self._flags_of(chr(code)), flags.data)
        return flags


def find_strings(lexicon: Lexicon, data: bytes, within: Spans) -> tuple[Spans, Ints]:
    """The leftmost, longest keys, and their ids."""
    found = np.empty((4, len(data) + 1), np.int64)
    count = lexicon.trie.find(*spans_view(data, within.starts, within.ends), found.data)
    owners, starts, ends, ids = found[:, :count]
    return Spans(within.owners[owners], starts, ends), ids


def spans_from(pieces: Pieces, starts: Ints, ends: Ints) -> Spans:
    return Spans(np.searchsorted(pieces.starts, starts, "right") - 1, starts, ends)


@dataclass(frozen=True)
class Literal:
    text: str

    @property
    def sought(self) -> str:
        return "a space" if self.text == " " else f"“{self.text}”"

    def find(self, pieces: Pieces) -> Job[Spans]:
        yield None
        return find_strings(self._lexicon, pieces.data, pieces.ordinary)[0]

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(Packed.of([self.text.encode()]))


@dataclass(frozen=True)
class CharacterClass:
    """Each character that a set, in the syntax of a pattern, holds."""

    members: str
    sought: str

    def find(self, pieces: Pieces) -> Job[Spans]:
        flags = self._flags.by_byte(pieces.data, pieces.ordinary)
        yield None
        is_member, is_first = flags & 1 != 0, flags & INSIDE == 0
        starts = np.flatnonzero(is_member & is_first)
        return spans_from(pieces, starts, np.flatnonzero(is_member[:-1] & is_first[1:]) + 1)

    @cached_property
    def _flags(self) -> CharacterFlags:
        members = regex.compile(self.members)
        return CharacterFlags(lambda character: bool(members.match(character)))


WHITESPACE = CharacterClass(r"\s", "whitespace")


@dataclass(frozen=True)
class Pattern:
    pattern: str  # a name or a regular expression
    meaning: str = ""
    # Rust's engines move on after an empty match, where Python's look for a longer one at the same place.
    moves_on: bool = False
    on_spelled_bytes: bool = False  # it reads each byte as the character that GPT-2 spells it with

    def __post_init__(self) -> None:
        compile_pattern(self.pattern)

    @property
    def sought(self) -> str:
        if self.meaning:
            return self.meaning
        is_named = source_of(self.pattern) != self.pattern
        return f"the {self.pattern} pattern" if is_named else f"the pattern {self.pattern}"

    @property
    def has_scanner(self) -> bool:
        """If so, its matches cover the whole text."""
        return self.pattern in SCANNERS and not self.on_spelled_bytes

    def find(self, pieces: Pieces) -> Job[Spans]:
        within = pieces.ordinary
        if not self.has_scanner:
            return (yield from self._matches(pieces.data, within))
        ends, bounds = scan_each(self.pattern, pieces.data, within.starts, within.ends)
        yield None
        starts = np.roll(ends, 1)
        starts[bounds[:-1]] = within.starts
        return Spans(np.repeat(within.owners, np.diff(bounds)), starts, ends)

    def _matches(self, data: bytes, within: Spans) -> Job[Spans]:
        """A later pattern meets the same few words again and again, and is run once on each."""
        counter = PieceCounter()
        numbers = counter.number(data, within.starts, within.ends)
        edges, bounds = yield from self._edges_in(counter.result().pieces)
        counts = np.diff(bounds)[numbers]
        rows = np.repeat(np.arange(len(within)), counts)
        found = edges[np.arange(len(rows)) + (bounds[numbers] - bounds_of(counts)[:-1])[rows]]
        spans = Spans(within.owners[rows], *(found.T + within.starts[rows]).copy())
        # An empty match that touches the match before it is none.
        touches = (spans.ends[1:] == spans.ends[:-1]) & (spans.owners[1:] == spans.owners[:-1])
        return spans[~np.append(False, touches)[: len(spans)]]

    def _edges_in(self, texts: Packed) -> Job[tuple[Ints, Ints]]:
        """A row of start and end for each match, in its text's bytes, and the bounds of each text's rows."""
        source = source_of(self.pattern)
        pattern = compile_pattern(f"(?>{source})" if self.moves_on else source)
        read = spelled if self.on_spelled_bytes else utf8.to_text
        edges, bounds, pause = array("q"), array("q", [0]), time.monotonic() + BATCH_SECONDS
        for first, stop in strides(texts.bounds):
            for data in texts.part(first, stop):
                text, offsets = read(data), None
                for batch in match_edges(pattern, text):
                    if batch and offsets is None and len(text) < len(data):
                        offsets = bounds_of(utf8.byte_widths(utf8.code_points(text)))
                    edges.extend(batch if offsets is None else offsets[batch].tolist())
                    if time.monotonic() > pause:
                        yield None
                        pause = time.monotonic() + BATCH_SECONDS
                bounds.append(len(edges) // 2)
        return np.array(edges, np.int64).reshape(-1, 2), np.array(bounds, np.int64)
