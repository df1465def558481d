"""This file chooses the round numbers that are marked on a chart's axis, and writes them short."""

import math
from typing import NamedTuple

_ROUND_FACTORS = (1, 2, 5, 10, 20)
_SUFFIXES = (("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3))
_LONGEST_SHORT_NUMBER = 5  # characters, as in "12.5k"
_FEWEST_LOG_TICKS = 3


class Tick(NamedTuple):
    """A labelled mark on an axis."""

    value: float
    text: str


def round_numbers(low: float, high: float, most: int, is_whole: bool) -> list[float]:
    """Return up to `most` evenly spaced numbers in a range: 0, 200, 400 for 0 to 530, and at most 3.

    The space between them is 1, 2 or 5 times a power of ten, and is the smallest that gives few enough.
    """
    power_of_ten = 10.0 ** math.floor(math.log10((high - low) / most))
    if is_whole:
        power_of_ten = max(1, power_of_ten)
    for factor in _ROUND_FACTORS:
        stride = power_of_ten * factor
        multiples = range(math.ceil(low / stride), math.floor(high / stride) + 1)
        if len(multiples) <= most:
            break
    return [stride * multiple for multiple in multiples]


def log_numbers(low: float, high: float, most: int) -> list[float]:
    """Return the round numbers for a log scale, or none if the range is too narrow to have enough.

    They are powers of ten, with 2 and 5 times each if there is room. A range of counts may start at 0.
    """
    lowest_power = math.floor(math.log10(low)) if low > 0 else 0
    powers = [10.0**power for power in range(lowest_power, math.floor(math.log10(high)) + 1)]
    numbers = [power * factor for power in powers for factor in (1, 2, 5) if low <= power * factor <= high]
    if len(numbers) < _FEWEST_LOG_TICKS:
        return []
    if len(numbers) > most:
        numbers = [power for power in powers if power >= low]
        numbers = numbers[:: max(1, math.ceil(len(numbers) / most))]
    return [0, *numbers] if low == 0 else numbers


def ticks_at(numbers: list[float]) -> list[Tick]:
    """Label the numbers in short, as 20k. Where that would give the likes of 20.005k, write them in full."""
    large = [number for number in numbers if number >= 1000]
    if any(len(short_number(number)) > _LONGEST_SHORT_NUMBER for number in large):
        return [Tick(number, f"{number:,.12g}") for number in numbers]
    return [Tick(number, short_number(number)) for number in numbers]


def short_number(number: float) -> str:
    """Write a number for a tick: 2500 is "2.5k"."""
    for suffix, scale in _SUFFIXES:
        if number >= scale:
            return f"{number / scale:.12g}{suffix}"
    return f"{number:g}"
