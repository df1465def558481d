r"""Turns a *simple* pattern into instructions for the compiled `Matcher`, which is far quicker than `regex`.

Most patterns for tokenizers are simple. That means that they are made only of:

- single characters and sets, such as `a`, `.`, `\s` and `[^\p{L}0-9]`;
- alternatives and groups, atomic ones too;
- repeats of any kind, but a group that may match nothing can only be made optional;
- lookaheads, lookbehinds of one character, `\b`, `^` and `$`;
- `(?i:...)` around ASCII letters and apostrophes.

A pattern must cut alike whichever engine runs it. So `regex` itself is asked which characters are in each
set, and Unicode's versions, case folding and stray bytes cannot differ. Where a match is empty or the search
is slow, the matcher gives up and `regex` goes on, under its time limit.

    >>> simple_pattern(r" ?\p{L}+|\d{1,2}") is None, simple_pattern(r"(.)\1") is None
    (False, True)
"""

from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import STRIDE
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.matcher import Action, Matcher
from bpe_explorer.core.kernels.scanner import COMPILED
from bpe_explorer.core.pipeline.patterns import SYNTAX
from bpe_explorer.core.pipeline.streaming import match_edges

_MOST_PARTS = 300  # this bounds the translator's recursion
_MOST_ROWS_OF_A_REPEAT = 1000  # a repeated group is written out once for each time
_MOST_SETS = 63  # each has one bit of a signed 64-bit number
_NO_LIMIT = 2**62
_EFFORT_PER_CHARACTER = 100  # several times what the published patterns take
_SHORTEST_TEXT = 100  # on fewer characters, `regex` is done before the matcher has started

_ONE_CHARACTER = (
    r"(?a)[^\\^$|?*+()\[\]{}]"  # a plain character, or the dot
    r"|\\[^0-9A-Za-z]|\\[dDsSwWfnrtv]|\\x\w{2}|\\u\w{4}|\\U\w{8}"  # an escape
    r"|\\[pP][CLMNPSZ]|\\[pP]\{[A-Za-z_]+(?:=[A-Za-z_]+)?\}"  # a Unicode property
    r"|\[\^?+(?:\\.|[^\\\[\]])+\]"  # a set with no bare bracket in it
)
_ONE_CHARACTER_IN_ANY_CASE = r"['A-Za-z]|\[[A-Za-z]+\]"
_REPEAT = r"(?:(?P<sign>[?*+])|\{(?P<least>[0-9]{1,6})(?P<comma>,(?P<most>[0-9]{1,6})?)?\})(?P<kind>[+?])?"
_COUNTS_BY_SIGN = {"?": (0, 1), "*": (0, _NO_LIMIT), "+": (1, _NO_LIMIT)}
_SPELLED_OUT = {
    "^": r"(?<![\s\S])",
    "$": r"(?=\n?(?![\s\S]))",
    r"\b": r"(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))",
}
_LOOKAHEADS = {"(?=": Action.IF_AHEAD, "(?!": Action.UNLESS_AHEAD}
_LOOKBEHINDS = {"(?<=": Action.IF_BEHIND, "(?<!": Action.UNLESS_BEHIND}
_END = ""  # this follows the last part of a pattern


class Instruction(NamedTuple):
    """One row of the matcher's table."""

    action: Action
    target: int = 1  # how many rows further on it is, or back if it is negative
    set_bit: int = 0  # the bit that stands for its set of characters
    least: int = 1  # how many of them it takes
    most: int = 1


class _Repeat(NamedTuple):
    """How often a character or a group is to match. The default is once."""

    least: int = 1
    most: int = 1
    is_lazy: bool = False  # it takes as few as it can, as `+?` does
    is_possessive: bool = False  # it gives none back, as `++` does


