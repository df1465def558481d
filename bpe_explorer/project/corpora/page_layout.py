"""Lays some stretches of a corpus out as one text, which is what the Corpus tab shows.

A stretch is a few lines of one document. The text also has parts that are no part of the corpus, and so get
no tokens: the line end between two documents, and a heading with a file's name.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.tokens.display import readable
from bpe_explorer.corpus.browsing.stretches import Place, Stretch


class Span(NamedTuple):
    """The bytes of a page's text from `start` up to `end`."""

    start: int
    end: int


class PageLayout:
    """The text of these stretches. With `names_files`, a heading stands before each file."""

    def __init__(self, stretches: Sequence[Stretch], names_files: bool) -> None:
        self.stretches = stretches
        self.starts: list[int] = []  # This is where each stretch starts in the text.
        self.documents: list[Span] = []  # This has as much of each document as is on the page.
        self.heading_starts: set[int] = set()
        self._places = [stretch.place for stretch in stretches]

        text = bytearray()
        for stretch in stretches:
            document = stretch.document
            if stretch.opens_document or not self.documents:
                if text and not text.endswith(b"\n"):
                    text += b"\n"
                if stretch.opens_document and document.opens_file and (names_files or "/" in document.name):
                    self.heading_starts.add(len(text))
                    text += readable(utf8.to_bytes(document.name)).replace("\n", " ").encode() + b"\n"
                self.documents.append(Span(len(text), len(text)))
            self.starts.append(len(text))
            text += stretch.text
            self.documents[-1] = Span(self.documents[-1].start, len(text))
        self.text = bytes(text)

    def with_context(self, before: bytes, after: bytes) -> Pieces:
        """Return the documents, ready for a pipeline, with more of the first and of the last around them."""
        text = before + self.text + after
        starts, ends = np.array(self.documents, np.int64).reshape(-1, 2).T + len(before)
        starts[:1] -= len(before)
        ends[-1:] += len(after)
        return Pieces.within(text, starts.copy(), ends.copy())

    def index_at(self, offset: int) -> int:
        """Return the index of the stretch that holds this byte. A heading belongs to the stretch after it."""
        index = max(0, bisect_right(self.starts, offset) - 1)
        is_past_it = offset > self.starts[index] + len(self.stretches[index].text)
        if index + 1 < len(self.starts) and (is_past_it or offset in self.heading_starts):
            return index + 1
        return index

    def place_at(self, offset: int) -> Place:
        """Return the place in the corpus of this byte of the text."""
        index = self.index_at(offset)
        stretch = self.stretches[index]
        return stretch.place_at(min(max(0, offset - self.starts[index]), len(stretch.text)))

    def places_of(self, span: Span) -> tuple[Place, Place]:
        """Return where a span starts and ends. Its end is given in the stretch that holds its last byte."""
        last_byte = self.place_at(max(span.start, span.end - 1))
        return self.place_at(span.start), last_byte._replace(offset=last_byte.offset + 1)

    def offset_of(self, place: Place) -> int:
        """Return where a place is in the text, or else where the nearest place on the page is."""
        index = bisect_right(self._places, place) - 1
        if index < 0:
            return 0
        stretch = self.stretches[index]
        if stretch.place_at(place.offset) == place:
            return self.starts[index] + min(place.offset, len(stretch.text))
        return self.starts[index + 1] if index + 1 < len(self.starts) else len(self.text)

    def holds(self, place: Place) -> bool:
        return self._places[0] <= place < self.stretches[-1].next_place
