"""The classes of characters that the named patterns tell apart: capitals, digits, line ends and so on.

`scanner.py` runs those patterns without the `regex` library. But each character's class is asked of `regex`,
so that the two cannot disagree about Unicode. This file is not compiled; `character_classes.pxd` repeats its
constants for the kernels that are.
"""

from functools import cache

import numpy as np
import regex

# Each class is one bit of a byte, and each character is in exactly one class.
UPPER = 1
LOWER = 2
CASELESS = 4  # a letter that has no case, as in Chinese
MARK = 8  # such as an accent that combines with the letter before it
NUMBER = 16
BLANK = 32  # whitespace that is not a line end
NEWLINE = 64
OTHER = 128

LETTER = UPPER | LOWER | CASELESS
WHITESPACE = BLANK | NEWLINE
SYMBOL = MARK | OTHER  # whatever is not a letter, a number or whitespace

# DeepSeek's pattern tells other things apart, so it gives the first four bits other meanings.
ASCII_LETTER = 1
OTHER_LETTER_OR_MARK = 2
CHINESE_OR_KANA = 4
PUNCTUATION = 8
LETTER_OR_MARK = ASCII_LETTER | OTHER_LETTER_OR_MARK

CHINESE_AND_KANA = "一-龥぀-ゟ゠-ヿ"  # three ranges, to go inside a regular expression's brackets

_CODE_POINTS = 0x110000
_BLOCK = 256  # code points that are classified together


class ClassTable:
    """`table[code_point]` is the class of that character, or 0 if it has not been asked for yet.

    The table is filled a block at a time, because to classify all of Unicode would delay every start.
    """

    def __init__(self, members: dict[int, str]) -> None:
        """`members` gives each class a regular expression that matches any one of its characters."""
        self._class_of_group = dict(enumerate(members, start=1))
        self._runs = regex.compile("|".join(f"({expression}+)" for expression in members.values()))
        self.table = np.zeros(_CODE_POINTS, np.uint8)
        self.classify_block_of(0)

    def classify_block_of(self, code_point: int) -> None:
        """Fill in the table for this code point and its neighbours."""
        first = code_point - code_point % _BLOCK
        characters = "".join(map(chr, range(first, first + _BLOCK)))
        for run in self._runs.finditer(characters):
            assert run.lastindex
            self.table[first + run.start() : first + run.end()] = self._class_of_group[run.lastindex]


@cache
def usual_classes() -> ClassTable:
    """Return the one table that all patterns but DeepSeek's share."""
    return ClassTable(
        {
            UPPER: r"[\p{Lu}\p{Lt}]",
            LOWER: r"\p{Ll}",
            CASELESS: r"[\p{Lm}\p{Lo}]",
            MARK: r"\p{M}",
            NUMBER: r"\p{N}",
            BLANK: r"[^\S\r\n]",
            NEWLINE: r"[\r\n]",
            OTHER: r"[^\s\p{L}\p{M}\p{N}]",
        }
    )


@cache
def deepseek_classes() -> ClassTable:
    """Return the one table for DeepSeek's pattern."""
    return ClassTable(
        {
            ASCII_LETTER: "[A-Za-z]",
            OTHER_LETTER_OR_MARK: rf"(?:(?![A-Za-z{CHINESE_AND_KANA}])[\p{{L}}\p{{M}}])",
            CHINESE_OR_KANA: f"[{CHINESE_AND_KANA}]",
            PUNCTUATION: rf"(?:(?![{CHINESE_AND_KANA}])[\p{{P}}\p{{S}}])",
            NUMBER: r"\p{N}",
            BLANK: r"[^\S\r\n]",
            NEWLINE: r"[\r\n]",
            OTHER: rf"[^\s\p{{L}}\p{{M}}\p{{N}}\p{{P}}\p{{S}}{CHINESE_AND_KANA}]",
        }
    )
