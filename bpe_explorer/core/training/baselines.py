"""The training of the baselines. They keep the commonest words or characters; bytes need no choosing."""

from dataclasses import replace

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed, strides
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.models.baselines import ByteLevel, CharacterLevel, WordLevel
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.alphabet import Alphabet, alphabet_for
from bpe_explorer.core.training.loop_setup import count_symbols, merges_wanted
from bpe_explorer.core.training.result import StopReason, Training, training_without_merges

LONGEST_WORD = 1000  # bytes


def train_words(pieces: PieceCounts, settings: Settings) -> Job[Training]:
    """Make a token of each of the corpus's commonest pieces, until the vocabulary is full."""
    alphabet = Alphabet(settings.model, settings.units, characters="", specials=settings.specials)
    goal = merges_wanted(settings, alphabet)
    eligible = np.flatnonzero((pieces.counts >= settings.min_count) & (pieces.pieces.lengths <= LONGEST_WORD))
    commonest_first = pieces.pieces.take(eligible[np.argsort(-pieces.counts[eligible], kind="stable")])
    words: list[bytes] = []
    for first, stop in strides(commonest_first.bounds):
        if len(words) >= goal:
            break
        words += [word for word in commonest_first.part(first, stop) if utf8.is_valid(word)]
        yield None
    tokenizer = build_word_level(Recipe(settings.pre_tokenizer, alphabet), Packed.of(words[:goal]))
    reason = StopReason.GOAL if len(words) >= goal else StopReason.MIN_COUNT
    return (yield from training_without_merges(tokenizer, pieces, settings, reason))


def build_word_level(recipe: Recipe, words: Packed) -> Tokenizer:
    """Return the tokenizer whose tokens are these words. Their ids follow the alphabet's."""
    vocabulary, lexicon = recipe.alphabet.with_tokens(words)
    assert recipe.alphabet.unknown is not None
    model = WordLevel(lexicon=lexicon, unknown=recipe.alphabet.unknown)
    return Tokenizer.from_recipe(recipe, model, vocabulary)


def train_symbols(pieces: PieceCounts, settings: Settings) -> Job[Training]:
    """Take the alphabet as the whole vocabulary. If it has too many characters, keep the commonest."""
    alphabet = yield from alphabet_for(pieces.pieces, settings.model, settings.units, settings.specials)
    if settings.merges is None and alphabet.characters and len(alphabet) > settings.vocabulary_size:
        room = merges_wanted(settings, replace(alphabet, characters=""))
        counts = yield from count_symbols(pieces, alphabet)
        commonest_first = np.argsort(-counts[alphabet.first_mergeable :], kind="stable")
        kept = sorted(commonest_first[:room].tolist())
        alphabet = replace(alphabet, characters="".join(alphabet.characters[index] for index in kept))
    tokenizer = build_symbol_level(Recipe(settings.pre_tokenizer, alphabet))
    return (yield from training_without_merges(tokenizer, pieces, settings, StopReason.GOAL))


def build_symbol_level(recipe: Recipe) -> Tokenizer:
    """Return the tokenizer that gives each symbol of the alphabet a token: each byte, or each character."""
    speller = recipe.alphabet.speller
    vocabulary, lexicon = recipe.alphabet.with_tokens(Packed.of([]))
    model_class = ByteLevel if speller.by_bytes else CharacterLevel
    model = model_class(lexicon=lexicon, by_bytes=speller.by_bytes, unknown=speller.unknown, speller=speller)
    return Tokenizer.from_recipe(recipe, model, vocabulary)
