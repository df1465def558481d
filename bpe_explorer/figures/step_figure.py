"""This file draws one merge as three columns: count the pairs, pick one, and replace it in the words."""

from collections.abc import Sequence

from bpe_explorer.analysis.step import wording
from bpe_explorer.analysis.step.excerpt import Chip, Room, chip_of, excerpt_count, excerpt_of
from bpe_explorer.analysis.step.report import StepReport
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.figures.canvas import Canvas
from bpe_explorer.figures.figure import Figure, name_and_step
from bpe_explorer.figures.fonts import Font
from bpe_explorer.figures.geometry import Rect

MOST_PAIRS = 8
_MOST_WORDS = 5
_MOST_CHANGES = 6

_HEADING_FONT = Font(14, is_bold=True)
_TEXT_FONT = Font(12.5)
_TOKEN_FONT = Font(13, is_fixed=True)

# These are in pixels.
_ROW_HEIGHT = 24
_CHIP_HEIGHT = 20
_CHIP_PADDING = 3
_CHIP_GAP = 2
_GAP = 8  # between the parts of a row
_COLUMN_GAP = 26
_LONGEST_BAR = 70
_PICK_WIDTH = 200
_WIDEST_EXCERPT = 170

_PLUS = Chip("+")
_ARROW = Chip("→")
_JOINED_COLOUR = 0  # This is an index among the palette's colours for tokens.


def step_figure(name: str, report: StepReport) -> Figure:
    """Return the figure of a merge. `name` is that of the tokenizer."""
    return Figure(
        title=str(wording.what_is_joined(report.tokenizer, report.step)),
        draw=lambda canvas: _draw(canvas, report),
        caption=f"{wording.what_it_did(report)} · {name_and_step(name, report.tokenizer, report.step)}",
    )


class _Column:
    """One column of the figure, which is filled from the top, a row at a time."""

    def __init__(self, canvas: Canvas, heading: str) -> None:
        self._canvas = canvas
        is_first = canvas.right == 0
        left = 0 if is_first else canvas.right + _COLUMN_GAP
        canvas.origin = (left, 0)
        self._y: float = _ROW_HEIGHT / 2  # This is the middle of the row that is being filled.
        self.write(0, heading, _HEADING_FONT)
        self.end_row(_ROW_HEIGHT + _GAP)

    def end_row(self, height: float = _ROW_HEIGHT) -> None:
        self._y += height

    def write(self, x: float, words: str, font: Font = _TEXT_FONT, colour: str | None = None) -> None:
        self._canvas.text((x, self._y), words, font, colour, anchor="start", leftward=False)

    def write_at_right(self, x: float, words: str) -> None:
        self._canvas.text((x, self._y), words, _TEXT_FONT, anchor="end", leftward=False)

    def write_remark(self, words: str) -> None:
        """Fill a row with some words that matter less."""
        self.write(0, words, colour=self._canvas.colours.muted)
        self.end_row()

    def write_paragraph(self, words: str) -> None:
        for line in _TEXT_FONT.wrapped(words, _PICK_WIDTH):
            self.write(0, line)
            self.end_row(_TEXT_FONT.metrics.height)
        self.end_row(_GAP)

    def draw_bar(self, x: float, length: float, colour: str) -> None:
        self._canvas.box(Rect(x, self._y - _CHIP_HEIGHT / 2, length, _CHIP_HEIGHT), colour)

    def draw_chips(self, x: float, chips: Sequence[Chip]) -> None:
        colours = self._canvas.colours
        for chip in chips:
            width = _width_of_label(chip.label) - _CHIP_GAP
            if chip.token is not None:
                self.draw_bar(x, width, colours.tokens[_JOINED_COLOUR] if chip.is_joined else colours.chip)
            self._canvas.text((x + width / 2, self._y), chip.label, _TOKEN_FONT)
            x += width + _CHIP_GAP


def _draw(canvas: Canvas, report: StepReport) -> None:
    _draw_count(canvas, report)
    _draw_pick(canvas, report)
    _draw_replace(canvas, report)


