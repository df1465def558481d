"""Tokens that are found in the text as they are, before it is cut."""

from dataclasses import dataclass

import numpy as np
import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Flags, Ints
from bpe_explorer.core.pipeline.finders import WHITESPACE, find_strings
from bpe_explorer.core.pipeline.pieces import Pieces, Spans
from bpe_explorer.core.pipeline.splitters import partition

_WORD = regex.compile(r"\w")


@dataclass(frozen=True)
class AddedToken:
    """The options have Hugging Face's names."""

    id: int
    content: str
    special: bool = True  # the user may have it read as plain text
    normalized: bool = False  # it is looked for after the normalisers
    single_word: bool = False  # it does not match inside a word
    lstrip: bool = False  # it swallows the whitespace before it
    rstrip: bool = False


@dataclass(frozen=True, eq=False)
class TakeAdded:
    tokens: tuple[AddedToken, ...]
    lexicon: Lexicon  # what each of them looks like at this stage
    takes_specials: bool

    rule = "added tokens are taken whole"

    def apply(self, pieces: Pieces) -> Job[Pieces]:
        # A special token that is read as text still hides the tokens that it overlaps.
        spans, numbers = find_strings(self.lexicon, pieces.data, pieces.ordinary)
        yield None
        distinct, numbers = np.unique(numbers, return_inverse=True)
        met = [self.tokens[number] for number in distinct.tolist()]

        def option(name: str) -> Flags:
            return np.array([getattr(token, name) for token in met], np.bool_)[numbers]

        kept = ~option("special") | self.takes_specials
        for row in np.flatnonzero(option("single_word") & kept).tolist():
            kept[row] = _stands_alone(pieces, spans.owners[row], spans.starts[row], spans.ends[row])
        spans, numbers = spans[kept], numbers[kept]
        if not len(spans):
            return pieces
        if (leftward := option("lstrip")).any() | (rightward := option("rstrip")).any():
            spans = _widened(pieces, spans, leftward, rightward, (yield from WHITESPACE.find(pieces)))
        parts, is_match = partition(pieces, spans)
        tokens = pieces.tokens[parts.owners]
        tokens[is_match] = np.array([token.id for token in met], np.int32)[numbers]
        return pieces.cut(parts.starts, parts.ends, tokens)


def _stands_alone(pieces: Pieces, owner: int, start: int, end: int) -> bool:
    before = utf8.to_text(pieces.data[max(pieces.starts[owner], start - 4) : start])[-1:]
    after = utf8.to_text(pieces.data[end : min(pieces.ends[owner], end + 4)])[:1]
    return not _WORD.search(before + after)


def _widened(pieces: Pieces, spans: Spans, leftward: Flags, rightward: Flags, blanks: Spans) -> Spans:
    if not len(blanks):
        return spans
    opens = np.append(True, (blanks.starts[1:] != blanks.ends[:-1]) | (np.diff(blanks.owners) != 0))
    run_starts, run_ends = blanks.starts[opens], blanks.ends[np.roll(opens, -1)]

    def run_at(offsets: Ints) -> tuple[Ints, Flags]:
        runs = np.searchsorted(run_starts, offsets, "right") - 1
        return runs, (runs >= 0) & (offsets < run_ends[runs]) & (blanks.owners[opens][runs] == spans.owners)

    runs, blank = run_at(spans.ends)
    ends = np.where(rightward & blank, run_ends[runs], spans.ends)
    ends[:-1] = np.minimum(ends[:-1], spans.starts[1:])
    runs, blank = run_at(spans.starts - 1)
    starts = np.where(leftward & blank, run_starts[runs], spans.starts)
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    return Spans(spans.owners, starts, ends)
