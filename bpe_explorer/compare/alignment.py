"""An alignment is one text as several rows cut it, with the boundaries on which they disagree.

A row is one way to cut a text, such as a tokenizer. Slow functions return a job, a generator that pauses.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bpe_explorer.compare.rows import CutOrJoin, Row, RowSplit, past_a_space, split_by
from bpe_explorer.compare.sheet import BYTES_PER_TOKEN, TOKENS, WAY, Field, Sheet, share
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Ints
from bpe_explorer.core.encoding.offsets import PlacedTokens

_MOST_LISTED_TOKENS = 2000  # of each row, in a sheet
_FIELDS = (
    WAY,
    TOKENS,
    BYTES_PER_TOKEN,
    Field("disputed", "Disputed", "How many of this row's boundaries another row does not have", ","),
    Field("split", "Split", "This row's tokens, with | between them"),
)


@dataclass(frozen=True, eq=False)
class Alignment:
    """One text under several rows. A boundary is disputed if some rows have it and others do not."""

    text: bytes
    splits: tuple[RowSplit, ...]  # one for each row
    disputed: tuple[Flags, ...]  # for each token of each split, whether the boundary before it is disputed
    disputes: Ints  # the byte offset of each disputed boundary

    def explain(self, offset: int) -> Job[list[CutOrJoin]]:
        """Say for each row whether it has a boundary at this byte offset, and why or why not."""
        answers = []
        for split in self.splits:
            answer = yield from split.explain(offset)
            answers.append(answer)
        return answers

    def sheet(self) -> Sheet:
        """Return a table with a line for each row: its counts, and its tokens."""
        lines = []
        for split, disputed in zip(self.splits, self.disputed, strict=True):
            count = len(split.tokens)
            bytes_per_token = share(len(self.text), count)
            lines.append((split.row.name, count, bytes_per_token, int(disputed.sum()), _listed(split)))
        return Sheet(_FIELDS, lines)


def align(
    rows: Sequence[Row], text: bytes, specials: bool, earlier: Alignment | None = None
) -> Job[Alignment]:
    """Cut a text under each row, and find the boundaries on which the rows disagree.

    `specials` says whether special tokens are recognised. What `earlier` has cut is not cut again.
    """
    known: dict[Row, PlacedTokens] = {}
    if earlier:
        for split in earlier.splits:
            if split.text == text and split.specials == specials:
                known[split.row] = split.tokens

    splits = []
    for row in rows:
        if row in known:
            split = RowSplit(row, text, specials, known[row])
        else:
            split = yield from split_by(row, text, specials)
        splits.append(split)
    return (yield from _find_disputes(text, splits))


def _find_disputes(text: bytes, splits: list[RowSplit]) -> Job[Alignment]:
    """Let each row vote for its boundaries. A place with some votes, but not all, is disputed.

    A place is a boundary's offset, moved past a space, so that "a| b" and "a |b" vote for the same place.
    """
    place_count = len(text) + 2  # A place can be the end of the text, or one past it.
    votes = np.zeros(place_count, np.int32)
    offset_of_place = np.zeros(place_count, np.int64)
    places_by_row = [past_a_space(text, split.tokens.starts) for split in splits]
    for split, places in zip(splits, places_by_row, strict=True):
        votes[places] += 1  # numpy adds once to each place, however often the row has it.
        offset_of_place[places] = split.tokens.starts
        yield None

    is_disputed = (votes > 0) & (votes < len(splits))
    # The two ends of the text are not boundaries, and nor is the place after a leading space.
    is_disputed[0] = False
    is_disputed[past_a_space(text, np.array([0]))] = False
    is_disputed[len(text) :] = False
    disputed = tuple(is_disputed[places] for places in places_by_row)
    return Alignment(text, tuple(splits), disputed, disputes=offset_of_place[is_disputed])


def _listed(split: RowSplit) -> str:
    """Return a split's tokens as "un|believ|able". A very long list ends in an ellipsis."""
    count = len(split.tokens)
    labels = [split.label(index) for index in range(min(count, _MOST_LISTED_TOKENS))]
    if count > _MOST_LISTED_TOKENS:
        labels.append("…")
    return "|".join(labels)
