"""This file turns tokens into cells of text that a person can read.

A token can end in the middle of a character, and its bytes alone would then be unreadable. So a character
stays whole, in a cell of its own, where several tokens share it. Here a character is a grapheme: what a
reader takes for one, such as a letter with its accents.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokens.display import LINE_FEED, visible
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD, INSIDE_WORD, Token
from bpe_explorer.figures.fonts import EMOJI, GRAPHEME

_LONGEST_CELL = 24  # in code points, so that a long token can wrap
_LONGEST_GRAPHEME = 8  # in code points, as a pile of accents has no end


@dataclass(frozen=True)
class TextCell:
    """Some characters of one token, or one character that several tokens share.

    If two tokens share 🍓, the text is "🍓" and the parts might be "F0 9F" and "8D 93".
    """

    text: str
    tokens: tuple[int, ...]  # the indexes of its tokens, in the whole figure
    parts: tuple[str, ...] = ()  # what each token has of a shared character


class _TokenSlice(NamedTuple):
    """The bytes `token.data[start:stop]`, which are what one token has of one character."""

    token_index: int
    token: Token
    start: int
    stop: int

    def marked(self, text: str) -> str:
        """Add the token's ## or </w> to a text, if this slice is at that end of the token."""
        if self.token.continues_word and self.start == 0:
            text = INSIDE_WORD + text
        if self.token.ends_word and self.stop == len(self.token.data):
            text += END_OF_WORD
        return text

    def as_part(self) -> str:
        """Return the slice as text if it is whole code points, or else as hexadecimal bytes."""
        data = self.token.data[self.start : self.stop]
        return self.marked(visible(data) if utf8.is_valid(data) else data.hex(" ").upper())


def cells_of(tokens: Sequence[Token], first: int) -> Iterator[TextCell]:
    """Yield the cells of tokens that have no text dropped between them. The first has the index `first`."""
    index = first
    for has_text, group in groupby(tokens, key=lambda token: len(token.data) > 0):
        run = list(group)
        if has_text:
            yield from _gathered(_character_cells(run, index))
        else:  # Such a token is only a marker, such as </w>, or is nothing at all.
            for own_index, token in enumerate(run, start=index):
                yield TextCell(token.marked("") or "∅", (own_index,))
        index += len(run)


def _character_cells(tokens: list[Token], first: int) -> Iterator[TextCell]:
    """Yield a cell for each character that the tokens spell together."""
    current = 0  # the token that has the next byte
    used = 0  # how many of its bytes belong to earlier characters
    for character in _characters(b"".join(token.data for token in tokens)):
        slices = []
        missing = len(utf8.to_bytes(character))
        while missing > 0:
            token = tokens[current]
            taken = min(missing, len(token.data) - used)
            slices.append(_TokenSlice(first + current, token, start=used, stop=used + taken))
            missing -= taken
            used += taken
            if used == len(token.data):
                current += 1
                used = 0
        yield _cell_for(character, slices)


def _characters(data: bytes) -> Iterator[str]:
    for grapheme in GRAPHEME.findall(utf8.to_text(data)):
        for start in range(0, len(grapheme), _LONGEST_GRAPHEME):
            yield grapheme[start : start + _LONGEST_GRAPHEME]


def _cell_for(character: str, slices: list[_TokenSlice]) -> TextCell:
    # An emoji's joiners are part of its picture. Any other invisible character must be made visible.
    data = utf8.to_bytes(character)
    is_emoji = EMOJI.match(character) and utf8.is_valid(data)
    text = character if is_emoji else visible(data)

    indexes = tuple(each.token_index for each in slices)
    if len(slices) == 1:
        return TextCell(slices[0].marked(text), indexes)
    return TextCell(text, indexes, parts=tuple(each.as_part() for each in slices))


def _gathered(character_cells: Iterable[TextCell]) -> list[TextCell]:
    """Put a token's own characters together in one cell, up to a line end."""
    cells: list[TextCell] = []
    for cell in character_cells:
        if cells and _can_take(cells[-1], cell):
            cells[-1] = replace(cells[-1], text=cells[-1].text + cell.text)
        else:
            cells.append(cell)
    return cells


def _can_take(cell: TextCell, following: TextCell) -> bool:
    is_same_token = not cell.parts and cell.tokens == following.tokens
    return is_same_token and len(cell.text) < _LONGEST_CELL and not cell.text.endswith(LINE_FEED)
