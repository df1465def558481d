"""Finds the word at the cursor in a traced text, and the letters of that word.

A trace has the text's symbols, each with its place in the text. Gap i is just before symbol i. A word always
starts and ends at gaps that are still open after the last merge, so that it holds only whole tokens.
"""

from dataclasses import dataclass

from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.core.trace import Trace

WORD_SYMBOLS = 40  # a longer word is explained in part, around the cursor
_WHITESPACE = b" \t\r\n"
_LONGEST_LETTER = 16  # characters that are shown, where one symbol stands for several


@dataclass(frozen=True)
class WordSpan:
    """The symbols from `first` to `stop` of a trace."""

    tokenizer: Tokenizer
    trace: Trace
    first: int
    stop: int

    @property
    def text(self) -> bytes:
        return self.trace.written(self.first, self.stop)


@dataclass(frozen=True)
class Letter:
    """A character, and the symbols from `first` to `stop` that spell it. Over bytes, those may be several."""

    text: str  # as it is shown
    data: bytes
    first: int
    stop: int


def letters_of(tokenizer: Tokenizer, trace: Trace, first: int, stop: int) -> list[Letter]:
    """Group these symbols into letters, so that the bytes of one character stay together."""
    letters = []
    while first < stop:
        start, end = trace.places[first]
        token = tokenizer.token(trace.symbols[first])
        character = utf8.character_at(trace.pieces.data, start)
        is_part_of_character = 0 < end - start < len(character)
        letter_stop = first + 1
        if is_part_of_character and first + len(character) <= stop:
            letter_stop = first + len(character)
        if letter_stop == first + 1 and token.id != tokenizer.model.unknown:
            data = token.data
        else:
            data = trace.prepared(first, letter_stop)
        letters.append(Letter(token.marked(visible(data, _LONGEST_LETTER)), data, first, letter_stop))
        first = letter_stop
    return letters


def word_at(trace: Trace, offset: int) -> tuple[int, int]:
    """Return the range of symbols of the word at this byte, out to the whitespace on each side.

    A cursor just after a word is still in it.
    """
    text = trace.text
    if _is_blank(text, offset) and (not _is_blank(text, offset - 1) or offset >= len(text)):
        offset -= 1
    first, stop = trace.final_token_around(trace.symbol_at(offset))
    while stop - first < WORD_SYMBOLS:
        grows_left = first > 0 and _is_inside_word(trace, first) and not _follows_indent(trace, first)
        grows_right = stop < len(trace.symbols) and _is_inside_word(trace, stop)
        if not grows_left and not grows_right:
            break
        if grows_left:
            first, _ = trace.final_token_around(first - 1)
        if grows_right:
            _, stop = trace.final_token_around(stop)
    return first, stop


def _is_blank(text: bytes, offset: int) -> bool:
    return not 0 <= offset < len(text) or text[offset] in _WHITESPACE


def _is_inside_word(trace: Trace, gap: int) -> bool:
    """Return whether the symbol after a gap belongs to the same word as the symbol before it."""
    place_start, place_end = trace.places[gap]
    if place_start == place_end:  # it is an end-of-word marker
        return True
    text = trace.text
    start = int(trace.starts[gap])
    if _is_blank(text, start) or text[start - 1 : start] in (b"\r", b"\n"):
        return False
    dropped_offsets = range(trace.ends[gap - 1], start)
    return not any(_is_blank(text, offset) for offset in dropped_offsets)


def _follows_indent(trace: Trace, gap: int) -> bool:
    """Return whether the token before a gap is more whitespace than the one space that may lead a word."""
    first, _ = trace.final_token_around(gap - 1)
    before = trace.text[trace.starts[first] : trace.starts[gap]]
    return len(before) > 1 and not before.strip()
