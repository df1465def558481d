"""This file cuts out the part of a word around a merge, to show it before and after in a narrow column."""

from typing import NamedTuple

import numpy as np

from bpe_explorer.analysis.step.report import StepReport
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label

_MOST_SYMBOLS_AROUND = 48
# These are in characters.
_LONGEST_LABEL = 24
_ROOM_FOR_ELLIPSES = 2


class Chip(NamedTuple):
    """A token as it is shown, or a sign between tokens, such as the ellipsis where a word is cut short."""

    label: str
    token: int | None = None  # A sign has none.
    is_joined: bool = False  # The merge joins this token to another, or has made it.


ELLIPSIS = Chip("…")


class Excerpt(NamedTuple):
    """The same part of a word, in its tokens before a merge and after it."""

    before: tuple[Chip, ...]
    after: tuple[Chip, ...]
    frequency: int  # how often the corpus has the word


def chip_of(tokenizer: Tokenizer, token: int, is_joined: bool = False) -> Chip:
    return Chip(label(tokenizer.token(token), _LONGEST_LABEL), token, is_joined)


def excerpt_count(report: StepReport) -> int:
    """Return how many distinct words the merge changed. A supermerge changes one phrase."""
    return 1 if report.is_supermerge else len(report.replacement.pieces)


def excerpt_of(report: StepReport, row: int, room: int) -> Excerpt:
    """Return the changed word in this row. `room` is in characters, and each token takes one extra."""
    if report.is_supermerge:
        return _excerpt_of_supermerge(report)
    corpus = report.corpus
    piece = int(report.replacement.pieces[row])
    gap = int(report.replacement.gaps[row])
    piece_first, piece_stop = corpus.bounds[piece : piece + 2].tolist()
    first, _ = corpus.replay.token_around(max(piece_first, gap - _MOST_SYMBOLS_AROUND), report.step)
    _, stop = corpus.replay.token_around(min(piece_stop - 1, gap + _MOST_SYMBOLS_AROUND), report.step)
    old_firsts, old_ids = corpus.replay.tokens_at(report.step - 1, first, stop)
    new_firsts, new_ids = corpus.replay.tokens_at(report.step, first, stop)

    # Each token after the merge was one token before it, or else the two that the merge joined.
    parts = np.split(old_ids, np.searchsorted(old_firsts, new_firsts[1:]))
    old_chips = []
    for ids in parts:
        old_chips.append([chip_of(report.tokenizer, token, len(ids) > 1) for token in ids.tolist()])
    widths = [sum(len(chip.label) + 1 for chip in chips) for chips in old_chips]
    first_joined = int(np.searchsorted(new_firsts, gap)) - 1
    start, end = _widest_run_around(first_joined, widths, room)

    before: list[Chip] = []
    after: list[Chip] = []
    for chips, token in zip(old_chips[start:end], new_ids[start:end].tolist(), strict=True):
        before += chips
        after.append(chip_of(report.tokenizer, token, len(chips) > 1))
    opening = [ELLIPSIS] if start > 0 or first > piece_first else []
    ending = [ELLIPSIS] if end < len(widths) or stop < piece_stop else []
    return Excerpt((*opening, *before, *ending), (*opening, *after, *ending), int(corpus.weights[piece]))


def _excerpt_of_supermerge(report: StepReport) -> Excerpt:
    tokenizer = report.tokenizer
    pair = report.candidates[0]
    before = (chip_of(tokenizer, pair.left, True), chip_of(tokenizer, pair.right, True))
    after = (chip_of(tokenizer, tokenizer.id_made_at(report.step), True),)
    return Excerpt(before, after, report.replacement.places)


def _widest_run_around(centre: int, widths: list[int], room: int) -> tuple[int, int]:
    """Return `start, end` of as many items around the centre as fit in the room. The centre always does."""
    if sum(widths) <= room:
        return 0, len(widths)
    room -= widths[centre] + _ROOM_FOR_ELLIPSES
    start = centre
    end = centre + 1
    while True:
        size = end - start
        if start > 0 and widths[start - 1] <= room:
            start -= 1
            room -= widths[start]
        if end < len(widths) and widths[end] <= room:
            room -= widths[end]
            end += 1
        if end - start == size:
            return start, end
