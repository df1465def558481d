"""One text under several rows, and the boundaries on which they disagree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bpe_explorer.analysis.sentence import Sentence
from bpe_explorer.compare.rows import Row, RowSplit, past_a_space, split_by
from bpe_explorer.compare.sheet import BYTES_PER_TOKEN, TOKENS, WAY, Field, Sheet, share
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Ints

_MOST_LISTED = 2000  # tokens of each row, in a sheet
_FIELDS = (
    WAY,
    TOKENS,
    BYTES_PER_TOKEN,
    Field("disputed", "Disputed", "Its boundaries that some other row does not have", ","),
    Field("split", "Split", "Its tokens, with | between"),
)


@dataclass(frozen=True, eq=False)
class Alignment:
    text: bytes
    splits: tuple[RowSplit, ...]
    disputed: tuple[Flags, ...]  # for each token of each split: some other row has no boundary before it
    disputes: Ints  # an offset for each such place

    def explain(self, offset: int) -> Job[list[tuple[bool, Sentence]]]:
        answers = []
        for split in self.splits:
            answers.append((yield from split.explain(offset)))
        return answers

    def sheet(self) -> Sheet:
        lines = []
        for split, disputed in zip(self.splits, self.disputed, strict=True):
            count = len(split.tokens)
            listed = "|".join(map(split.label, range(min(count, _MOST_LISTED)))) + "|…" * (
                count > _MOST_LISTED
            )
            lines.append((split.row.name, count, share(len(self.text), count), int(disputed.sum()), listed))
        return Sheet(_FIELDS, lines)


def align(
    rows: Sequence[Row], text: bytes, specials: bool, earlier: Alignment | None = None
) -> Job[Alignment]:
    """What `earlier` has of the same text is not cut again."""
    known = {
        each.row: each.tokens
        for each in (earlier.splits if earlier else ())
        if (each.text, each.specials) == (text, specials)
    }
    splits = []
    for row in rows:
        splits.append(
            RowSplit(row, text, specials, known[row])
            if row in known
            else (yield from split_by(row, text, specials))
        )
    places = [past_a_space(text, split.tokens.starts) for split in splits]
    votes, offsets = np.zeros(len(text) + 2, np.int32), np.zeros(len(text) + 2, np.int64)
    for split, own in zip(splits, places, strict=True):
        votes[own] += 1  # once for each row, however often it has the place
        offsets[own] = split.tokens.starts
        yield None
    is_disputed = (votes > 0) & (votes < len(splits))
    is_disputed[past_a_space(text, np.zeros(1, np.int64))] = is_disputed[0] = is_disputed[len(text) :] = False
    return Alignment(text, tuple(splits), tuple(is_disputed[own] for own in places), offsets[is_disputed])
