"""Byte patches need no vocabulary: a rule says where one starts, and a model reads its bytes."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from bpe_explorer.analysis.sentence import Quote, Sentence
from bpe_explorer.compare.next_byte import NextByteModel
from bpe_explorer.compare.rows import Row, RowSplit
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Packed
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.encoding.offsets import PlacedTokens
from bpe_explorer.core.tokens.display import counted, visible

LONGEST_PATCH = 1_000_000
DEFAULT_PATCH = 4
DEFAULT_THRESHOLD = 2.5


@dataclass(frozen=True)
class Patches(Row):
    """Equal patches have equal ids, which mean nothing else."""

    def cut(self, texts: Packed, specials: bool) -> Job[PlacedTokens]:
        opens = np.append((yield from self._opens(texts)), True)
        opens[texts.bounds] = True
        edges = np.flatnonzero(opens)
        return PlacedTokens(PieceCounter().number(texts.data, edges[:-1], edges[1:]), edges[:-1], edges[1:])

    def why_cut(self, split: RowSplit, index: int) -> Job[Sentence]:
        return self._why(split.text, int(split.tokens.starts[index]), True)

    def why_joined(self, split: RowSplit, index: int, offset: int) -> Job[Sentence]:
        return self._why(split.text, offset, False)

    @abstractmethod
    def _opens(self, texts: Packed) -> Job[Flags]:
        """Which bytes start a patch."""

    @abstractmethod
    def _why(self, text: bytes, offset: int, is_cut: bool) -> Job[Sentence]: ...


@dataclass(frozen=True)
class FixedPatches(Patches):
    size: int

    def __post_init__(self) -> None:
        if not 1 <= self.size <= LONGEST_PATCH:
            raise UserError(f"A patch has from 1 to {LONGEST_PATCH:,} bytes.")

    def _opens(self, texts: Packed) -> Job[Flags]:
        yield None
        opens: Flags = texts.offsets_within % self.size == 0
        return opens

    def _why(self, text: bytes, offset: int, is_cut: bool) -> Job[Sentence]:
        yield None
        every = f"A patch starts every {counted(self.size, 'byte')}, whatever the text says"
        return Sentence.of(f"{every}, and this is byte {offset:,}.")


@dataclass(frozen=True)
class SpacePatches(Patches):
    def _opens(self, texts: Packed) -> Job[Flags]:
        yield None
        blank = np.isin(texts.data, list(b" \t\n\r\v\f"))
        return ~blank & np.roll(blank, 1)

    def _why(self, text: bytes, offset: int, is_cut: bool) -> Job[Sentence]:
        yield None
        return Sentence.of(
            "A patch ends after a run of whitespace."
            if is_cut
            else "A patch ends only where a run of whitespace does."
        )


@dataclass(frozen=True)
class EntropyPatches(Patches):
    """As in the Byte Latent Transformer, a patch starts at a byte that is hard to guess."""

    model: NextByteModel
    threshold: float  # in bits

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 8:
            raise UserError("The entropy of a byte, and so its threshold, is from 0 to 8 bits.")

    def _opens(self, texts: Packed) -> Job[Flags]:
        entropies, _ = yield from self.model.entropies(texts)
        return entropies > self.threshold

    def _why(self, text: bytes, offset: int, is_cut: bool) -> Job[Sentence]:
        near = text[max(0, offset - self.model.order) : offset + 1]
        entropies, lengths = yield from self.model.entropies(Packed.of([near]))
        context = near[len(near) - 1 - int(lengths[-1]) : -1]
        return Sentence.of(
            "{after} the corpus's next byte has an entropy of {bits} bits, {verdict}.",
            after=Sentence.of("After {context},", context=Quote(visible(context)))
            if context
            else "With no known context,",
            bits=f"{entropies[-1]:.2f}",
            verdict=f"above {self.threshold:g}: it is hard to guess, and starts a patch"
            if is_cut
            else f"not above {self.threshold:g}: it is easy to guess, and the patch goes on",
        )
