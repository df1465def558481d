"""A tokenizer as it stood at an earlier step, with every id as it is."""

from dataclasses import replace

import numpy as np

from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Flags, Ints
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.core.trace import NEVER


def entry_steps(tokenizer: Tokenizer) -> Ints:
    """When each id gets its token. A gap never does."""
    kinds, model = tokenizer.vocabulary.kinds, tokenizer.model
    entries = tokenizer.first_steps.copy()
    if isinstance(model, Bpe) and model.looks_up:
        entries[: len(model.entry_steps)] = model.entry_steps
        entries[tokenizer.in_alphabet] = 0
    return np.where(kinds == TokenKind.ORDINARY, entries, NEVER * (kinds == TokenKind.GAP))


def tokens_by(tokenizer: Tokenizer, step: int) -> Flags:
    """Which ids have their token by then."""
    return entry_steps(tokenizer) <= step


def at_step(tokenizer: Tokenizer, step: int) -> Tokenizer:
    if step == tokenizer.last_step:
        return tokenizer
    model, present = tokenizer.model, tokens_by(tokenizer, step)
    # A merge of a token that is yet to come cannot fire.
    kept = np.flatnonzero(present[model.merges.pairs[:step]].all(axis=1))
    merges = model.merges.only(kept)
    keys = model.lexicon.keys
    model = replace(model, merges=merges, lexicon=Lexicon(keys.only(present[: len(keys)])))
    vocabulary = replace(tokenizer.vocabulary, kinds=tokenizer.vocabulary.kinds * present)
    return replace(tokenizer, model=model, vocabulary=vocabulary)
