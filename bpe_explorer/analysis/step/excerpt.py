"""This file cuts out the part of a word around a merge, to show it before and after in a narrow column."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bpe_explorer.analysis.corpus_replay import CorpusReplay
from bpe_explorer.analysis.step.pair_words import PairWords
from bpe_explorer.analysis.step.report import StepReport
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label
from bpe_explorer.core.trace import PIECE_EDGE

_MOST_SYMBOLS_AROUND = 48
_LONGEST_LABEL = 24  # characters


class Chip(NamedTuple):
    """A token as it is shown, or a sign between tokens, such as the ellipsis where a word is cut short."""

    label: str
    token: int | None = None  # A sign has none.
    is_joined: bool = False  # The merge joins this token to another, or has made it.


ELLIPSIS = Chip("…")


class WordExcerpt(NamedTuple):
    """The same part of a word, in its tokens before a merge and after it."""

    before: tuple[Chip, ...]
    after: tuple[Chip, ...]
    frequency: int  # how often the corpus has the word


class Room(NamedTuple):
    """The width that an excerpt may take, and a way to tell how much of it a chip with some label takes."""

    width: float
    width_of: Callable[[str], float]


def chip_of(tokenizer: Tokenizer, token: int, is_joined: bool = False) -> Chip:
    return Chip(label(tokenizer.token(token), _LONGEST_LABEL), token, is_joined)


def excerpt_count(report: StepReport) -> int:
    """Return how many distinct words the merge changed. A supermerge changes one phrase."""
    return 1 if report.is_supermerge else len(report.replacement.pieces)


def excerpt_of(report: StepReport, row: int, room: Room) -> WordExcerpt:
    """Return the changed word in this row, or as much of it as fits in the room before the merge."""
    if report.is_supermerge:
        return _excerpt_of_supermerge(report)
    corpus = report.corpus
    gap = int(report.replacement.gaps[row])
    first, stop = _symbols_around(corpus, gap, report.step)
    old_firsts, old_ids = corpus.replay.tokens_at(report.step - 1, first, stop)
    new_firsts, new_ids = corpus.replay.tokens_at(report.step, first, stop)

    # Each token after the merge was one token before it, or else the two that the merge joined.
    parts = np.split(old_ids, np.searchsorted(old_firsts, new_firsts[1:]))
    old_chips = []
    for ids in parts:
        old_chips.append([chip_of(report.tokenizer, token, is_joined=len(ids) > 1) for token in ids.tolist()])
    widths = [sum(room.width_of(chip.label) for chip in chips) for chips in old_chips]
    first_joined = int(np.searchsorted(new_firsts, gap)) - 1
    start, end = _widest_run_around(first_joined, first_joined + 1, widths, room)

    before: list[Chip] = []
    after: list[Chip] = []
    for chips, token in zip(old_chips[start:end], new_ids[start:end].tolist(), strict=True):
        before += chips
        after.append(chip_of(report.tokenizer, token, is_joined=len(chips) > 1))
    edges = np.append(new_firsts, stop)
    opening, ending = _ellipses(corpus, edges[start], edges[end])
    frequency = int(corpus.weights[report.replacement.pieces[row]])
    return WordExcerpt((*opening, *before, *ending), (*opening, *after, *ending), frequency)


def chips_around_pair(corpus: CorpusReplay, words: PairWords, row: int, room: Room) -> list[Chip]:
    """Return the tokens of the word in this row, with those of its pair marked as joined."""
    tokenizer = corpus.tokenizer
    if words.gaps is None:
        return [chip_of(tokenizer, token, is_joined=True) for token in (words.left, words.right)]
    gap = int(words.gaps[row])
    first, stop = _symbols_around(corpus, gap, words.step)
    firsts, ids = corpus.replay.tokens_at(words.step, first, stop)
    opens_pair = (ids[:-1] == words.left) & (ids[1:] == words.right)
    is_in_pair = np.append(opens_pair, False) | np.append(False, opens_pair)
    chips = []
    for token, is_joined in zip(ids.tolist(), is_in_pair.tolist(), strict=True):
        chips.append(chip_of(tokenizer, token, is_joined))

    right_token = int(np.searchsorted(firsts, gap))
    widths = [room.width_of(chip.label) for chip in chips]
    start, end = _widest_run_around(right_token - 1, right_token + 1, widths, room)
    edges = np.append(firsts, stop)
    opening, ending = _ellipses(corpus, edges[start], edges[end])
    return [*opening, *chips[start:end], *ending]


def _symbols_around(corpus: CorpusReplay, gap: int, step: int) -> tuple[int, int]:
    """Return `first, stop` of the gap's piece, or of only some whole tokens around the gap if it is long."""
    piece = int(np.searchsorted(corpus.bounds, gap, "right")) - 1
    piece_first, piece_stop = corpus.bounds[piece : piece + 2].tolist()
    first, _ = corpus.replay.token_around(max(piece_first, gap - _MOST_SYMBOLS_AROUND), step)
    _, stop = corpus.replay.token_around(min(piece_stop - 1, gap + _MOST_SYMBOLS_AROUND), step)
    return first, stop


def _ellipses(corpus: CorpusReplay, first: int, stop: int) -> tuple[list[Chip], list[Chip]]:
    """Return what stands before these symbols and after them: an ellipsis where their piece goes on."""
    # The gap after the very last symbol wraps to gap 0, which is the edge of a piece too.
    gap_before, gap_after = corpus.replay.closes.take([first, stop], mode="wrap")
    opening = [] if gap_before == PIECE_EDGE else [ELLIPSIS]
    ending = [] if gap_after == PIECE_EDGE else [ELLIPSIS]
    return opening, ending


def _excerpt_of_supermerge(report: StepReport) -> WordExcerpt:
    tokenizer = report.tokenizer
    pair = report.candidates[0]
    before = (chip_of(tokenizer, pair.left, is_joined=True), chip_of(tokenizer, pair.right, is_joined=True))
    after = (chip_of(tokenizer, tokenizer.id_made_at(report.step), is_joined=True),)
    return WordExcerpt(before, after, report.replacement.places)


def _widest_run_around(start: int, end: int, widths: list[float], room: Room) -> tuple[int, int]:
    """Widen the run of items from `start` to `end` on both sides, for as long as it fits in the room."""

    def fits(start: int, end: int) -> bool:
        width = sum(widths[start:end])
        if start > 0:
            width += room.width_of(ELLIPSIS.label)
        if end < len(widths):
            width += room.width_of(ELLIPSIS.label)
        return width <= room.width

    if fits(0, len(widths)):
        return 0, len(widths)
    while True:
        size = end - start
        if start > 0 and fits(start - 1, end):
            start -= 1
        if end < len(widths) and fits(start, end + 1):
            end += 1
        if end - start == size:
            return start, end
