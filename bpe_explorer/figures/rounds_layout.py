"""This file lays out a word's rounds: a row of tokens for each merge that fires, with every pair's rank.

    start     l  7  o  30  w      Each symbol has a column, and a token covers the columns of its symbols.
    step 7      lo     12  w      Between two tokens stands their rank: the step of the merge that joins them.
    step 12        low

Columns keep every row as wide as the first. Where that is too wide, the rows are *packed* instead: a token
has only its own width, a byte is just two digits, and a row that is still too long goes on below.

The window and `figures/rounds.py` both draw this layout.
"""

from dataclasses import dataclass
from itertools import pairwise, zip_longest

import regex

from bpe_explorer.analysis.why.explanation import WordExplanation
from bpe_explorer.analysis.why.rounds import Outcome, RankedPair, Round, ranked_pairs, round_at, rounds_of
from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokens.display import label, visible
from bpe_explorer.core.tokens.vocabulary import Token
from bpe_explorer.figures.diagram_layout import BoxedText, TokenBox
from bpe_explorer.figures.geometry import Metrics, Rect
from bpe_explorer.figures.token_colours import colours_of

MOST_SYMBOLS = 48  # Of a longer word, only the start has rounds.
LEGEND = (
    "Between two tokens is their rank: the step of their merge, or a dash if they have none. "
    "The lowest goes first. A pair that loses a token to it is crossed out."
)

_NO_RANK = {Outcome.NO_MERGE: "–", Outcome.CUT: "|"}
# Each padding is of both sides together.
_TOKEN_PADDING = 6
_RANK_PADDING = 6
_RANK_MARGIN = 2  # between a rank and the token on each side
_LABEL_MARGIN = 10  # between a row's label and its first token
_CHIP_HEIGHT_PADDING = 2
_ROW_GAP = 4
_GAP_AFTER_SEVERAL_LINES = 12
_WRAP_INDENT = 16  # of each line of a packed row but the first
_LONGEST_TEXT = 40  # characters on a chip
# This matches a byte that is no whole character, or else a run of whole characters.
_STRAY_BYTES = f"{chr(utf8.FIRST_STRAY_CODE)}-{chr(utf8.LAST_STRAY_CODE)}"
_BYTE_OR_CHARACTERS = regex.compile(f"(?P<byte>[{_STRAY_BYTES}])|[^{_STRAY_BYTES}]+")


@dataclass(frozen=True)
class Rank:
    """What stands between two tokens: the rank of their pair, or a sign that it has none."""

    box: Rect
    text: str
    pair: RankedPair


@dataclass(frozen=True)
class RoundRow:
    """The word just after a step. `texts[i]` is written on `chips[i]`."""

    step: int
    label: BoxedText
    chips: list[TokenBox]
    texts: list[str]
    ranks: list[Rank]  # `ranks[i]` follows `chips[i]`

    @property
    def top(self) -> float:
        return self.label.box.top

    @property
    def bottom(self) -> float:
        return self.chips[-1].box.bottom


