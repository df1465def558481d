"""The recipe of a tokenizer that was trained here: all there is to it, except what training learned."""

from dataclasses import dataclass

from bpe_explorer.core.pipeline.pre_tokenizer import PreTokenizer
from bpe_explorer.core.tokens.alphabet import Alphabet
from bpe_explorer.core.tokens.model_kind import ModelKind


@dataclass(frozen=True)
class Recipe:
    """A project saves this and what was learned, and builds the tokenizer again from the two.

    Each model's trainer in `core/training/` has the function that does so, such as `build_bpe`.
    """

    pre_tokenizer: PreTokenizer  # cuts a text into pieces
    alphabet: Alphabet  # the tokens of step 0

    @property
    def model(self) -> ModelKind:
        return self.alphabet.model
