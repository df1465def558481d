"""Builds the tokenizers that are trained here, from what their training learned."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Flags, Packed
from bpe_explorer.core.models.baselines import ByteLevel, CharacterLevel, WordLevel
from bpe_explorer.core.models.boundless import Boundless
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.models.unigram import UNKNOWN_PENALTY, Unigram
from bpe_explorer.core.models.wordpiece import NO_LIMIT, WordPiece
from bpe_explorer.core.pipeline.pre_tokenizer import PreTokenizer
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.alphabet import Alphabet
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.core.tokens.vocabulary import INSIDE_WORD, TokenKind, Vocabulary

# Hugging Face looks for a reserved token's name in the text too. With this score it never chooses one.
_RESERVED_SCORE = -1000.0


@dataclass(frozen=True)
class Recipe:
    """All there is to such a tokenizer, but what it learned."""

    pre_tokenizer: PreTokenizer
    alphabet: Alphabet

    @property
    def model(self) -> ModelKind:
        return self.alphabet.model

    def with_merges(self, pairs: NDArray[np.int32], crosses: Flags | None = None) -> Tokenizer:
        """Each merge makes the next free id. `crosses` marks the supermerges."""
        vocabulary, speller = self.alphabet.vocabulary.extended_by(pairs), self.alphabet.speller
        merges = MergeList.of(pairs, len(self.alphabet) + np.arange(len(pairs)), crosses=crosses)
        shared: dict[str, Any] = {"by_bytes": speller.by_bytes, "unknown": speller.unknown, "merges": merges}
        kind = Boundless if self.model is ModelKind.BOUNDLESS else Bpe
        merging = kind(lexicon=Lexicon(vocabulary.tokens), speller=speller, **shared)
        if self.model is not ModelKind.WORDPIECE:
            return self._with(merging, vocabulary)
        prefix = INSIDE_WORD.encode()
        # As in BERT, the unknown token's name in a text is that token; but bytes must lose nothing.
        is_sought = (vocabulary.kinds == TokenKind.ORDINARY) | (
            (vocabulary.kinds == TokenKind.UNKNOWN) & (not speller.by_bytes)
        )
        keys = vocabulary.tokens.led_by(prefix, vocabulary.continues_word).only(is_sought)
        model = WordPiece(
            lexicon=Lexicon(keys), prefix=prefix, longest_word=NO_LIMIT, merging=merging, **shared
        )
        return self._with(model, vocabulary)

    def with_tokens(self, tokens: Packed, scores: NDArray[np.float64] | None = None) -> Tokenizer:
        """They follow the alphabet. Unigram has a score for each symbol, and then for each of them."""
        alphabet, speller = self.alphabet, self.alphabet.speller
        kinds = np.pad(alphabet.vocabulary.kinds, (0, len(tokens)), constant_values=TokenKind.ORDINARY)
        vocabulary = Vocabulary.of(Packed.joined([alphabet.vocabulary.tokens, tokens]), kinds)
        lexicon = Lexicon(vocabulary.tokens.only(kinds == TokenKind.ORDINARY))
        shared: dict[str, Any] = {
            "lexicon": lexicon,
            "by_bytes": speller.by_bytes,
            "unknown": speller.unknown,
        }
        if self.model is ModelKind.WORD:
            return self._with(WordLevel(**shared), vocabulary)
        if self.model is not ModelKind.UNIGRAM:
            return self._with(
                (ByteLevel if speller.by_bytes else CharacterLevel)(speller=speller, **shared), vocabulary
            )
        if (
            scores is None
            or len(scores) != len(kinds) - alphabet.first_mergeable
            or not np.isfinite(scores).all()
        ):
            raise UserError("Its scores do not fit its tokens.")
        scores = np.pad(scores, (alphabet.first_mergeable, 0), constant_values=_RESERVED_SCORE)
        lowest = float(scores.min()) - UNKNOWN_PENALTY
        model = Unigram(scores=scores, unknown_score=lowest, byte_ids=speller.byte_ids, **shared)
        return self._with(model, vocabulary)

    def _with(self, model: Model, vocabulary: Vocabulary) -> Tokenizer:
        return Tokenizer(self.pre_tokenizer.pipeline, model, vocabulary, recipe=self)
