"""The stage of the pipeline that cuts pieces of text into smaller pieces, at the matches of a finder.

A finder looks for a fixed string, a kind of character or a pattern. It returns `Spans`: the start and end
of each match, and its *owner*, which is the index of the piece that it is in. Added tokens, such as <s>,
are pieces too, but only the *ordinary* pieces are searched and cut.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Ints, bounds_of
from bpe_explorer.core.pipeline.finders import CharacterClass, Finder, Pattern
from bpe_explorer.core.pipeline.pieces import ORDINARY, Pieces, Spans


class Keep(StrEnum):
    """What becomes of a match. The values are Hugging Face's names.

    >>> from bpe_explorer.core.base.job import finish
    >>> from bpe_explorer.core.base.packed import Packed
    >>> for keep in Keep:
    ...     cut = finish(Splitter(Pattern("-"), keep).apply(Pieces.of(Packed.of([b"a--b"]))))
    ...     print(keep.name, list(Packed.cut_from(cut.data, cut.starts, cut.ends)))
    APART [b'a', b'-', b'-', b'b']
    NOT [b'a', b'b']
    WITH_PREVIOUS [b'a-', b'-', b'b']
    WITH_NEXT [b'a', b'-', b'-b']
    IN_RUNS [b'a', b'--', b'b']
    """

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
    """The stage that cuts the text at the finder's matches."""

    finder: Finder
    keep: Keep = Keep.APART
    inverted: bool = False  # what the finder passes over counts as the matches

    @property
    def rule(self) -> str:
        """What this stage does, in words for the user."""
        sought = self.finder.sought
        if isinstance(self.finder, Pattern) and self.keep is Keep.APART and not self.finder.meaning:
            return f"cut by {sought}"
        if self.inverted:
            sought = f"all but {sought}"
        return _RULES[self.keep].format(sought)

    def apply(self, pieces: Pieces) -> Job[Pieces]:
        """Cut at both edges of every match, and then drop or rejoin parts as `keep` says."""
        if isinstance(self.finder, CharacterClass) and self.keep is Keep.NOT and not self.inverted:
            # This is how whitespace is dropped. A list of every space would take far more memory.
            words = yield from self.finder.find_runs_of_others(pieces)
            return _cut_into(pieces, words)
        matches = yield from self.finder.find(pieces)
        if isinstance(self.finder, Pattern) and self.finder.has_scanner and self.keep is Keep.APART:
            # This is the usual case. Such a pattern leaves nothing between its matches.
            return _cut_into(pieces, matches)
        parts, is_match = partition(pieces, matches)
        yield None
        if self.inverted:
            is_match ^= pieces.is_ordinary[parts.owners]
        parts = self._kept(parts, is_match)
        return pieces.cut(parts.starts, parts.ends, pieces.tokens[parts.owners])

    def _kept(self, parts: Spans, is_match: Flags) -> Spans:
        """Return the parts with the matches among them dropped, or joined to their neighbours."""
        # These two line up each part with the one after it.
        this_matches = is_match[:-1]
        next_matches = is_match[1:]
        match self.keep:
            case Keep.APART:
                return parts
            case Keep.NOT:
                return parts[~is_match]
            case Keep.WITH_PREVIOUS:
                return parts.merged(joins_next=~this_matches & next_matches)
            case Keep.WITH_NEXT:
                return parts.merged(joins_next=this_matches & ~next_matches)
            case Keep.IN_RUNS:
                return parts.merged(joins_next=this_matches == next_matches)


def partition(pieces: Pieces, matches: Spans) -> tuple[Spans, Flags]:
    """Return the matches and the stretches around them, in order, and which of these parts are the matches.

    A piece with n matches has 2n + 1 parts: a stretch, a match, a stretch, and so on. Empty stretches are
    then left out. So with "-" as the match, "a--b" has the parts "a", "-", "-" and "b".
    """
    parts_per_piece = 2 * np.bincount(matches.owners, minlength=len(pieces)) + 1
    bounds = bounds_of(parts_per_piece)
    part_count = bounds[-1]
    first_parts = bounds[:-1]
    last_parts = bounds[1:] - 1
    # Before a match come two parts for each earlier match, the last stretch of each earlier piece, and the
    # stretch that leads up to it.
    match_parts: Ints = 2 * np.arange(len(matches)) + matches.owners + 1

    ends = np.empty(part_count, np.int64)
    ends[match_parts - 1] = matches.starts
    ends[match_parts] = matches.ends
    ends[last_parts] = pieces.ends
    # A part starts where the one before it ends, unless it is the first of its piece.
    starts = np.roll(ends, 1)
    starts[first_parts] = pieces.starts
    owners = np.repeat(np.arange(len(pieces)), parts_per_piece)

    is_match = np.zeros(part_count, np.bool_)
    is_match[match_parts] = True
    is_kept = is_match | (ends > starts)
    return Spans(owners, starts, ends)[is_kept], is_match[is_kept]


def _cut_into(pieces: Pieces, parts: Spans) -> Pieces:
    """Put these parts in place of the ordinary pieces, in which they lie. The added tokens stay."""
    tokens = np.full(len(parts), ORDINARY, np.int32)
    added = np.flatnonzero(~pieces.is_ordinary)
    if not len(added):
        return pieces.cut(parts.starts, parts.ends, tokens)
    places = np.searchsorted(parts.starts, pieces.starts[added])
    return pieces.cut(
        starts=np.insert(parts.starts, places, pieces.starts[added]),
        ends=np.insert(parts.ends, places, pieces.ends[added]),
        tokens=np.insert(tokens, places, pieces.tokens[added]),
    )
