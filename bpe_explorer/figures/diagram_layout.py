"""Where a word's symbols stand, and under them a bracket for each merge, in firing order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from bpe_explorer.analysis.why.explanation import Join, Letter, WordExplanation, letters_of
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import LOOKUP, NEVER
from bpe_explorer.figures.direction import visual_order
from bpe_explorer.figures.geometry import Metrics, Point, Rect
from bpe_explorer.figures.token_colours import colours_of

_ROOMY_COLUMN = 1.36  # times the height of the letters
_GAP, _ROOMY_GAP = 4, 9  # between the tags of two rows


class Fonts(NamedTuple):
    letters: Metrics
    bytes: Metrics
    tags: Metrics


@dataclass(frozen=True)
class Bracket:
    join: Join
    token: int
    text: str
    tag: Rect
    # The bracket itself; then the stems of the tokens between its ends, where lookup takes more than two.
    lines: list[list[Point]]

    @property
    def bar(self) -> Rect:
        """Around its level part and its tag."""
        xs = [self.tag.left, self.tag.right, *(x + side for x, _ in self.lines[0] for side in (-3, 3))]
        return Rect(min(xs), self.tag.top - _GAP / 2, max(xs) - min(xs), self.tag.height + _GAP)


@dataclass(frozen=True)
class Chip:
    box: Rect
    token: int
    colour: int


class Diagram:
    """It draws itself closer together, as far as it can, to fit in `room` by `height`."""

    def __init__(self, word: WordExplanation, fonts: Fonts, room: float, height: float) -> None:
        self.word = word
        self.letters: list[tuple[Rect, str]] = []
        self.bytes: list[tuple[Rect, str]] = []
        self.brackets: list[Bracket] = []
        self.width = 0
        self._fonts = fonts
        self._columns: dict[int, tuple[int, int]] = {}  # each symbol's left and right
        self._colours = colours_of(word.trace, word.first, word.stop).tolist()
        letters = letters_of(word.tokenizer, word.trace, word.first, word.stop)
        self._letter_height = fonts.letters.height + 8
        self._chip_height = self._letter_height + (fonts.bytes.height + 1) * any(map(_bytes_of, letters))
        share = min(fonts.letters.height * _ROOMY_COLUMN, room // (word.stop - word.first))
        self._place_symbols(letters, round(share))
        self._place_brackets(height - self._chip_height)
        self.height = round(max((bracket.tag.bottom for bracket in self.brackets), default=self._chip_height))

    def chips_at(self, step: int) -> list[Chip]:
        word, chips = self.word, []
        firsts, ids = word.trace.tokens_at(step, word.first, word.stop)
        for (first, stop), token in zip(pairwise([*firsts.tolist(), word.stop]), ids.tolist(), strict=True):
            edges = *self._columns[first], *self._columns[stop - 1]
            box = Rect(min(edges) + 1, 0, max(edges) - min(edges) - 3, self._chip_height)
            chips.append(Chip(box, token, self._colours[first - word.first]))
        return chips

    def _place_symbols(self, letters: list[Letter], share: int) -> None:
        """No bracket leaves a final token, so each of those can stand where its direction puts it."""
        starts = [
            at for at, each in enumerate(letters) if not at or self.word.trace.closes[each.first] >= NEVER
        ]
        groups = [letters[first:stop] for first, stop in pairwise([*starts, len(letters)])]
        for at, leftward in visual_order(["".join(each.text for each in group) for group in groups]):
            for letter in groups[at][:: -1 if leftward else 1]:
                self._place_letter(letter, leftward, share)

    def _place_letter(self, letter: Letter, leftward: bool, share: int) -> None:
        """A character stands over its symbols; where it has several, each shows its byte."""
        large, small, _ = self._fonts
        symbols, parts, left = range(letter.first, letter.stop), _bytes_of(letter), self.width
        needed = max((large.width_of(letter.text) + 8) // len(symbols), small.width_of("FF") + 6)
        width = round(max(needed, share))
        self.letters.append((Rect(left, 0, width * len(symbols), self._letter_height), letter.text))
        for symbol in symbols[:: -1 if leftward else 1]:
            self._columns[symbol] = self.width, self.width + width
            self.width += width
        for symbol, part in zip(symbols, parts, strict=False):
            self.bytes.append(
                (Rect(self._columns[symbol][0], self._letter_height - 3, width, small.height), part)
            )

    def _place_brackets(self, height: float) -> None:
        word, font, top = self.word, self._fonts.tags, self._chip_height
        tag_height = font.height | 1  # odd, to centre on a line
        least = tag_height + _GAP
        rows = _rows_of(word, height // least)
        pitch = max(least, min(tag_height + _ROOMY_GAP, height // max(rows, default=1)))
        # Where the token that starts at each symbol hangs from, so far.
        hooks: dict[int, Point] = {
            symbol: (sum(edges) // 2, top + 1) for symbol, edges in self._columns.items()
        }
        for join, row in zip(word.joins, rows, strict=True):
            one, other = hooks[join.first], hooks[join.gaps[-1]]
            above = max(hooks[symbol][1] for symbol in (join.first, *join.gaps))
            text = _tag_of(join, word.tokenizer)
            width, middle = round(font.width_of(text)) + 8, (one[0] + other[0]) // 2
            tag = Rect(middle - width // 2, top + row * pitch - 4 - tag_height // 2, width, tag_height)
            # A wide tag can reach into its neighbour's, and what hangs from a lowered one goes down too.
            while tag.bottom <= above or any(_overlap(tag, each.tag) for each in self.brackets):
                tag = tag._replace(top=tag.top + pitch)
            y = tag.top + tag_height // 2
            stems = ([hooks[gap], (hooks[gap][0], y)] for gap in join.gaps[:-1])
            lines = [[one, (one[0], y), (other[0], y), other], *stems]
            self.brackets.append(Bracket(join, word.trace.id_of(join.first, join.stop), text, tag, lines))
            hooks[join.first] = middle, tag.bottom


def _rows_of(word: WordExplanation, most: float) -> list[int]:
    """What fits: a row for each merge; a stack for each final token; or each just under its parts."""
    if len(word.joins) <= most:
        return list(range(1, len(word.joins) + 1))
    stacks, depths, stacked, hung = Counter[int](), Counter[int](), [], []
    for join in word.joins:
        stacks[token := word.trace.final_token_around(join.first)[0]] += 1
        depths[join.first] = 1 + max(depths[symbol] for symbol in (join.first, *join.gaps))
        stacked.append(stacks[token])
        hung.append(depths[join.first])
    return stacked if max(stacked, default=0) <= most else hung


def _overlap(one: Rect, other: Rect) -> bool:
    return one.top == other.top and one.left < other.right and other.left < one.right


def _bytes_of(letter: Letter) -> Sequence[str]:
    return [f"{byte:02X}" for byte in letter.data] * (letter.stop > letter.first + 1)


def _tag_of(join: Join, tokenizer: Tokenizer) -> str:
    if join.merge == LOOKUP:
        return "lookup"
    return "super " * bool(tokenizer.model.merges.crosses[join.merge - 1]) + f"{join.merge:,}"
