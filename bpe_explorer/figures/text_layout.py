"""This file measures the cells of a coloured text, and breaks them into lines. coloured_text.py draws them.

A cell is some characters of one token, or one character that several tokens share. Under a shared
character, each token shows its part of it, such as the bytes "F0 9F".
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from bpe_explorer.core.tokens.display import LINE_FEED, SPACE
from bpe_explorer.core.tokens.vocabulary import Token
from bpe_explorer.figures.canvas import WIDTH
from bpe_explorer.figures.direction import starts_leftward
from bpe_explorer.figures.fonts import Font
from bpe_explorer.figures.text_cells import TextCell, cells_of

LETTER_FONT = Font(17, is_fixed=True)
PART_FONT = Font(9, is_fixed=True)
ID_FONT = Font(9.5, is_fixed=True)

TOKEN_GAP = 2  # between two tokens
_WORD_GAP = 8  # where the tokenizer dropped whitespace
# Each padding is of both sides together.
_LETTER_PADDING = 6
_PART_PADDING = 4
_ID_PADDING = 6


@dataclass(frozen=True)
class SizedCell:
    """A cell, with a column for each of its tokens. A column's width includes the gap after it."""

    cell: TextCell
    widths: tuple[float, ...]

    @property
    def width(self) -> float:
        return sum(self.widths)


NO_TOKEN = -1
# This blank cell stands where the tokenizer dropped whitespace.
DROPPED_SPACE = SizedCell(TextCell(" ", tokens=(NO_TOKEN,)), widths=(_WORD_GAP,))


@dataclass(frozen=True)
class TextLine:
    """The cells of one line, in reading order."""

    cells: list[SizedCell]
    is_leftward: bool  # whether its paragraph runs from right to left

    @property
    def width(self) -> float:
        return sum(sized.width for sized in self.cells)


@dataclass(frozen=True)
class TextLayout:
    """The tokens of a text, and what decides how they fall into lines."""

    tokens: list[Token]
    dropped: list[bytes]  # the text that the tokenizer dropped before each token
    has_ids: bool  # whether each token needs room for its id

    def lines(self) -> list[TextLine]:
        lines = []
        for paragraph in self._paragraphs():
            is_leftward = starts_leftward([sized.cell.text for sized in paragraph])
            for cells in _wrapped(paragraph):
                lines.append(TextLine(self._rejoined(cells), is_leftward))
        return lines

    def _paragraphs(self) -> Iterator[list[SizedCell]]:
        """Yield the cells between line feeds, whether a token holds the line feed or it was dropped."""
        # A run is some tokens that have no text dropped between them.
        run_starts = [index for index, text in enumerate(self.dropped) if index == 0 or text]
        paragraph: list[SizedCell] = []
        for first, stop in pairwise([*run_starts, len(self.tokens)]):
            if paragraph and b"\n" in self.dropped[first]:
                yield paragraph
                paragraph = []
            if paragraph:
                paragraph.append(DROPPED_SPACE)
            for cell in cells_of(self.tokens[first:stop], first):
                paragraph.append(self._sized(cell))
                if LINE_FEED in cell.text:
                    yield paragraph
                    paragraph = []
        if paragraph:
            yield paragraph

    def _sized(self, cell: TextCell) -> SizedCell:
        """Give each token an equal share of the cell's text, or more if its part or its id needs more."""
        share = (LETTER_FONT.width_of(cell.text) + _LETTER_PADDING + TOKEN_GAP) / len(cell.tokens)
        widths = []
        for column, token_index in enumerate(cell.tokens):
            width = share
            if cell.parts:
                width = max(width, PART_FONT.width_of(cell.parts[column]) + _PART_PADDING)
            if self.has_ids:
                width = max(width, ID_FONT.width_of(str(self.tokens[token_index].id)) + _ID_PADDING)
            widths.append(width)
        return SizedCell(cell, tuple(widths))

    def _rejoined(self, line: list[SizedCell]) -> list[SizedCell]:
        """Make one cell of a long token's cells on this line. It came in several, in case it had to wrap."""
        rejoined: list[SizedCell] = []
        for sized in line:
            cell = sized.cell
            if rejoined and not cell.parts and rejoined[-1].cell.tokens == cell.tokens:
                rejoined[-1] = self._sized(replace(cell, text=rejoined[-1].cell.text + cell.text))
            else:
                rejoined.append(sized)
        return rejoined


def _wrapped(paragraph: list[SizedCell]) -> Iterator[list[SizedCell]]:
    first = 0
    while first < len(paragraph):
        stop = _end_of_line(paragraph, first)
        yield paragraph[first:stop]
        first = stop
        if first < len(paragraph) and paragraph[first] is DROPPED_SPACE:
            first += 1  # The break itself shows that space.


def _end_of_line(paragraph: list[SizedCell], first: int) -> int:
    """Return the index of the first cell that does not go on the line that starts at `first`.

    The line ends before a space in its second half; or else between two tokens there; or else when full.
    """
    last_space = None
    last_boundary = None
    width = 0.0
    for index in range(first, len(paragraph)):
        cell = paragraph[index].cell
        is_in_second_half = width > WIDTH / 2
        if is_in_second_half and cell.tokens[0] != paragraph[index - 1].cell.tokens[-1]:
            last_boundary = index
            if cell.text.startswith((SPACE, " ")):
                last_space = index

        width += paragraph[index].width
        if width > WIDTH and index > first:
            if last_space is not None:
                return last_space
            if last_boundary is not None:
                return last_boundary
            return index
    return len(paragraph)
