"""This file draws a text as wrapped lines of coloured tokens, with their ids if those are wanted.

The tokens come from a trace, which spells the text in base symbols and knows which of them are joined at
each step. text_layout.py puts the tokens into cells and lines. A cell is some characters of one token, or
one character that several tokens share; each of those then shows its part of the character under it.
"""

from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, visible
from bpe_explorer.core.tokens.vocabulary import Token
from bpe_explorer.core.trace import Trace
from bpe_explorer.figures.canvas import Canvas
from bpe_explorer.figures.direction import joined_up, visual_order
from bpe_explorer.figures.figure import Figure, name_and_step
from bpe_explorer.figures.geometry import Rect
from bpe_explorer.figures.text_layout import (
    DROPPED_SPACE,
    ID_FONT,
    LETTER_FONT,
    NO_TOKEN,
    PART_FONT,
    TOKEN_GAP,
    TextLayout,
    TextLine,
)
from bpe_explorer.figures.token_colours import colours_of

MOST_TOKENS = 1000
MOST_BYTES = 5000
_LONGEST_TITLE = 80  # in characters of the text

# From the top, a line has a row of letters, a row of parts if it needs one, and a row of ids if wanted.
_LETTER_ROW = 28
_PART_ROW = 12
_ID_ROW = 13
_LINE_GAP = 7
_PART_RISE = 7.5  # from the bottom of a token's box to the middle of its part
_ID_DROP = 7.5  # from the bottom of a token's box to the middle of its id
# A thin rule between a shared character and its parts shows how far the character reaches.
_RULE_Y = _LETTER_ROW - 2
_RULE_INSET = 4
_RULE_WIDTH = 0.6


@dataclass
class _ShownTokens:
    """The tokens that a figure holds. Each list has an item for each token."""

    unknown: int | None  # the id of the unknown token
    tokens: list[Token] = field(default_factory=list)
    dropped: list[bytes] = field(default_factory=list)  # the text that the tokenizer dropped before it
    colours: list[int] = field(default_factory=list)  # its index among the palette's colours for tokens
    is_cut_short: bool = False


class _PlacedCell(NamedTuple):
    """Where the text of a cell stands on its line."""

    centre: float
    is_leftward: bool


class _TokenColumn(NamedTuple):
    """The room that one token has in one cell."""

    token_index: int
    left: float
    right: float
    part: str  # It is empty unless the cell is a shared character.


def text_figure(
    name: str, tokenizer: Tokenizer, trace: Trace, step: int, span: tuple[int, int] | None = None
) -> Figure:
    """Return a figure of the tokens at a step: all of them, or those that touch a span of bytes."""
    first, stop = _symbols_to_show(trace, step, span)
    token_starts, ids = trace.tokens_at(step, first, stop)
    # Token i is the symbols from edges[i] up to edges[i + 1].
    edges = [*token_starts[: MOST_TOKENS + 1].tolist(), stop]
    shown = _take_tokens(tokenizer, trace, ids[:MOST_TOKENS].tolist(), edges)

    text = trace.written(first, stop) if shown.tokens else b""
    count = counted(len(ids), "token")
    warning = ""
    if shown.is_cut_short or len(ids) > MOST_TOKENS:
        warning = (
            f"Cut short, in token {len(shown.tokens):,} of {len(ids):,}: "
            f"a figure holds {MOST_TOKENS:,} tokens, or {MOST_BYTES:,} bytes."
        )
    return Figure(
        title=f"“{visible(text, _LONGEST_TITLE)}” in {count}",
        draw=lambda canvas: _draw(canvas, shown),
        caption=f"{count} · {name_and_step(name, tokenizer, step)}",
        warning=warning,
    )


def _symbols_to_show(trace: Trace, step: int, span: tuple[int, int] | None) -> tuple[int, int]:
    """Return the first symbol, and the one past the last, of the tokens that touch the span."""
    if span is None or len(trace.symbols) == 0:
        return 0, len(trace.symbols)
    start, end = span
    first, _ = trace.token_around(trace.symbol_at(start), step)
    _, stop = trace.token_around(trace.symbol_at(end - 1), step)
    return first, stop


