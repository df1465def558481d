"""A word's symbols, with a bracket under them for each merge, in firing order."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPen

from bpe_explorer.analysis.why.explanation import Join, WordExplanation
from bpe_explorer.figures.diagram_layout import Bracket, Diagram, Fonts
from bpe_explorer.ui.figures.pickable import MARGIN, Pickable, Spot, draw_lines, metrics_of
from bpe_explorer.ui.state.highlights import Highlights
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import draw_box, hatching, outline_of
from bpe_explorer.ui.widgets.labels import LEFT_TO_RIGHT


@dataclass(frozen=True)
class BracketSpot(Spot):
    """Its box is the whole bar."""

    join: Join
    tag: QRectF


class BracketDiagram(Pickable):
    step_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__("The word's merges")
        self.brackets: list[BracketSpot] = []
        self._diagram: Diagram | None = None
        self._step = 0
        self._highlights = Highlights(None, None)

    def show_word(self, word: WordExplanation | None, room: int, height: int) -> None:
        """It draws itself closer together, as far as it can, to fit in `room` by `height` pixels."""
        self._diagram, self.brackets = None, []
        if not word:
            self._hold(None)
            return
        fonts = Fonts(*map(metrics_of, (theme.token_font(3), theme.token_font(-1), theme.small_font())))
        inside = (each / theme.zoom() - 2 * MARGIN for each in (room, height))
        self._tokenizer, self._diagram = word.tokenizer, Diagram(word, fonts, *inside)
        self.brackets = [
            BracketSpot(
                self._in_pixels(each.bar), each.token, each.text, each.join, self._in_pixels(each.tag)
            )
            for each in self._diagram.brackets
        ]
        self._hold((self._diagram.width, self._diagram.height))

    def show_step(self, step: int, highlights: Highlights) -> None:
        # Most steps are about other words.
        low, high = sorted((self._step, step))
        touched = any(low <= bracket.join.step <= high for bracket in self.brackets)
        if touched or highlights.selected != self._highlights.selected:
            self.update()
        self._step, self._highlights = step, highlights

    def spots(self) -> list[Spot]:
        """The brackets come first, as they stay while the tokens come and go."""
        chips = self._diagram.chips_at(self._step) if self._diagram else []
        return [*self.brackets, *(Spot(self._in_pixels(chip.box), chip.token, "") for chip in chips)]

    def _pick(self, spot: Spot) -> None:
        if isinstance(spot, BracketSpot):
            self.step_clicked.emit(spot.join.step)
        else:
            super()._pick(spot)

    def _paint(self, painter: QPainter, colours: theme.Theme) -> None:
        if not (diagram := self._diagram):
            return
        for chip in diagram.chips_at(self._step):
            outline = outline_of(chip.token, self._highlights, colours)
            draw_box(painter, QRectF(*chip.box), colours.tokens[chip.colour], outline)
            if chip.token == diagram.word.tokenizer.model.unknown:
                painter.fillRect(QRectF(*chip.box), hatching(colours))
        painter.setPen(colours.ink)
        for font, texts in ((theme.token_font(3), diagram.letters), (theme.token_font(-1), diagram.bytes)):
            painter.setFont(font)
            for box, text in texts:
                painter.drawText(QRectF(*box), Qt.AlignmentFlag.AlignCenter, LEFT_TO_RIGHT + text)
        painter.setFont(theme.small_font())
        for bracket in reversed(diagram.brackets):
            self._paint_bracket(painter, bracket, colours)

    def _paint_bracket(self, painter: QPainter, bracket: Bracket, colours: theme.Theme) -> None:
        fired, now = bracket.join.step <= self._step, bracket.join.step == self._step
        if fired:
            painter.setPen(QPen(colours.accent if now else colours.muted, 2 if now else 1))
        else:
            painter.setPen(QPen(colours.muted, 1, Qt.PenStyle.DotLine))
        draw_lines(painter, bracket.lines)
        fill = colours.accent if now else colours.chip if fired else colours.surface
        draw_box(painter, QRectF(*bracket.tag), fill, outline_of(bracket.token, self._highlights, colours))
        painter.setPen(colours.on_accent if now else colours.ink if fired else colours.muted)
        painter.drawText(QRectF(*bracket.tag), Qt.AlignmentFlag.AlignCenter, bracket.text)
