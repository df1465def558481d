"""The bracket diagram as a figure. A long text is wrapped, between its final tokens."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from bpe_explorer.analysis.why.explanation import WordExplanation, letters_of
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokens.display import SPACE, counted, visible
from bpe_explorer.core.trace import NEVER
from bpe_explorer.figures.canvas import WIDTH, Canvas
from bpe_explorer.figures.diagram_layout import Bracket, Diagram, Fonts
from bpe_explorer.figures.figure import Figure, at_step
from bpe_explorer.figures.fonts import Font

MOST_SYMBOLS = 300
_LETTERS, _BYTES, _TAGS = Font(17, is_fixed=True), Font(10, is_fixed=True), Font(11)
_SYMBOLS_IN_A_LINE = 30
_TALLEST = 340
_LINE_GAP = 20


def diagram_figure(name: str, word: WordExplanation, step: int, most: int = MOST_SYMBOLS) -> Figure:
    shown, count = (
        opening_of(word, most),
        int(np.count_nonzero(word.trace.closes[word.first : word.stop] > step)),
    )
    fonts = Fonts(_LETTERS.metrics, _BYTES.metrics, _TAGS.metrics)
    lines = [Diagram(line, fonts, WIDTH, _TALLEST) for line in _lines_of(shown)]
    warning = (
        f"Cut short, at symbol {shown.stop - shown.first:,} of {word.stop - word.first:,}: "
        f"this figure holds {most:,}."
    )
    return Figure(
        f"The merges of “{spelled(word)}”",
        partial(_draw, lines, step),
        f"{counted(count, 'token')} · {at_step(name, word.tokenizer, step)}"
        + " · Each number is the step of a merge" * bool(shown.joins),
        warning * (shown.stop < word.stop),
    )


def spelled(word: WordExplanation) -> str:
    trace = word.trace
    return visible(trace.text[trace.starts[word.first] : trace.ends[word.stop - 1]], 40)


def opening_of(word: WordExplanation, most: int) -> WordExplanation:
    """As many whole final tokens as have no more than `most` symbols."""
    if word.first == word.stop:
        raise UserError("The text has no tokens, so there is nothing to draw.")
    if word.stop - word.first <= most:
        return word
    cuts = np.flatnonzero(word.trace.closes[word.first + 1 : word.first + most + 1] >= NEVER)
    if not len(cuts):
        raise UserError(f"The first token holds over {most:,} symbols, too many to draw.")
    return _part(word, word.first, word.first + 1 + int(cuts[-1]))


def _part(word: WordExplanation, first: int, stop: int) -> WordExplanation:
    joins = tuple(join for join in word.joins if first <= join.first < stop)
    boundaries = tuple(boundary for boundary in word.boundaries if first < boundary.gap < stop)
    return replace(word, first=first, stop=stop, joins=joins, boundaries=boundaries)


def _lines_of(word: WordExplanation) -> Iterator[WordExplanation]:
    """They end before a space, where they can."""
    letters = letters_of(word.tokenizer, word.trace, word.first, word.stop)
    cuts = [letter for letter in letters if word.trace.closes[letter.first] >= NEVER]
    first = word.first
    while word.stop - first > _SYMBOLS_IN_A_LINE and (later := [cut for cut in cuts if cut.first > first]):
        fitting = [cut for cut in later if cut.first - first <= _SYMBOLS_IN_A_LINE] or later[:1]
        stop = ([cut for cut in fitting if cut.text.startswith(SPACE)] or fitting)[-1].first
        yield _part(word, first, stop)
        first = stop
    yield _part(word, first, word.stop)


def _draw(lines: list[Diagram], step: int, canvas: Canvas) -> None:
    colours, top = canvas.colours, 0
    for line in lines:
        canvas.origin, tokenizer = (0, top), line.word.tokenizer
        for chip in line.chips_at(step):
            is_new = step and chip.token == tokenizer.id_made_at(step)
            canvas.box(chip.box, colours.tokens[chip.colour], colours.accent if is_new else None)
            if chip.token == tokenizer.model.unknown:
                canvas.hatch(chip.box)
        for font, texts in ((_LETTERS, line.letters), (_BYTES, line.bytes)):
            for box, text in texts:
                canvas.text((box.centre[0] - 0.5, box.centre[1]), text, font)
        for bracket in reversed(line.brackets):
            _draw_bracket(canvas, bracket, bracket.join.step <= step, bracket.join.step == step)
        top += line.height + _LINE_GAP


def _draw_bracket(canvas: Canvas, bracket: Bracket, has_fired: bool, is_new: bool) -> None:
    colours = canvas.colours
    for points in bracket.lines:
        canvas.line(points, colours.accent if is_new else colours.muted, 2 if is_new else 1, not has_fired)
    canvas.box(bracket.tag, colours.accent if is_new else colours.chip if has_fired else colours.surface)
    ink = colours.on_accent if is_new else colours.ink if has_fired else colours.muted
    canvas.text(bracket.tag.centre, bracket.text, _TAGS, ink)
