"""Gives each token the name that it has in Hugging Face's files, such as "Ġthe", "##ing" or "<0x0A>".

The writers of tokenizer.json and of vocab.json use this.
"""

from collections import Counter

import numpy as np

from bpe_explorer.core.base.byte_spelling import spelled, spelled_each
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.units import Units
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD, INSIDE_WORD, TokenKind

_TOKENS_BETWEEN_PAUSES = 4000


def names_of(tokenizer: Tokenizer) -> Job[list[str]]:
    """Return the name of each id. A tokenizer from a file keeps the names that it had there."""
    vocabulary = tokenizer.vocabulary
    marker = word_end_spelling(tokenizer)
    names: list[str] = []
    for first in range(0, len(vocabulary), _TOKENS_BETWEEN_PAUSES):
        stop = min(first + _TOKENS_BETWEEN_PAUSES, len(vocabulary))
        if vocabulary.names is None:
            names += _new_names(tokenizer, first, stop, marker)
        else:
            names += [name.decode(errors="replace") for name in vocabulary.names.part(first, stop)]
        yield None
    if vocabulary.names is None:
        for token in np.flatnonzero(vocabulary.continues_word).tolist():
            if names[token]:
                names[token] = INSIDE_WORD + names[token]
    _make_unknown_unique(names, tokenizer)
    if tokenizer.model.replays_merges or tokenizer.recipe:
        _check_unique(names)
    return names


def word_end_spelling(tokenizer: Tokenizer) -> str:
    """Return how the end-of-word marker is written: as </w> if that will do, and otherwise as a space.

    No word holds a space. A separate marker needs it, as in Hugging Face a symbol is a single character.
    """
    is_joined = tokenizer.recipe is not None and tokenizer.recipe.alphabet.units is Units.JOINED_MARKER
    if is_joined and not tokenizer.vocabulary.tokens.containing(END_OF_WORD.encode()).any():
        return END_OF_WORD
    return " "


def _new_names(tokenizer: Tokenizer, first: int, stop: int, marker: str) -> list[str]:
    """Spell the ids from `first` up to `stop`, but without any ##. The name of a gap is empty."""
    by_bytes = tokenizer.model.by_bytes
    texts = tokenizer.vocabulary.tokens.part(first, stop)
    kinds = tokenizer.vocabulary.kinds[first:stop]
    ends_word = tokenizer.vocabulary.ends_word[first:stop]
    if by_bytes and (kinds == TokenKind.ORDINARY).all() and not ends_word.any():
        return list(spelled_each(texts))  # the usual case, and much quicker than the loop

    names = []
    for text, kind, has_marker in zip(texts, kinds.tolist(), ends_word.tolist(), strict=True):
        if kind == TokenKind.GAP:
            names.append("")
        elif kind == TokenKind.BYTE:
            names.append(f"<0x{text[0]:02X}>")
        else:
            name = spelled(text) if by_bytes and kind == TokenKind.ORDINARY else text.decode()
            names.append(name + marker if has_marker else name)
    return names


def _make_unknown_unique(names: list[str], tokenizer: Tokenizer) -> None:
    """Rename <unk> to <<unk>> if that is also an ordinary token, as some corpora write rare words so."""
    unknown = tokenizer.model.unknown
    if unknown is not None and tokenizer.vocabulary.kinds[unknown] == TokenKind.UNKNOWN:
        while names.count(names[unknown]) > 1:
            names[unknown] = f"<{names[unknown]}>"


def _check_unique(names: list[str]) -> None:
    if len(set(names)) == len(names):
        return
    uses = Counter(name for name in names if name)
    name, count = uses.most_common(1)[0]
    if count > 1:
        raise UserError(f"two tokens would both be spelled {name!r}")
