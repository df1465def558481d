"""Unigram's scores as Hugging Face reads them, which can be one bit off the nearest float.

That bit decides between splits with the same tokens in another order, as in a row of dashes.
"""

import math

import regex

_NUMBER = regex.compile(r"(-?)(\d+)(?:\.(\d+))?(?:[eE]([-+]?\d{1,4}))?")


def read_score(literal: str) -> float:
    """The digits that fit in 64 bits become a float, which is then scaled: two roundings, not one."""
    if not (parts := _NUMBER.fullmatch(literal)) or len(parts[2]) > 19:
        return float(literal)
    fraction = (parts[3] or "")[:40]
    while int(parts[2] + fraction) >> 64:
        fraction = fraction[:-1]
    digits, power = float(int(parts[1] + parts[2] + fraction)), int(parts[4] or 0) - len(fraction)
    if abs(power) > 308:
        return float(literal)
    return digits * float(10**power) if power >= 0 else digits / float(10**-power)


def score_to_write(score: float) -> float:
    """A neighbour that will be read as `score`."""
    nearby = (score + steps * math.ulp(score) for steps in (0, 1, -1, 2, -2))
    return next((each for each in nearby if read_score(repr(each)) == score), score)
