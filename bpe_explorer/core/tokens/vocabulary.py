"""What each id stands for."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.packed import Flags, Ints, Packed
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.vocabulary import concatenate, measure_tokens

MAX_VOCABULARY_SIZE = 2_000_000
MAX_VOCABULARY_BYTES = 256 << 20
END_OF_WORD = "</w>"  # how the markers are written; in a token they are flags, never these characters
INSIDE_WORD = "##"


class TokenKind(IntEnum):
    """In the order of SentencePiece's and GGUF's numbers for them."""

    GAP = 0  # an id that no token has
    ORDINARY = 1
    UNKNOWN = 2
    SPECIAL = 3
    ADDED = 4  # taken whole wherever it occurs, unlike a special token, which may be read as text
    UNUSED = 5
    BYTE = 6  # stands in for a character outside the alphabet


@dataclass(frozen=True)
class Token:
    id: int
    data: bytes
    ends_word: bool
    continues_word: bool = False

    @property
    def text(self) -> str:
        return self.marked(self.data.decode("utf-8", "backslashreplace"))

    def marked(self, text: str) -> str:
        return INSIDE_WORD * self.continues_word + text + END_OF_WORD * self.ends_word


@dataclass(frozen=True, eq=False)
class Vocabulary:
    tokens: Packed  # with real spaces and bytes, however a file spells them
    kinds: NDArray[np.uint8]
    ends_word: Flags
    continues_word: Flags
    names: Packed | None = None  # the file's spelling, where it has one

    @classmethod
    def of(cls, tokens: Packed, kinds: Ints) -> "Vocabulary":
        unmarked = np.zeros(len(tokens), np.bool_)
        return cls(tokens, kinds.astype(np.uint8), unmarked, unmarked)

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, token: int) -> Token:
        marks = bool(self.ends_word[token]), bool(self.continues_word[token])
        return Token(int(token), self.tokens[token], *marks)

    def is_mergeable(self, ids: Ints) -> Flags:
        kinds = self.kinds[ids]
        mergeable: Flags = (kinds == TokenKind.ORDINARY) | (kinds == TokenKind.ADDED)
        return mergeable

    def extended_by(self, merges: NDArray[np.int32]) -> "Vocabulary":
        """Each merge makes the next id. Also checks them, as the kernels then trust them as indices."""
        made = len(self) + np.arange(len(merges))
        kinds = np.pad(self.kinds, (0, len(merges)), constant_values=TokenKind.ORDINARY)
        wrong = (
            (merges < 0) | (merges >= made[:, None]) | (kinds.take(merges, mode="clip") != TokenKind.ORDINARY)
        )
        if wrong.any():
            step = wrong.any(axis=1).argmax() + 1
            raise UserError(f"Merge {step} joins a token that does not exist by then, or cannot be joined.")
        parts = merges.ravel()
        bounds = np.pad(self.tokens.bounds, (0, len(merges)))
        marks = [np.pad(each, (0, len(merges))) for each in (self.ends_word, self.continues_word)]
        ends_word, continues_word = (each.view(np.uint8).data for each in marks)
        if not measure_tokens(
            view(parts, np.int32), bounds.data, ends_word, continues_word, MAX_VOCABULARY_BYTES
        ):
            raise UserError(f"The tokens add up to more than {MAX_VOCABULARY_BYTES >> 20} MiB.")
        base_bytes = len(self.tokens.data)
        data = np.pad(self.tokens.data, (0, bounds[-1] - base_bytes))
        concatenate(data.data, bounds[parts].data, bounds[parts + 1].data, data[base_bytes:].data)
        return Vocabulary(Packed(data, bounds), kinds, marks[0], marks[1])
