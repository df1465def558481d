"""The baselines keep what is commonest: words, or characters. Bytes need no choosing."""

from dataclasses import replace

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.base.packed import Packed, strides
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.alphabet import Alphabet, Units, alphabet_for
from bpe_explorer.core.training.bpe import Stop, Training, merges_wanted
from bpe_explorer.core.training.loop_setup import count_symbols

LONGEST_WORD = 1000  # bytes


def train_words(pieces: PieceCounts, settings: Settings) -> Job[Training]:
    alphabet = Alphabet(Units.CHARACTERS, "", settings.specials, settings.model)
    goal, words = merges_wanted(settings, alphabet), list[bytes]()
    fit = np.flatnonzero((pieces.counts >= settings.min_count) & (pieces.pieces.lengths <= LONGEST_WORD))
    commonest = pieces.pieces.take(fit[np.argsort(-pieces.counts[fit], kind="stable")])
    for first, stop in strides(commonest.bounds):
        if len(words) < goal:
            words += filter(utf8.is_valid, commonest.part(first, stop))
            yield None
    tokenizer = Recipe(settings.pre_tokenizer, alphabet).with_tokens(Packed.of(words[:goal]))
    ending = Stop.GOAL if len(words) >= goal else Stop.MIN_COUNT
    return (yield from without_merges(tokenizer, pieces, settings, ending))


def train_symbols(pieces: PieceCounts, settings: Settings) -> Job[Training]:
    alphabet = yield from alphabet_for(pieces.pieces, settings.units, settings.specials, settings.model)
    if settings.merges is None and alphabet.characters and len(alphabet) > settings.vocabulary_size:
        room = merges_wanted(settings, replace(alphabet, characters=""))
        counts = (yield from count_symbols(pieces, alphabet))[alphabet.first_mergeable :]
        kept = np.sort(np.argsort(-counts, kind="stable")[:room]).tolist()
        alphabet = replace(alphabet, characters="".join(alphabet.characters[at] for at in kept))
    tokenizer = Recipe(settings.pre_tokenizer, alphabet).with_tokens(Packed.of([]))
    return (yield from without_merges(tokenizer, pieces, settings, Stop.GOAL))


def without_merges(
    tokenizer: Tokenizer, pieces: PieceCounts, settings: Settings, stop: Stop
) -> Job[Training]:
    """The record of a model that has only step 0."""
    total = unknown = 0
    for first, end in strides(pieces.pieces.bounds):
        yield Progress("Counting tokens", first / len(pieces.counts))
        outcome = yield from tokenizer.model.run(pieces.pieces.part(first, end))
        weights = np.repeat(pieces.counts[first:end], np.diff(outcome.bounds))
        total += int(weights.sum())
        unknown += int(weights[tokenizer.model.is_unknown(outcome.replay.symbols)].sum())
    assert tokenizer.recipe
    none = np.zeros(0, np.int64)
    surveyed = tokenizer, pieces, none, np.array([total]), pieces.total_bytes
    return Training(*surveyed, tokenizer.recipe, settings, none != 0, stop, unknown=unknown)
