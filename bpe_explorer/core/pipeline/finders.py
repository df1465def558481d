"""Finders: they look in a text for a fixed string, a kind of character, or the matches of a pattern.

The stages of the pipeline use them to learn where to cut or rewrite. The text is given as `Pieces`, and
a finder searches each *ordinary* piece (one that is not an added token) as a text by itself. It returns
`Spans`: the start and end of each match in bytes, and its *owner*, the index of the piece that it is in.
`find` is a job, which is a generator that pauses now and then with `yield None`.
"""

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
from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Ints, Packed, bounds_of, strides
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.kernels.buffers import spans_view
from bpe_explorer.core.kernels.characters import INSIDE, Reader
from bpe_explorer.core.kernels.scanner import SCANNERS
from bpe_explorer.core.pipeline.patterns import compile_pattern, source_of
from bpe_explorer.core.pipeline.pieces import Pieces, Spans
from bpe_explorer.core.pipeline.simple_patterns import quick_match_edges
from bpe_explorer.core.pipeline.streaming import BATCH_SECONDS, scan_each

_MEMBER = 1  # the flag of a character that is in a CharacterClass
_OTHER = 2  # the flag of one that is not


class Finder(Protocol):
    """Something that can be looked for in a text."""

    @property
    def sought(self) -> str:
        """What is looked for, in words for the user, such as "whitespace"."""

    def find(self, pieces: Pieces) -> Job[Spans]:
        """Return the matches in the ordinary pieces, in order. They do not overlap."""


class CharacterFlags:
    """Classifies all the characters of a text, but calls `flags_of` only once for each distinct character.

    `flags_of` returns a character's flags as the bits of a number. It may use the lowest six bits.
    """

    def __init__(self, flags_of: Callable[[str], int]) -> None:
        self._flags_of = flags_of
        self._known = np.zeros(utf8.CODE_POINT_COUNT, np.uint8)  # the answers so far, by code

    def by_byte(self, data: bytes, spans: Spans) -> NDArray[np.uint8]:
        """Return the flags of each byte's character. All bytes but a character's first have INSIDE too.

        Bytes outside the spans get zero, and there is one more zero for the end of the data.
        """
        flags = np.zeros(len(data) + 1, np.uint8)
        reader = Reader(*spans_view(data, spans.starts, spans.ends), by_bytes=False)
        reader.classify(self._known.data, lambda code: self._flags_of(chr(code)), flags.data)
        return flags


def find_strings(lexicon: Lexicon, data: bytes, within: Spans) -> tuple[Spans, Ints]:
    """Return where the lexicon's keys occur within these spans, and the id of each key that was found.

    The search goes from left to right, and takes the longest key at each place.
    """
    # The compiled search writes a column of four numbers for each match.
    found = np.empty((4, len(data) + 1), np.int64)
    count = lexicon.trie.find(*spans_view(data, within.starts, within.ends), found.data)
    span_indices, starts, ends, ids = found[:, :count]
    # A text keeps the spans that were rewritten. Unless they are copies, they keep all four rows alive.
    return Spans(within.owners[span_indices], starts.copy(), ends.copy()), ids.astype(np.int32)


@dataclass(frozen=True)
class Literal:
    """The finder of a fixed string."""

    text: str

    @property
    def sought(self) -> str:
        return "a space" if self.text == " " else f"“{self.text}”"

    def find(self, pieces: Pieces) -> Job[Spans]:
        yield None
        matches, _ids = find_strings(self._lexicon, pieces.data, pieces.ordinary)
        return matches

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(Packed.of([self.text.encode()]))


@dataclass(frozen=True)
class CharacterClass:
    """The finder of a kind of character. Each such character is a match by itself."""

    members: str  # a regular expression for one character, such as "[0-9]"
    sought: str

    def find(self, pieces: Pieces) -> Job[Spans]:
        flags = self._flags.by_byte(pieces.data, pieces.ordinary)
        yield None
        is_member = (flags & _MEMBER) != 0
        starts_character = (flags & INSIDE) == 0
        starts = np.flatnonzero(is_member & starts_character)
        # A byte is the last of its character if the next byte starts another.
        last_bytes = np.flatnonzero(is_member[:-1] & starts_character[1:])
        return pieces.spans(starts, last_bytes + 1)

    def find_runs_of_others(self, pieces: Pieces) -> Job[Spans]:
        """Return the stretches between the matches, without ever listing the matches themselves."""
        is_other = (self._flags.by_byte(pieces.data, pieces.ordinary) & _OTHER) != 0
        yield None
        # `is_edge[i]` says whether a run, of either kind, ends before byte i.
        is_edge = np.ones(len(is_other), np.bool_)
        is_edge[1:] = is_other[1:] != is_other[:-1]
        is_edge[pieces.starts] = True
        starts = np.flatnonzero(is_other & is_edge)
        last_bytes = np.flatnonzero(is_other[:-1] & is_edge[1:])
        return pieces.spans(starts, last_bytes + 1)

    @cached_property
    def _flags(self) -> CharacterFlags:
        members = regex.compile(self.members)
        return CharacterFlags(lambda character: _MEMBER if members.match(character) else _OTHER)


WHITESPACE = CharacterClass(r"\s", "whitespace")


