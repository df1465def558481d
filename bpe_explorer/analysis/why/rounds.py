"""Replays a word as a textbook prints it: a row of tokens for each step at which a merge fires in it.

    start    r   a   m       On each row, a pair's *rank* is the step of the merge that would join it.
               2   1         The lowest rank goes first. Here a + m wins, and r + a loses its "a".
    step 1   r   am

The rows are read from the word's trace, so nothing is encoded again.
"""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from bpe_explorer.analysis.why.explanation import WordExplanation
from bpe_explorer.core.trace import PIECE_EDGE


class Outcome(Enum):
    """What becomes of a pair on the way to the next row."""

    WINS = auto()  # its merge fires
    LOSES = auto()  # it has a merge, but the winner takes one of its tokens
    WAITS = auto()  # it has a merge, and is still there on the next row
    NO_MERGE = auto()
    CUT = auto()  # its tokens are in different pieces


@dataclass(frozen=True)
class RankedPair:
    """Two neighbours on a row. They meet at `gap`, which is the first symbol of the right one."""

    gap: int
    rank: int | None
    outcome: Outcome


@dataclass(frozen=True)
class Round:
    """A word's tokens just after a step. Token i is the symbols from `edges[i]` to `edges[i + 1]`."""

    step: int
    tokens: tuple[int, ...]
    edges: tuple[int, ...]


def rounds_of(word: WordExplanation, last_step: int) -> list[Round]:
    """Return a round for each step up to `last_step` that changes the word. Step 0 is not among them."""
    steps = sorted({join.step for join in word.joins if join.step <= last_step})
    return [round_at(word, step) for step in steps]


def round_at(word: WordExplanation, step: int) -> Round:
    firsts, ids = word.trace.tokens_at(step, word.first, word.stop)
    return Round(step, tuple(ids.tolist()), (*firsts.tolist(), word.stop))


def ranked_pairs(word: WordExplanation, row: Round, next_row: Round | None) -> list[RankedPair]:
    """Return each pair of neighbours on a row, with its rank and what becomes of it."""
    trace = word.trace
    next_edges = set((next_row or row).edges)
    pairs = []
    for index, (left, right) in enumerate(pairwise(row.tokens)):
        start, gap, stop = row.edges[index : index + 3]
        rank = _rank_of(word, gap, left, right)
        if rank is None:
            outcome = Outcome.CUT if _is_between_pieces(word, gap) else Outcome.NO_MERGE
        elif gap not in next_edges and trace.step_fired_at(gap) == rank:
            outcome = Outcome.WINS
        elif next_edges.issuperset((start, gap, stop)):
            outcome = Outcome.WAITS
        else:
            outcome = Outcome.LOSES
        pairs.append(RankedPair(gap, rank, outcome))
    return pairs


def _rank_of(word: WordExplanation, gap: int, left: int, right: int) -> int | None:
    """Return the step of the merge that may join these two tokens at this gap, if there is one."""
    tokenizer = word.tokenizer
    if not _is_between_pieces(word, gap):
        return tokenizer.step_that_joins(left, right)
    # Only BoundlessBPE's supermerges cross from one piece into the next.
    if word.trace.closes[gap] != PIECE_EDGE:
        step = word.trace.step_fired_at(gap)
        if tokenizer.merges[step - 1].tolist() == [left, right]:
            return step
    return None


def _is_between_pieces(word: WordExplanation, gap: int) -> bool:
    trace = word.trace
    if trace.closes[gap] == PIECE_EDGE:
        return True
    if not word.tokenizer.model.second_pass:
        return False
    # A supermerge closes the gap between two pieces, so `closes` no longer shows that it was one.
    before, after = trace.places[gap - 1 : gap + 1, 0].tolist()
    return trace.pieces.index_at(before) != trace.pieces.index_at(after)
