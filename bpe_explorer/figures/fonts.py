"""The room that text takes in an SVG. The viewer chooses the fonts, so this is a generous estimate."""

from dataclasses import dataclass
from functools import lru_cache

import regex

from bpe_explorer.figures.geometry import Metrics

EMOJI = regex.compile(r"\p{Emoji_Presentation}|\p{Extended_Pictographic}[\ufe0f\u200d]|.\ufe0f\u20e3")
_FIXED_WIDTH = 0.605
_IN_FIXED_FONTS = regex.compile(r"[ -\u052f\u1e00-\u1fff\u2010-\u2027]")
# In ems. The first that matches counts.
_WIDTHS = [
    (regex.compile(pattern), width)
    for pattern, width in (
        (r"[\p{Mn}\p{Me}\p{Cf}\p{Grapheme_Cluster_Break=V}\p{Grapheme_Cluster_Break=T}]", 0),
        (r"[ !'(),.:;I\[\]fijlrt|·]", 0.36),
        (r"[%@MWmw…]", 0.98),
        (r"[a-z\d\p{Script=Hebrew}\p{Mc}]", 0.62),
        (r"[\u0633-\u0636]", 1.15),  # the Arabic letters with a long tail
        (r"[ -\u052f\u1e00-\u2027\p{Script=Arabic}\p{Script=Thai}⟨⟩]", 0.72),
        (r"[\p{Script=Devanagari}\p{Script=Bengali}◌]", 0.8),
        (r"[\p{Script=Tamil}\p{Script=Malayalam}\p{Script=Myanmar}]", 1.3),
        (r"(?s).", 1.02),
    )
]


@dataclass(frozen=True)
class Font:
    size: float
    is_fixed: bool = False
    is_bold: bool = False

    @property
    def metrics(self) -> Metrics:
        return Metrics(self.width_of, round(self.size * 1.35))

    def width_of(self, text: str) -> float:
        ems = sum(_ems(grapheme, self.is_fixed) for grapheme in regex.findall(r"\X", text))
        return ems * self.size * (1.08 if self.is_bold else 1)

    def elided(self, text: str, room: float) -> str:
        if self.width_of(text) <= room:
            return text
        kept, room = "", room - self.width_of("…")
        for grapheme in regex.finditer(r"\X", text):
            if (room := room - self.width_of(grapheme[0])) < 0:
                break
            kept += grapheme[0]
        return kept + "…"

    def wrapped(self, text: str, room: float) -> list[str]:
        lines: list[str] = []
        for word in text.split(" "):
            if lines and self.width_of(longer := f"{lines[-1]} {word}") <= room:
                lines[-1] = longer
            else:
                lines.append(self.elided(word, room))
        return lines


@lru_cache(maxsize=4096)
def _ems(grapheme: str, is_fixed: bool) -> float:
    if EMOJI.search(grapheme):
        return 1.28
    widths = (next(width for pattern, width in _WIDTHS if pattern.match(each)) for each in grapheme)
    return sum(
        _FIXED_WIDTH if width and is_fixed and _IN_FIXED_FONTS.match(character) else width
        for character, width in zip(grapheme, widths, strict=True)
    )