@dataclass(frozen=True)
class Pattern:
    """The finder of a regular expression's matches.

    Most named patterns, such as "gpt2", have a *scanner*: compiled code that finds the same matches much
    sooner. The others give the matches of the `regex` library.

    >>> from bpe_explorer.core.base.job import finish
    >>> matches = finish(Pattern("[0-9]+").find(Pieces.of(Packed.of([b"a12", b"3"]))))
    >>> matches.owners.tolist(), matches.starts.tolist(), matches.ends.tolist()
    ([0, 1], [1, 3], [3, 4])
    """

    pattern: str  # a name or a regular expression
    meaning: str = ""  # what it matches, in words for the user
    # Rust's engines move on after an empty match, where Python's look for a longer one at the same place.
    moves_on: bool = False
    on_spelled_bytes: bool = False  # it reads each byte as the character that GPT-2 spells it with

    def __post_init__(self) -> None:
        compile_pattern(self.pattern)  # so that an invalid pattern is refused at once

    @property
    def sought(self) -> str:
        if self.meaning:
            return self.meaning
        is_named = source_of(self.pattern) != self.pattern
        return f"the {self.pattern} pattern" if is_named else f"the pattern “{self.pattern}”"

    @property
    def has_scanner(self) -> bool:
        """Whether a scanner finds the matches. If so, they cover the whole text."""
        return self.pattern in SCANNERS and not self.on_spelled_bytes

    def find(self, pieces: Pieces) -> Job[Spans]:
        if self.has_scanner:
            return self._find_by_scanner(pieces.data, pieces.ordinary)
        return self._find_by_regex(pieces.data, pieces.ordinary)

    def _find_by_scanner(self, data: bytes, within: Spans) -> Job[Spans]:
        # The matches in span i end at `ends[bounds[i]:bounds[i + 1]]`.
        ends, bounds = scan_each(self.pattern, data, within.starts, within.ends)
        yield None
        # A match starts where the one before it ends, unless it is the first in its span.
        starts = np.roll(ends, 1)
        starts[bounds[:-1]] = within.starts
        matches_per_span = np.diff(bounds)
        return Spans(np.repeat(within.owners, matches_per_span), starts, ends)

    def _find_by_regex(self, data: bytes, within: Spans) -> Job[Spans]:
        """Run the pattern once on each distinct text, and copy the matches to every span with that text.

        This pays because a pattern that follows another meets the same few words again and again.
        """
        counter = PieceCounter()
        text_of_span = counter.number(data, within.starts, within.ends)
        rows, row_bounds = yield from self._match_each(counter.result().pieces)

        matches_per_span = np.diff(row_bounds)[text_of_span]
        span_of_match = np.repeat(np.arange(len(within)), matches_per_span)
        # The k-th match of a span is the k-th row of its text, so all of a span's matches lie equally far
        # from their rows.
        first_match_of_span = bounds_of(matches_per_span)[:-1]
        distance_to_row = row_bounds[text_of_span] - first_match_of_span
        row_of_match = np.arange(len(span_of_match)) + distance_to_row[span_of_match]

        starts_in_text, ends_in_text = rows[row_of_match].T
        offsets = within.starts[span_of_match]
        matches = Spans(within.owners[span_of_match], offsets + starts_in_text, offsets + ends_in_text)
        return _without_touching_empty_matches(matches)

    def _match_each(self, texts: Packed) -> Job[tuple[Ints, Ints]]:
        """Return a row of start and end for each match, in bytes from the start of its text, and bounds.

        The matches of text i are `rows[bounds[i]:bounds[i + 1]]`.
        """
        source = source_of(self.pattern)
        if self.moves_on:
            source = f"(?>{source})"  # an atomic group, which keeps to its first match even if that is empty
        pattern = compile_pattern(source)
        decode = spelled if self.on_spelled_bytes else utf8.to_text

        # These hold 64-bit integers, in far less memory than lists would.
        edges = array("q")  # start, end, start, end, and so on
        bounds = array("q", [0])
        pause_at = time.monotonic() + BATCH_SECONDS
        for first, stop in strides(texts.bounds):
            for data in texts.part(first, stop):
                text = decode(data)
                has_wide_characters = len(text) < len(data)
                byte_offsets = None  # worked out only once there is a match
                for batch in quick_match_edges(pattern, text):
                    if len(batch) and has_wide_characters:
                        if byte_offsets is None:
                            byte_offsets = _byte_offsets(text)
                        edges.frombytes(byte_offsets[batch].astype(np.int64).tobytes())
                    else:
                        edges.frombytes(batch.tobytes())
                    if time.monotonic() > pause_at:
                        yield None
                        pause_at = time.monotonic() + BATCH_SECONDS
                bounds.append(len(edges) // 2)
        return np.array(edges, np.int64).reshape(-1, 2), np.array(bounds, np.int64)


def _byte_offsets(text: str) -> Ints:
    """Return the offset in UTF-8 of each character, and of the text's end.

    The text may be a whole file, so this goes a stride at a time, and uses the smallest type that will do.
    """
    offsets = np.zeros(len(text) + 1, np.min_scalar_type(utf8.LONGEST_CHARACTER * len(text)))
    for first in range(0, len(text), STRIDE):
        widths = utf8.byte_widths(utf8.code_points(text[first : first + STRIDE]))
        offsets[first : first + len(widths) + 1] = offsets[first] + bounds_of(widths)
    return offsets


def _without_touching_empty_matches(matches: Spans) -> Spans:
    """Drop each empty match that touches the match before it, as Hugging Face finds none there."""
    has_same_end = matches.ends[1:] == matches.ends[:-1]
    is_in_same_piece = matches.owners[1:] == matches.owners[:-1]
    is_kept = np.ones(len(matches), np.bool_)
    is_kept[1:] = ~(has_same_end & is_in_same_piece)
    return matches[is_kept]
