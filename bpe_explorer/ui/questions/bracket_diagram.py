"""The drawing in the Why tab: a word's tokens, with a bracket under them for each merge, in firing order.

`figures/diagram_layout.py` says where everything goes. This file paints it as it is at the current step.
"""

from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QFont, QPainter, QPen

from bpe_explorer.analysis.why.explanation import Join, WordExplanation
from bpe_explorer.figures.diagram_layout import BoxedText, Bracket, Diagram, Fonts
from bpe_explorer.ui.figures.pickable import MARGIN, Pickable, Spot, draw_lines, metrics_of
from bpe_explorer.ui.state.highlights import Highlights
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import draw_box, hatching, outline_of
from bpe_explorer.ui.widgets.text_direction import LEFT_TO_RIGHT

# These are in points, beyond the size of the token font.
_LETTER_SIZE = 3
_BYTE_SIZE = -1


@dataclass(frozen=True)
class BracketSpot(Spot):
    """A bracket that can be picked. Its `box` is the bracket's whole bar."""

    join: Join  # This is the firing of a merge for which it stands.
    tag: QRectF  # This is the small box on the bar that holds the step's number.


class BracketDiagram(Pickable):
    """A click on a bracket goes to its step, and a click on a token selects that token."""

    step_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__("The word's merges")
        self.brackets: list[BracketSpot] = []
        self._diagram: Diagram | None = None
        self._step = 0
        self._highlights = Highlights(just_made=None, selected=None)

    def show_word(self, word: WordExplanation | None, width: int, height: int) -> None:
        """Lay the word out. It is drawn closer together, as far as it can be, to fit in this many pixels."""
        if not word:
            self._diagram = None
            self.brackets = []
            self._resize_for(None)
            return
        fonts = Fonts(
            letters=metrics_of(theme.token_font(_LETTER_SIZE, zoomed=False)),
            bytes=metrics_of(theme.token_font(_BYTE_SIZE, zoomed=False)),
            tags=metrics_of(theme.small_font(zoomed=False)),
        )
        inner_width = width / theme.zoom() - 2 * MARGIN
        inner_height = height / theme.zoom() - 2 * MARGIN
        self._tokenizer = word.tokenizer
        self._diagram = Diagram(word, fonts, inner_width, inner_height)
        self.brackets = [self._spot_of(bracket) for bracket in self._diagram.brackets]
        self._resize_for((self._diagram.width, self._diagram.height))

    def show_step(self, step: int, highlights: Highlights) -> None:
        # Most steps are about other words, and need no repainting.
        earlier, later = sorted((self._step, step))
        passes_a_bracket = any(earlier <= bracket.join.step <= later for bracket in self.brackets)
        if passes_a_bracket or highlights.selected != self._highlights.selected:
            self.update()
        self._step = step
        self._highlights = highlights

    def spots(self) -> list[Spot]:
        """Return the brackets and then the tokens, as the brackets stay while the tokens come and go."""
        chips = self._diagram.chips_at(self._step) if self._diagram else []
        tokens = [Spot(self._in_pixels(chip.box), chip.token, text="") for chip in chips]
        return [*self.brackets, *tokens]

    def _spot_of(self, bracket: Bracket) -> BracketSpot:
        return BracketSpot(
            box=self._in_pixels(bracket.bar),
            token=bracket.token,
            text=bracket.text,
            join=bracket.join,
            tag=self._in_pixels(bracket.tag),
        )

    def _pick(self, spot: Spot) -> None:
        if isinstance(spot, BracketSpot):
            self.step_clicked.emit(spot.join.step)
        else:
            super()._pick(spot)

    def _paint(self, painter: QPainter, colours: theme.Theme) -> None:
        diagram = self._diagram
        if not diagram:
            return
        for chip in diagram.chips_at(self._step):
            box = QRectF(*chip.box)
            outline = outline_of(chip.token, self._highlights, colours)
            draw_box(painter, box, colours.tokens[chip.colour], outline)
            if chip.token == diagram.word.tokenizer.model.unknown:
                painter.fillRect(box, hatching(colours))
        painter.setPen(colours.ink)
        _draw_texts(painter, diagram.letters, theme.token_font(_LETTER_SIZE, zoomed=False))
        _draw_texts(painter, diagram.bytes, theme.token_font(_BYTE_SIZE, zoomed=False))
        painter.setFont(theme.small_font(zoomed=False))
        # Where brackets overlap, the one that fires first is on top.
        for bracket in reversed(diagram.brackets):
            self._paint_bracket(painter, bracket, colours)

    def _paint_bracket(self, painter: QPainter, bracket: Bracket, colours: theme.Theme) -> None:
        if bracket.join.step == self._step:  # It fires now.
            pen = QPen(colours.accent, 2)
            fill = colours.accent
            ink = colours.on_accent
        elif bracket.join.step < self._step:  # It has fired.
            pen = QPen(colours.muted, 1)
            fill = colours.chip
            ink = colours.ink
        else:
            pen = QPen(colours.muted, 1, Qt.PenStyle.DotLine)
            fill = colours.surface
            ink = colours.muted
        painter.setPen(pen)
        draw_lines(painter, bracket.lines)
        tag = QRectF(*bracket.tag)
        draw_box(painter, tag, fill, outline_of(bracket.token, self._highlights, colours))
        painter.setPen(ink)
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, bracket.text)


def _draw_texts(painter: QPainter, texts: list[BoxedText], font: QFont) -> None:
    painter.setFont(font)
    for box, text in texts:
        painter.drawText(QRectF(*box), Qt.AlignmentFlag.AlignCenter, LEFT_TO_RIGHT + text)
