"""A canvas writes SVG. It keeps to the few elements that browsers, Qt and slide programs all draw alike."""

import html
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.figures.direction import directed
from bpe_explorer.figures.fonts import Font
from bpe_explorer.figures.geometry import Point, Rect
from bpe_explorer.figures.palette import LIGHT, Palette

WIDTH = 768  # A figure wraps at this width. With its margins and SLIDE_SCALE, that is 1,280 pixels.
SLIDE_SCALE = 1.6
_MARGIN = 16  # around the whole picture
_CORNER_RADIUS = 3
_OUTLINE_WIDTH = 1.4
_DASH_LENGTH = 3  # times the width of the line
_DASH_GAP = 2  # times the width of the line
_HATCH_START = 5  # from a box's top left corner to the first stripe
_HATCH_SPACING = 6
_HATCH_WIDTH = 0.5
# Text stands this share of the font's size below the middle of its line. Qt has no `dominant-baseline`.
_BASELINE_DROP = 0.35
_SHARE_RIGHT_OF_ANCHOR = {"start": 1, "middle": 0.5, "end": 0}
# XML forbids some of these characters, and the others would reorder the words around them.
_UNWRITABLE = regex.compile(r"[\p{Cc}\p{Cs}\ufffe\uffff\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Look:
    """The user's choices on how any figure is drawn."""

    colours: Palette = LIGHT
    is_transparent: bool = False  # whether it has no background
    has_caption: bool = True
    has_ids: bool = False  # whether a text's tokens have their ids under them
    scale: float = SLIDE_SCALE  # the picture's pixels for each pixel of the window


@dataclass(frozen=True)
class Picture:
    """A finished SVG document, and its size in pixels."""

    svg: str
    width: int
    height: int


def escaped(text: str) -> str:
    """Make any text at all safe to stand in SVG or HTML. A NUL, for one, is written as ⟨U+0000⟩."""
    whole = utf8.without_half_characters(text)
    writable = _UNWRITABLE.sub(lambda match: visible(utf8.to_bytes(match.group())), whole)
    return html.escape(writable)


class Canvas:
    """A drawing that grows to the right and downwards, to hold what is drawn.

    Its units are the window's pixels. Whatever is drawn is placed relative to `origin`, which may be moved.
    """

    def __init__(self, look: Look) -> None:
        self.look = look
        self.colours = look.colours
        self.origin: Point = (0, 0)
        # These say how far the drawing reaches so far.
        self.right = 0.0
        self.bottom = 0.0
        self._elements: list[str] = []

    def box(self, box: Rect, fill: str, outline: str | None = None, radius: float = _CORNER_RADIUS) -> None:
        left, top = self._place((box.left, box.top))
        self._place((box.right, box.bottom))
        stroke = f' stroke="{outline}" stroke-width="{_OUTLINE_WIDTH}"' if outline else ""
        self._elements.append(
            f'<rect x="{left:.1f}" y="{top:.1f}" width="{box.width:.1f}" height="{box.height:.1f}" '
            f'rx="{radius:g}" fill="{fill}"{stroke}/>'
        )

    def hatch(self, box: Rect) -> None:
        """Draw slanting stripes over a box. They mark text that became the unknown token, and so is lost."""
        # A stripe is the points whose distances from the left and from the top add up to `reach`.
        for reach in range(_HATCH_START, round(box.width + box.height), _HATCH_SPACING):
            least_across = max(0, reach - box.height)
            most_across = min(reach, box.width)
            lower_end = (box.left + least_across, box.top + reach - least_across)
            upper_end = (box.left + most_across, box.top + reach - most_across)
            self.line([lower_end, upper_end], self.colours.muted, _HATCH_WIDTH)

    def line(
        self, points: Iterable[Point], colour: str, width: float = 1, *, is_dashed: bool = False
    ) -> None:
        dashes = f' stroke-dasharray="{_DASH_LENGTH * width:g} {_DASH_GAP * width:g}"' if is_dashed else ""
        self._elements.append(
            f'<polyline points="{self._place_all(points)}" fill="none" stroke="{colour}" '
            f'stroke-width="{width:g}" stroke-linejoin="round"{dashes}/>'
        )

    def area(self, points: Iterable[Point], fill: str) -> None:
        self._elements.append(f'<polygon points="{self._place_all(points)}" fill="{fill}"/>')

    def text(
        self,
        place: Point,
        words: str,
        font: Font,
        colour: str | None = None,
        *,
        anchor: Literal["start", "middle", "end"] = "middle",
        leftward: bool | None = None,
    ) -> None:
        """Write one line, in the ink unless a colour is given.

        `place` is halfway up the line, at the part of it that `anchor` names. `leftward` says whether
        the words run from right to left; None lets their own letters decide.
        """
        x, y = place
        right = x + font.width_of(words) * _SHARE_RIGHT_OF_ANCHOR[anchor]
        self._place((right, y + font.size / 2))
        x, y = self._place(place)

        # Only generic families are named, as Qt would take a list of fonts for one name.
        style = ""
        if font.is_fixed:
            style += ' font-family="monospace"'
        if font.is_bold:
            style += ' font-weight="bold"'
        self._elements.append(
            f'<text x="{x:.1f}" y="{y + _BASELINE_DROP * font.size:.1f}" font-size="{font.size:g}"{style} '
            f'text-anchor="{anchor}" fill="{colour or self.colours.ink}">'
            f"{escaped(directed(words, leftward))}</text>"
        )

    def picture(self, title: str) -> Picture:
        """Return all that has been drawn as an SVG document, with a margin around it."""
        page_width = math.ceil(self.right) + 2 * _MARGIN
        page_height = math.ceil(self.bottom) + 2 * _MARGIN
        width = round(page_width * self.look.scale)
        height = round(page_height * self.look.scale)
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {page_width} {page_height}" role="img">',
            f"<title>{escaped(title)}</title>",
        ]
        if not self.look.is_transparent:
            lines.append(f'<rect width="{page_width}" height="{page_height}" fill="{self.colours.surface}"/>')
        # Ligatures are turned off, as they would fuse what the tokenizer keeps apart.
        lines.append(
            f'<g transform="translate({_MARGIN} {_MARGIN})" font-family="sans-serif" '
            'style="font-variant-ligatures:no-common-ligatures;direction:ltr">'
        )
        lines += self._elements
        lines += ["</g>", "</svg>\n"]
        return Picture("\n".join(lines), width, height)

    def _place(self, point: Point) -> Point:
        """Return where a point lands, given the origin, and grow the canvas to hold it."""
        x, y = point
        origin_x, origin_y = self.origin
        x += origin_x
        y += origin_y
        self.right = max(self.right, x)
        self.bottom = max(self.bottom, y)
        return x, y

    def _place_all(self, points: Iterable[Point]) -> str:
        """Place each point, and return them as SVG lists them: "1.0,2.0 3.0,4.0"."""
        placed = [self._place(point) for point in points]
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in placed)
