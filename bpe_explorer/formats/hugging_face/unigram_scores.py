"""Reads and writes Unigram's scores as Hugging Face reads them, which can be one bit off the nearest float.

That bit decides between two splits that have the same tokens in another order, as in a row of dashes.
"""

import math

import regex

_NUMBER = regex.compile(r"(?P<sign>-?)(?P<whole>\d+)(?:\.(?P<fraction>\d+))?(?:[eE](?P<power>[-+]?\d{1,4}))?")
_MOST_WHOLE_DIGITS = 19  # so many always fit in 64 bits
_MOST_FRACTION_DIGITS = 40
_LARGEST_POWER = 308  # of ten, in a float


def read_score(literal: str) -> float:
    """Read a JSON number with two roundings, as Hugging Face's parser does, where Python makes only one.

    As many digits as fit in 64 bits become a float. That is then scaled by a power of ten.
    """
    number = _NUMBER.fullmatch(literal)
    if not number or len(number["whole"]) > _MOST_WHOLE_DIGITS:
        return float(literal)
    fraction = (number["fraction"] or "")[:_MOST_FRACTION_DIGITS]
    while int(number["whole"] + fraction).bit_length() > 64:
        fraction = fraction[:-1]
    digits = float(int(number["sign"] + number["whole"] + fraction))
    power = int(number["power"] or 0) - len(fraction)
    if abs(power) > _LARGEST_POWER:
        return float(literal)
    if power >= 0:
        return digits * float(10**power)
    return digits / float(10**-power)


def score_to_write(score: float) -> float:
    """Return a float next to this score that Hugging Face will read as the score, if there is one."""
    for distance in (0, 1, -1, 2, -2):
        neighbour = score + distance * math.ulp(score)
        if read_score(repr(neighbour)) == score:
            return neighbour
    return score
