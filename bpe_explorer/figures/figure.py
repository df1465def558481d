"""A figure is something to draw, with its caption and perhaps its data.

It is made once, and can then be drawn in any look: light or dark, with or without its caption.
"""

from collections.abc import Callable
from dataclasses import dataclass

from bpe_explorer.compare.sheet import Sheet
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.figures.canvas import WIDTH, Canvas, Look, Picture
from bpe_explorer.figures.fonts import Font

_NOTE_FONT = Font(11)
_NARROWEST_NOTE = 360  # The notes wrap at the drawing's width, unless that is less than this.
_NOTE_DROP = 18  # from the bottom of the drawing to the middle of the first line of the notes


@dataclass(frozen=True)
class Figure:
    """A drawing, and the notes that are written under it: a warning and a caption."""

    title: str  # for a screen reader
    draw: Callable[[Canvas], None]
    caption: str
    warning: str = ""  # It says that the figure is cut short or may mislead, so no look leaves it out.
    data: Callable[[], Sheet] | None = None  # It makes the table of a chart's numbers.

    def picture(self, look: Look) -> Picture:
        """Draw the figure and its notes, as SVG."""
        canvas = Canvas(look)
        self.draw(canvas)

        notes = []
        if self.warning:
            notes.append((self.warning, look.colours.selected))
        if self.caption and look.has_caption:
            notes.append((self.caption, look.colours.muted))

        canvas.origin = (0, canvas.bottom)
        room = min(WIDTH, max(_NARROWEST_NOTE, canvas.right))
        y = _NOTE_DROP
        for note, colour in notes:
            for line in _NOTE_FONT.wrapped(note, room):
                canvas.text((0, y), line, _NOTE_FONT, colour, anchor="start", leftward=False)
                y += _NOTE_FONT.metrics.height
        return canvas.picture(self.title)


def name_and_step(name: str, tokenizer: Tokenizer, step: int) -> str:
    """Return "gpt2, step 300 of 50,000" for a caption, or just the name if the tokenizer has no merges."""
    if tokenizer.last_step == 0:
        return name
    return f"{name}, step {step:,} of {tokenizer.last_step:,}"
