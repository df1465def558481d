"""The stages of the pipeline that replace or add fixed text.

They work on the *ordinary* pieces of a text, which are all but the added tokens, such as <s>. Each stage
has a `rule`, which says what it does in words for the user, and `apply`, a generator that does it.
"""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Ints, Packed
from bpe_explorer.core.pipeline.finders import CharacterClass, Finder, Literal
from bpe_explorer.core.pipeline.pieces import Pieces, Spans


@dataclass(frozen=True)
class Replace:
    """The stage that replaces each of the finder's matches with `text`, which may be empty.

    >>> from bpe_explorer.core.base.job import finish
    >>> stage = Replace(Literal(" "), "_")
    >>> stage.rule
    'a space becomes “_”'
    >>> finish(stage.apply(Pieces.of(Packed.of([b"to be"])))).data
    b'to_be'
    """

    finder: Finder
    text: str

    @property
    def rule(self) -> str:
        if not self.text:
            return f"{self.finder.sought} is removed"
        return f"{self.finder.sought} becomes {Literal(self.text).sought}"

    def apply(self, pieces: Pieces) -> Job[Pieces]:
        matches = yield from self.finder.find(pieces)
        # Hugging Face takes a replacement to come from the last character of its match. If that is always
        # the first too, no list of them is needed.
        origins = None
        if not _finds_single_characters(self.finder):
            origins = _last_character_starts(pieces.data, matches)
        return pieces.rewritten(matches, Packed.of([self.text.encode()]), origins=origins)


def _finds_single_characters(finder: Finder) -> bool:
    return isinstance(finder, CharacterClass) or (isinstance(finder, Literal) and len(finder.text) == 1)


def _last_character_starts(data: bytes, spans: Spans) -> Ints:
    """Return where the last character of each span starts. For an empty span, that is its own start."""
    byte_values = np.frombuffer(data, np.uint8)
    offsets = np.maximum(spans.starts, spans.ends - 1)
    unsettled = np.flatnonzero(offsets > spans.starts)
    for _ in range(utf8.LONGEST_CHARACTER - 1):
        unsettled = unsettled[~utf8.starts_character(byte_values[offsets[unsettled]])]
        offsets[unsettled] -= 1
        unsettled = unsettled[offsets[unsettled] > spans.starts[unsettled]]
    return offsets


class Where(Enum):
    """Where an `Insert` puts its text."""

    START = auto()  # in front of each piece
    START_IF_MISSING = auto()  # in front of each piece that does not start with it already
    START_OF_TEXT_IF_MISSING = auto()  # likewise, but only for a piece at the very start of the text
    END = auto()  # after each piece


@dataclass(frozen=True)
class Insert:
    """The stage that adds `text` to pieces, such as the space that SentencePiece puts before a text."""

    text: str
    where: Where = Where.START

    @property
    def rule(self) -> str:
        inserted = Literal(self.text).sought
        if self.where is Where.END:
            return f"{inserted} is put at the end"
        if self.where is Where.START:
            return f"{inserted} is put in front"
        return f"{inserted} is put in front, unless it is there"

    def apply(self, pieces: Pieces) -> Job[Pieces]:
        """Choose the pieces that get the text, and write it into an empty span at the edge of each."""
        yield None
        text = self.text.encode()
        chosen = pieces.ordinary
        if self.where is Where.START_OF_TEXT_IF_MISSING:
            chosen = chosen[pieces.is_start_of_text(chosen.starts)]
        if self.where in (Where.START_IF_MISSING, Where.START_OF_TEXT_IF_MISSING):
            chosen = chosen[_lacks_prefix(pieces.data, chosen, text)]
        places = chosen.ends if self.where is Where.END else chosen.starts
        return pieces.rewritten(Spans(chosen.owners, starts=places, ends=places), Packed.of([text]))


def _lacks_prefix(data: bytes, spans: Spans, prefix: bytes) -> Flags:
    """Return which of these spans of the data do not start with the prefix."""
    byte_values = np.frombuffer(data, np.uint8)
    lacks_it = spans.ends - spans.starts < len(prefix)
    for offset, byte in enumerate(prefix):
        # Only a span that is too short anyway can reach past the data, where "clip" reads the last byte.
        lacks_it |= byte_values.take(spans.starts + offset, mode="clip") != byte
    return lacks_it
