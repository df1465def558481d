"""The character class of each code point, asked of `regex` so that the scanners cannot disagree with it."""

import numpy as np
import regex

# One bit each, in the order of the constants in scanner.py. What matches none is "other".
_CLASSES = regex.compile(
    r"([\p{Lu}\p{Lt}]+)|(\p{Ll}+)|([\p{Lm}\p{Lo}]+)|(\p{M}+)|(\p{N}+)|([^\S\r\n]+)|([\r\n]+)|([^\s\p{L}\p{M}\p{N}]+)"
)
_BLOCK = 256

# Zero means not asked yet: all of Unicode would delay every start, and a text uses a few blocks.
TABLE = np.zeros(0x110000, np.uint8)


def classify_block_of(code_point: int) -> None:
    first = code_point - code_point % _BLOCK
    for run in _CLASSES.finditer("".join(map(chr, range(first, first + _BLOCK)))):
        assert run.lastindex
        TABLE[first + run.start() : first + run.end()] = 1 << (run.lastindex - 1)


classify_block_of(0)
