"""Finds the matches of a simple pattern, which `core.pipeline.simple_patterns` has turned into instructions.

It backtracks as `regex` does, and so prefers the same matches. It knows nothing of Unicode: the caller says
which of the pattern's sets each character is in. The twin is `regex.finditer`.
"""

from enum import IntEnum

import cython


class Action(IntEnum):
    """What an instruction does. Unless it fails or says otherwise, the next instruction follows it."""

    ACCEPT = 0  # the match, or the inside of a lookahead or an atomic group, ends here
    TAKE = 1  # take as many characters of a set as allowed, and give them back until the rest matches
    KEEP = 2  # take them, and give none back
    TRY = 3  # go on, but if that fails, go to the target instead
    JUMP = 4  # go to the target
    IF_AHEAD = 5  # go to the target if the instructions that follow match here, and else fail
    UNLESS_AHEAD = 6  # go to the target if they do not
    IF_BEHIND = 7  # fail unless the character before is in a set
    UNLESS_BEHIND = 8  # fail if it is
    ATOMIC = 9  # keep the first match of the instructions that follow, and go to the target


# These are the same numbers, for the C compiler. A jump needs no code of its own.
ACCEPT = cython.declare(cython.const[cython.int], 0)
TAKE = cython.declare(cython.const[cython.int], 1)
KEEP = cython.declare(cython.const[cython.int], 2)
TRY = cython.declare(cython.const[cython.int], 3)
IF_AHEAD = cython.declare(cython.const[cython.int], 5)
UNLESS_AHEAD = cython.declare(cython.const[cython.int], 6)
IF_BEHIND = cython.declare(cython.const[cython.int], 7)
UNLESS_BEHIND = cython.declare(cython.const[cython.int], 8)
ATOMIC = cython.declare(cython.const[cython.int], 9)

# The columns of the table of instructions, which are the fields of `simple_patterns.Instruction`.
ACTION = cython.declare(cython.const[cython.int], 0)
TARGET = cython.declare(cython.const[cython.int], 1)
SET_BIT = cython.declare(cython.const[cython.int], 2)
LEAST = cython.declare(cython.const[cython.int], 3)
MOST = cython.declare(cython.const[cython.int], 4)

NO_MATCH = cython.declare(cython.const[cython.int], -1)
MOST_DEPTH = cython.declare(cython.const[cython.int], 500)  # of recursion; any thread's stack has room for it


@cython.final
@cython.cclass
class Matcher:
    """Searches one text. It recurses at each choice that it may have to take back."""

    instructions: cython.const[cython.longlong][:, ::1]
    sets_by_code: cython.const[cython.longlong][::1]  # the bits of the sets that each character is in
    codes: cython.const[cython.int][::1]  # the text
    effort_left: cython.longlong  # an instruction costs one, and so does a character that it takes

    def __init__(self, instructions: object, sets_by_code: object, codes: object) -> None:
        self.instructions = instructions
        self.sets_by_code = sets_by_code
        self.codes = codes

    def find(
        self, at: cython.Py_ssize_t, stop: cython.Py_ssize_t, effort: int, edges: cython.longlong[::1]
    ) -> int:
        """Write the start and the end of each match that starts from `at` and before `stop`, into `edges`.

        Return how many numbers were written. To give up, return -1: that is when a match is empty, or when
        the search goes too deep or takes more than this effort. `stop` may be the text's length plus one.
        """
        written: cython.Py_ssize_t = 0
        self.effort_left = effort
        with cython.nogil:
            while at < stop:
                end: cython.Py_ssize_t = self._match(0, at, 0)
                if end == at or self.effort_left < 0:
                    written = -1
                    break
                if end == NO_MATCH:
                    at += 1
                else:
                    edges[written] = at
                    edges[written + 1] = end
                    written += 2
                    at = end
        return written

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _match(self, row: cython.Py_ssize_t, at: cython.Py_ssize_t, depth: cython.int) -> cython.Py_ssize_t:
        """Follow the instructions from this row, at this place in the text. Return where the match ends."""
        if depth > MOST_DEPTH:
            self.effort_left = -1
        end: cython.Py_ssize_t
        while self.effort_left >= 0:
            self.effort_left -= 1
            action: cython.longlong = self.instructions[row, ACTION]
            if action == ACCEPT:
                return at
            if action in (TAKE, KEEP):
                earliest: cython.Py_ssize_t = at + self.instructions[row, LEAST]
                at = self._end_of_run(row, at)
                if at < earliest:
                    return NO_MATCH
                while action == TAKE and at > earliest:
                    end = self._match(row + 1, at, depth + 1)
                    if end != NO_MATCH:
                        return end
                    at -= 1
            elif action == TRY:
                end = self._match(row + 1, at, depth + 1)
                if end != NO_MATCH:
                    return end
            elif action in (IF_AHEAD, UNLESS_AHEAD):
                is_ahead: cython.bint = self._match(row + 1, at, depth + 1) != NO_MATCH
                if is_ahead != (action == IF_AHEAD):
                    return NO_MATCH
            elif action in (IF_BEHIND, UNLESS_BEHIND):
                is_behind: cython.bint = at > 0 and self._is_in_set(row, at - 1)
                if is_behind != (action == IF_BEHIND):
                    return NO_MATCH
            elif action == ATOMIC:
                at = self._match(row + 1, at, depth + 1)
                if at == NO_MATCH:
                    return NO_MATCH
            row += self.instructions[row, TARGET]
        return NO_MATCH

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _end_of_run(self, row: cython.Py_ssize_t, start: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Return where the characters of this row's set end, but take no more than the row allows."""
        latest: cython.Py_ssize_t = min(len(self.codes), start + self.instructions[row, MOST])
        at: cython.Py_ssize_t = start
        while at < latest and self._is_in_set(row, at):
            at += 1
        self.effort_left -= at - start
        return at

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _is_in_set(self, row: cython.Py_ssize_t, at: cython.Py_ssize_t) -> cython.bint:
        return (self.sets_by_code[self.codes[at]] & self.instructions[row, SET_BIT]) != 0
