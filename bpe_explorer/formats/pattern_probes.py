"""Makes short texts on which to try a pattern, so that an export can find out what the pattern does.

A pattern tells characters apart only by its sets and its literals. So one character of each kind can stand
for all of Unicode, and the texts are made of those.
"""

import string
import sys
from itertools import product

import numpy as np
import regex

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.pipeline.patterns import SYNTAX

_EASY_TO_READ = "a1 ,\n" + string.printable  # These are preferred, because messages quote the texts.
_SURROGATES = slice(0xD800, 0xE000)
_MOST_TEXTS_OF_ONE_LENGTH = 5000
_LONGEST_TEXT = 12  # On much longer texts, nested repeats such as (a+)+ would run away.


def probes_for(source: str) -> Job[list[str]]:
    """Return every short mixture of the kinds of character, the empty one too, and longer runs of each."""
    characters = yield from _one_of_each_kind(source)
    texts = list(characters)
    for length in range(2, _LONGEST_TEXT + 1):
        if len(characters) ** length <= _MOST_TEXTS_OF_ONE_LENGTH:
            texts += map("".join, product(characters, repeat=length))
        else:
            texts += [character * length for character in characters]
    return [*texts, ""]


def _one_of_each_kind(source: str) -> Job[list[str]]:
    """Return a character for each kind. Two characters are of one kind if they are in the same sets."""
    codes = np.delete(np.arange(sys.maxunicode + 1, dtype="<u4"), _SURROGATES)
    every_character = codes.tobytes().decode("utf-32-le")
    sets = _sets_in(source)

    # A new kind can begin only where a run of some set's members starts or ends.
    edges: set[int] = set()
    for members in sets:
        yield None
        for run in members.finditer(every_character):
            edges.update(run.span())
    edges.discard(len(every_character))

    by_kind: dict[tuple[bool, ...], str] = {}
    for character in [*_EASY_TO_READ, *(every_character[edge] for edge in sorted(edges))]:
        kind = tuple(members.match(character) is not None for members in sets)
        by_kind.setdefault(kind, character)
        yield None
    return list(by_kind.values())


def _sets_in(source: str) -> list[regex.Pattern[str]]:
    """Return a pattern for each set or literal in this one, which matches a run of its members."""
    parts = [*SYNTAX.findall(source), r"\w", r"\n"]  # \b and $ look for these two
    sets = []
    for part in dict.fromkeys(parts):
        try:
            members = regex.compile(f"{part}+")
        except regex.error:  # It is an operator, such as a bracket or a repeat.
            continue
        if part not in ("^", "$", r"\b", r"\B"):
            sets.append(members)
    return sets
