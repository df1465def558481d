"""BoundlessBPE's training. Its twin is `core.plain_rivals.learn_boundless`.

At each step the most frequent pair wins, inside pieces or between whole ones, and a tie goes to the inside.
Two facts let the two kinds be learned apart, and then be dealt together by their counts. A supermerge takes
only whole pieces, so it changes no pair inside one. And a piece is whole before any pair of it can win: until
then it holds a pair that is at least as frequent.
"""

from dataclasses import replace

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE, Job, Progress, quietly
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Ints, bounds_of, strides
from bpe_explorer.core.base.piece_counts import PieceCounter, PieceCounts
from bpe_explorer.core.models.boundless import is_word
from bpe_explorer.core.settings import Settings, Ties
from bpe_explorer.core.training.bpe import Stop, Training, merges_wanted, train
from bpe_explorer.core.training.loop_setup import Stretches, start_loop


def train_boundless(pieces: PieceCounts, settings: Settings) -> Job[Training]:
    if pieces.order is None:
        raise UserError("BoundlessBPE needs text: word counts do not say which words stand together.")
    inner = yield from quietly(train(pieces, settings))
    goal = merges_wanted(settings, inner.recipe.alphabet)
    # A supermerge that is no more frequent than the last merge would come after it, and so too late.
    least = int(inner.counts[-1]) + 1 if 0 < goal == len(inner.counts) else settings.min_count
    outer = yield from _supermerges(inner, replace(settings, min_count=least, ties=Ties.FIRST_SEEN), goal)
    merges = np.column_stack([inner.tokenizer.merges, inner.counts, inner.tied, -np.diff(inner.totals)])
    both = np.concatenate([merges, outer])
    order = np.argsort(-both[:, 2], kind="stable")
    size = len(inner.recipe.alphabet)
    new_ids = np.append(np.arange(size), size + np.argsort(order))
    dealt, crosses = both[order[:goal]], order[:goal] >= len(merges)
    tokenizer = inner.recipe.with_merges(new_ids[dealt[:, :2]].astype(np.int32), crosses)
    return replace(
        inner,
        tokenizer=tokenizer,
        pieces=replace(pieces, order=None),
        counts=dealt[:, 2],
        totals=inner.totals[0] - bounds_of(dealt[:, 4]),
        tied=dealt[:, 3] != 0,
        stop=Stop.GOAL
        if len(dealt) == goal
        else Stop.MIN_COUNT
        if inner.stop is Stop.NO_PAIRS
        else inner.stop,
    )


def _supermerges(inner: Training, settings: Settings, goal: int) -> Job[Ints]:
    """Rows of left, right, count, whether it was tied, and the joins that it made."""
    phrases = yield from _phrases(inner, settings.min_count)
    loop = yield from start_loop(inner.tokenizer, phrases, Stretches.of_ids(phrases.pieces), settings, goal)
    record, steps = np.zeros((goal + 1, 5), np.int64), 0
    record[0, 4] = loop.total
    while steps < goal and (made := loop.run(record[steps + 1 :].data, STRIDE // 2)):
        steps += made
        yield Progress("Joining words", steps / goal)
    record[1:, 4] = -np.diff(record[:, 4])
    return record[1 : steps + 1]


def _phrases(inner: Training, least: int) -> Job[PieceCounts]:
    """The runs of words that are one token each, as their ids, four bytes each."""
    pieces, keys = inner.pieces, inner.tokenizer.forms
    assert pieces.order is not None
    # Training has made each such piece that very token, as equal texts are merged alike.
    wholes = np.where(pieces.counts >= least, keys.find(*pieces.pieces.spans), MISSING)
    found = np.flatnonzero(wholes != MISSING)
    words = pieces.pieces.take(found)
    for first, stop in strides(16 * words.bounds):
        wholes[found[first:stop][~np.fromiter(map(is_word, words.part(first, stop)), np.bool_)]] = MISSING
        yield None
    wholes = np.append(wholes, MISSING).astype(np.int32)  # and one for the gap between two documents
    counter, held = PieceCounter(), wholes[:0]
    for done, (numbers, weight) in enumerate(pieces.order):
        tokens = np.concatenate([held, wholes[numbers]])
        ends = np.flatnonzero(tokens == MISSING)
        edges = np.append(-1, ends)
        starts, held = edges[:-1] + 1, tokens[edges[-1] + 1 :]
        long = ends - starts > 1
        counter.add(tokens.view(np.uint8), 4 * starts[long], 4 * ends[long], np.full(long.sum(), weight))
        yield Progress("Counting phrases", done / len(pieces.order))
    return counter.result()
