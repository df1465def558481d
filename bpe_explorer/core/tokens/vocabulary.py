"""A tokenizer's vocabulary: the bytes that each id stands for, and what kind of token it is."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.packed import Flags, Ints, Packed
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.vocabulary import concatenate, measure_tokens

_MEBIBYTE = 1 << 20
MAX_VOCABULARY_SIZE = 2_000_000
MAX_VOCABULARY_BYTES = 256 * _MEBIBYTE

# This is how the two markers are written for people and in files. A token holds them as flags, and never
# as these characters, so they cannot be mistaken for text.
END_OF_WORD = "</w>"  # classic BPE writes it after a token that ends a word
INSIDE_WORD = "##"  # WordPiece writes it before a token that continues a word


class TokenKind(IntEnum):
    """The role of a token. The numbers are those that SentencePiece and GGUF use."""

    GAP = 0  # an id that no token has
    ORDINARY = 1
    UNKNOWN = 2  # stands in for text that the vocabulary cannot spell
    SPECIAL = 3  # a signal to the language model, such as <|endoftext|>
    ADDED = 4  # taken whole wherever it occurs, unlike a special token, which may be read as text
    UNUSED = 5
    BYTE = 6  # stands in for one byte of a character outside the alphabet


@dataclass(frozen=True)
class Token:
    """One entry of a vocabulary.

    >>> Token(7, b"ing", ends_word=True).text
    'ing</w>'
    """

    id: int
    data: bytes
    ends_word: bool
    continues_word: bool = False

    @property
    def text(self) -> str:
        """The token as a string, with its markers. A byte that is not UTF-8 is written as an escape."""
        return self.marked(self.data.decode("utf-8", "backslashreplace"))

    def marked(self, text: str) -> str:
        """Return the text with this token's markers around it."""
        if self.continues_word:
            text = INSIDE_WORD + text
        if self.ends_word:
            text += END_OF_WORD
        return text


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """All the tokens of a tokenizer. Each field has one entry for each id."""

    tokens: Packed  # with real spaces and bytes, however a file spells them
    kinds: NDArray[np.uint8]  # the values of TokenKind
    ends_word: Flags
    continues_word: Flags
    names: Packed | None = None  # as the tokenizer's file spells them, such as "Ġthe" for " the"

    @classmethod
    def of(cls, tokens: Packed, kinds: Ints) -> "Vocabulary":
        """Make a vocabulary in which no token has a marker."""
        unmarked = np.zeros(len(tokens), np.bool_)
        return cls(tokens, kinds.astype(np.uint8), ends_word=unmarked, continues_word=unmarked)

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, token: int) -> Token:
        ends_word = bool(self.ends_word[token])
        continues_word = bool(self.continues_word[token])
        return Token(int(token), self.tokens[token], ends_word, continues_word)

    @property
    def is_token(self) -> Flags:
        """For each id, whether it has a token, and so is no gap."""
        is_token: Flags = self.kinds != TokenKind.GAP
        return is_token

    def has_token(self, number: int) -> bool:
        """Return whether this number is the id of a token, and neither a gap nor out of range."""
        return 0 <= number < len(self) and bool(self.kinds[number] != TokenKind.GAP)

    def is_plain_text(self, ids: Ints) -> Flags:
        """Return which of these ids are tokens of plain text, rather than signals or stand-ins."""
        kinds = self.kinds[ids]
        is_plain: Flags = (kinds == TokenKind.ORDINARY) | (kinds == TokenKind.ADDED)
        return is_plain

    def with_appended(self, texts: Packed, kind: TokenKind) -> "Vocabulary":
        """Return this vocabulary with more tokens after its last id. Each has its own text as its name."""
        room_at_end = (0, len(texts))
        return Vocabulary(
            Packed.joined([self.tokens, texts]),
            np.pad(self.kinds, room_at_end, constant_values=kind),
            ends_word=np.pad(self.ends_word, room_at_end),
            continues_word=np.pad(self.continues_word, room_at_end),
            names=None if self.names is None else Packed.joined([self.names, texts]),
        )

    def extended_by(self, merges: NDArray[np.int32]) -> "Vocabulary":
        """Return this vocabulary with one more token for each merge, which is a row of left and right id.

        Each merge makes the next free id, which later merges may use:

        >>> letters = Vocabulary.of(Packed.of([b"a", b"b"]), np.full(2, TokenKind.ORDINARY))
        >>> list(letters.extended_by(np.array([[0, 1], [2, 2]])).tokens)
        [b'a', b'b', b'ab', b'abab']
        """
        room_at_end = (0, len(merges))
        kinds = np.pad(self.kinds, room_at_end, constant_values=TokenKind.ORDINARY)
        _check_merges(merges, kinds)
        parts = merges.ravel()  # the left and the right id of each merge in turn

        # One compiled loop fills in the bounds and the markers of the new tokens.
        bounds = np.pad(self.tokens.bounds, room_at_end)
        ends_word = np.pad(self.ends_word, room_at_end)
        continues_word = np.pad(self.continues_word, room_at_end)
        fits = measure_tokens(
            view(parts, np.int32),
            bounds.data,
            ends_word.view(np.uint8).data,
            continues_word.view(np.uint8).data,
            MAX_VOCABULARY_BYTES,
        )
        if not fits:
            raise UserError(f"The tokens add up to more than {MAX_VOCABULARY_BYTES // _MEBIBYTE} MiB.")

        # A second one appends the bytes of each part to the data. It works from left to right, so a token
        # has been written by the time that a later merge copies it.
        old_size = len(self.tokens.data)
        data = np.pad(self.tokens.data, (0, bounds[-1] - old_size))
        part_starts = bounds[parts]
        part_ends = bounds[parts + 1]
        concatenate(data.data, part_starts.data, part_ends.data, data[old_size:].data)
        return Vocabulary(Packed(data, bounds), kinds, ends_word, continues_word)


def check_vocabulary_size(size: int) -> None:
    """Refuse a change that would give a vocabulary this many ids, if that is too many."""
    if size > MAX_VOCABULARY_SIZE:
        raise UserError(f"A vocabulary may have up to {MAX_VOCABULARY_SIZE:,} tokens.")


def _check_merges(merges: NDArray[np.int32], kinds: NDArray[np.uint8]) -> None:
    """Refuse a merge that does not join two earlier, ordinary tokens. `kinds` includes the merges' results.

    Merges may come from a file, and the compiled loops trust them as indices.
    """
    results = np.arange(len(kinds) - len(merges), len(kinds))
    exists_by_then = (merges >= 0) & (merges < results[:, np.newaxis])
    is_ordinary = kinds.take(merges, mode="clip") == TokenKind.ORDINARY
    is_wrong = ~(exists_by_then & is_ordinary)
    if is_wrong.any():
        wrong_rows = np.flatnonzero(is_wrong.any(axis=1))
        step = wrong_rows[0] + 1
        raise UserError(f"Merge {step} joins a token that does not exist by then, or cannot be joined.")
