"""A model as a file lists it: its options, tokens and merges, all spelled as Hugging Face spells them.

Several readers make such a listing, and `models.py` builds the model from it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.tokens.speller import no_byte_ids
from bpe_explorer.core.tokens.vocabulary import INSIDE_WORD
from bpe_explorer.formats.hugging_face.components import short_text
from bpe_explorer.formats.json_fields import Json, field
from bpe_explorer.formats.token_ids import quoted
from bpe_explorer.formats.token_names import byte_ids_in

_MERGES_IN_A_BATCH = 10_000


@dataclass(frozen=True, eq=False)
class ModelListing:
    """The content of a tokenizer.json's "model"."""

    options: Json  # its "type", and options such as "unk_token"
    names: Packed  # each id's token, as the file spells it
    kinds: NDArray[np.uint8]  # each id's TokenKind
    merges: Iterable[Packed] = ()  # only for BPE: batches of names, as left, right, left, right…
    scores: Sequence[float] = ()  # only for Unigram: each id's score

    @cached_property
    def by_name(self) -> Lexicon:
        return Lexicon(self.names)

    def with_options(self, options: Json) -> "ModelListing":
        """Return the same tokens and merges under other options, without building `by_name` again."""
        other = replace(self, options=options)
        vars(other)["by_name"] = self.by_name  # this is where a `cached_property` keeps its value
        return other

    def id_of(self, name: str) -> int | None:
        return self.by_name.id_of(name.encode())

    @property
    def prefix(self) -> bytes:
        """What marks a token inside a word, such as ##. It may be empty."""
        usual = INSIDE_WORD if self.options["type"] == "WordPiece" else ""
        return short_text(self.options, "continuing_subword_prefix", usual).encode()

    @property
    def suffix(self) -> bytes:
        """What marks a token that ends a word, such as </w>. It may be empty."""
        return short_text(self.options, "end_of_word_suffix", "").encode()

    @property
    def byte_ids(self) -> NDArray[np.int32]:
        """The id of the token that stands in for each of the 256 bytes, or MISSING where there is none."""
        if field(self.options, "byte_fallback", bool, False):
            return byte_ids_in(self.by_name)
        return no_byte_ids()

    @property
    def unknown(self) -> int | None:
        """The id of the unknown token, if there is one."""
        return self.id_of(field(self.options, "unk_token", str, ""))


def merges_in_lines(lines: list[bytes], first_number: int) -> Packed:
    """Cut each line at its one space. An error counts the merges from `first_number`.

    >>> list(merges_in_lines([b"t h", b"th e"], first_number=1))
    [b't', b'h', b'th', b'e']
    """
    packed = Packed.of(lines)
    spaces = np.flatnonzero(packed.data == ord(" "))
    spaces_in_each_line = np.diff(np.searchsorted(spaces, packed.bounds))
    wrong = np.flatnonzero(spaces_in_each_line != 1)
    if len(wrong) > 0:
        raise UserError(
            f"merge {first_number + wrong[0]:,}, {quoted(lines[wrong[0]])}, "
            "is not two tokens with a space between"
        )
    # Each has a row for each line, with a column for the left token and one for the right.
    starts = np.column_stack([packed.bounds[:-1], spaces + 1])
    ends = np.column_stack([spaces, packed.bounds[1:]])
    return Packed.cut_from(packed.data, starts.ravel(), ends.ravel())


def merges_in_batches(lines: list[bytes]) -> Iterator[Packed]:
    for first in range(0, len(lines), _MERGES_IN_A_BATCH):
        yield merges_in_lines(lines[first : first + _MERGES_IN_A_BATCH], first_number=first + 1)
