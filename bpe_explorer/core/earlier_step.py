"""A tokenizer as it stood after only some of its merges. Every token that exists by then keeps its id."""

from dataclasses import replace

import numpy as np

from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Flags, Ints
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.core.trace import NEVER


def entry_steps(tokenizer: Tokenizer) -> Ints:
    """Return the step at which each id gets its token. It is NEVER for an id that no token has."""
    model = tokenizer.model
    kinds = tokenizer.vocabulary.kinds
    steps = tokenizer.first_steps.copy()
    if model.looks_up:  # then a token that no merge makes is still used, and so has a step of its own
        steps[: len(model.entry_steps)] = model.entry_steps
        steps[tokenizer.in_alphabet] = 0
    steps[kinds != TokenKind.ORDINARY] = 0
    steps[kinds == TokenKind.GAP] = NEVER
    return steps


def tokens_existing_at(tokenizer: Tokenizer, step: int) -> Flags:
    """Return, for each id, whether it has its token by this step."""
    return entry_steps(tokenizer) <= step


def at_step(tokenizer: Tokenizer, step: int) -> Tokenizer:
    """Return the tokenizer with only its first `step` merges. The ids of later tokens become gaps."""
    if step == tokenizer.last_step:
        return tokenizer
    model = tokenizer.model
    exists = tokens_existing_at(tokenizer, step)
    # A file may list a merge before the one that makes its parts. Such a merge cannot fire yet.
    can_fire = exists[model.merges.pairs[:step]].all(axis=1)
    keys = model.lexicon.keys
    model = replace(
        model,
        merges=model.merges.only(np.flatnonzero(can_fire)),
        lexicon=Lexicon(keys.only(exists[: len(keys)])),
    )
    kinds = tokenizer.vocabulary.kinds.copy()
    kinds[~exists] = TokenKind.GAP
    return replace(tokenizer, model=model, vocabulary=replace(tokenizer.vocabulary, kinds=kinds))