class SimplePattern:
    """A pattern's instructions, and what `regex` has said of the characters that were met so far."""

    def __init__(self, source: str, instructions: list[Instruction], bit_by_set: dict[str, int]) -> None:
        self._pattern = regex.compile(source)
        self._instructions = view(instructions, np.int64)
        self._bit_by_set = bit_by_set
        self._is_known = np.zeros(utf8.CODE_POINT_COUNT, np.bool_)
        self._sets_by_code = np.zeros(utf8.CODE_POINT_COUNT, np.int64)
        self._has_started_a_match = np.zeros(utf8.CODE_POINT_COUNT, np.bool_)

    def match_edges(self, text: str, first: int = 0) -> Iterator[Ints]:
        """Yield what `streaming.match_edges` does, but as arrays, and in other batches."""
        codes = utf8.code_points(text)
        for start in range(0, len(codes), STRIDE):  # all at once would take several times the text's memory
            self._classify_new_characters(codes[start : start + STRIDE])
        matcher = Matcher(self._instructions, self._sets_by_code.data, codes.data)
        effort = _EFFORT_PER_CHARACTER * min(STRIDE, len(text) + 1)
        at = first
        while at <= len(text):
            stop = min(at + STRIDE, len(text) + 1)
            edges = np.empty(2 * (stop - at), np.int64)  # at most, each character is a match
            count = matcher.find(at, stop, effort, edges.data)
            if count < 0 or not self._regex_agrees_on(edges[:count:2], text, codes):
                yield from _edges_by_regex(self._pattern, text, at)
                return
            yield edges[:count]
            at = max(stop, int(edges[count - 1])) if count else stop

    def _regex_agrees_on(self, starts: Ints, text: str, codes: NDArray[np.int32]) -> bool:
        r"""Say whether `regex` matches at these starts too. It is asked once for each character.

        It first tests a character against all that could start a match, and that test can be wrong: some
        versions find no `(?i:a)?\P{Ll}` in "K". Such a pattern must go on cutting as `regex` has it.
        """
        is_checked = self._has_started_a_match.take(codes.take(starts))
        if is_checked.all():
            return True
        unchecked = starts[~is_checked]
        new_codes, first_of_each = np.unique(codes[unchecked], return_index=True)
        for start in unchecked[first_of_each].tolist():
            if not self._pattern.match(text, start):
                return False
        self._has_started_a_match[new_codes] = True
        return True

    def _classify_new_characters(self, codes: NDArray[np.int32]) -> None:
        is_known = self._is_known.take(codes)
        if is_known.all():
            return
        new_codes = np.unique(codes[~is_known])
        characters = "".join(map(chr, new_codes.tolist()))
        sets = np.zeros(len(new_codes), np.int64)
        for source, bit in self._bit_by_set.items():
            members = [match.start() for match in regex.finditer(source, characters)]
            sets[members] |= bit
        self._sets_by_code[new_codes] = sets
        self._is_known[new_codes] = True


def quick_match_edges(pattern: regex.Pattern[str], text: str, first: int = 0) -> Iterator[Ints]:
    """Yield what `streaming.match_edges` does, but as arrays, and by the matcher where that is quicker."""
    if COMPILED and len(text) >= _SHORTEST_TEXT:
        simple = simple_pattern(pattern.pattern)
        if simple:
            return simple.match_edges(text, first)
    return _edges_by_regex(pattern, text, first)


@lru_cache(maxsize=8)
def simple_pattern(source: str) -> SimplePattern | None:
    """Translate a valid regular expression, or return None if it is not simple."""
    try:
        translator = _Translator(source)
        instructions = translator.whole_pattern()
    except _NotSimple:
        return None
    return SimplePattern(source, instructions, translator.bit_by_set)


def _edges_by_regex(pattern: regex.Pattern[str], text: str, first: int) -> Iterator[Ints]:
    for edges in match_edges(pattern, text, first):
        yield np.array(edges, np.int64)


def _optional(inside: list[Instruction], is_lazy: bool = False) -> list[Instruction]:
    """Return instructions that try these first and else skip them, or the other way round if lazy."""
    if is_lazy:
        past_the_inside = Instruction(Action.JUMP, target=len(inside) + 1)
        return _optional([past_the_inside]) + inside
    return [Instruction(Action.TRY, target=len(inside) + 1), *inside]


def _enclosed(action: Action, inside: list[Instruction]) -> list[Instruction]:
    """Return a lookahead or an atomic group, whose inside is matched by itself."""
    return [Instruction(action, target=len(inside) + 2), *inside, Instruction(Action.ACCEPT)]


def _repeated(inside: list[Instruction], repeat: _Repeat) -> list[Instruction]:
    """Write a repeat out: `x{2,}` becomes `xxx*`, and `x{1,3}` becomes `x(xx?)?`."""
    copies = repeat.least + 1 if repeat.most == _NO_LIMIT else repeat.most
    if copies * len(inside) > _MOST_ROWS_OF_A_REPEAT:
        raise _NotSimple
    if repeat.most > 1 and _may_take_nothing(inside):  # `regex` has rules of its own for ending such a repeat
        raise _NotSimple
    if repeat.is_possessive and repeat.least == repeat.most == 1:  # `regex` overlooks the plus of {1}+
        raise _NotSimple

    more: list[Instruction] = []
    if repeat.most == _NO_LIMIT:
        more = _optional([*inside, Instruction(Action.JUMP)], repeat.is_lazy)
        more[-1] = Instruction(Action.JUMP, target=1 - len(more))  # back to the choice at the start
    else:
        for _ in range(repeat.most - repeat.least):
            more = _optional(inside + more, repeat.is_lazy)
    written_out = inside * repeat.least + more
    return _enclosed(Action.ATOMIC, written_out) if repeat.is_possessive else written_out


