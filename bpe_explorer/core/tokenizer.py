"""A tokenizer is an immutable value: a pre-tokenizer, an alphabet and an ordered list of merges."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from operator import index

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core import utf8
from bpe_explorer.core.alphabet import END_OF_WORD, Alphabet
from bpe_explorer.core.errors import UserError
from bpe_explorer.core.job import STRIDE, Job, finish
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.encoder import Encoder, MergeIndex
from bpe_explorer.core.packed import Ints, Packed, bounds_of, strides
from bpe_explorer.core.pre_tokenizer import ORDINARY, PreTokenizer
from bpe_explorer.core.trace import NEVER, PIECE_EDGE, Replay, Trace
from bpe_explorer.core.vocabulary import Vocabulary, derive_vocabulary


@dataclass(frozen=True)
class Token:
    id: int
    data: bytes
    ends_word: bool

    @property
    def text(self) -> str:
        return self.data.decode("utf-8", "backslashreplace") + END_OF_WORD * self.ends_word


@dataclass(frozen=True, eq=False)
class Tokenizer:
    """Step 0 is the alphabet. Step k joins the two ids in `merges[k - 1]` into the next free id."""

    pre_tokenizer: PreTokenizer
    alphabet: Alphabet
    merges: NDArray[np.int32]

    def encode(
        self, text: str | bytes, *, step: int | None = None, specials: bool = False
    ) -> NDArray[np.int32]:
        """The ids of `text` after `step` merges, or all of them. `specials` recognises special tokens."""
        step = self.checked_step(step)
        data = utf8.to_bytes(text)
        starts, ends, special = finish(self._cut(data, specials))
        ids: list[Ints] = [np.zeros(0, np.int32)]
        for first, stop in strides(bounds_of(ends - starts)):
            part = self._trace_pieces(data, starts[first:stop], ends[first:stop], special[first:stop])
            ids.append(finish(part).tokens_at(step)[1])
        return np.concatenate(ids, dtype=np.int32)

    def decode(self, ids: Iterable[int]) -> bytes:
        """The bytes that `ids` stand for. An end-of-word marker becomes the space between two words."""
        numbers, parts, ended_word = map(index, ids), [], False
        while listed := list(islice(numbers, STRIDE)):
            if not 0 <= min(listed) <= max(listed) < self.size:
                unknown = next(number for number in listed if not 0 <= number < self.size)
                raise UserError(f"Unknown id {unknown}: this tokenizer's ids run from 0 to {self.size - 1}.")
            chosen = np.array(listed, np.int64)
            tokens, ends_word = self.vocabulary.tokens.take(chosen), self.vocabulary.ends_word[chosen]
            parts.append(np.insert(tokens.data, tokens.bounds[1:][ends_word], ord(" ")).tobytes())
            ended_word = bool(ends_word[-1])
        return b"".join(parts)[: -1 if ended_word else None]

    @property
    def last_step(self) -> int:
        return len(self.merges)

    @property
    def size(self) -> int:
        return len(self.alphabet) + self.last_step

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return derive_vocabulary(self.alphabet, self.merges)

    def token(self, token_id: int) -> Token:
        vocabulary = self.vocabulary
        return Token(int(token_id), vocabulary.tokens[token_id], bool(vocabulary.ends_word[token_id]))

    def id_made_at(self, step: int) -> int:
        return len(self.alphabet) + step - 1

    def step_that_made(self, token_id: int) -> int:
        return max(0, int(token_id) - len(self.alphabet) + 1)

    def step_that_joins(self, left: int, right: int) -> int | None:
        return self._index.step_of(left, right) or None

    def checked_step(self, step: int | None) -> int:
        if step is None:
            return self.last_step
        if not 0 <= step <= self.last_step:
            raise UserError(
                f"There is no step {step}: this tokenizer's steps run from 0 to {self.last_step}."
            )
        return step

    def trace(self, text: bytes, specials: bool = False) -> Job[Trace]:
        starts, ends, special = yield from self._cut(text, specials)
        return (yield from self._trace_pieces(text, starts, ends, special))

    def replay(self, symbols: NDArray[np.int32], bounds: Ints) -> Job[Replay]:
        """Run the merges over pieces that are already spelled."""
        closes = np.full(len(symbols), NEVER, np.int32)
        closes[bounds[:-1]] = PIECE_EDGE
        first_merged = len(self.alphabet)
        encoder = Encoder(
            self._index, first_merged, view(symbols, np.int32), view(bounds, np.int64), closes.data
        )
        while not encoder.run(STRIDE // 2):
            yield None
        return Replay(symbols, closes, first_merged)

    @cached_property
    def _index(self) -> MergeIndex:
        return MergeIndex(view(self.merges.ravel(), np.int32))

    def _cut(self, text: bytes, specials: bool) -> Job[tuple[Ints, Ints, Ints]]:
        """Each piece's start and end, and which special token it is."""
        pre_tokenizer = self.pre_tokenizer if specials else replace(self.pre_tokenizer, specials=())
        nothing = np.zeros(0, np.int32)
        parts: list[tuple[Ints, Ints, Ints]] = [(nothing, nothing, nothing)]
        offset = 0
        for cut in pre_tokenizer.cut(text[at : at + STRIDE] for at in range(0, len(text), STRIDE)):
            if cut:
                parts.append(
                    (cut.starts + offset, cut.ends + offset, np.full(len(cut.ends), cut.special, np.int32))
                )
                offset += len(cut.data)
            yield None
        starts, ends, special = map(np.concatenate, zip(*parts, strict=True))
        return starts, ends, special

    def _trace_pieces(self, text: bytes, starts: Ints, ends: Ints, special: Ints) -> Job[Trace]:
        ordinary = special == ORDINARY
        spelling = self.alphabet.spell(Packed.cut_from(text, starts[ordinary], ends[ordinary]))
        # A special token is a piece of one symbol, whose id is its place in the list of specials.
        special_places = spelling.bounds[np.cumsum(ordinary)[~ordinary]]
        symbols = np.insert(spelling.symbols, special_places, special[~ordinary])
        widths = np.insert(spelling.widths.astype(np.int64), special_places, (ends - starts)[~ordinary])
        lengths = np.ones(len(starts), np.int64)
        lengths[ordinary] = np.diff(spelling.bounds)
        bounds = bounds_of(lengths)
        offsets = bounds_of(widths)
        # What a piece lies beyond the bytes before it is the whitespace that was dropped.
        symbol_starts = offsets[:-1] + np.repeat(starts - offsets[bounds[:-1]], lengths)
        replay = yield from self.replay(symbols, bounds)
        return Trace(symbols, replay.closes, replay.first_merged, text, symbol_starts, symbol_starts + widths)
