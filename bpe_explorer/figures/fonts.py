"""This file estimates the room that text takes in an SVG. The viewer chooses the fonts, so it is generous.

Widths are in ems, which are multiples of the font's size. A grapheme is what a reader takes for one
character, such as a letter with its accents.
"""

from dataclasses import dataclass
from functools import lru_cache

import regex

from bpe_explorer.figures.geometry import Metrics

EMOJI = regex.compile(r"\p{Emoji_Presentation}|\p{Extended_Pictographic}[\ufe0f\u200d]|.\ufe0f\u20e3")
GRAPHEME = regex.compile(r"\X")

_LINE_HEIGHT = 1.35
_BOLD_FACTOR = 1.08
_EMOJI_WIDTH = 1.28
_FIXED_WIDTH = 0.605  # of each character that a monospace font has
# A monospace font has Latin, Greek, Cyrillic and punctuation. Other characters come from other fonts.
_IN_FIXED_FONTS = regex.compile(r"[ -\u052f\u1e00-\u1fff\u2010-\u2027]")
# These are the widths in a proportional font. The first pattern that matches a character counts.
_WIDTHS = [
    # Accents, invisible characters and the later parts of a Korean syllable take no room of their own.
    (regex.compile(r"[\p{Mn}\p{Me}\p{Cf}\p{Grapheme_Cluster_Break=V}\p{Grapheme_Cluster_Break=T}]"), 0),
    (regex.compile(r"[ !'(),.:;I\[\]fijlrt|·]"), 0.36),
    (regex.compile(r"[%@MWmw…]"), 0.98),
    (regex.compile(r"[a-z\d\p{Script=Hebrew}\p{Mc}]"), 0.62),
    (regex.compile(r"[\u0633-\u0636]"), 1.15),  # the Arabic letters with a long tail
    (regex.compile(r"[ -\u052f\u1e00-\u2027\p{Script=Arabic}\p{Script=Thai}⟨⟩]"), 0.72),
    (regex.compile(r"[\p{Script=Devanagari}\p{Script=Bengali}◌]"), 0.8),
    (regex.compile(r"[\p{Script=Tamil}\p{Script=Malayalam}\p{Script=Myanmar}]"), 1.3),
]
_OTHER_WIDTH = 1.02  # of any other character, such as a Chinese one


@dataclass(frozen=True)
class Font:
    """A font of an SVG. Its size, and what its methods take and give, are in pixels."""

    size: float
    is_fixed: bool = False  # whether it is monospace
    is_bold: bool = False

    @property
    def metrics(self) -> Metrics:
        return Metrics(self.width_of, height=round(self.size * _LINE_HEIGHT))

    def width_of(self, text: str) -> float:
        ems = sum(_grapheme_width(grapheme, is_fixed=self.is_fixed) for grapheme in GRAPHEME.findall(text))
        width = ems * self.size
        return width * _BOLD_FACTOR if self.is_bold else width

    def elided(self, text: str, room: float) -> str:
        """Return the text if it fits in `room`, or else as much of it as fits before an ellipsis."""
        if self.width_of(text) <= room:
            return text
        room -= self.width_of("…")
        kept = ""
        for grapheme in GRAPHEME.findall(text):
            room -= self.width_of(grapheme)
            if room < 0:
                break
            kept += grapheme
        return kept + "…"

    def wrapped(self, text: str, room: float) -> list[str]:
        """Break a text at spaces into lines that fit in `room`. A word that is too long is cut short."""
        lines: list[str] = []
        for word in text.split(" "):
            if lines and self.width_of(f"{lines[-1]} {word}") <= room:
                lines[-1] += f" {word}"
            else:
                lines.append(self.elided(word, room))
        return lines


@lru_cache(maxsize=4096)
def _grapheme_width(grapheme: str, *, is_fixed: bool) -> float:
    if EMOJI.search(grapheme):
        return _EMOJI_WIDTH
    widths = []
    for character in grapheme:
        width = _proportional_width(character)
        if is_fixed and width > 0 and _IN_FIXED_FONTS.match(character):
            width = _FIXED_WIDTH
        widths.append(width)
    return sum(widths)


def _proportional_width(character: str) -> float:
    for pattern, width in _WIDTHS:
        if pattern.match(character):
            return width
    return _OTHER_WIDTH
