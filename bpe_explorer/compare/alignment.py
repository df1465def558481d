"""An alignment is one text as several rows cut it, with the boundaries on which they disagree.

A row is one way to cut a text, such as a tokenizer. Slow functions return a job, a generator that pauses.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bpe_explorer.compare.rows import CutOrJoin, Row, RowSplit, TokenizerRow, past_a_space, split_by
from bpe_explorer.compare.sheet import BYTES_PER_TOKEN, TOKENS, WAY, Field, Sheet, share
from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.packed import Flags, Ints
from bpe_explorer.core.encoding.offsets import PlacedTokens
from bpe_explorer.core.tokenizer import Tokenizer

_PAIRS_BETWEEN_PAUSES = 1000
_SAMPLED_IDS = 200  # About this many ids are compared, to tell whether two tokenizers are related.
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
    # For each token of each split, whether a related row has an equal token in its place, with another id.
    other_ids: tuple[Flags, ...]
    # Whether two unrelated rows give equal tokens different ids. `other_ids` does not flag those tokens.
    has_unrelated_ids: bool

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
    other_ids, has_unrelated_ids = yield from _find_other_ids(splits)
    return Alignment(
        text, tuple(splits), disputed, offset_of_place[is_disputed], other_ids, has_unrelated_ids
    )


def _find_other_ids(splits: list[RowSplit]) -> Job[tuple[tuple[Flags, ...], bool]]:
    """Flag the tokens that two related rows have in the same place, and spell alike, but give different ids.

    Between unrelated rows that would be nearly every token, so the second result only says if there are any.
    """
    has_unrelated_ids = False
    flags = {split: np.zeros(len(split.tokens), np.bool_) for split in splits}
    for one, other in combinations(splits, 2):
        if not isinstance(one.row, TokenizerRow) or not isinstance(other.row, TokenizerRow):
            continue
        if one.row.tokenizer is other.row.tokenizer or not len(other.tokens):
            continue
        are_related = _are_related(one.row.tokenizer, other.row.tokenizer)
        for start in range(0, len(one.tokens), STRIDE):
            batch = np.arange(start, min(start + STRIDE, len(one.tokens)))
            indices, partners = _in_the_same_place(one.tokens, batch, other.tokens)
            ids = one.tokens.ids[indices]
            other_ids = other.tokens.ids[partners]
            is_marked = yield from _equal_but_for_id(one.row.tokenizer, ids, other.row.tokenizer, other_ids)
            if are_related:
                flags[one][indices[is_marked]] = True
                flags[other][partners[is_marked]] = True
            elif is_marked.any():
                has_unrelated_ids = True
    return tuple(flags.values()), has_unrelated_ids


def _are_related(one: Tokenizer, other: Tokenizer) -> bool:
    """Return whether at least half of the ids that both have stand for the same token in both.

    Single bytes do not count, since tokenizers that have nothing else in common often number those alike.
    """
    shared_count = min(len(one.vocabulary), len(other.vocabulary))
    ids = np.flatnonzero(one.vocabulary.tokens.lengths[:shared_count] > 1)
    sample = ids[:: max(1, len(ids) // _SAMPLED_IDS)].tolist()
    alike = sum(one.token(token).text == other.token(token).text for token in sample)
    return 2 * alike >= len(sample)


def _in_the_same_place(one: PlacedTokens, indices: Ints, other: PlacedTokens) -> tuple[Ints, Ints]:
    """Find the tokens among `indices` that cover the same bytes as a token of `other`.

    Return their indices in `one`, and the indices of their partners in `other`.
    """
    starts = one.starts[indices]
    # Several tokens can start at one offset, as an added space has no text. They are paired in their order.
    earlier_at_start = indices - np.searchsorted(one.starts, starts)
    partners = np.minimum(np.searchsorted(other.starts, starts) + earlier_at_start, len(other) - 1)
    fits = (other.starts[partners] == starts) & (other.ends[partners] == one.ends[indices])
    return indices[fits], partners[fits]


def _equal_but_for_id(one: Tokenizer, ids: Ints, other: Tokenizer, other_ids: Ints) -> Job[Flags]:
    """Return where the lists have two ids for one spelling. Each distinct pair is looked at once."""
    pairs, which = np.unique((ids.astype(np.int64) << 32) + other_ids, return_inverse=True)
    answers = np.zeros(len(pairs), np.bool_)
    for index, pair in enumerate(pairs.tolist()):
        token, other_token = divmod(pair, 1 << 32)
        # A token that a dynamic merge made is in no vocabulary.
        if token != other_token and token < len(one.vocabulary) and other_token < len(other.vocabulary):
            answers[index] = one.token(token).text == other.token(other_token).text
        if index % _PAIRS_BETWEEN_PAUSES == 0:
            yield None
    flags: Flags = answers[which]
    return flags


def _listed(split: RowSplit) -> str:
    """Return a split's tokens as "un|believ|able". A very long list ends in an ellipsis."""
    count = len(split.tokens)
    labels = [split.label(index) for index in range(min(count, _MOST_LISTED_TOKENS))]
    if count > _MOST_LISTED_TOKENS:
        labels.append("…")
    return "|".join(labels)
