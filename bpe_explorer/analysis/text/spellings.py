"""This file finds every token that is one word, in any case and with any whitespace around it.

Someone who bans a word, or reads its probability, needs all of these ids.
"""

import unicodedata

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.tokenizer import Tokenizer

_TOKENS_PER_PAUSE = 2000


def spellings_of(tokenizer: Tokenizer, word: bytes) -> Job[list[int]]:
    """Return the tokens that differ from the word only in case, outer whitespace or NFC and NFD."""
    wanted = _plain(word)
    if not wanted:
        return []
    vocabulary = tokenizer.vocabulary
    tokens = vocabulary.tokens
    # A normaliser may make a token of the word that is spelled otherwise, as BERT makes "cafe" of "Café".
    encoded = yield from tokenizer.encoding(word, tokenizer.last_step, specials=False)
    found = set()
    if len(encoded) == 1 and vocabulary.is_plain_text(encoded).all():
        found.add(int(encoded[0]))
    if wanted.isascii():
        in_lower_case = Packed(np.frombuffer(tokens.data.tobytes().lower(), np.uint8), tokens.bounds)
        candidates = np.flatnonzero(in_lower_case.containing(wanted.encode()))
    else:
        candidates = np.arange(len(tokens))
    for index, token in enumerate(candidates[vocabulary.is_plain_text(candidates)].tolist()):
        if _plain(tokens[token]) == wanted:
            found.add(token)
        if index % _TOKENS_PER_PAUSE == 0:
            yield None
    return sorted(found)


def _plain(data: bytes) -> str:
    return unicodedata.normalize("NFC", utf8.to_text(data).strip().lower())
