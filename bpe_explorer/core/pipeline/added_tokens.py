"""Added tokens, such as <|endoftext|>, and the stage of the pipeline that finds them in a text.

An added token is found as it is, before the text is cut into pieces (roughly words). It becomes a piece of
its own that already has its id, and that no later stage and no merge touches.
"""

from dataclasses import dataclass

import numpy as np
import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Flags, Ints, owners_of
from bpe_explorer.core.pipeline.finders import WHITESPACE, find_strings
from bpe_explorer.core.pipeline.pieces import Pieces, Spans
from bpe_explorer.core.pipeline.splitters import partition

_WORD_CHARACTER = regex.compile(r"\w")


@dataclass(frozen=True)
class AddedToken:
    """A token that is taken whole wherever its content occurs. The options have Hugging Face's names."""

    id: int
    content: str
    special: bool = True  # the user may have it read as plain text
    normalized: bool = False  # it is looked for after the normalisers
    single_word: bool = False  # it does not match inside a word
    lstrip: bool = False  # it swallows the whitespace before it
    rstrip: bool = False  # it swallows the whitespace after it


@dataclass(frozen=True, eq=False)
class TakeAdded:
    """The stage that makes each occurrence of these tokens a piece of its own."""

    tokens: tuple[AddedToken, ...]
    lexicon: Lexicon  # key i is what `tokens[i]` looks like at this stage
    takes_specials: bool  # if not, the special ones among the tokens are read as plain text

    rule = "added tokens are taken whole"

    def apply(self, pieces: Pieces) -> Job[Pieces]:
        """Find the tokens, drop the matches that do not count, and cut the text around the others."""
        # All are looked for, as a special token that is read as text still hides the tokens that it overlaps.
        matches, token_indices = find_strings(self.lexicon, pieces.data, pieces.ordinary)
        yield None
        if not len(matches):
            return pieces

        # There may be thousands of tokens and millions of matches, so options are read only once for each
        # token that was met. Match i is of the token `met[which[i]]`.
        distinct_indices, which = np.unique(token_indices, return_inverse=True)
        met = [self.tokens[index] for index in distinct_indices.tolist()]

        is_taken = np.array([self.takes_specials or not token.special for token in met])[which]
        must_stand_alone = np.array([token.single_word for token in met])[which]
        for match in np.flatnonzero(is_taken & must_stand_alone).tolist():
            is_taken[match] = _stands_alone(pieces, matches, match)
        matches = matches[is_taken]
        which = which[is_taken]
        if not len(matches):
            return pieces

        strips_left = np.array([token.lstrip for token in met])[which]
        strips_right = np.array([token.rstrip for token in met])[which]
        if strips_left.any() or strips_right.any():
            blanks = yield from WHITESPACE.find(pieces)
            matches = _widened(matches, blanks, strips_left=strips_left, strips_right=strips_right)

        parts, is_match = partition(pieces, matches)
        ids = pieces.tokens[parts.owners]
        ids[is_match] = np.array([token.id for token in met], np.int32)[which]
        return pieces.cut(parts.starts, parts.ends, ids)


def _stands_alone(pieces: Pieces, matches: Spans, match: int) -> bool:
    """Return whether the match at this index has no word character next to it, within its piece."""
    owner = matches.owners[match]
    start = matches.starts[match]
    end = matches.ends[match]
    bytes_before = pieces.data[max(pieces.starts[owner], start - utf8.LONGEST_CHARACTER) : start]
    bytes_after = pieces.data[end : min(pieces.ends[owner], end + utf8.LONGEST_CHARACTER)]
    character_before = utf8.to_text(bytes_before)[-1:]
    character_after = utf8.to_text(bytes_after)[:1]
    return not _WORD_CHARACTER.search(character_before + character_after)


def _widened(matches: Spans, blanks: Spans, *, strips_left: Flags, strips_right: Flags) -> Spans:
    """Widen the chosen matches over the whitespace beside them. `blanks` has each whitespace character.

    Matches never come to overlap: whitespace that two of them want goes to the earlier one.
    """
    if not len(blanks):
        return matches
    runs = blanks.merged(joins_next=blanks.ends[:-1] == blanks.starts[1:])

    def run_at(offsets: Ints) -> tuple[Ints, Flags]:
        """Return the run at one offset for each match, and whether there is a run there, in its piece."""
        run = owners_of(offsets, runs.starts)
        is_in_run = (run >= 0) & (offsets < runs.ends[run]) & (runs.owners[run] == matches.owners)
        return run, is_in_run

    run_after, has_run_after = run_at(matches.ends)
    ends = np.where(strips_right & has_run_after, runs.ends[run_after], matches.ends)
    ends[:-1] = np.minimum(ends[:-1], matches.starts[1:])

    run_before, has_run_before = run_at(matches.starts - 1)
    starts = np.where(strips_left & has_run_before, runs.starts[run_before], matches.starts)
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    return Spans(matches.owners, starts, ends)
