"""The rounds in the Why tab: a row of tokens for each merge that fires, with the rank of every pair.

`figures/rounds_layout.py` says where everything goes. This file paints it as it is at the current step.
"""

from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPen

from bpe_explorer.analysis.why.explanation import WordExplanation
from bpe_explorer.analysis.why.rounds import Outcome
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.figures.diagram import opening_of
from bpe_explorer.figures.geometry import Rect
from bpe_explorer.figures.rounds_layout import MOST_SYMBOLS, Rank, RoundRow, RoundsLayout
from bpe_explorer.ui.figures.pickable import MARGIN, Pickable, Spot, metrics_of
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import draw_box, draw_centred

_NARROWEST = 360  # With less room than this, scrolling is easier than reading short lines.
_WASH_OVERHANG = 4  # The current row's colour reaches this far beyond it, on the left and on the right.
_STRIKE_OPACITY = 0.55  # The line through a rank is faint, so that the number can still be read.


@dataclass(frozen=True)
class StepSpot(Spot):
    """A row's label or a pair's rank. Its `token` is the one that its step makes."""

    step: int


class RoundsView(Pickable):
    """A click on a row's label or on a rank goes to that step, and a click on a token selects it."""

    step_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__("The word's rounds")
        self.rounds: RoundsLayout | None = None
        self._current: RoundRow | None = None
        self._step = 0
        self._widest = _NARROWEST

    def show_word(self, word: WordExplanation | None) -> None:
        """Lay the word out. Nothing is shown if no merge fires in it, or if its first token is too long."""
        self.rounds = None
        if word and word.joins:
            with suppress(UserError):
                word = opening_of(word, MOST_SYMBOLS)
                token_font = metrics_of(theme.token_font(zoomed=False))
                rank_font = metrics_of(theme.small_font(zoomed=False))
                self.rounds = RoundsLayout(word, token_font, rank_font, self._widest)
                self._tokenizer = word.tokenizer
        self.show_step(self._step)
        self._fit_zoom()

    def fit_width(self, pixels: int) -> None:
        """Keep the rounds within this width, at the current zoom."""
        widest = max(_NARROWEST, int(pixels / theme.zoom()) - 2 * MARGIN)
        has_changed = widest != self._widest
        self._widest = widest
        if has_changed and self.rounds and (self.rounds.is_packed or self.rounds.width > widest):
            self.show_word(self.rounds.word)
        else:
            self._fit_zoom()

    def _fit_zoom(self) -> None:
        self._resize_for((self.rounds.width, self.rounds.height) if self.rounds else None)

    def show_step(self, step: int) -> None:
        self._step = step
        current = self.rounds.row_at(step) if self.rounds else None
        if current is not self._current:
            self._current = current
            self.update()

    def spots(self) -> list[Spot]:
        """Return each row's label, and then its tokens and ranks in the order of the text."""
        if not self.rounds:
            return []
        made_at = self.rounds.word.tokenizer.id_made_at
        spots: list[Spot] = []
        for row in self.rounds.rows:
            if row.step:
                spots.append(
                    StepSpot(self._in_pixels(row.label.box), made_at(row.step), row.label.text, row.step)
                )
            for chip, rank in zip_longest(row.chips, row.ranks):
                spots.append(Spot(self._in_pixels(chip.box), chip.token, text=""))
                if rank and (step := rank.pair.rank):
                    spots.append(StepSpot(self._in_pixels(rank.box), made_at(step), rank.text, step))
        return spots

    def _pick(self, spot: Spot) -> None:
        if isinstance(spot, StepSpot):
            self.step_clicked.emit(spot.step)
        else:
            super()._pick(spot)

    def _paint(self, painter: QPainter, colours: theme.Theme) -> None:
        if not self.rounds or not self._current:
            return
        wash = QRectF(0, self._current.top, self.rounds.width, self._current.bottom - self._current.top)
        draw_box(painter, wash.adjusted(-_WASH_OVERHANG, -2, _WASH_OVERHANG, 2), colours.wash)
        in_view = QRectF(self.visibleRegion().boundingRect())
        for row in self.rounds.rows:
            row_in_pixels = self._in_pixels(Rect(0, row.top, self.rounds.width, row.bottom - row.top))
            if not in_view.isEmpty() and not in_view.intersects(row_in_pixels):
                continue  # A long word has many rows, most of which are scrolled away.
            self._paint_row(painter, row, colours)

    def _paint_row(self, painter: QPainter, row: RoundRow, colours: theme.Theme) -> None:
        assert self._current
        is_reached = row.step <= self._current.step
        painter.setFont(theme.token_font(zoomed=False))
        painter.setPen(colours.ink if is_reached else colours.muted)
        for chip, text in zip(row.chips, row.texts, strict=True):
            box = QRectF(*chip.box)
            draw_box(painter, box, colours.tokens[chip.colour] if is_reached else colours.chip)
            draw_centred(painter, box, text, padding=0, zoomed=False)

        painter.setFont(theme.small_font(zoomed=False))
        painter.setPen(colours.ink if row is self._current else colours.muted)
        at_right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(QRectF(*row.label.box), at_right, row.label.text)
        for rank in row.ranks:
            _paint_rank(painter, rank, colours, is_reached=is_reached)


def _paint_rank(painter: QPainter, rank: Rank, colours: theme.Theme, *, is_reached: bool) -> None:
    box = QRectF(*rank.box)
    ink = colours.muted
    if rank.pair.outcome is Outcome.WINS and is_reached:
        draw_box(painter, box, colours.accent)
        ink = colours.on_accent
    elif rank.pair.outcome is Outcome.WINS:
        draw_box(painter, box, colours.surface, outline=colours.muted)
    elif rank.pair.outcome is Outcome.LOSES:
        ink = colours.selected if is_reached else colours.muted
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setOpacity(_STRIKE_OPACITY)
        painter.setPen(QPen(ink, 1))
        painter.drawLine(QPointF(box.left(), box.bottom() - 2), QPointF(box.right(), box.top() + 2))
        painter.restore()
    painter.setPen(ink)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, rank.text)
