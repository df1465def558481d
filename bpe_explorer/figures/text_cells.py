"""Tokens as text that a person can read: a character stays whole, even where several tokens share it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD, INSIDE_WORD, Token
from bpe_explorer.figures.fonts import EMOJI

_LONGEST_CELL = 24  # characters, so that a long token can wrap
_LONGEST_GRAPHEME = 8  # a pile of accents has no end


@dataclass(frozen=True)
class TextCell:
    """Characters of one token; or one character that several share, with the part that each has."""

    text: str
    tokens: tuple[int, ...]  # their places among those given
    parts: tuple[str, ...] = ()


def cells_of(tokens: Sequence[Token], first: int) -> Iterator[TextCell]:
    """Of tokens with no text dropped between them. `first` is the place of the first."""
    for has_text, run in groupby(enumerate(tokens, first), lambda each: bool(each[1].data)):
        if has_text:
            yield from _gathered(_graphemes(list(run)))
        else:
            yield from (TextCell(token.marked("") or "∅", (at,)) for at, token in run)


def _graphemes(tokens: list[tuple[int, Token]]) -> Iterator[TextCell]:
    bounds = list(accumulate((len(token.data) for _, token in tokens), initial=0))
    data, start, current = b"".join(token.data for _, token in tokens), 0, 0

    def marked(text: str, at: int, low: int, high: int) -> str:
        token = tokens[at][1]
        opens, closes = low == bounds[at], high == bounds[at + 1]
        return (
            INSIDE_WORD * (token.continues_word and opens) + text + END_OF_WORD * (token.ends_word and closes)
        )

    for grapheme in _characters(utf8.to_text(data)):
        stop, spans = start + len(utf8.to_bytes(grapheme)), []
        # An emoji's joiners are part of its picture; any others must be seen.
        text = (
            grapheme
            if EMOJI.match(grapheme) and utf8.is_valid(data[start:stop])
            else visible(data[start:stop])
        )
        while start < stop:
            spans.append((current, start, start := min(stop, bounds[current + 1])))
            current += start == bounds[current + 1]
        places = tuple(tokens[at][0] for at, _, _ in spans)
        if len(spans) == 1:
            yield TextCell(marked(text, *spans[0]), places)
        else:
            yield TextCell(
                text, places, tuple(marked(_part(data[low:high]), at, low, high) for at, low, high in spans)
            )


def _characters(text: str) -> Iterator[str]:
    for found in regex.finditer(r"\X", text):
        yield from (
            found[0][at : at + _LONGEST_GRAPHEME] for at in range(0, len(found[0]), _LONGEST_GRAPHEME)
        )


def _part(data: bytes) -> str:
    return visible(data) if utf8.is_valid(data) else data.hex(" ").upper()


def _gathered(graphemes: Iterator[TextCell]) -> Iterator[TextCell]:
    """A token's own characters are drawn together, up to a line end."""
    held: TextCell | None = None
    for cell in graphemes:
        if held and not held.parts and held.tokens == cell.tokens and _has_room(held.text):
            held = replace(held, text=held.text + cell.text)
        else:
            yield from [held] if held else []
            held = cell
    yield from [held] if held else []


def _has_room(text: str) -> bool:
    return len(text) < _LONGEST_CELL and not text.endswith(visible(b"\n"))