def _draw_count(canvas: Canvas, report: StepReport) -> None:
    column = _Column(canvas, f"1  Count{report.in_language}")
    candidates = report.candidates[:MOST_PAIRS]
    rows = [_chips_of_pair(report, candidate.left, candidate.right) for candidate in candidates]
    bar_left = max(map(_width_of, rows)) + _GAP
    best_merit = max(candidate.merit for candidate in candidates) or 1
    for candidate, chips in zip(candidates, rows, strict=True):
        is_winner = candidate is candidates[0]
        column.draw_chips(0, chips)
        length = max(1, _LONGEST_BAR * candidate.merit / best_merit)
        colours = canvas.colours
        column.draw_bar(bar_left, length, colours.accent if is_winner else colours.line)
        held = " (held back)" if candidate.is_held else ""
        column.write(bar_left + length + _CHIP_PADDING, wording.merit_of(candidate) + held)
        column.end_row()
    left_out = report.unlisted_count + len(report.candidates) - len(candidates)
    if left_out:
        column.write_remark(f"and {counted(left_out, 'more pair')}")


def _draw_pick(canvas: Canvas, report: StepReport) -> None:
    column = _Column(canvas, "2  Pick")
    for sentence in wording.why_picked(report):
        column.write_paragraph(str(sentence))
    if heading := wording.heading_of_sum(report):
        column.write_paragraph(str(heading))
    listed = report.words.first(_MOST_WORDS)
    for word in listed:
        term = wording.term_of(word)
        room = _PICK_WIDTH - _TEXT_FONT.width_of(term) - _GAP
        column.write(0, _TOKEN_FONT.elided(wording.word_of(word).text, room), _TOKEN_FONT)
        column.write_at_right(_PICK_WIDTH, term)
        column.end_row(_CHIP_HEIGHT)
    if len(listed) < len(report.words):
        name, share = wording.rest_of(report.words, listed)
        column.write(0, name, colour=canvas.colours.muted)
        column.write_at_right(_PICK_WIDTH, f"{share:,}")
        column.end_row(_CHIP_HEIGHT)
    column.write_at_right(_PICK_WIDTH, f"= {report.words.total:,}")
    column.end_row()
    if overlaps := wording.note_on_overlaps(report):
        column.write_paragraph(str(overlaps))


def _draw_replace(canvas: Canvas, report: StepReport) -> None:
    column = _Column(canvas, f"3  Replace{report.in_language}")
    _draw_words(column, report)
    column.end_row(_GAP)
    changes = report.replacement.changes.first(_MOST_CHANGES)
    if changes:
        column.write_remark("Counts that change")
    rows = [_chips_of_pair(report, change.left, change.right) for change in changes]
    numbers_left = max(map(_width_of, rows), default=0) + _GAP
    for change, chips in zip(changes, rows, strict=True):
        column.draw_chips(0, chips)
        column.write(numbers_left, wording.change_of(change))
        column.end_row()
    if left_out := len(report.replacement.changes) - len(changes):
        column.write_remark(f"and {counted(left_out, 'more change')}")


def _draw_words(column: _Column, report: StepReport) -> None:
    """Draw the commonest words that the merge changed, each before and after it."""
    count = excerpt_count(report)
    room = Room(_WIDEST_EXCERPT, _width_of_label)
    excerpts = [excerpt_of(report, row, room) for row in range(min(count, _MOST_WORDS))]
    arrow_left = max((_width_of(excerpt.before) for excerpt in excerpts), default=0)
    after_width = max((_width_of([_ARROW, *excerpt.after]) for excerpt in excerpts), default=0)
    for excerpt in excerpts:
        column.draw_chips(0, excerpt.before)
        column.draw_chips(arrow_left, [_ARROW, *excerpt.after])
        column.write(arrow_left + after_width + _GAP, f"×{excerpt.frequency:,}")
        column.end_row()
    if count > len(excerpts):
        column.write_remark(f"and {counted(count - len(excerpts), 'more ' + report.words.noun)}")


def _chips_of_pair(report: StepReport, left: int, right: int) -> list[Chip]:
    winner = report.candidates[0]
    is_joined = (left, right) == (winner.left, winner.right)
    return [chip_of(report.tokenizer, left, is_joined), _PLUS, chip_of(report.tokenizer, right, is_joined)]


def _width_of(chips: Sequence[Chip]) -> float:
    return sum(_width_of_label(chip.label) for chip in chips)


def _width_of_label(label: str) -> float:
    """Return the width of a chip with this label, and of the gap after it."""
    return _TOKEN_FONT.width_of(label) + 2 * _CHIP_PADDING + _CHIP_GAP
