"""This file draws a word's rounds, as a textbook prints them. `figures/rounds_layout.py` lays them out."""

from bpe_explorer.analysis.why.explanation import WordExplanation
from bpe_explorer.analysis.why.rounds import Outcome
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.figures.canvas import Canvas
from bpe_explorer.figures.diagram import cut_short_warning, opening_of, spelled
from bpe_explorer.figures.figure import Figure, name_and_step
from bpe_explorer.figures.fonts import Font
from bpe_explorer.figures.rounds_layout import LEGEND, MOST_SYMBOLS, Rank, RoundRow, RoundsLayout

_TOKEN_FONT = Font(14, is_fixed=True)
_RANK_FONT = Font(11)
_WIDEST = 1000  # Rounds that would be wider are packed.
_STRIKE_WIDTH = 0.5  # The line through a rank is thin, so that the number can still be read.


def rounds_figure(name: str, word: WordExplanation, step: int) -> Figure:
    """Return the rounds of a word. Those that come after `step` are grey."""
    shown = opening_of(word, MOST_SYMBOLS)
    if not shown.joins:
        raise UserError("No merge fires here, so there are no rounds to draw.")
    layout = RoundsLayout(shown, _TOKEN_FONT.metrics, _RANK_FONT.metrics, _WIDEST)

    def draw(canvas: Canvas) -> None:
        for row in layout.rows:
            _draw_row(canvas, row, is_reached=row.step <= step)

    return Figure(
        title=f"The rounds of “{spelled(word)}”",
        draw=draw,
        caption=f"{name_and_step(name, word.tokenizer, step)} · {LEGEND}",
        warning=cut_short_warning(word, shown, MOST_SYMBOLS),
    )


def _draw_row(canvas: Canvas, row: RoundRow, *, is_reached: bool) -> None:
    colours = canvas.colours
    box, label = row.label
    canvas.text((box.right, box.centre_y), label, _RANK_FONT, colours.muted, anchor="end")
    for chip, text in zip(row.chips, row.texts, strict=True):
        canvas.box(chip.box, colours.tokens[chip.colour] if is_reached else colours.chip)
        canvas.text(chip.box.centre, text, _TOKEN_FONT, colours.ink if is_reached else colours.muted)
    for rank in row.ranks:
        _draw_rank(canvas, rank, is_reached=is_reached)


def _draw_rank(canvas: Canvas, rank: Rank, *, is_reached: bool) -> None:
    colours = canvas.colours
    box = rank.box
    ink = colours.muted
    if rank.pair.outcome is Outcome.WINS and is_reached:
        canvas.box(box, colours.accent)
        ink = colours.on_accent
    elif rank.pair.outcome is Outcome.WINS:
        canvas.box(box, colours.surface, outline=colours.muted)
    elif rank.pair.outcome is Outcome.LOSES:
        ink = colours.selected if is_reached else colours.muted
        canvas.line([(box.left, box.bottom - 2), (box.right, box.top + 2)], ink, _STRIKE_WIDTH)
    canvas.text(box.centre, rank.text, _RANK_FONT, ink)
