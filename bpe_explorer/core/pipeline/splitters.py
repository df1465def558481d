"""The stages that cut."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Ints, bounds_of
from bpe_explorer.core.pipeline.finders import Finder, Pattern
from bpe_explorer.core.pipeline.pieces import ORDINARY, Pieces, Spans


class Keep(StrEnum):
    """What becomes of a match. The values are Hugging Face's names."""

    APART = "Isolated"
    NOT = "Removed"
    WITH_PREVIOUS = "MergedWithPrevious"
    WITH_NEXT = "MergedWithNext"
    IN_RUNS = "Contiguous"


_RULES = {
    Keep.APART: "cut around {}",
    Keep.NOT: "cut at {}, which is dropped",
    Keep.WITH_PREVIOUS: "cut after {}",
    Keep.WITH_NEXT: "cut before {}",
    Keep.IN_RUNS: "cut around each run of {}",
}


@dataclass(frozen=True)
class Splitter:
    finder: Finder
    keep: Keep = Keep.APART
    inverted: bool = False  # what the finder passes over counts as the matches

    @property
    def rule(self) -> str:
        if isinstance(self.finder, Pattern) and self.keep is Keep.APART and not self.finder.meaning:
            return f"cut by {self.finder.sought}"
        return _RULES[self.keep].format("all but " * self.inverted + self.finder.sought)

    def apply(self, pieces: Pieces) -> Job[Pieces]:
        matches = yield from self.finder.find(pieces)
        if isinstance(self.finder, Pattern) and self.finder.has_scanner and self.keep is Keep.APART:
            return _with_added(pieces, matches)
        parts, is_match = partition(pieces, matches)
        yield None
        tokens = pieces.tokens[parts.owners]
        is_match ^= self.inverted & (tokens == ORDINARY)
        if self.keep is Keep.NOT:
            return pieces.cut(parts.starts[~is_match], parts.ends[~is_match], tokens[~is_match])
        before, after = is_match[:-1], is_match[1:]
        joins = {
            Keep.APART: False,
            Keep.WITH_PREVIOUS: after & ~before,
            Keep.WITH_NEXT: before & ~after,
            Keep.IN_RUNS: before == after,
        }[self.keep] & (parts.owners[:-1] == parts.owners[1:])
        opens, closes = np.append(True, ~joins)[: len(parts)], np.append(~joins, True)[: len(parts)]
        return pieces.cut(parts.starts[opens], parts.ends[closes], tokens[opens])


def partition(pieces: Pieces, matches: Spans) -> tuple[Spans, Flags]:
    """The matches and the stretches around them, in order, and which of them are the matches."""
    counts = 2 * np.bincount(matches.owners, minlength=len(pieces)) + 1
    bounds = bounds_of(counts)
    places: Ints = 2 * np.arange(len(matches)) + matches.owners + 1
    ends, is_match = np.empty(bounds[-1], np.int64), np.zeros(bounds[-1], np.bool_)
    ends[places - 1], ends[places], ends[bounds[1:] - 1] = matches.starts, matches.ends, pieces.ends
    starts = np.roll(ends, 1)
    starts[bounds[:-1]], is_match[places] = pieces.starts, True
    kept = is_match | (ends > starts)
    return Spans(np.repeat(np.arange(len(pieces)), counts), starts, ends)[kept], is_match[kept]


def _with_added(pieces: Pieces, parts: Spans) -> Pieces:
    """These parts in place of the ordinary pieces, which they cover."""
    added = np.flatnonzero(~pieces.is_ordinary)
    starts, ends, tokens = parts.starts, parts.ends, np.full(len(parts), ORDINARY, np.int32)
    if not len(added):
        return pieces.cut(starts, ends, tokens)
    places = np.searchsorted(starts, pieces.starts[added])
    columns = (starts, pieces.starts), (ends, pieces.ends), (tokens, pieces.tokens)
    return pieces.cut(*(np.insert(new, places, old[added]) for new, old in columns))
