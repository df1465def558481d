"""What each kind of model saves in a project file, and how its tokenizer is built again from that.

The project itself saves the recipe, which is the pre-tokenizer and the alphabet. A model saves only what it
learned, as flat arrays. Each array becomes a member of the `.bpex` file, and the end of its name gives the
type of its numbers: `.bin` and `.u8` are bytes, and the others are `.i32`, `.i64` and `.f64`.

The arrays of a damaged file may hold anything, so each `load_` function checks them or has them checked.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.packed import Packed, bounds_of
from bpe_explorer.core.models.unigram import Unigram
from bpe_explorer.core.recipe import Recipe
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.training.baselines import LONGEST_WORD, build_symbol_level, build_word_level
from bpe_explorer.core.training.boundless import build_boundless
from bpe_explorer.core.training.bpe import build_bpe
from bpe_explorer.core.training.unigram import build_unigram
from bpe_explorer.core.training.wordpiece import build_wordpiece

Arrays = Mapping[str, NDArray[Any]]  # by the names of their members


# Models with merges.


def save_merges(tokenizer: Tokenizer) -> Arrays:
    return {"merges.i32": tokenizer.merges}


def load_bpe(recipe: Recipe, arrays: Arrays) -> Tokenizer:
    return build_bpe(recipe, _merges_in(arrays))


def load_wordpiece(recipe: Recipe, arrays: Arrays) -> Tokenizer:
    return build_wordpiece(recipe, _merges_in(arrays))


def save_boundless(tokenizer: Tokenizer) -> Arrays:
    return {**save_merges(tokenizer), "merge_crosses.u8": tokenizer.model.merges.crosses}


def load_boundless(recipe: Recipe, arrays: Arrays) -> Tokenizer:
    merges = _merges_in(arrays)
    crosses = arrays["merge_crosses.u8"] != 0
    if len(crosses) != len(merges):
        raise UserError("its history does not fit its merges")
    return build_boundless(recipe, merges, crosses)


def _merges_in(arrays: Arrays) -> NDArray[np.int32]:
    return arrays["merges.i32"].reshape(-1, 2)


# Models with a plain list of tokens.


def save_tokens(tokenizer: Tokenizer) -> Arrays:
    """Return the tokens that follow the alphabet: all their bytes end to end, and the length of each."""
    assert tokenizer.recipe
    tokens = tokenizer.vocabulary.tokens.part(len(tokenizer.recipe.alphabet), len(tokenizer.vocabulary))
    return {"tokens.bin": tokens.data, "token_lengths.i64": tokens.lengths}


def tokens_in(arrays: Arrays) -> Packed:
    """Return the tokens that `save_tokens` saved."""
    data = arrays["tokens.bin"]
    lengths = arrays["token_lengths.i64"]
    if (lengths <= 0).any() or (lengths > LONGEST_WORD).any() or lengths.sum() != len(data):
        raise UserError("its tokens do not match their lengths")
    return Packed(data, bounds_of(lengths))


def load_word_level(recipe: Recipe, arrays: Arrays) -> Tokenizer:
    return build_word_level(recipe, tokens_in(arrays))


def load_symbol_level(recipe: Recipe, arrays: Arrays) -> Tokenizer:
    """Its alphabet is its whole vocabulary, so its saved list of tokens must be empty."""
    if len(tokens_in(arrays)):
        raise UserError("it has tokens that are not in its alphabet")
    return build_symbol_level(recipe)


def save_unigram(tokenizer: Tokenizer) -> Arrays:
    assert isinstance(tokenizer.model, Unigram) and tokenizer.recipe
    scores = tokenizer.model.scores[tokenizer.recipe.alphabet.first_mergeable :]
    return {**save_tokens(tokenizer), "token_scores.f64": scores}


def load_unigram(recipe: Recipe, arrays: Arrays) -> Tokenizer:
    return build_unigram(recipe, tokens_in(arrays), arrays["token_scores.f64"])
