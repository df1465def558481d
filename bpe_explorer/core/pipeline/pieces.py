"""A text on its way to the model, and the two things that a stage can do to it: cut it, or rewrite it.

A *piece* is a stretch of the text, usually a word, that the model will encode by itself. A text starts
as one piece, and each *stage* of a pipeline turns one `Pieces` into the next. Here the text has been cut at
an added token (one that is taken whole, such as <s>) and at a space, which was dropped:

    data      <  s  >  t  o     b  e
    offset    0  1  2  3  4  5  6  7  8
    starts    0        3        6
    ends               3     5        8
    tokens    id of <s>, ORDINARY, ORDINARY

Each rewriting is kept as `Edits`, so that any offset can be led back to the original text.
All offsets count bytes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.packed import Flags, Ints, Packed, bounds_of, owners_of

ORDINARY = -1  # in place of an added token's id, for a piece that is plain text

# A file's normalisers could double the text again and again, so its growth is limited.
_MOST_GROWTH = 64
_BYTES_ALWAYS_ALLOWED = 1 << 16


@dataclass(frozen=True, eq=False)
class Spans:
    """Stretches of a text, in order. Span i runs from `starts[i]` to `ends[i]`, inside piece `owners[i]`."""

    owners: Ints
    starts: Ints
    ends: Ints

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: Flags | Ints) -> "Spans":
        """Return the spans that a mask or a list of indices picks."""
        return Spans(self.owners[chosen], self.starts[chosen], self.ends[chosen])

    def merged(self, joins_next: Flags) -> "Spans":
        """Make one span of span i and span i + 1 wherever `joins_next[i]`, if they are in the same piece.

        >>> spans = Spans(owners=np.array([0, 0, 1]), starts=np.array([0, 1, 2]), ends=np.array([1, 2, 3]))
        >>> merged = spans.merged(np.array([True, True]))
        >>> merged.starts.tolist(), merged.ends.tolist()
        ([0, 2], [2, 3])
        """
        stays_apart = ~joins_next | (self.owners[:-1] != self.owners[1:])
        is_first = np.ones(len(self), np.bool_)
        is_first[1:] = stays_apart
        is_last = np.ones(len(self), np.bool_)
        is_last[:-1] = stays_apart
        return Spans(self.owners[is_first], self.starts[is_first], self.ends[is_last])


@dataclass(frozen=True, eq=False)
class Edits:
    """One rewriting of a text. Edit i replaced `old[starts[i]:ends[i]]` by `new[new_starts[i]:new_ends[i]]`.

    An offset between edits has only moved. One inside a replacement has no exact place in the old text, so
    a span's start is led to the start of what was replaced, and its end to the end. From "a&b" to "aandb":

    >>> edits = Edits(np.array([1]), np.array([2]), new_starts=np.array([1]), new_ends=np.array([4]))
    >>> offsets = np.array([0, 1, 2, 3, 4, 5])
    >>> edits.old_starts_of(offsets).tolist()
    [0, 1, 1, 1, 2, 3]
    >>> edits.old_ends_of(offsets).tolist()
    [0, 1, 2, 2, 2, 3]
    """

    starts: Ints
    ends: Ints
    new_starts: Ints
    new_ends: Ints
    # Hugging Face takes each replacement to come from this offset of the old text. None stands for `starts`.
    origins: Ints | None = None

    def origins_of(self, offsets: Ints) -> Ints:
        """Return the old offsets that Hugging Face takes these new ones to come from."""
        if self.origins is None:
            return self.old_starts_of(offsets)
        return replace(self, starts=self.origins).old_starts_of(offsets)

    def old_starts_of(self, offsets: Ints) -> Ints:
        """Return where spans that start at these offsets of the new text started in the old one."""
        edit = owners_of(offsets, self.new_starts)  # the last that starts at or before the offset, or -1
        is_inside = offsets < self.new_ends[edit]
        moved = np.where(is_inside, self.starts[edit], self._moved_back(offsets, edit))
        return np.where(edit < 0, offsets, moved)

    def old_ends_of(self, offsets: Ints) -> Ints:
        """Return where spans that end at these offsets of the new text ended in the old one."""
        edit = np.searchsorted(self.new_starts, offsets) - 1  # the last that starts before the offset, or -1
        # The first of these two is the greater for an offset inside the edit, and the second after it.
        moved = np.maximum(self.ends[edit], self._moved_back(offsets, edit))
        return np.where(edit < 0, offsets, moved)

    def inverse(self) -> "Edits":
        """Return the edits that lead from the new text to the old one."""
        return Edits(starts=self.new_starts, ends=self.new_ends, new_starts=self.starts, new_ends=self.ends)

    def _moved_back(self, offsets: Ints, edit: Ints) -> Ints:
        """Return the old offsets that lie as far past the end of `edit` as these new ones do."""
        return offsets - self.new_ends[edit] + self.ends[edit]


@dataclass(frozen=True, eq=False)
class Pieces:
    """A text as the stages so far have left it. Piece i is `data[starts[i]:ends[i]]`, and is never empty.

    What lies between two pieces was dropped. Several texts can go through at once, laid end to end.

    >>> pieces = Pieces.of(Packed.of([b"a&b"]))
    >>> ampersand = pieces.spans(starts=np.array([1]), ends=np.array([2]))
    >>> pieces = pieces.rewritten(ampersand, Packed.of([b"and"]))
    >>> pieces.data, pieces.starts.tolist(), pieces.ends.tolist()
    (b'aandb', [0], [5])
    >>> pieces.span_from_original(2, 3)  # the "b"
    (4, 5)
    """

    data: bytes
    starts: Ints
    ends: Ints
    tokens: Ints  # for each piece, the id of the added token that it is, or ORDINARY
    original_size: int  # the number of bytes before any rewriting
    text_starts: Ints  # where each of the texts starts, in the original
    rewritings: tuple[Edits, ...] = ()  # the earliest first

    @classmethod
    def of(cls, texts: Packed) -> "Pieces":
        """Make each text one ordinary piece. An empty text has no piece."""
        data, starts, ends = texts.spans
        return cls.within(data.tobytes(), starts, ends)

    @classmethod
    def of_text(cls, text: bytes) -> "Pieces":
        """Make one piece of the text. Its `data` is that very object, and not a copy."""
        return cls.within(text, np.array([0]), np.array([len(text)]))

    @classmethod
    def within(cls, data: bytes, starts: Ints, ends: Ints) -> "Pieces":
        """Make each `data[start:end]` a text of its own. What lies between them is left out."""
        tokens = np.full(len(starts), ORDINARY, np.int32)
        whole = cls(data, starts, ends, tokens, original_size=len(data), text_starts=starts)
        return whole.cut(starts, ends, tokens)

    @classmethod
    def each_ended_by(cls, token: int, texts: Sequence[bytes]) -> "Pieces":
        """Make each text one ordinary piece, and put this id after each, as an added token.

        No stage touches an added token, so after encoding it still parts the ids of the texts.
        """
        # A piece is never empty, so the token needs some byte to stand for.
        texts_and_ends: list[bytes] = []
        for text in texts:
            texts_and_ends += (text, b"\n")
        whole = cls.of(Packed.of(texts_and_ends))
        text_starts = whole.text_starts[0::2]
        token_starts = whole.text_starts[1::2]
        is_token = np.isin(whole.starts, token_starts)
        tokens = np.where(is_token, token, ORDINARY).astype(np.int32)
        return replace(whole, tokens=tokens, text_starts=text_starts)

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def is_ordinary(self) -> Flags:
        """Which pieces are plain text, and not added tokens."""
        return self.tokens < 0

    @cached_property
    def ordinary(self) -> Spans:
        """The pieces that are plain text, which are all that a stage may work on."""
        every = Spans(np.arange(len(self), dtype=np.int32), self.starts, self.ends)
        return every if self.is_ordinary.all() else every[self.is_ordinary]

    def index_at(self, offset: int) -> int:
        """Return the index of the last piece that starts at or before this offset, or -1 if none does."""
        return int(np.searchsorted(self.starts, offset, "right")) - 1

    def spans(self, starts: Ints, ends: Ints) -> Spans:
        """Make `Spans` of these stretches of `data`, by finding the piece that each is in."""
        return Spans(owners_of(starts, self.starts), starts, ends)

    def cut(self, starts: Ints, ends: Ints, tokens: Ints) -> "Pieces":
        """Return the same text with these pieces in place of its own. Empty ones are left out."""
        has_text = ends > starts
        if has_text.all():
            return replace(self, starts=starts, ends=ends, tokens=tokens)
        return replace(self, starts=starts[has_text], ends=ends[has_text], tokens=tokens[has_text])

    def rewritten(
        self, spans: Spans, texts: Packed, choices: Ints | None = None, origins: Ints | None = None
    ) -> "Pieces":
        """Replace span i by `texts[choices[i]]`. Without `choices`, every span is replaced by `texts[0]`.

        `origins` are kept in the `Edits`.
        """
        if not len(spans):
            return self
        if choices is None:
            choices = np.broadcast_to(0, len(spans))  # these zeros take no memory
        # `growth[i]` is the number of bytes that the first i replacements add. It may be negative.
        growth = bounds_of(texts.lengths[choices] - (spans.ends - spans.starts))
        check_growth(len(self.data) + growth[-1], self.original_size)
        # A piece's start moves by the growth in the pieces before it, and its end by its own growth too.
        spans_per_piece = np.bincount(spans.owners, minlength=len(self))
        shifts = growth[bounds_of(spans_per_piece)]

        data = _spliced(self.data, spans, texts, choices)
        new_starts = spans.starts + growth[:-1]
        new_ends = spans.ends + growth[1:]
        edits = Edits(spans.starts, spans.ends, new_starts, new_ends, origins)
        edited = replace(self, data=data, rewritings=(*self.rewritings, edits))
        return edited.cut(self.starts + shifts[:-1], self.ends + shifts[1:], self.tokens)

    def spans_in(self, earlier: "Pieces | None", starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """Return the starts and ends that these spans had at an earlier stage.

        If `earlier` is None or has no pieces, return those that they had in the original text.
        """
        done_by_then = len(earlier.rewritings) if earlier else 0
        for edits in reversed(self.rewritings[done_by_then:]):
            ends = edits.old_ends_of(ends)
            # An empty span where text was removed would otherwise start after its end.
            starts = np.minimum(edits.old_starts_of(starts), ends)
        return starts, ends

    def is_start_of_text(self, offsets: Ints) -> Flags:
        """Return which of these offsets Hugging Face takes to be at the very start of a text."""
        for edits in reversed(self.rewritings):
            offsets = edits.origins_of(offsets)
        return np.isin(offsets, self.text_starts)

    def span_from_original(self, start: int, end: int) -> tuple[int, int]:
        """Return where a span of the original text is now, with whatever was put in front of it.

        A span that reached the end of the text also takes in whatever was put after that.
        """
        offsets: Ints = np.array([start, end])
        for edits in self.rewritings:
            # The start is treated as an end too, which keeps it before any text that was inserted there.
            offsets = edits.inverse().old_ends_of(offsets)
        new_start, new_end = offsets.tolist()
        if end == self.original_size:
            new_end = len(self.data)
        return new_start, new_end


def check_growth(size: int, original_size: int) -> None:
    """Refuse to go on if rewriting has made a text far longer than it was."""
    if size > _BYTES_ALWAYS_ALLOWED + _MOST_GROWTH * original_size:
        raise UserError(f"This tokenizer's normalisers make the text over {_MOST_GROWTH} times as long.")


def _spliced(data: bytes, spans: Spans, texts: Packed, choices: Ints) -> bytes:
    """Return the data with span i replaced by `texts[choices[i]]`.

    With the texts laid after the data, the result is one list of stretches to copy: what is kept before a
    span, its replacement, and so on. That list is made a stride at a time, as it is larger than the text.
    """
    source = data + texts.data.tobytes()
    text_bounds = len(data) + texts.bounds
    parts = []
    copied_to = 0
    for first in range(0, len(spans), STRIDE):
        some = slice(first, first + STRIDE)
        kept_starts = np.append(copied_to, spans.ends[some][:-1])
        kept_ends = spans.starts[some]
        starts = np.column_stack([kept_starts, text_bounds[choices[some]]]).ravel()
        ends = np.column_stack([kept_ends, text_bounds[choices[some] + 1]]).ravel()
        parts.append(Packed.cut_from(source, starts, ends).data.tobytes())
        copied_to = spans.ends[some][-1]
    parts.append(data[copied_to:])
    return b"".join(parts)


class Stage(Protocol):
    """One step of a pipeline, which cuts the text or rewrites it."""

    @property
    def rule(self) -> str:
        """What the stage does, in words that can follow a colon, such as "cut around whitespace"."""

    def apply(self, pieces: Pieces) -> Job[Pieces]:
        """Return the text after this stage, as a job (a generator that pauses now and then).

        A stage leaves added tokens alone, and treats each other piece as a text by itself.
        """
