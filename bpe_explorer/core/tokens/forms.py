"""A token's form is what it spells, markers and all. Unlike its id, that is the same in every tokenizer.

Joining two tokens joins their forms, so a merge can be named apart from any list: as a rule.
"""

from typing import NamedTuple

import numpy as np

from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.tokens.vocabulary import Token, Vocabulary

# No text holds these. A start is marked only in a vocabulary that tells the tokens inside a word apart.
WORD_START, WORD_END = b"\xff\0\xfe", b"\xff\0\xff"


class Rule(NamedTuple):
    left: bytes
    right: bytes

    @property
    def result(self) -> bytes:
        return self.left + self.right

    @property
    def is_within_a_word(self) -> bool:
        return not self.left.endswith(WORD_END) and not self.right.startswith(WORD_START)


def forms_of(vocabulary: Vocabulary) -> Packed:
    tokens, ends = vocabulary.tokens, vocabulary.ends_word
    starts = ~vocabulary.continues_word & vocabulary.continues_word.any()
    if not (starts | ends).any():
        return tokens
    count = len(tokens)
    parts = Packed.joined([tokens, Packed.of([b"", WORD_START, WORD_END])])
    triples = parts.take(np.column_stack([count + starts, np.arange(count), count + 2 * ends]).ravel())
    return Packed(triples.data, triples.bounds[::3].copy())


def token_for(form: bytes) -> Token:
    """To show a form, which has no id."""
    return Token(-1, form.removeprefix(WORD_START).removesuffix(WORD_END), form.endswith(WORD_END))
