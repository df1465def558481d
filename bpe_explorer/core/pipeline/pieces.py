"""A text on its way to the model, and the two things that a stage can do to it: cut it, or rewrite it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Ints, Packed, bounds_of

ORDINARY = -1
# A file's normalisers could double the text again and again.
_MOST_GROWTH = 64
_ALWAYS_ALLOWED = 1 << 16


@dataclass(frozen=True, eq=False)
class Spans:
    """Stretches of a text, in order, each inside the piece that `owners` names."""

    owners: Ints
    starts: Ints
    ends: Ints

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: Flags | Ints) -> "Spans":
        return Spans(self.owners[chosen], self.starts[chosen], self.ends[chosen])


@dataclass(frozen=True, eq=False)
class Edits:
    """One rewriting: what stood from `starts` to `ends` gave way to what stands at the new ones."""

    starts: Ints
    ends: Ints
    new_starts: Ints
    new_ends: Ints

    def start_before(self, offsets: Ints) -> Ints:
        edit = np.searchsorted(self.new_starts, offsets, "right") - 1
        moved = np.where(offsets < self.new_ends[edit], self.starts[edit], self._shifted(offsets, edit))
        return np.where(edit < 0, offsets, moved)

    def end_before(self, offsets: Ints) -> Ints:
        edit = np.searchsorted(self.new_starts, offsets) - 1
        return np.where(edit < 0, offsets, np.maximum(self.ends[edit], self._shifted(offsets, edit)))

    def _shifted(self, offsets: Ints, edit: Ints) -> Ints:
        return offsets - self.new_ends[edit] + self.ends[edit]


@dataclass(frozen=True, eq=False)
class Pieces:
    """Piece i is `data[starts[i]:ends[i]]`, and is never empty. What lies between pieces was dropped."""

    data: bytes
    starts: Ints
    ends: Ints
    tokens: Ints  # the added token that each piece is, or ORDINARY
    original_size: int
    text_starts: Ints  # in the original, which may be several texts
    rewritings: tuple[Edits, ...] = ()

    @classmethod
    def of(cls, texts: Packed) -> "Pieces":
        data, starts, ends = texts.spans
        ordinary = np.full(len(texts), ORDINARY, np.int32)
        return cls(data.tobytes(), starts, ends, ordinary, len(data), starts).cut(starts, ends, ordinary)

    @classmethod
    def each_ended_by(cls, token: int, texts: Sequence[bytes]) -> "Pieces":
        """No stage touches that token, so it will still part their ids."""
        whole = cls.of(Packed.of([part for text in texts for part in (text, b"\n")]))
        ends_text = np.isin(whole.starts, whole.text_starts[1::2])
        tokens = np.where(ends_text, token, ORDINARY).astype(np.int32)
        return replace(whole, tokens=tokens, text_starts=whole.text_starts[::2])

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def is_ordinary(self) -> Flags:
        return self.tokens < 0

    @cached_property
    def ordinary(self) -> Spans:
        every = Spans(np.arange(len(self), dtype=np.int32), self.starts, self.ends)
        return every if self.is_ordinary.all() else every[self.is_ordinary]

    def index_at(self, offset: int) -> int:
        return int(np.searchsorted(self.starts, offset, "right")) - 1

    def cut(self, starts: Ints, ends: Ints, tokens: Ints) -> "Pieces":
        if not (kept := ends > starts).all():
            starts, ends, tokens = starts[kept], ends[kept], tokens[kept]
        return replace(self, starts=starts, ends=ends, tokens=tokens)

    def rewritten(self, spans: Spans, texts: Packed, choices: Ints | None = None) -> "Pieces":
        """Each span gives way to the text that `choices` names, or else to the first."""
        if not len(spans):
            return self
        choices = np.zeros(1, np.intp) if choices is None else choices
        lengths = texts.lengths[choices]
        growth = bounds_of(lengths - (spans.ends - spans.starts))
        if len(self.data) + growth[-1] > _ALWAYS_ALLOWED + _MOST_GROWTH * self.original_size:
            raise UserError(f"This tokenizer's normalisers make the text over {_MOST_GROWTH} times as long.")
        # The stretches that stay, and the new texts, take turns.
        froms, tos = (np.empty(2 * len(spans) + 1, np.int64) for _ in range(2))
        froms[0], froms[2::2], froms[1::2] = 0, spans.ends, len(self.data) + texts.bounds[choices]
        tos[-1], tos[:-1:2], tos[1::2] = len(self.data), spans.starts, froms[1::2] + lengths
        data = Packed.cut_from(self.data + texts.data.tobytes(), froms, tos).data.tobytes()
        edits = Edits(spans.starts, spans.ends, spans.starts + growth[:-1], spans.ends + growth[1:])
        shifts = growth[bounds_of(np.bincount(spans.owners, minlength=len(self)))]
        moved = replace(self, data=data, rewritings=(*self.rewritings, edits))
        return moved.cut(self.starts + shifts[:-1], self.ends + shifts[1:], self.tokens)

    def spans_in(self, earlier: "Pieces | None", starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """Where these spans were at an earlier stage, or else in the original text."""
        for edits in reversed(self.rewritings[len(earlier.rewritings) if earlier else 0 :]):
            ends = edits.end_before(ends)
            starts = np.minimum(edits.start_before(starts), ends)
        return starts, ends

    def span_from_original(self, start: int, end: int) -> tuple[int, int]:
        """Where a span of the original text is now, with whatever was put in front of it."""
        offsets: Ints = np.array([start, end])
        for edits in self.rewritings:
            offsets = Edits(edits.new_starts, edits.new_ends, edits.starts, edits.ends).end_before(offsets)
        return int(offsets[0]), len(self.data) if end == self.original_size else int(offsets[1])


class Stage(Protocol):
    @property
    def rule(self) -> str:
        """What it does, in words that can follow a colon."""

    def apply(self, pieces: Pieces) -> Job[Pieces]:
        """It leaves added tokens alone, and treats each other piece as a text by itself."""
