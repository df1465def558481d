"""This file orders and shapes right-to-left text, such as Arabic and Hebrew, which it calls leftward.

Each token of a figure is drawn by itself, so no renderer will order the tokens, or join their letters.
"""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

import regex

# These are invisible characters that instruct a renderer.
_LEFT_TO_RIGHT_MARK = "\u200e"
_RIGHT_TO_LEFT_MARK = "\u200f"
_JOINER = "\u200d"

_RIGHTWARD_LETTER = regex.compile(r"\p{Bidi_Class=L}")
_LEFTWARD_LETTER = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_DIGIT = regex.compile(r"[\p{Bidi_Class=EN}\p{Bidi_Class=AN}]")
_SEPARATORS_IN_NUMBERS = (".", ",", ":", "/")
# A stand-in, such as \xff, ⟨ZWJ⟩, </w> or ##, is written by this program. Its letters are not the text's.
_STAND_IN = regex.compile(r"\\x[0-9a-f]{2}|⟨[^⟩]*⟩|</w>|^##")
# The first matches a text whose last letter joins the next, and the second one whose first joins the last.
_JOINS_NEXT = regex.compile(r"[\p{Joining_Type=D}\p{Joining_Type=C}]\p{Joining_Type=T}*$")
_JOINS_LAST = regex.compile(r"\p{Joining_Type=T}*[\p{Joining_Type=D}\p{Joining_Type=R}\p{Joining_Type=C}]")

# A text's level is how many times it is reversed. So the texts at level 2 read from left to right again.
_RIGHTWARD_LEVEL = 0
_LEFTWARD_LEVEL = 1
_NESTED_LEVEL = 2  # for a number or a rightward word inside leftward text


class _Flow(Enum):
    """Which way a text runs."""

    RIGHTWARD = auto()
    LEFTWARD = auto()
    NUMBER = auto()
    NEUTRAL = auto()  # Spaces and punctuation follow their neighbours.


class VisualPlace(NamedTuple):
    """The text that stands at one place of a line."""

    text_index: int  # among the texts in reading order
    is_leftward: bool


def starts_leftward(texts: Sequence[str]) -> bool:
    """Return whether the first letter among the texts is leftward, which makes a whole paragraph so."""
    for text in texts:
        flow = _flow_of(text)
        if flow is _Flow.LEFTWARD:
            return True
        if flow is _Flow.RIGHTWARD:
            return False
    return False


def runs_leftward(text: str) -> bool:
    """Return whether a text has leftward letters, and no others."""
    return _flow_of(text) is _Flow.LEFTWARD


def visual_order(texts: Sequence[str], leftward: bool | None = None) -> list[VisualPlace]:
    """Return the texts of a line in the order in which they stand, from left to right.

    `leftward` is the paragraph's direction; None lets the first letter decide. This is Unicode's
    bidirectional algorithm in outline, with each text taken as one character.
    """
    if leftward is None:
        leftward = starts_leftward(texts)
    paragraph = _Flow.LEFTWARD if leftward else _Flow.RIGHTWARD
    flows = _resolve_numbers([_flow_of(text) for text in texts], paragraph)
    flows = _resolve_neutrals(flows, texts, paragraph)
    levels = [_level_of(flow, paragraph) for flow in flows]

    order = list(range(len(texts)))
    order = _reverse_runs(order, levels, from_level=_NESTED_LEVEL)
    order = _reverse_runs(order, levels, from_level=_LEFTWARD_LEVEL)
    return [VisualPlace(index, levels[index] == _LEFTWARD_LEVEL) for index in order]


def directed(text: str, leftward: bool | None = None) -> str:
    """Add the marks that make renderers agree on a text's order. None lets its letters decide the direction.

    The marks also put the space at the start of a leftward token on its right.
    """
    if leftward is None:
        leftward = runs_leftward(text)
    if leftward:
        text = _STAND_IN.sub(rf"{_LEFT_TO_RIGHT_MARK}\g<0>{_LEFT_TO_RIGHT_MARK}", text)
        return _RIGHT_TO_LEFT_MARK + text + _RIGHT_TO_LEFT_MARK
    if _LEFTWARD_LETTER.search(text):
        return _LEFT_TO_RIGHT_MARK + text
    return text


def joined_up(texts: Sequence[str]) -> list[str]:
    """Add joiners, so that Arabic letters keep the shapes that they have in their word, though it is cut."""
    joined = list(texts)
    for index in range(1, len(texts)):
        if _JOINS_LAST.match(texts[index]) and _JOINS_NEXT.search(texts[index - 1]):
            joined[index - 1] += _JOINER
            joined[index] = _JOINER + joined[index]
    return joined


def _flow_of(text: str) -> _Flow:
    own_text = _STAND_IN.sub("", text)
    if _RIGHTWARD_LETTER.search(own_text):
        return _Flow.RIGHTWARD
    if _LEFTWARD_LETTER.search(own_text):
        return _Flow.LEFTWARD
    if _DIGIT.search(own_text):
        return _Flow.NUMBER
    return _Flow.NEUTRAL


def _resolve_numbers(flows: list[_Flow], paragraph: _Flow) -> list[_Flow]:
    """Make each number rightward, like any word, if the last letter before it is rightward."""
    resolved = []
    last_letter = paragraph
    for flow in flows:
        if flow is _Flow.RIGHTWARD or flow is _Flow.LEFTWARD:
            last_letter = flow
        elif flow is _Flow.NUMBER and last_letter is _Flow.RIGHTWARD:
            flow = _Flow.RIGHTWARD
        resolved.append(flow)
    return resolved


def _resolve_neutrals(flows: list[_Flow], texts: Sequence[str], paragraph: _Flow) -> list[_Flow]:
    """Give each run of neutral texts the flow of its two sides, or the paragraph's if those differ."""
    resolved: list[_Flow] = []
    for flow, run in groupby(flows):
        first = len(resolved)
        length = len(list(run))
        if flow is _Flow.NEUTRAL:
            before = flows[first - 1] if first > 0 else paragraph
            after = flows[first + length] if first + length < len(flows) else paragraph
            is_between_numbers = before is _Flow.NUMBER and after is _Flow.NUMBER
            if is_between_numbers and length == 1 and _is_separator(texts[first]):
                flow = _Flow.NUMBER  # The point in 12.5 is a part of the number.
            elif _as_a_side(before) is _as_a_side(after):
                flow = _as_a_side(before)
            else:
                flow = paragraph
        resolved += [flow] * length
    return resolved


def _is_separator(text: str) -> bool:
    return _STAND_IN.sub("", text) in _SEPARATORS_IN_NUMBERS


def _as_a_side(flow: _Flow) -> _Flow:
    """Return what a flow means to a neutral beside it. Any number still left is within leftward text."""
    return _Flow.LEFTWARD if flow is _Flow.NUMBER else flow


def _level_of(flow: _Flow, paragraph: _Flow) -> int:
    if flow is _Flow.LEFTWARD:
        return _LEFTWARD_LEVEL
    if flow is paragraph:
        return _RIGHTWARD_LEVEL
    return _NESTED_LEVEL


def _reverse_runs(order: list[int], levels: list[int], from_level: int) -> list[int]:
    """Reverse each run of texts whose levels are `from_level` or higher."""
    reordered: list[int] = []
    run: list[int] = []
    for index in order:
        if levels[index] >= from_level:
            run.append(index)
        else:
            reordered += reversed(run)
            reordered.append(index)
            run = []
    reordered += reversed(run)
    return reordered
