"""Finds, for each token of a changed tokenizer, the ids of the old one that spell it.

A language model can then be carried along: the row of a new id in its embedding table is made from those ids'
rows. Only the two tokenizers are asked, so this holds whatever edits lie between them.
"""

from itertools import pairwise

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Flags, Ints, Packed, bounds_of
from bpe_explorer.core.editing.merge_editor import model_with_merges
from bpe_explorer.core.editing.merge_tree import own_symbols
from bpe_explorer.core.encoding.sections import run_whole
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.core.trace import Replay


def map_ids(old: Tokenizer, new: Tokenizer) -> Job[list[list[int]]]:
    """Return the old ids for each id of `new`. A token that both have gets one, and a gap gets none."""
    same_tokens = _same_tokens(old, new)
    id_map = [[] if old_id == MISSING else [old_id] for old_id in same_tokens.tolist()]
    yield None
    is_new = (same_tokens == MISSING) & new.vocabulary.is_token
    if _has_word_markers(old) and _has_word_markers(new):
        # As a text, a token would be given the markers of a whole word.
        merged = np.flatnonzero(is_new & new.joinable)
        spelled = yield from _spelled_from_symbols(old, new, merged, same_tokens)
        for token, old_ids in zip(merged.tolist(), spelled, strict=True):
            id_map[token] = old_ids
        is_new[merged] = False
    others = np.flatnonzero(is_new)
    run = yield from run_whole(old.model, Packed.of([_text_of(new, token) for token in others.tolist()]))
    for token, old_ids in zip(others.tolist(), _ids_by_piece(old, run.replay, run.bounds), strict=True):
        id_map[token] = old_ids
    return id_map


def _same_tokens(old: Tokenizer, new: Tokenizer) -> Ints:
    """Return the old id of each token that both tokenizers have, and MISSING for any other id of `new`."""
    old_ids = old.forms.find(*new.forms.keys.spans)
    # The reserved tokens have no forms, and are found by their text. Any kind but a byte may become special.
    is_old_byte = old.vocabulary.kinds == TokenKind.BYTE
    is_new_byte = new.vocabulary.kinds == TokenKind.BYTE
    for among_old, among_new in (
        (is_old_byte, is_new_byte),
        (_is_reserved(old) & ~is_old_byte, _is_reserved(new) & ~is_new_byte),
    ):
        lexicon = Lexicon(old.vocabulary.tokens.only(among_old))
        old_ids[among_new] = lexicon.find(*new.vocabulary.tokens.spans)[among_new]

    # A token that has kept its place is itself, even if it is empty, a duplicate, or renamed.
    shared = min(len(old.vocabulary), len(new.vocabulary))
    has_stayed = _has_same_text(old, new, shared)
    # Only training again with more or fewer special tokens moves the reserved ids, and the alphabet too.
    if np.array_equal(np.flatnonzero(old.in_alphabet)[:1], np.flatnonzero(new.in_alphabet)[:1]):
        has_stayed |= _is_reserved(old)[:shared] & _is_reserved(new)[:shared]
    old_ids[:shared][has_stayed] = np.flatnonzero(has_stayed)
    return old_ids


def _is_reserved(tokenizer: Tokenizer) -> Flags:
    """Return which ids are tokens that merges do not join: special and unknown tokens, and fallback bytes."""
    is_reserved: Flags = ~tokenizer.joinable & tokenizer.vocabulary.is_token
    return is_reserved


def _has_same_text(old: Tokenizer, new: Tokenizer, count: int) -> Flags:
    """Return, for each of the first `count` ids, whether both have a token of the same text and markers."""
    first = old.vocabulary
    second = new.vocabulary
    is_same = np.array([one == other for one, other in zip(first.tokens, second.tokens, strict=False)])
    is_same &= first.ends_word[:count] == second.ends_word[:count]
    is_same &= first.continues_word[:count] == second.continues_word[:count]
    is_same &= first.is_token[:count] & second.is_token[:count]
    return is_same


def _has_word_markers(tokenizer: Tokenizer) -> bool:
    return model_with_merges(tokenizer).speller.depends_on_place


def _text_of(tokenizer: Tokenizer, token: int) -> bytes:
    """Return a token's text as a model is given it, which may have ▁ in place of a space."""
    keys = tokenizer.model.lexicon.keys
    if token < len(keys) and keys[token]:
        return keys[token]
    return tokenizer.vocabulary.tokens[token]


def _spelled_from_symbols(
    old: Tokenizer, new: Tokenizer, tokens: Ints, old_ids: Ints
) -> Job[list[list[int]]]:
    """Spell these tokens of `new` in its symbols, and run the old merges on those.

    `old_ids` has the old id of each symbol. One that `old` lacks is its unknown token, or else is left out.
    """
    symbols, bounds = yield from own_symbols(new)
    old_symbols = old_ids[symbols]
    if old.model.unknown is not None:
        old_symbols[old_symbols == MISSING] = old.model.unknown
    is_known = old_symbols != MISSING
    bounds = bounds_of(is_known)[bounds]
    replay = yield from old.model.merges.replay(old_symbols[is_known], bounds)
    spelled = _ids_by_piece(old, replay, bounds)
    return [spelled[token] for token in tokens.tolist()]


def _ids_by_piece(tokenizer: Tokenizer, replay: Replay, bounds: Ints) -> list[list[int]]:
    """Return the ids that each replayed piece has after the last merge."""
    firsts, ids = replay.tokens_at(tokenizer.last_step)
    all_ids = ids.tolist()
    return [all_ids[first:stop] for first, stop in pairwise(np.searchsorted(firsts, bounds).tolist())]
