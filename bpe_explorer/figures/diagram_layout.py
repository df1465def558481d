"""This file lays out the bracket diagram: a word's symbols, and under them a bracket for each join.

     l   o   w      The symbols are what the word is spelled in before any merge.
     └─7─┘   │      A join is one firing of a merge. The tag on its bracket has the merge's number.
       └─12──┘      A final token is one that no merge joins to its neighbours.

Behind the letters there is a coloured chip for each token at the current step. The window and diagram.py
both draw this layout. Gap i is before symbol i, and the word's trace has the step at which each closes.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from bpe_explorer.analysis.why.explanation import Join, WordExplanation
from bpe_explorer.analysis.why.words import Letter, letters_of
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import LOOKUP, NEVER
from bpe_explorer.figures.direction import visual_order
from bpe_explorer.figures.geometry import Metrics, Point, Rect
from bpe_explorer.figures.token_colours import colours_of

_ROOMY_COLUMN = 1.36  # A symbol's column is this many times the height of a letter, if there is room.
# Each padding is of both sides together.
_LETTER_PADDING = 8
_BYTE_PADDING = 6
_TAG_PADDING = 8
_BYTE_ROW_PADDING = 1
_BYTE_RISE = 3  # The row of bytes reaches this far up into the padding of the letters.
_CHIP_LEFT_MARGIN = 1
_CHIP_RIGHT_MARGIN = 2
_STEM_GAP = 1  # between a chip and the stem that hangs from it
_TAG_RISE = 4  # A bracket's level part is this far above the bottom of its row.
_LEAST_TAG_GAP = 4  # between the tags of two rows
_ROOMY_TAG_GAP = 9
_BAR_OVERHANG = 3  # A bracket can be clicked this far beyond its ends.


class Fonts(NamedTuple):
    """The three fonts of a diagram."""

    letters: Metrics
    bytes: Metrics
    tags: Metrics


class BoxedText(NamedTuple):
    """A letter or a byte, which is written in the centre of its box."""

    box: Rect
    text: str


@dataclass(frozen=True)
class Bracket:
    """One join, drawn as lines that come down from the joined tokens and meet at a tag."""

    join: Join
    token: int  # the id of the token that it makes
    text: str  # what its tag says
    tag: Rect
    # The first line is the bracket itself. A lookup takes a whole piece at once, and so may join more than
    # two tokens: then the stems of those between the ends follow.
    lines: list[list[Point]]

    @property
    def bar(self) -> Rect:
        """The area around its level part and its tag, in which a click picks it."""
        xs = [x for x, _ in self.lines[0]]
        left = min(self.tag.left, min(xs) - _BAR_OVERHANG)
        right = max(self.tag.right, max(xs) + _BAR_OVERHANG)
        return Rect(left, self.tag.top - _LEAST_TAG_GAP / 2, right - left, self.tag.height + _LEAST_TAG_GAP)


@dataclass(frozen=True)
class TokenBox:
    """The coloured box behind one token."""

    box: Rect
    token: int  # its id
    colour: int  # its index among the palette's colours for tokens


class Diagram:
    """The layout of one word. It shrinks, as far as it can, to be `room` wide and `height` high."""

    def __init__(self, word: WordExplanation, fonts: Fonts, room: float, height: float) -> None:
        self.word = word
        self.letters: list[BoxedText] = []
        self.bytes: list[BoxedText] = []
        self.brackets: list[Bracket] = []  # in firing order
        self.width = 0
        self._fonts = fonts
        # Each symbol has a column. These are its two sides, by symbol.
        self._lefts: dict[int, int] = {}
        self._rights: dict[int, int] = {}
        self._colours = colours_of(word.trace, word.first, word.stop).tolist()

        letters = letters_of(word.tokenizer, word.trace, word.first, word.stop)
        self._letter_height = fonts.letters.height + _LETTER_PADDING
        self._chip_height = self._letter_height
        if any(_shows_bytes(letter) for letter in letters):
            self._chip_height += fonts.bytes.height + _BYTE_ROW_PADDING
        self._tag_height = fonts.tags.height
        if self._tag_height % 2 == 0:  # An odd height can be centred on a line that is one pixel thick.
            self._tag_height += 1

        room_per_symbol = room // (word.stop - word.first)
        column_width = round(min(fonts.letters.height * _ROOMY_COLUMN, room_per_symbol))
        self._place_symbols(letters, column_width)
        self._place_brackets(height - self._chip_height)
        bottom = max((bracket.tag.bottom for bracket in self.brackets), default=self._chip_height)
        self.height = round(bottom)

    def chips_at(self, step: int) -> list[TokenBox]:
        """Return a chip for each token that the word has after `step` merges."""
        word = self.word
        token_starts, ids = word.trace.tokens_at(step, word.first, word.stop)
        spans = pairwise([*token_starts.tolist(), word.stop])
        chips = []
        for (first, stop), token in zip(spans, ids.tolist(), strict=True):
            # In right-to-left text, a token's last symbol is its leftmost.
            left = min(self._lefts[first], self._lefts[stop - 1]) + _CHIP_LEFT_MARGIN
            right = max(self._rights[first], self._rights[stop - 1]) - _CHIP_RIGHT_MARGIN
            box = Rect(left, 0, right - left, self._chip_height)
            chips.append(TokenBox(box, token, self._colours[first - word.first]))
        return chips

    def _place_symbols(self, letters: list[Letter], column_width: int) -> None:
        """Place the letters from left to right.

        No bracket leaves a final token, so each of those can stand where its direction puts it.
        """
        final_tokens: list[list[Letter]] = []
        for letter in letters:
            if not final_tokens or self.word.trace.closes[letter.first] >= NEVER:
                final_tokens.append([])
            final_tokens[-1].append(letter)

        texts = ["".join(letter.text for letter in token) for token in final_tokens]
        for index, is_leftward in visual_order(texts):
            token = final_tokens[index]
            if is_leftward:
                token.reverse()
            for letter in token:
                self._place_letter(letter, column_width, is_leftward=is_leftward)

    def _place_letter(self, letter: Letter, column_width: int, *, is_leftward: bool) -> None:
        """Add a letter on the right. It stands over its symbols; if it has several, each shows its byte."""
        fonts = self._fonts
        symbols = range(letter.first, letter.stop)
        needed_by_letter = (fonts.letters.width_of(letter.text) + _LETTER_PADDING) // len(symbols)
        needed_by_byte = fonts.bytes.width_of("FF") + _BYTE_PADDING
        width = round(max(needed_by_letter, needed_by_byte, column_width))
        box = Rect(self.width, 0, width * len(symbols), self._letter_height)
        self.letters.append(BoxedText(box, letter.text))

        from_the_left = reversed(symbols) if is_leftward else symbols
        for symbol in from_the_left:
            self._lefts[symbol] = self.width
            self.width += width
            self._rights[symbol] = self.width

        if _shows_bytes(letter):
            for symbol, byte in zip(symbols, letter.data, strict=False):
                box = Rect(self._lefts[symbol], self._letter_height - _BYTE_RISE, width, fonts.bytes.height)
                self.bytes.append(BoxedText(box, f"{byte:02X}"))

    def _place_brackets(self, height: float) -> None:
        """Put the brackets in rows, which are as far apart as `height` allows."""
        least_pitch = self._tag_height + _LEAST_TAG_GAP
        roomy_pitch = self._tag_height + _ROOMY_TAG_GAP
        rows = _rows_of(self.word, most_rows=height // least_pitch)
        pitch = max(least_pitch, min(roomy_pitch, height // max(rows, default=1)))

        # A hook is the point from which the next bracket hangs. Each token so far has one, which is kept
        # under its first symbol.
        hooks: dict[int, Point] = {}
        for symbol, left in self._lefts.items():
            hooks[symbol] = ((left + self._rights[symbol]) // 2, self._chip_height + _STEM_GAP)
        for join, row in zip(self.word.joins, rows, strict=True):
            self._place_bracket(join, row, pitch, hooks)

    def _place_bracket(self, join: Join, row: int, pitch: float, hooks: dict[int, Point]) -> None:
        """Hang a bracket from the hooks of the tokens that it joins, and give the new token a hook."""
        own_hooks = [hooks[symbol] for symbol in (join.first, *join.gaps)]
        first_hook, *inner_hooks, last_hook = own_hooks
        first_x, _ = first_hook
        last_x, _ = last_hook
        lowest_hook = max(y for _, y in own_hooks)

        text = _tag_text(join, self.word.tokenizer)
        width = round(self._fonts.tags.width_of(text)) + _TAG_PADDING
        middle = (first_x + last_x) // 2
        level = self._chip_height + row * pitch - _TAG_RISE
        tag = Rect(middle - width // 2, level - self._tag_height // 2, width, self._tag_height)
        # A wide tag can reach into its neighbour's, and is lowered. What hangs from it must go down too.
        while tag.bottom <= lowest_hook or self._overlaps_a_tag(tag):
            tag = tag._replace(top=tag.top + pitch)
            level += pitch

        lines = [[first_hook, (first_x, level), (last_x, level), last_hook]]
        for x, y in inner_hooks:
            lines.append([(x, y), (x, level)])
        token = self.word.trace.id_of(join.first, join.stop)
        self.brackets.append(Bracket(join, token, text, tag, lines))
        hooks[join.first] = (middle, tag.bottom)

    def _overlaps_a_tag(self, tag: Rect) -> bool:
        for bracket in self.brackets:
            other = bracket.tag
            if tag.top == other.top and tag.left < other.right and other.left < tag.right:
                return True
        return False


def _rows_of(word: WordExplanation, most_rows: float) -> list[int]:
    """Return the row of each join, counted from 1, in the roomiest of three arrangements that fits."""
    if len(word.joins) <= most_rows:
        return list(range(1, len(word.joins) + 1))  # Each join has a row of its own.
    stacked = _rows_stacked_by_token(word)
    if max(stacked, default=0) <= most_rows:
        return stacked
    return _rows_just_under_parts(word)


def _rows_stacked_by_token(word: WordExplanation) -> list[int]:
    """Give each final token a stack of its own, with a row for each of its joins."""
    stack_heights: Counter[int] = Counter()  # by the final token's first symbol
    rows = []
    for join in word.joins:
        token_start, _ = word.trace.final_token_around(join.first)
        stack_heights[token_start] += 1
        rows.append(stack_heights[token_start])
    return rows


def _rows_just_under_parts(word: WordExplanation) -> list[int]:
    """Put each join one row under the lowest of the tokens that it joins."""
    row_of_token: Counter[int] = Counter()  # by the token's first symbol; a lone symbol is in row 0
    rows = []
    for join in word.joins:
        row = 1 + max(row_of_token[symbol] for symbol in (join.first, *join.gaps))
        row_of_token[join.first] = row
        rows.append(row)
    return rows


def _shows_bytes(letter: Letter) -> bool:
    """Return whether a letter is spelled in several symbols, which are then its bytes."""
    return letter.stop - letter.first > 1 and len(letter.data) > 0


def _tag_text(join: Join, tokenizer: Tokenizer) -> str:
    if join.merge == LOOKUP:
        return "lookup"
    # BoundlessBPE's supermerges cross from one piece into the next. Merges are numbered from 1.
    if tokenizer.model.merges.crosses[join.merge - 1]:
        return f"super {join.merge:,}"
    return f"{join.merge:,}"