def _take_tokens(tokenizer: Tokenizer, trace: Trace, ids: list[int], edges: list[int]) -> _ShownTokens:
    """Take tokens until they hold MOST_BYTES. The last one may lose its end."""
    shown = _ShownTokens(tokenizer.model.unknown)
    room = MOST_BYTES
    for index, token_id in enumerate(ids):
        if room <= 0:
            break
        first, stop = edges[index], edges[index + 1]
        token = tokenizer.token(token_id)
        if token_id == shown.unknown:  # The text that was lost says more than "[UNK]".
            token = Token(token_id, trace.prepared(first, stop) or token.data, ends_word=False)
        shown.tokens.append(replace(token, data=token.data[:room]))
        dropped = b""
        if index > 0:
            dropped = trace.text[trace.ends[first - 1] : trace.starts[first]]
        shown.dropped.append(dropped)
        room -= len(token.data)
    shown.is_cut_short = room < 0 or len(shown.tokens) < len(ids)

    # A token has the colour of its first symbol.
    first_symbols = edges[: len(shown.tokens)]
    if first_symbols:
        start = first_symbols[0]
        symbol_colours = colours_of(trace, start, first_symbols[-1] + 1).tolist()
        shown.colours = [symbol_colours[symbol - start] for symbol in first_symbols]
    return shown


def _draw(canvas: Canvas, shown: _ShownTokens) -> None:
    """Draw the lines, one under the other. Those that run from right to left are set to the right."""
    lines = TextLayout(shown.tokens, shown.dropped, has_ids=canvas.look.has_ids).lines()
    widest = max((line.width for line in lines), default=0)
    numbered: set[int] = set()  # A token on two lines gets its id only once.
    top = 0
    for line in lines:
        left = widest - line.width if line.is_leftward else 0
        canvas.origin = (left, top)
        box_height = _LETTER_ROW
        if any(sized.cell.parts for sized in line.cells):
            box_height += _PART_ROW

        placed_cells, columns = _place_cells(line)
        _draw_boxes(canvas, shown, columns, box_height, numbered)
        _draw_letters(canvas, line, placed_cells)
        _draw_parts(canvas, columns, box_height)

        top += box_height + _LINE_GAP
        if canvas.look.has_ids:
            top += _ID_ROW


def _place_cells(line: TextLine) -> tuple[dict[int, _PlacedCell], list[_TokenColumn]]:
    """Return where each cell stands, by its index in the line, and all the columns from left to right."""
    placed_cells = {}
    columns = []
    x = 0.0
    texts = [sized.cell.text for sized in line.cells]
    for index, is_leftward in visual_order(texts, line.is_leftward):
        sized = line.cells[index]
        placed_cells[index] = _PlacedCell(x + (sized.width - TOKEN_GAP) / 2, is_leftward)
        parts = sized.cell.parts or ("",)
        own_columns = list(zip(sized.cell.tokens, sized.widths, parts, strict=True))
        if is_leftward:
            own_columns.reverse()
        for token_index, width, part in own_columns:
            columns.append(_TokenColumn(token_index, left=x, right=x + width - TOKEN_GAP, part=part))
            x += width
    return placed_cells, columns


def _draw_boxes(
    canvas: Canvas, shown: _ShownTokens, columns: list[_TokenColumn], height: int, numbered: set[int]
) -> None:
    """Draw a box over each token's neighbouring columns, and its id unless it is already `numbered`."""
    for token_index, group in groupby(columns, key=lambda column: column.token_index):
        if token_index == NO_TOKEN:
            continue
        own_columns = list(group)
        left = own_columns[0].left
        box = Rect(left, top=0, width=own_columns[-1].right - left, height=height)
        canvas.box(box, canvas.colours.tokens[shown.colours[token_index]])

        token_id = shown.tokens[token_index].id
        if token_id == shown.unknown:
            canvas.hatch(box)
        if canvas.look.has_ids and token_index not in numbered:
            numbered.add(token_index)
            canvas.text((box.centre_x, height + _ID_DROP), str(token_id), ID_FONT, canvas.colours.muted)


def _draw_letters(canvas: Canvas, line: TextLine, placed_cells: dict[int, _PlacedCell]) -> None:
    """Write the cells in reading order, for whoever selects the text or hears it read."""
    texts = joined_up([sized.cell.text for sized in line.cells])
    for index, sized in enumerate(line.cells):
        centre, is_leftward = placed_cells[index]
        if sized is not DROPPED_SPACE:
            canvas.text((centre, _LETTER_ROW / 2), texts[index], LETTER_FONT, leftward=is_leftward)
        if sized.cell.parts:
            reach = sized.width / 2 - _RULE_INSET
            ends = [(centre - reach, _RULE_Y), (centre + reach, _RULE_Y)]
            canvas.line(ends, canvas.colours.ink, _RULE_WIDTH)


def _draw_parts(canvas: Canvas, columns: list[_TokenColumn], box_height: int) -> None:
    for column in columns:
        if column.part:
            centre = (column.left + column.right) / 2
            canvas.text((centre, box_height - _PART_RISE), column.part, PART_FONT)
