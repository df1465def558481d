"""Adds a corpus's characters to an alphabet that has byte fallback, so that merges can join them."""

import sys
import unicodedata
from dataclasses import replace

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Ints, Packed, strides
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.editing.merge_editor import model_with_merges
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.core.tokens.vocabulary import TokenKind

_CONTROL = "Cc"  # Unicode's category for line ends, tabs and the like
_SPACE = ord(" ")


def has_byte_fallback(tokenizer: Tokenizer) -> bool:
    """Return whether this BPE tokenizer spells a character that its alphabet lacks in tokens for bytes."""
    model = model_with_merges(tokenizer)
    return not model.by_bytes and bool(model.speller.byte_ids.max() != MISSING)


def check_alphabet_can_grow(tokenizer: Tokenizer) -> None:
    if tokenizer.model.by_bytes:
        raise UserError(
            "This tokenizer is byte-level, so its merges can make any character already. "
            "Extend it without adding characters."
        )
    if not has_byte_fallback(tokenizer):
        raise UserError(
            "Characters can be added only to an alphabet that has byte fallback, and this one has none. "
            "Extend it without adding characters."
        )


def missing_characters(tokenizer: Tokenizer, pieces: PieceCounts, min_count: int) -> Job[str]:
    """Return the characters that occur `min_count` times and have no token, the commonest first.

    Control characters are left out. Llama 2 and Mistral write a line end as a byte, and a new id for it
    would change the ids of almost every text that the model knows.
    """
    counts = yield from _count_characters(pieces)
    codes = np.flatnonzero(counts >= max(1, min_count))
    commonest_first = codes[np.argsort(-counts[codes], kind="stable")]
    characters = [chr(code) for code in commonest_first.tolist()]
    has_token = _have_tokens(tokenizer, characters)
    return "".join(
        character
        for character, is_known in zip(characters, has_token, strict=True)
        if not is_known and unicodedata.category(character) != _CONTROL
    )


def with_characters(tokenizer: Tokenizer, characters: str) -> Tokenizer:
    """Return the tokenizer with these characters in its alphabet. Their ids come after the highest."""
    check_alphabet_can_grow(tokenizer)
    for character, is_known in zip(characters, _have_tokens(tokenizer, list(characters)), strict=True):
        if is_known:
            raise UserError(f"This fork adds “{visible(character.encode())}”, which is a token already.")
    model = model_with_merges(tokenizer)
    first_id = len(tokenizer.vocabulary)
    texts = Packed.of([character.encode() for character in characters])

    codes = utf8.code_points(characters)
    old_width = model.speller.ids.shape[-1]
    more_codes = max(0, int(codes.max()) + 1 - old_width)
    ids = np.pad(model.speller.ids, ((0, 0), (0, 0), (0, more_codes)), constant_values=MISSING)
    # With byte fallback, a character's place in its word makes no difference, so two axes have length 1.
    ids[0, 0, codes] = first_id + np.arange(len(codes))

    unlisted = Packed.of([b""] * (first_id - len(model.lexicon.keys)))  # added tokens past the model's ids
    lexicon = Lexicon(Packed.joined([model.lexicon.keys, unlisted, texts]))
    model = replace(model, lexicon=lexicon, speller=replace(model.speller, ids=ids))
    vocabulary = tokenizer.vocabulary.with_appended(texts, TokenKind.ORDINARY)
    return replace(tokenizer, model=model, vocabulary=vocabulary)


def _have_tokens(tokenizer: Tokenizer, characters: list[str]) -> list[bool]:
    """Return whether each character is the text or the name of a token, other than a fallback byte."""
    vocabulary = tokenizer.vocabulary
    is_text = ~np.isin(vocabulary.kinds, (TokenKind.GAP, TokenKind.BYTE))
    sought = Packed.of([character.encode() for character in characters])
    found = Lexicon(vocabulary.tokens.only(is_text)).find(*sought.spans) != MISSING
    found |= tokenizer.model.lexicon.find(*sought.spans) != MISSING  # such as ▁, whose text is a space
    has_token: list[bool] = found.tolist()
    return has_token


def _count_characters(counted: PieceCounts) -> Job[Ints]:
    """Return how often the corpus has each code point. Bytes that are not UTF-8 are not counted."""
    counts = np.zeros(sys.maxunicode + 1, np.int64)
    for first, stop in strides(counted.pieces.bounds):
        part = counted.pieces.part(first, stop)
        # A space after each piece keeps the bytes of two neighbours from reading as one character.
        data = np.insert(part.data, part.bounds[1:], _SPACE)
        weight_of_byte = np.insert(np.repeat(counted.counts[first:stop], part.lengths), part.bounds[1:], 0)
        codes = utf8.decode_code_points(data)
        widths = utf8.byte_widths(codes)
        first_bytes = np.cumsum(widths, dtype=np.int64) - widths
        is_character = ~utf8.is_stray_byte(codes)
        np.add.at(counts, codes[is_character], weight_of_byte[first_bytes[is_character]])
        yield None
    return counts