def _may_take_nothing(instructions: list[Instruction]) -> bool:
    """Say whether some way leads through these instructions without taking a character."""
    reached = {0}
    for row, instruction in enumerate(instructions):
        must_take = instruction.action in (Action.TAKE, Action.KEEP) and instruction.least > 0
        if row not in reached or must_take:
            continue
        if instruction.action in (Action.TRY, Action.ATOMIC):
            reached.add(row + 1)
        if instruction.action != Action.ATOMIC:
            reached.add(row + instruction.target)
    return len(instructions) in reached


class _NotSimple(Exception):
    """The pattern has something that the matcher lacks."""


class _Translator:
    """Reads a pattern's parts from the left. Each method uses some up, and returns their instructions."""

    def __init__(self, source: str) -> None:
        self.bit_by_set: dict[str, int] = {}
        self._parts: deque[str] = deque()
        for part in SYNTAX.findall(source):
            self._parts.extend(SYNTAX.findall(_SPELLED_OUT.get(part, part)))
        self._parts.append(_END)

    def whole_pattern(self) -> list[Instruction]:
        if len(self._parts) > _MOST_PARTS:
            raise _NotSimple
        instructions = self._alternatives(ignores_case=False)
        self._expect(_END)
        return [*instructions, Instruction(Action.ACCEPT)]

    def _alternatives(self, ignores_case: bool) -> list[Instruction]:
        first = []
        while self._parts[0] not in ("|", ")", _END):
            first += self._item(ignores_case)
        if not self._skip("|"):
            return first
        others = self._alternatives(ignores_case)
        past_the_others = Instruction(Action.JUMP, target=len(others) + 1)
        return _optional([*first, past_the_others]) + others

    def _item(self, ignores_case: bool) -> list[Instruction]:
        """Translate one group or one character, with its repeat."""
        part = self._parts.popleft()
        if part in ("(", "(?:", "(?i:", "(?>"):
            inside = self._alternatives(ignores_case or part == "(?i:")
            self._expect(")")
            if part == "(?>":
                inside = _enclosed(Action.ATOMIC, inside)
            return _repeated(inside, self._repeat())
        if part in _LOOKAHEADS:
            inside = self._alternatives(ignores_case)
            self._expect(")")
            return _enclosed(_LOOKAHEADS[part], inside)
        if part in _LOOKBEHINDS:
            set_bit = self._bit_of(self._parts.popleft(), ignores_case)
            self._expect(")")
            return [Instruction(_LOOKBEHINDS[part], set_bit=set_bit)]

        set_bit = self._bit_of(part, ignores_case)
        repeat = self._repeat()
        if repeat.is_lazy:
            return _repeated([Instruction(Action.TAKE, set_bit=set_bit)], repeat)
        action = Action.KEEP if repeat.is_possessive else Action.TAKE
        return [Instruction(action, set_bit=set_bit, least=repeat.least, most=repeat.most)]

    def _repeat(self) -> _Repeat:
        """Read the repeat that follows a character or a group, if there is one."""
        repeat = regex.fullmatch(_REPEAT, self._parts[0])
        if not repeat:
            return _Repeat()
        self._parts.popleft()
        if repeat["sign"]:
            least, most = _COUNTS_BY_SIGN[repeat["sign"]]
        elif repeat["comma"]:
            least, most = int(repeat["least"]), int(repeat["most"] or _NO_LIMIT)
        else:
            least = most = int(repeat["least"])
        return _Repeat(least, most, is_lazy=repeat["kind"] == "?", is_possessive=repeat["kind"] == "+")

    def _bit_of(self, part: str, ignores_case: bool) -> int:
        """Return the bit for the set of characters that this part matches. Any other part is refused here."""
        allowed = _ONE_CHARACTER_IN_ANY_CASE if ignores_case else _ONE_CHARACTER
        if not regex.fullmatch(allowed, part) or len(self.bit_by_set) == _MOST_SETS:
            raise _NotSimple
        source = f"(?i:{part})" if ignores_case else part
        return self.bit_by_set.setdefault(source, 1 << len(self.bit_by_set))

    def _skip(self, part: str) -> bool:
        """Use up the next part if it is this one, and say whether it was."""
        if self._parts[0] != part:
            return False
        self._parts.popleft()
        return True

    def _expect(self, part: str) -> None:
        if not self._skip(part):
            raise _NotSimple
