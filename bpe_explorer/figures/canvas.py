"""Writes SVG. It keeps to the few elements that browsers, Qt and slide programs all draw alike."""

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

WIDTH = 768  # at which a figure wraps; with its margins and SLIDE_SCALE, that is 1,280 pixels
SLIDE_SCALE = 1.6
_MARGIN = 16
_BASELINE = 0.35  # ems below the middle of a line; Qt has no `dominant-baseline`
# What XML forbids, and what would reorder the words around it.
_UNWRITABLE = regex.compile(r"[\p{Cc}\p{Cs}\ufffe\uffff\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Look:
    colours: Palette = LIGHT
    is_transparent: bool = False
    has_caption: bool = True
    has_ids: bool = False
    scale: float = SLIDE_SCALE


@dataclass(frozen=True)
class Picture:
    svg: str
    width: int
    height: int


def escaped(text: str) -> str:
    """Any text at all, as it may stand in SVG or HTML."""
    whole = utf8.without_half_characters(text)
    return html.escape(_UNWRITABLE.sub(lambda found: visible(utf8.to_bytes(found[0])), whole))


class Canvas:
    """It grows to the right and downwards, to hold what is drawn. Its units are the window's pixels."""

    def __init__(self, look: Look) -> None:
        self.look = look
        self.colours = look.colours
        self.right = self.bottom = 0.0
        self.origin: Point = (0, 0)  # of what is drawn next
        self._elements: list[str] = []

    def box(self, box: Rect, fill: str, outline: str | None = None, radius: float = 3) -> None:
        left, top = self._placed((box.left, box.top))
        self._placed((box.right, box.bottom))
        stroke = f' stroke="{outline}" stroke-width="1.4"' * bool(outline)
        self._elements.append(
            f'<rect x="{left:.1f}" y="{top:.1f}" width="{box.width:.1f}" height="{box.height:.1f}" '
            f'rx="{radius:g}" fill="{fill}"{stroke}/>'
        )

    def hatch(self, box: Rect) -> None:
        """Over text that became the unknown token, and so is lost."""
        for reach in range(5, round(box.width + box.height), 6):
            low, high = max(0, reach - box.height), min(reach, box.width)
            ends = [(box.left + across, box.top + reach - across) for across in (low, high)]
            self.line(ends, self.colours.muted, 0.5)

    def line(self, points: Iterable[Point], colour: str, width: float = 1, is_dashed: bool = False) -> None:
        dashes = f' stroke-dasharray="{3 * width:g} {2 * width:g}"' * is_dashed
        self._elements.append(
            f'<polyline points="{self._listed(points)}" fill="none" stroke="{colour}" '
            f'stroke-width="{width:g}" stroke-linejoin="round"{dashes}/>'
        )

    def area(self, points: Iterable[Point], fill: str) -> None:
        self._elements.append(f'<polygon points="{self._listed(points)}" fill="{fill}"/>')

    def text(
        self,
        place: Point,
        words: str,
        font: Font,
        colour: str | None = None,
        anchor: Literal["start", "middle", "end"] = "middle",
        leftward: bool | None = None,
    ) -> None:
        """`place` is half way up the line."""
        x, y = self._placed(place)
        beyond = font.width_of(words) * {"start": 1, "middle": 0.5, "end": 0}[anchor]
        self._placed((place[0] + beyond, place[1] + font.size / 2))
        # Generic families only: Qt would take a list of fonts for one name.
        family = ' font-family="monospace"' * font.is_fixed + ' font-weight="bold"' * font.is_bold
        self._elements.append(
            f'<text x="{x:.1f}" y="{y + _BASELINE * font.size:.1f}" font-size="{font.size:g}"{family} '
            f'text-anchor="{anchor}" fill="{colour or self.colours.ink}">'
            f"{escaped(directed(words, leftward))}</text>"
        )

    def picture(self, title: str) -> Picture:
        across, down = (math.ceil(each) + 2 * _MARGIN for each in (self.right, self.bottom))
        width, height = round(across * self.look.scale), round(down * self.look.scale)
        page = f'<rect width="{across}" height="{down}" fill="{self.colours.surface}"/>'
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {across} {down}" role="img">',
            f"<title>{escaped(title)}</title>",
            *[page] * (not self.look.is_transparent),
            # Ligatures would fuse what the tokenizer keeps apart.
            f'<g transform="translate({_MARGIN} {_MARGIN})" font-family="sans-serif" '
            'style="font-variant-ligatures:no-common-ligatures;direction:ltr">',
            *self._elements,
            "</g>",
            "</svg>\n",
        ]
        return Picture("\n".join(lines), width, height)

    def _placed(self, point: Point) -> Point:
        x, y = point[0] + self.origin[0], point[1] + self.origin[1]
        self.right, self.bottom = max(self.right, x), max(self.bottom, y)
        return x, y

    def _listed(self, points: Iterable[Point]) -> str:
        return " ".join("{:.1f},{:.1f}".format(*self._placed(point)) for point in points)