class RoundsLayout:
    """The layout of one word, in which at least one merge fires. It is the same at every step."""

    def __init__(self, word: WordExplanation, token_font: Metrics, rank_font: Metrics, widest: int) -> None:
        self.word = word
        self._token_font = token_font
        self._rank_font = rank_font
        self._colours = colours_of(word.trace, word.first, word.stop).tolist()
        self._row_height = token_font.height + _CHIP_HEIGHT_PADDING

        rounds = [round_at(word, 0), *rounds_of(word, word.tokenizer.last_step)]
        pairs = [ranked_pairs(word, row, next_row) for row, next_row in zip_longest(rounds, rounds[1:])]
        # Most tokens and ranks stand on many rows, so each is spelled and measured only once.
        tokens = {token for row in rounds for token in row.tokens}
        self._texts = {token: label(word.tokenizer.token(token)) for token in tokens}
        rank_texts = {_rank_text(pair) for row_pairs in pairs for pair in row_pairs}
        self._rank_widths = {text: round(rank_font.width_of(text)) + _RANK_PADDING for text in rank_texts}
        self._label_width = max(round(rank_font.width_of(_label_of(row.step))) for row in rounds)
        # These are the two sides of each symbol's column, by symbol.
        self._lefts: dict[int, int] = {}
        self._rights: dict[int, int] = {}
        self._place_columns(rounds, pairs)

        self.is_packed = self._rights[word.stop - 1] > widest
        if self.is_packed:
            self._texts = {token: _short_label(word.tokenizer.token(token)) for token in tokens}
        self._chip_widths = {token: self._chip_width(token) for token in tokens}

        self.rows = self._place_rows(rounds, pairs, widest)
        rights = [chip.box.right for row in self.rows for chip in row.chips]
        rights += [rank.box.right for row in self.rows for rank in row.ranks]
        self.width = round(max(rights))
        self.height = round(self.rows[-1].bottom)

    def row_at(self, step: int) -> RoundRow:
        """Return the row that has the word as it is after `step` merges."""
        return [row for row in self.rows if row.step <= step][-1]

    def _place_columns(self, rounds: list[Round], pairs: list[list[RankedPair]]) -> None:
        """Make each column wide enough for the tokens that end in it, and each gap for its ranks."""
        gap_widths: dict[int, int] = {}
        for row_pairs in pairs:
            for pair in row_pairs:
                width = self._rank_width(pair) + 2 * _RANK_MARGIN
                gap_widths[pair.gap] = max(width, gap_widths.get(pair.gap, 0))
        tokens_ending: dict[int, dict[int, int]] = {}  # by their last symbol, and then by their first
        for row in rounds:
            for (first, stop), token in zip(pairwise(row.edges), row.tokens, strict=True):
                tokens_ending.setdefault(stop - 1, {})[first] = token

        x = self._label_width + _LABEL_MARGIN
        for symbol in range(self.word.first, self.word.stop):
            x += gap_widths.get(symbol, 0)
            self._lefts[symbol] = x
            for first, token in tokens_ending.get(symbol, {}).items():
                x = max(x, self._lefts[first] + self._chip_width(token))
            self._rights[symbol] = x

    def _place_rows(self, rounds: list[Round], pairs: list[list[RankedPair]], widest: int) -> list[RoundRow]:
        """Return a row for each round, one under the other."""
        rows = []
        top = 0
        for row, row_pairs in zip(rounds, pairs, strict=True):
            if self.is_packed:
                boxes = self._packed_boxes(row, row_pairs, top, widest)
            else:
                boxes = self._aligned_boxes(row, top)
            rows.append(self._row(row, row_pairs, boxes))
            has_several_lines = boxes[-1].top > top
            top = round(boxes[-1].bottom) + (_GAP_AFTER_SEVERAL_LINES if has_several_lines else _ROW_GAP)
        return rows

    def _aligned_boxes(self, row: Round, top: int) -> list[Rect]:
        """Return a box for each token, over the columns of its symbols."""
        return [
            Rect(self._lefts[first], top, self._rights[stop - 1] - self._lefts[first], self._row_height)
            for first, stop in pairwise(row.edges)
        ]

    def _packed_boxes(self, row: Round, pairs: list[RankedPair], top: int, widest: int) -> list[Rect]:
        """Return a box for each token, of its own width. A token stays on one line with the rank after it."""
        line_start = self._label_width + _LABEL_MARGIN
        x = line_start
        boxes: list[Rect] = []
        for token, pair in zip_longest(row.tokens, pairs):
            width = self._chip_widths[token]
            room = width
            if pair:
                room += self._rank_width(pair) + 2 * _RANK_MARGIN
            if boxes and x + room > widest:
                x = line_start + _WRAP_INDENT
                top += self._row_height + _ROW_GAP
            boxes.append(Rect(x, top, width, self._row_height))
            x += room
        return boxes

    def _row(self, row: Round, pairs: list[RankedPair], boxes: list[Rect]) -> RoundRow:
        chips = []
        for first, token, box in zip(row.edges, row.tokens, boxes, strict=False):
            chips.append(TokenBox(box, token, self._colours[first - self.word.first]))
        ranks = []
        height = self._rank_font.height
        for pair, (before, after) in zip(pairs, pairwise(boxes), strict=True):
            width = self._rank_width(pair)
            centred = (before.right + after.left - width) // 2
            left = before.right + _RANK_MARGIN if self.is_packed else centred
            box = Rect(left, before.top + (self._row_height - height) // 2, width, height)
            ranks.append(Rank(box, _rank_text(pair), pair))
        row_label = BoxedText(Rect(0, boxes[0].top, self._label_width, self._row_height), _label_of(row.step))
        return RoundRow(row.step, row_label, chips, [self._texts[token] for token in row.tokens], ranks)

    def _chip_width(self, token: int) -> int:
        return round(self._token_font.width_of(self._texts[token])) + _TOKEN_PADDING

    def _rank_width(self, pair: RankedPair) -> int:
        return self._rank_widths[_rank_text(pair)]


def _short_label(token: Token) -> str:
    """Return a token's label, with each byte that is no whole character as two digits, as in "·व E0 A4"."""
    parts = []
    for match in _BYTE_OR_CHARACTERS.finditer(utf8.to_text(token.data)):
        data = utf8.to_bytes(match.group())
        parts.append(data.hex().upper() if match["byte"] else visible(data, _LONGEST_TEXT))
    return token.marked(" ".join(parts))


def _label_of(step: int) -> str:
    return f"step {step:,}" if step else "start"


def _rank_text(pair: RankedPair) -> str:
    return _NO_RANK[pair.outcome] if pair.rank is None else f"{pair.rank:,}"
