"""Right-to-left text. Each token is drawn by itself, so no renderer will order tokens, or join them."""

from collections.abc import Sequence
from itertools import groupby

import regex

LEFT_TO_RIGHT, RIGHT_TO_LEFT, JOINER = "\u200e", "\u200f", "\u200d"
_LEFT = regex.compile(r"\p{Bidi_Class=L}")
_RIGHT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_DIGIT = regex.compile(r"[\p{Bidi_Class=EN}\p{Bidi_Class=AN}]")
_IN_NUMBERS = (".", ",", ":", "/")
_STAND_IN = regex.compile(r"\\x[0-9a-f]{2}|⟨[^⟩]*⟩|</w>|^##")  # our letters, not the text's
_JOINS_NEXT = regex.compile(r"[\p{Joining_Type=D}\p{Joining_Type=C}]\p{Joining_Type=T}*$")
_JOINS_LAST = regex.compile(r"\p{Joining_Type=T}*[\p{Joining_Type=D}\p{Joining_Type=R}\p{Joining_Type=C}]")


def starts_leftward(texts: Sequence[str]) -> bool:
    """Whether the first letter among them is right-to-left, which makes a whole paragraph so."""
    return next((kind == "R" for kind in map(_kind_of, texts) if kind in "LR"), False)


def visual_order(texts: Sequence[str], leftward: bool | None = None) -> list[tuple[int, bool]]:
    """From left to right, the place of each among `texts` and whether it runs leftward.

    This is Unicode's bidirectional algorithm in outline, with each text as one character.
    """
    base = "R" if (starts_leftward(texts) if leftward is None else leftward) else "L"
    kinds, letter = list(map(_kind_of, texts)), base
    for at, kind in enumerate(kinds):
        letter = kind if kind in "LR" else letter
        if kind == "1" and letter == "L":
            kinds[at] = "L"
    runs = [(kind, len(list(run))) for kind, run in groupby(kinds)]
    sides = [base, *(kind.replace("1", "R") for kind, _ in runs), base]
    levels: list[int] = []
    for at, (kind, length) in enumerate(runs):
        if kind == " ":
            is_in_number = 0 < at < len(runs) - 1 and runs[at - 1][0] == runs[at + 1][0] == "1"
            if is_in_number and length == 1 and _STAND_IN.sub("", texts[len(levels)]) in _IN_NUMBERS:
                kind = "1"
            else:
                kind = sides[at] if sides[at] == sides[at + 2] else base
        levels += [1 if kind == "R" else 0 if kind == base else 2] * length
    order = list(range(len(texts)))
    for level in (2, 1):
        turned: list[int] = []
        for is_turned, run in groupby(order, [each >= level for each in levels].__getitem__):
            turned += list(run)[:: -1 if is_turned else 1]
        order = turned
    return [(at, levels[at] == 1) for at in order]


def directed(text: str, leftward: bool | None = None) -> str:
    """With marks that make renderers agree on its order, and put a leftward token's space on its right."""
    if _kind_of(text) == "R" if leftward is None else leftward:
        return RIGHT_TO_LEFT + _STAND_IN.sub(rf"{LEFT_TO_RIGHT}\g<0>{LEFT_TO_RIGHT}", text) + RIGHT_TO_LEFT
    return LEFT_TO_RIGHT + text if _RIGHT.search(text) else text


def joined_up(texts: Sequence[str]) -> list[str]:
    """Arabic letters keep the shapes that they have in their word, although it is cut."""
    joined = list(texts)
    for at in range(1, len(texts)):
        if _JOINS_LAST.match(texts[at]) and _JOINS_NEXT.search(texts[at - 1]):
            joined[at - 1] += JOINER
            joined[at] = JOINER + joined[at]
    return joined


def _kind_of(text: str) -> str:
    """L or R for letters, 1 for a number, and a space for what follows its neighbours."""
    own = _STAND_IN.sub("", text)
    return "L" if _LEFT.search(own) else "R" if _RIGHT.search(own) else "1" if _DIGIT.search(own) else " "
