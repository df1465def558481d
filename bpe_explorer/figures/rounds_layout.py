"""This file lays out a word's rounds: a row of tokens for each merge that fires, with every pair's rank.

    start     l  7  o  30  w      Each symbol has a column, and a token covers the columns of its symbols.
    step 7      lo     12  w      Between two tokens stands their rank: the step of the merge that joins them.
    step 12        low

The window and `figures/rounds.py` both draw this layout.
"""

from dataclasses import dataclass
from itertools import pairwise, zip_longest

from bpe_explorer.analysis.why.explanation import WordExplanation
from bpe_explorer.analysis.why.rounds import Outcome, RankedPair, Round, ranked_pairs, round_at, rounds_of
from bpe_explorer.core.tokens.display import label
from bpe_explorer.figures.diagram_layout import BoxedText, Chip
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
    chips: list[Chip]
    texts: list[str]
    ranks: list[Rank]


class RoundsLayout:
    """The layout of one word, in which at least one merge fires. It is the same at every step."""

    def __init__(self, word: WordExplanation, token_font: Metrics, rank_font: Metrics) -> None:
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

        pitch = self._row_height + _ROW_GAP
        self.rows = [self._row(row, pairs[index], top=index * pitch) for index, row in enumerate(rounds)]
        self.width = self._rights[word.stop - 1]
        self.height = len(rounds) * pitch - _ROW_GAP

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
                width = round(self._token_font.width_of(self._texts[token])) + _TOKEN_PADDING
                x = max(x, self._lefts[first] + width)
            self._rights[symbol] = x

    def _row(self, row: Round, pairs: list[RankedPair], top: int) -> RoundRow:
        chips = []
        for (first, stop), token in zip(pairwise(row.edges), row.tokens, strict=True):
            box = Rect(self._lefts[first], top, self._rights[stop - 1] - self._lefts[first], self._row_height)
            chips.append(Chip(box, token, self._colours[first - self.word.first]))
        ranks = []
        height = self._rank_font.height
        for pair in pairs:
            width = self._rank_width(pair)
            left = (self._rights[pair.gap - 1] + self._lefts[pair.gap] - width) // 2
            box = Rect(left, top + (self._row_height - height) // 2, width, height)
            ranks.append(Rank(box, _rank_text(pair), pair))
        row_label = BoxedText(Rect(0, top, self._label_width, self._row_height), _label_of(row.step))
        return RoundRow(row.step, row_label, chips, [self._texts[token] for token in row.tokens], ranks)

    def _rank_width(self, pair: RankedPair) -> int:
        return self._rank_widths[_rank_text(pair)]


def _label_of(step: int) -> str:
    return f"step {step:,}" if step else "start"


def _rank_text(pair: RankedPair) -> str:
    return _NO_RANK[pair.outcome] if pair.rank is None else f"{pair.rank:,}"
