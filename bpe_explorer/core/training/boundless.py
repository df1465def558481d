"""BoundlessBPE's training. Its slow twin is `learn_boundless` in `core/reference/plain_other_models.py`.

At each step the most frequent pair wins, inside pieces or between whole ones, and a tie goes to the inside.
A merge between whole pieces is a supermerge.

Two facts let the two kinds be learned apart, and then be sorted into one list by their counts. A supermerge
takes only whole pieces, so it changes no pair inside one. And a piece is whole before any pair of pieces with
it can win, as until then it holds a pair that is at least as frequent.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Flags, bounds_of, strides
from bpe_explorer.core.base.piece_counts import PieceCounter, PieceCounts
from bpe_explorer.core.models.boundless import Boundless, is_word
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.settings import Settings, Ties
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.training.bpe import merged_model, train_bpe
from bpe_explorer.core.training.corpus_stats import CutCorpus
from bpe_explorer.core.training.loop_setup import ID_BYTES, SpelledPieces, merges_wanted, start_loop
from bpe_explorer.core.training.record import MergeRecord
from bpe_explorer.core.training.result import StopReason, Training

_SLOWER_THAN_A_KERNEL = 16  # `is_word` runs in Python, so it gets through fewer bytes between two pauses


def train_boundless(pieces: PieceCounts, settings: Settings) -> Job[Training]:
    """Learn the merges inside pieces and the supermerges between them, and keep the most frequent of both."""
    if pieces.order is None:
        raise UserError("BoundlessBPE needs text: word counts do not say which words stand together.")
    inner = yield from train_bpe(pieces, settings)
    goal = merges_wanted(settings, inner.recipe.alphabet)
    least_count = settings.min_count
    if goal > 0 and inner.tokenizer.last_step == goal:
        # A supermerge that is no more frequent than the last merge would come after it, and so too late.
        least_count = int(inner.counts[-1]) + 1
    outer = yield from _supermerges(
        inner, replace(settings, min_count=least_count, ties=Ties.FIRST_SEEN), goal
    )

    # The two lists stand end to end here, the inner one first, so a stable sort gives ties to the inside.
    pairs = np.concatenate([inner.tokenizer.merges, outer.pairs])
    counts = np.concatenate([inner.counts, outer.counts])
    tied = np.concatenate([inner.tied, outer.tied])
    joins = -np.concatenate([np.diff(inner.totals), np.diff(outer.totals)])
    order = np.argsort(-counts, kind="stable")
    kept = order[:goal]
    # Each merge makes the next id, so sorting the merges also renumbers their tokens.
    alphabet_size = len(inner.recipe.alphabet)
    new_ids = np.append(np.arange(alphabet_size), alphabet_size + np.argsort(order))
    is_supermerge = kept >= inner.tokenizer.last_step
    tokenizer = build_boundless(inner.recipe, new_ids[pairs[kept]].astype(np.int32), is_supermerge)

    if len(kept) == goal:
        stop = StopReason.GOAL
    elif inner.stop is StopReason.NO_PAIRS:
        stop = StopReason.MIN_COUNT  # pairs of whole pieces are left, but they are too rare
    else:
        stop = inner.stop
    cut = CutCorpus.of(replace(pieces, order=None))
    totals = inner.totals[0] - bounds_of(joins[kept])
    return Training(tokenizer, cut, counts[kept], totals, settings, tied[kept], stop)


def build_boundless(recipe: Recipe, pairs: NDArray[np.int32], crosses: Flags) -> Tokenizer:
    """Return the tokenizer with these merges, of which `crosses` marks the supermerges."""
    model, vocabulary = merged_model(Boundless, recipe.alphabet, pairs, crosses)
    return Tokenizer.from_recipe(recipe, model, vocabulary)


def _supermerges(inner: Training, settings: Settings, goal: int) -> Job[MergeRecord]:
    """Run the merge loop again, with whole words as its symbols and runs of them as its pieces."""
    phrases = yield from _count_phrases(inner, settings.min_count)
    spelled = SpelledPieces.of_ids(phrases.pieces)
    loop = yield from start_loop(inner.tokenizer, phrases, spelled, settings, goal)
    record = MergeRecord(goal, first_total=loop.total)
    while record.last_step < goal:
        made = loop.run(record.next_rows(goal), STRIDE // 2)
        if made == 0:
            break
        record.last_step += made
        yield Progress("Joining words", record.last_step / goal)
    return record


def _count_phrases(inner: Training, least_count: int) -> Job[PieceCounts]:
    """Count the corpus's runs of two or more words that are one token each. A run's bytes are those ids."""
    batches = inner.pieces.order
    assert batches is not None
    token_of_piece = yield from _whole_word_tokens(inner, least_count)
    # The end of a document is piece -1 in the batches, and this makes it end a run.
    token_of_piece = np.append(token_of_piece, MISSING).astype(np.int32)
    counter = PieceCounter()
    unfinished = np.zeros(0, np.int32)  # the run with which the last batch ended
    for done, (piece_numbers, weight) in enumerate(batches):
        tokens = np.concatenate([unfinished, token_of_piece[piece_numbers]])
        ends = np.flatnonzero(tokens == MISSING)
        after_each_end = np.append(0, ends + 1)
        starts = after_each_end[:-1]
        unfinished = tokens[after_each_end[-1] :]
        has_a_pair = ends - starts > 1
        weights = np.full(has_a_pair.sum(), weight)
        counter.add(
            tokens.view(np.uint8), ID_BYTES * starts[has_a_pair], ID_BYTES * ends[has_a_pair], weights
        )
        yield Progress("Counting phrases", done / len(batches))
    return counter.result()


def _whole_word_tokens(inner: Training, least_count: int) -> Job[NDArray[np.int32]]:
    """Return each distinct piece's token, or MISSING if the piece cannot take part in a supermerge."""
    pieces = inner.pieces
    # If a piece's text is a token, training has made the piece that token, as equal texts are merged alike.
    tokens = inner.tokenizer.forms.find(*pieces.pieces.spans)
    tokens[pieces.counts < least_count] = MISSING
    candidates = np.flatnonzero(tokens != MISSING)
    texts = pieces.pieces.take(candidates)
    for first, stop in strides(_SLOWER_THAN_A_KERNEL * texts.bounds):
        are_words = np.array([is_word(text) for text in texts.part(first, stop)], np.bool_)
        tokens[candidates[first:stop][~are_words]] = MISSING
        yield None
    return tokens
