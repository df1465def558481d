"""WordPiece's training: BPE's merge loop, with another choice of pair."""

import numpy as np

from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.kernels.score_queue import ScoreQueue
from bpe_explorer.core.models.wordpiece import WordPiece
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.alphabet import alphabet_for
from bpe_explorer.core.training.bpe import Stop, Training, merges_wanted, why_stopped
from bpe_explorer.core.training.loop_setup import Stretches, count_symbols, start_loop

_EFFORT_OF_A_MERGE = 200  # as against scoring one pair


def train_wordpiece(pieces: PieceCounts, settings: Settings) -> Job[Training]:
    alphabet = yield from alphabet_for(pieces.pieces, settings.units, settings.specials, settings.model)
    recipe, goal = Recipe(settings.pre_tokenizer, alphabet), merges_wanted(settings, alphabet)
    start, stretches = (
        recipe.with_merges(np.zeros((0, 2), np.int32)),
        Stretches.spelled(pieces.pieces, alphabet.speller),
    )
    loop = yield from start_loop(start, pieces, stretches, settings, goal)
    token_counts = np.pad((yield from count_symbols(pieces, alphabet)), (0, goal))
    queue = ScoreQueue(token_counts.data, settings.min_count)
    record, part_counts = np.zeros((goal, 5), np.int64), np.zeros((goal, 2), np.int64)
    stale, facts = np.zeros(0, np.int32), np.zeros((0, 4), np.int64)
    left = right = steps = effort = 0
    while steps < goal and loop.room > 0:
        if len(stale) < 2 * loop.pair_count:
            stale, facts = (
                np.empty(4 * loop.pair_count, np.int32),
                np.empty((4 * loop.pair_count, 4), np.int64),
            )
        listed = stale[: queue.list_stale(left, right, loop.pair_count, stale.data)].data
        loop.describe(listed, facts.data)
        queue.rescore(listed, facts.data)
        if not (pair := queue.best()):
            break
        before, row = loop.total, record[steps]
        loop.merge(pair, row.data)
        left, right, row[3] = int(row[0]), int(row[1]), queue.is_tied()
        part_counts[steps] = token_counts[left], token_counts[right]
        token_counts[len(alphabet) + steps] = joins = before - loop.total
        token_counts[left] -= joins
        token_counts[right] -= joins
        steps += 1
        if (effort := effort + _EFFORT_OF_A_MERGE + len(listed)) > STRIDE:
            effort = 0
            yield Progress("Merging", steps / goal)
    stop, merged = Stop.GOAL if steps == goal else why_stopped(loop, settings), record[:steps]
    del loop
    tokenizer = recipe.with_merges(merged[:, :2].astype(np.int32))
    assert isinstance(tokenizer.model, WordPiece)
    totals, _ = yield from tokenizer.model.history(pieces)
    surveyed = tokenizer, pieces, merged[:, 2], totals, pieces.total_bytes
    return Training(*surveyed, recipe, settings, merged[:, 3] != 0, stop, part_counts=part_counts[:steps])
