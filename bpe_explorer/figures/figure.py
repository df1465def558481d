"""A figure is something to draw, in any look, with its caption and perhaps its data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.figures.canvas import WIDTH, Canvas, Look, Picture
from bpe_explorer.figures.fonts import Font

if TYPE_CHECKING:
    from bpe_explorer.compare.sheet import Sheet

_CAPTION = Font(11)
_NARROWEST_CAPTION = 360


@dataclass(frozen=True)
class Figure:
    title: str  # for a screen reader
    draw: Callable[[Canvas], None]
    caption: str
    warning: str = ""  # that it was cut short, or may mislead; written even where the caption is not
    data: "Callable[[], Sheet] | None" = None

    def picture(self, look: Look) -> Picture:
        canvas = Canvas(look)
        self.draw(canvas)
        canvas.origin = 0, canvas.bottom
        room, y = min(WIDTH, max(_NARROWEST_CAPTION, canvas.right)), 18
        notes = (self.warning, look.colours.selected), (self.caption * look.has_caption, look.colours.muted)
        for note, colour in notes:
            for line in _CAPTION.wrapped(note, room) if note else ():
                canvas.text((0, y), line, _CAPTION, colour, "start", leftward=False)
                y += _CAPTION.metrics.height
        return canvas.picture(self.title)


def at_step(name: str, tokenizer: Tokenizer, step: int) -> str:
    """For a caption."""
    return f"{name}, step {step:,} of {tokenizer.last_step:,}" if tokenizer.last_step else name
