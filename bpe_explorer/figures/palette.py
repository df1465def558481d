"""These are the colours of the window and its figures: light and dark, each also for colour-blind eyes."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Palette:
    """One set of colours, each written as `#rrggbb`."""

    window: str  # behind the panels
    surface: str  # behind text, tables and figures
    ink: str  # for text
    muted: str  # for text and lines that matter less
    line: str  # for borders and grids
    chip: str  # behind a token that has no place in the text, and so no colour
    accent: str  # for what is current, such as the newest merge
    on_accent: str  # for text that stands on the accent
    wash: str  # behind the current row
    selected: str  # around the selected token
    alarm: str  # behind an error
    tokens: tuple[str, ...]  # behind the tokens of a text
    series: tuple[str, ...]  # for bars and curves

    def of_series(self, number: int) -> str:
        """Return the colour of a chart's bar or curve, counted from 0.

        When the colours run out they come round again, first faded and then mixed with the ink.
        """
        lap, index = divmod(number, len(self.series))
        colour = self.series[index]
        variants = (colour, _mixed(colour, self.surface), _mixed(colour, self.ink))
        return variants[lap % len(variants)]


def _mixed(one: str, other: str) -> str:
    """Return the colour halfway between two colours."""
    one_rgb = bytes.fromhex(one.removeprefix("#"))
    other_rgb = bytes.fromhex(other.removeprefix("#"))
    mixed_rgb = bytes((first + second) // 2 for first, second in zip(one_rgb, other_rgb, strict=True))
    return "#" + mixed_rgb.hex()


def _colours(listed: str) -> tuple[str, ...]:
    return tuple(listed.split())


LIGHT = Palette(
    window="#f2f3f6",
    surface="#ffffff",
    ink="#1c2230",
    muted="#596274",
    line="#d5d9e1",
    chip="#eaedf2",
    accent="#2459d6",
    on_accent="#ffffff",
    wash="#dfe9fd",
    selected="#b44e06",
    alarm="#fde0de",
    tokens=_colours("#c5e0fb #fde2ae #c6ebc9 #f9cdd6 #dfd3fa #b9ebe9"),
    series=_colours(
        "#2f6fd0 #e08a1e #2a9d78 #c9517c #7c5cc4 #4bb4d8 #8a6a3b #a3a820 #d14a36 #1d4a73 #e59bc0 #6d7686"
    ),
)
DARK = Palette(
    window="#22252c",
    surface="#17191e",
    ink="#e8eaf0",
    muted="#99a1b3",
    line="#3a3f4b",
    chip="#30343f",
    accent="#82aeff",
    on_accent="#10141c",
    wash="#243553",
    selected="#ffb35c",
    alarm="#58282a",
    tokens=_colours("#27496f #634a1c #28553a #6a3044 #4a3c7c #1c5659"),
    series=_colours(
        "#6ea3f5 #f0a94d #4cc39c #e884a8 #a98ff0 #7fd6ee #bf9c66 #cdd24e #f07a66 #3f78b0 #f5c6de #99a1b3"
    ),
)
# These differ in lightness as well as in hue, so that any two stay apart in each kind of colour blindness.
LIGHT_COLOUR_BLIND = replace(
    LIGHT,
    tokens=_colours("#8cc3f8 #ecb05d #b4edc7 #e0acc0 #f3e997 #ced7f5"),
    series=_colours(
        "#0074bc #e69f00 #0e9f71 #aa67a0 #332288 #58b7ed #d25b00 #882255 #222222 #a1a042 #006d2a #93a1a4"
    ),
)
DARK_COLOUR_BLIND = replace(
    DARK,
    tokens=_colours("#225395 #7b4a08 #164133 #6d4361 #5f6040 #2f2865"),
    series=_colours(
        "#73addf #e69f00 #2fcfa4 #c97aa8 #8e7ff0 #f0e442 #d55e00 #a2deed #fafaf6 #187ab1 #f2bf87 #817d74"
    ),
)


def palette_of(dark: bool, colour_blind: bool) -> Palette:
    if colour_blind:
        return DARK_COLOUR_BLIND if dark else LIGHT_COLOUR_BLIND
    return DARK if dark else LIGHT
