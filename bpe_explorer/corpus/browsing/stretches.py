"""The units in which a corpus is browsed.

A file is read in *blocks*, which are numbered from 0. A block is a list of *stretches*. A stretch is a short
row of a table, or a few lines of a longer document. The same file always gives the same blocks, so a `Place`
stays true when its block has been forgotten and is read again.
"""

from collections import OrderedDict
from typing import NamedTuple

from bpe_explorer.core.base import utf8

STRETCH_BYTES = 1500  # A stretch has up to about twice this, and has less only if it ends a line.
CACHE_BYTES = 16 << 20
_OVERHEAD_BYTES = 250  # Python needs about this much for a stretch, beside its text.


class Place(NamedTuple):
    """A byte of a corpus. Places compare in the order of the text."""

    file: int
    block: int = 0
    stretch: int = 0
    offset: int = 0  # in the stretch's text


class Document(NamedTuple):
    """A text file, or one text in a table."""

    name: str  # that of its file, such as "texts.zip/a.txt"
    row: int = 0  # It counts from 1 in a table, and is 0 for a text file.
    word_count: int = 0  # It is 0 unless the document is a word in a table of counts.
    opens_file: bool = True  # It is the first document with this name.


class Stretch(NamedTuple):
    """Some text of one document, in UTF-8, as training read it."""

    place: Place
    text: bytes
    document: Document
    opens_document: bool
    # This is the file's line on which the stretch starts, or on which its row starts. In a file that is read
    # by seeking, the count starts again at each block.
    line: int
    # These say about how far into the file it lies, for a scroll bar.
    start: float
    end: float

    @property
    def next_place(self) -> Place:
        """The place just after the stretch."""
        return Place(self.place.file, self.place.block, self.place.stretch + 1)

    def place_at(self, offset: int) -> Place:
        return self.place._replace(offset=offset)

    def line_at(self, offset: int) -> int:
        """Return the line of this byte, counted as `line` is."""
        if self.document.row:
            return self.line
        return self.line + self.text.count(b"\n", 0, offset)


Block = list[Stretch]


class BlockBuilder:
    """Cuts texts into the stretches of one block.

    The block starts at `position` in its file, and each byte of text takes up `scale` of the file.
    """

    def __init__(self, file: int, block: int, position: float, scale: float = 1) -> None:
        self.stretches: Block = []
        self.position = position
        self._file = file
        self._block = block
        self._scale = scale

    def add(self, document: Document, text: bytes, line: int, opens_document: bool) -> None:
        start = 0
        while start < len(text):
            end = _end_of_stretch(text, start)
            place = Place(self._file, self._block, len(self.stretches))
            end_position = self.position + (end - start) * self._scale
            opens = opens_document and start == 0
            stretch = Stretch(place, text[start:end], document, opens, line, self.position, end_position)
            self.stretches.append(stretch)
            self.position = end_position
            line = stretch.line_at(len(stretch.text))
            start = end


class BlockCache:
    """Keeps the blocks that were used last, by the numbers of their file and of themselves."""

    def __init__(self) -> None:
        self._blocks: OrderedDict[Place, Block] = OrderedDict()
        self._size = 0

    def get(self, file: int, number: int) -> Block | None:
        key = Place(file, number)
        if key in self._blocks:
            self._blocks.move_to_end(key)
        return self._blocks.get(key)

    def keep(self, file: int, number: int, block: Block) -> None:
        if self.get(file, number) is not None:
            return
        # The newest block does not count, so one enormous row does not push out the rows beside it.
        while self._size > CACHE_BYTES:
            _, oldest = self._blocks.popitem(last=False)
            self._size -= _size_of(oldest)
        self._blocks[Place(file, number)] = block
        self._size += _size_of(block)


def _end_of_stretch(text: bytes, start: int) -> int:
    """Return where to end a stretch: after a line if possible, or else before a space or a character."""
    if len(text) - start <= 2 * STRETCH_BYTES:
        return len(text)
    limit = start + STRETCH_BYTES
    line_feed = text.rfind(b"\n", start, limit)
    if line_feed >= 0:
        return line_feed + 1
    space = text.rfind(b" ", start + STRETCH_BYTES // 2, limit)
    return space if space >= 0 else utf8.character_start(text, limit)


def _size_of(block: Block) -> int:
    return _OVERHEAD_BYTES + sum(len(stretch.text) + _OVERHEAD_BYTES for stretch in block)
