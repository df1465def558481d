"""WordPiece's training: BPE's merge loop, with another choice of pair.

The pair with the best score wins: count(ab) / (count(a) · count(b)). The slow twin of this is
`learn_wordpiece` in `core/reference/plain_other_models.py`.
"""

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.kernels.merge_loop import MergeLoop
from bpe_explorer.core.kernels.score_queue import ScoreQueue
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.wordpiece import NO_LIMIT, WordPiece
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.alphabet import alphabet_for
from bpe_explorer.core.tokens.vocabulary import INSIDE_WORD, TokenKind
from bpe_explorer.core.training.bpe import build_bpe, merged_model
from bpe_explorer.core.training.corpus_stats import CutCorpus
from bpe_explorer.core.training.loop_setup import (
    SpelledPieces,
    count_symbols,
    merges_wanted,
    start_loop,
    why_stopped,
)
from bpe_explorer.core.training.record import MergeRecord
from bpe_explorer.core.training.result import StopReason, Training

_EFFORT_OF_A_MERGE = 200  # where scoring one pair is 1
_FACTS_OF_A_PAIR = 4  # its left id, its right id, its count, and its key in a tie


def train_wordpiece(pieces: PieceCounts, settings: Settings) -> Job[Training]:
    """Learn WordPiece's merges from a corpus's distinct pieces and their counts."""
    alphabet = yield from alphabet_for(pieces.pieces, settings.model, settings.units, settings.specials)
    recipe = Recipe(settings.pre_tokenizer, alphabet)
    record = MergeRecord(merges_wanted(settings, alphabet))
    part_counts, stop = yield from _merge_by_score(pieces, recipe, settings, record)
    tokenizer = build_wordpiece(recipe, record.pairs)
    # WordPiece encodes by longest match, so the corpus's totals are not those that the loop counted.
    history = yield from tokenizer.model.history(pieces)
    return Training(
        tokenizer,
        CutCorpus.of(pieces),
        counts=record.counts,
        totals=history.tokens,
        settings=settings,
        tied=record.tied,
        stop=stop,
        part_counts=part_counts,
    )


def _merge_by_score(
    pieces: PieceCounts, recipe: Recipe, settings: Settings, record: MergeRecord
) -> Job[tuple[Ints, StopReason]]:
    """Fill the record with merges. Return how often each one's two tokens occurred, and why it stopped."""
    alphabet = recipe.alphabet
    goal = record.most_steps
    spelled = SpelledPieces.in_alphabet(pieces.pieces, alphabet.speller)
    loop = yield from start_loop(build_bpe(recipe, record.pairs), pieces, spelled, settings, goal)
    symbol_counts = yield from count_symbols(pieces, alphabet)
    token_counts = np.pad(symbol_counts, (0, goal))
    part_counts = np.zeros((goal, 2), np.int64)
    scores = _Scores(loop, token_counts, settings.min_count)

    left = right = 0  # Before the first merge every pair is new, so any two tokens will do.
    effort = 0
    while record.last_step < goal and loop.room > 0:
        effort += _EFFORT_OF_A_MERGE + scores.update_after(left, right)
        best_pair = scores.queue.best()
        if not best_pair:
            break
        total_before = loop.total
        loop.merge(best_pair, record.next_row())
        record.last_step += 1
        record.set_last_tied(scores.queue.is_tied())

        left, right = record.pair_at(record.last_step)
        new_token = len(alphabet) + record.last_step - 1
        joins = total_before - loop.total
        part_counts[record.last_step - 1] = token_counts[left], token_counts[right]
        token_counts[new_token] = joins
        token_counts[left] -= joins
        token_counts[right] -= joins
        if effort > STRIDE:
            effort = 0
            yield Progress("Merging", record.last_step / goal)

    stop = StopReason.GOAL if record.last_step == goal else why_stopped(loop, settings)
    return part_counts[: record.last_step], stop


def build_wordpiece(recipe: Recipe, pairs: NDArray[np.int32]) -> Tokenizer:
    """Return the WordPiece tokenizer whose tokens these merges made."""
    merging, vocabulary = merged_model(Bpe, recipe.alphabet, pairs)
    assert merging.unknown is not None
    is_sought = vocabulary.kinds == TokenKind.ORDINARY
    # As in BERT, the unknown token's name in a text is that token. But a model over bytes must lose nothing.
    if not merging.by_bytes:
        is_sought |= vocabulary.kinds == TokenKind.UNKNOWN
    prefix = INSIDE_WORD.encode()
    model = WordPiece(
        lexicon=Lexicon(vocabulary.tokens.led_by(prefix, vocabulary.continues_word).only(is_sought)),
        by_bytes=merging.by_bytes,
        unknown=merging.unknown,
        merges=merging.merges,
        prefix=prefix,
        longest_word=NO_LIMIT,
        merging=merging,
    )
    return Tokenizer.from_recipe(recipe, model, vocabulary)


class _Scores:
    """Keeps a queue of the loop's pairs in the order of their scores.

    It reads `token_counts` as they change.
    """

    def __init__(self, loop: MergeLoop, token_counts: Ints, min_count: int) -> None:
        self.queue = ScoreQueue(token_counts.data, min_count)
        self._loop = loop
        self._stale_pairs = np.zeros(0, np.int32)
        self._facts = np.zeros((0, _FACTS_OF_A_PAIR), np.int64)

    def update_after(self, left: int, right: int) -> int:
        """Score the new pairs and those with either token of the last merge. Return how many that was."""
        pair_count = self._loop.pair_count
        if len(self._stale_pairs) < 2 * pair_count:  # a pair may be listed once for each of its tokens
            self._stale_pairs = np.empty(4 * pair_count, np.int32)
            self._facts = np.empty((4 * pair_count, _FACTS_OF_A_PAIR), np.int64)
        count: int = self.queue.list_stale(left, right, pair_count, self._stale_pairs.data)
        stale = self._stale_pairs[:count].data
        self._loop.describe(stale, self._facts.data)
        self.queue.rescore(stale, self._facts.data)
        return count
