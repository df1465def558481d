"""How each kind of model is described in the "model" section of Hugging Face's `tokenizer.json`.

Each function gives that section's options. `formats/hugging_face/writing.py` adds the long lists of tokens
and merges to it, and writes the rest of the file.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.models.baselines import CharacterLevel
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.unigram import Unigram
from bpe_explorer.core.models.wordpiece import WordPiece
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.units import Units


@dataclass(frozen=True)
class TokenNames:
    """How the file that is being written spells two things."""

    unknown: str | None  # the unknown token, if there is one
    word_end: str  # the end-of-word marker


@dataclass(frozen=True)
class ModelSection:
    """A model's section of the file, except for its long lists."""

    options: dict[str, Any]  # under Hugging Face's names
    lists_merges: bool = False
    scores: NDArray[np.float64] | None = None  # by id; each token is then listed with its score, not its id


def bpe_section(tokenizer: Tokenizer, names: TokenNames) -> ModelSection:
    """Describe a BPE model. The baselines of single characters or bytes count as BPE with no merges."""
    model = tokenizer.model
    assert isinstance(model, Bpe | CharacterLevel)
    prefix, suffix = tokenizer.details.affixes
    if tokenizer.recipe and tokenizer.recipe.alphabet.units is Units.JOINED_MARKER:
        suffix = names.word_end
    options = {
        "type": "BPE",
        "dropout": None,
        "unk_token": names.unknown,
        "continuing_subword_prefix": prefix or None,
        "end_of_word_suffix": suffix or None,
        "fuse_unk": model.speller.fuses_unknown,
        "byte_fallback": bool(model.speller.byte_ids.max() != MISSING),
        "ignore_merges": model.looks_up,
    }
    return ModelSection(options, lists_merges=True)


def wordpiece_section(tokenizer: Tokenizer, names: TokenNames) -> ModelSection:
    model = tokenizer.model
    assert isinstance(model, WordPiece)
    options = {
        "type": "WordPiece",
        "unk_token": names.unknown,
        "continuing_subword_prefix": model.prefix.decode(),
        "max_input_chars_per_word": model.longest_word,
    }
    return ModelSection(options)


def unigram_section(tokenizer: Tokenizer, names: TokenNames) -> ModelSection:
    model = tokenizer.model
    assert isinstance(model, Unigram)
    if model.single_precision:
        raise UserError(
            "Hugging Face rounds scores otherwise than SentencePiece, so near ties give other ids"
        )
    options = {
        "type": "Unigram",
        "unk_id": model.unknown,
        "byte_fallback": bool(model.byte_ids.max() != MISSING),
    }
    return ModelSection(options, scores=model.scores)


def word_level_section(tokenizer: Tokenizer, names: TokenNames) -> ModelSection:
    return ModelSection({"type": "WordLevel", "unk_token": names.unknown})
