"""The named patterns as scanners over UTF-8. Their twin is `regex` running the pattern itself.

A first pass gives every byte the class of its character, as one bit. A run of some classes then ends at the
first byte without their bits, which is found eight bytes at a time. Each `_…_end(at)` returns where the thing
that starts at `at` ends, or `at` if there is none.

The commonest patterns have a shortcut, `_…_starts(at)`, which takes the 64 bytes from the start of a piece as
one bit each, and finds where pieces start without a branch. `x << 1` is then "after an x", and `x >> 1`
"before an x". It stops short of anything rare, and leaves that piece to `_…_end`.

A byte that is not UTF-8 is one character of class "other", as its surrogate escape is to `regex`.
"""

from typing import Any

import cython
import numpy as np

from bpe_explorer.core.kernels.character_classes import DEEPSEEKS, USUAL, classes_of

if cython.compiled:
    from cython.cimports.bpe_explorer.core.kernels.machine import (
        bytes_of,
        longs_of,
        lowest_bit,
        matches,
        word_at,
    )
else:
    from bpe_explorer.core.kernels.machine import bytes_of, longs_of, lowest_bit, matches, word_at

COMPILED = cython.compiled
SCANNERS = (
    "gpt2",
    "gpt4",
    "gpt4o",
    "whitespace",
    "spaces",
    "sentencepiece",
    "llama3",
    "qwen2",
    "tekken",
    "deepseek",
)

UPPER = cython.declare(cython.const[cython.int], 1)
LOWER = cython.declare(cython.const[cython.int], 2)
CASELESS = cython.declare(cython.const[cython.int], 4)
MARK = cython.declare(cython.const[cython.int], 8)
NUMBER = cython.declare(cython.const[cython.int], 16)
BLANK = cython.declare(cython.const[cython.int], 32)
NEWLINE = cython.declare(cython.const[cython.int], 64)
OTHER = cython.declare(cython.const[cython.int], 128)
LETTER = cython.declare(cython.const[cython.int], 1 | 2 | 4)
SPACE = cython.declare(cython.const[cython.int], 32 | 64)
SYMBOL = cython.declare(cython.const[cython.int], 8 | 128)
# DeepSeek tells other things apart by the first four bits.
ASCII_LETTER = cython.declare(cython.const[cython.int], 1)
LETTER_OR_MARK = cython.declare(cython.const[cython.int], 1 | 2)
CHINESE_OR_KANA = cython.declare(cython.const[cython.int], 4)
PUNCTUATION = cython.declare(cython.const[cython.int], 8)

EACH_BYTE = cython.declare(cython.const[cython.ulonglong], 0x0101010101010101)
ALL_64 = cython.declare(cython.const[cython.ulonglong], 0xFFFFFFFFFFFFFFFF)
HIGH_BITS = cython.declare(cython.const[cython.ulonglong], 0x8080808080808080)


@cython.final
@cython.cclass
class Scanner:
    pattern: cython.int
    kept: object  # what the pointers point into
    known: Any
    table: cython.p_uchar
    data: cython.p_uchar
    classes: cython.p_uchar  # by byte, and 0 at the end of the text
    size: cython.Py_ssize_t  # where the text in hand ends

    def __init__(self, name: str, data: bytes) -> None:
        self.pattern = SCANNERS.index(name)
        self.known = classes_of(DEEPSEEKS if name == "deepseek" else USUAL)
        self.kept = classes, _ = np.empty(len(data) + 16, np.uint8).data, data
        self.table = bytes_of(self.known.table.data)
        self.data = bytes_of(data)
        self.classes = bytes_of(classes)

    def scan(
        self,
        starts: cython.const[cython.longlong][::1],
        stops: cython.const[cython.longlong][::1],
        ends: cython.longlong[::1],
        bounds: cython.longlong[::1],
    ) -> None:
        """Cut each `data[start:stop]` as a text. Text i's pieces end at `ends[bounds[i]:bounds[i + 1]]`."""
        pattern: cython.int = self.pattern
        target: cython.p_longlong = longs_of(ends)
        found: cython.Py_ssize_t = 0
        text: cython.Py_ssize_t
        with cython.nogil:
            for text in range(len(starts)):
                at: cython.Py_ssize_t = starts[text]
                stop: cython.Py_ssize_t = stops[text]
                self.size = stop
                self._classify(at)
                while at < stop:
                    later: cython.ulonglong = self._later_starts(pattern, at) if at + 64 <= stop else 0
                    if not later:
                        target[found] = self._piece_end(pattern, at)
                        found += 1
                    while later:
                        target[found] = at + lowest_bit(later)
                        found += 1
                        later &= later - 1
                    at = target[found - 1]
                bounds[text + 1] = found

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _later_starts(self, pattern: cython.int, at: cython.Py_ssize_t) -> cython.ulonglong:
        """Of the next few pieces after the one at `at`; perhaps of none."""
        if pattern == 0:
            return self._gpt2_starts(at)
        if self.data[at] >= 0x80:  # most likely a long piece, or a rare one
            return 0
        if pattern in (2, 8):
            return self._gpt4_starts(at, pattern == 2, True)
        return self._gpt4_starts(at, pattern != 7, False) if pattern in (1, 6, 7) else 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _gpt2_starts(self, at: cython.Py_ssize_t) -> cython.ulonglong:
        letter: cython.ulonglong = self._among(at, LETTER)
        number: cython.ulonglong = self._among(at, NUMBER)
        white: cython.ulonglong = self._among(at, SPACE)
        last_white: cython.ulonglong = white & (white ^ ALL_64) >> 1
        changes: cython.ulonglong = (letter ^ letter << 1) | (number ^ number << 1) | (white ^ white << 1)
        starts: cython.ulonglong = changes & ~(matches(self.data, at, 255, 32) << 1) | last_white | 1
        ending: cython.ulonglong = (starts & matches(self.data, at, 255, ord("'"))) << 1 & letter
        return _before(starts, ending | last_white & matches(self.data, at, 128, 128))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _gpt4_starts(
        self, at: cython.Py_ssize_t, by_threes: cython.bint, is_4o: cython.bint
    ) -> cython.ulonglong:
        letter: cython.ulonglong = self._among(at, LETTER | MARK if is_4o else LETTER)
        number: cython.ulonglong = self._among(at, NUMBER)
        blank: cython.ulonglong = self._among(at, BLANK)
        newline: cython.ulonglong = self._among(at, NEWLINE)
        symbol: cython.ulonglong = (letter | number | blank | newline) ^ ALL_64
        wide: cython.ulonglong = matches(self.data, at, 128, 128)
        quote: cython.ulonglong = matches(self.data, at, 255, ord("'"))

        first_symbol: cython.ulonglong = symbol & ~((symbol | matches(self.data, at, 255, 32)) << 1)
        starts: cython.ulonglong = first_symbol | letter & ~((letter | blank | first_symbol) << 1)
        starts |= _every_third(number) if by_threes else number
        # A carry runs through the line ends that symbols take with them.
        taken: cython.ulonglong = newline & ~(newline + (symbol << 1 & newline))
        white: cython.ulonglong = blank | newline ^ taken
        last_blank: cython.ulonglong = blank & (letter | number | symbol) >> 1
        starts |= white & ~(white << 1) | last_blank | newline << 1 & _runs_up_to(last_blank, blank)

        rare: cython.ulonglong = wide & (number | last_blank) | (wide & symbol) << 1 & letter
        if not is_4o:
            return _before(starts, rare | (first_symbol & quote) << 1 & letter)
        upper: cython.ulonglong = self._among(at, UPPER)
        lower: cython.ulonglong = self._among(at, LOWER)
        rare |= letter << 1 & quote | taken << 1 & matches(self.data, at, 255, ord("/"))
        if wide:
            rare |= (letter ^ upper ^ lower) << 1 & upper | symbol << 1 & self._among(at, MARK)
        return _before(starts | lower << 1 & upper, rare)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _among(self, at: cython.Py_ssize_t, kinds: cython.int) -> cython.ulonglong:
        return matches(self.classes, at, kinds, 0) ^ ALL_64

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _piece_end(self, pattern: cython.int, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
        if pattern == 0:
            return self._gpt2_end(at)
        if pattern in (2, 8):
            return self._gpt4o_end(at, 3 if pattern == 2 else 1, pattern == 2)
        if pattern in (1, 6, 7):
            return self._gpt4_end(at, 1 if pattern == 7 else 3, pattern == 1)
        if pattern == 3:
            return self._run_end(at, SPACE if self.classes[at] & SPACE else 255 - SPACE)
        if pattern == 5:
            return self._sentencepiece_end(at)
        if pattern == 9:
            return self._deepseek_end(at)
        separates: cython.bint = self.data[at] in (32, 10, 13)
        while at < self.size and (self.data[at] in (32, 10, 13)) == separates:
            at += 1
        return at

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _gpt2_end(self, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
        end: cython.Py_ssize_t = self._contraction_end(at, False)
        if end > at:
            return end
        body: cython.Py_ssize_t = at + (self.data[at] == 32)
        kind: cython.int = self.classes[body]
        if kind & LETTER:
            return self._run_end(body, LETTER)
        if kind & (SYMBOL | NUMBER):
            return self._run_end(body, SYMBOL if kind & SYMBOL else NUMBER)
        return self._spaces_end(at, self._run_end(at, SPACE))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _gpt4_end(
        self, at: cython.Py_ssize_t, digits: cython.int, keeps_last_spaces: cython.bint
    ) -> cython.Py_ssize_t:
        end: cython.Py_ssize_t = self._contraction_end(at, True)
        if end > at:
            return end
        body: cython.Py_ssize_t = self._after_lead(at, BLANK | SYMBOL)
        if self.classes[body] & LETTER:
            return self._run_end(body, LETTER)
        if self.classes[at] & NUMBER:
            return self._digits_end(at, digits)
        end = self._symbols_end(at, SYMBOL, False)
        if end > at:
            return end
        end = self._run_end(at, SPACE)
        return end if keeps_last_spaces and end == self.size else self._lines_end(at, end)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _gpt4o_end(
        self, at: cython.Py_ssize_t, digits: cython.int, takes_endings: cython.bint
    ) -> cython.Py_ssize_t:
        body: cython.Py_ssize_t = self._after_lead(at, BLANK | SYMBOL)
        end: cython.Py_ssize_t
        if self.classes[body] & (LETTER | MARK) or self.classes[at] & MARK:
            end = self._lower_word_end(body)
            # A mark that leads no such word is itself one, before a word in capitals is tried.
            if end == body and not self.classes[at] & MARK:
                end = self._run_end(body, UPPER)
            return self._contraction_end(end, True) if takes_endings else end
        if self.classes[at] & NUMBER:
            return self._digits_end(at, digits)
        end = self._symbols_end(at, SYMBOL, True)
        return end if end > at else self._lines_end(at, self._run_end(at, SPACE))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _sentencepiece_end(self, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
        body: cython.Py_ssize_t = at + (self.data[at] == 32)
        end: cython.Py_ssize_t = self._run_end(body, LETTER | SYMBOL)
        return end if end > body else at + self._width_at(at)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _deepseek_end(self, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
        kind: cython.int = self.classes[at]
        if kind & NUMBER:
            return self._digits_end(at, 3)
        if kind & CHINESE_OR_KANA:
            return self._chinese_or_kana_end(at)
        if kind & PUNCTUATION and self.data[at] < 0x80 and self.classes[at + 1] & ASCII_LETTER:
            return self._run_end(at + 1, ASCII_LETTER)
        body: cython.Py_ssize_t = self._after_lead(at, BLANK | OTHER)
        if self.classes[body] & LETTER_OR_MARK:
            return self._run_end(body, LETTER_OR_MARK)
        if kind & OTHER:  # what the pattern skips, up to the character that leads a word
            while (
                self.classes[body] & OTHER and not self.classes[body + self._width_at(body)] & LETTER_OR_MARK
            ):
                body += self._width_at(body)
            return body
        end: cython.Py_ssize_t = self._symbols_end(at, PUNCTUATION, False)
        if end > at:
            return end
        end = self._run_end(at, SPACE)
        # To the last of its three patterns, a number or a Chinese character is the end of the text.
        if self.classes[end] & (NUMBER | CHINESE_OR_KANA) and self._run_end(at, BLANK) == end:
            return end
        return self._lines_end(at, end)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _chinese_or_kana_end(self, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """DeepSeek's last pattern cuts a run of these too, as a few of them are not letters."""
        if self._kind_among_kana(at) == OTHER and self._kind_among_kana(at + 3) == LETTER_OR_MARK:
            at += 3
        kind: cython.int = self._kind_among_kana(at)
        while self._kind_among_kana(at) == kind:
            at += 3
        return at - 3 * (kind == OTHER and self._kind_among_kana(at) == LETTER_OR_MARK)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _kind_among_kana(self, at: cython.Py_ssize_t) -> cython.int:
        if not self.classes[at] & CHINESE_OR_KANA:
            return 0
        code: cython.int = self._code_at(at)
        if code in (0x309B, 0x309C, 0x30A0, 0x30FB):
            return PUNCTUATION
        return OTHER if code in (0x3040, 0x3097, 0x3098) else LETTER_OR_MARK

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _after_lead(self, at: cython.Py_ssize_t, kinds: cython.int) -> cython.Py_ssize_t:
        """One such character may lead a word."""
        return at + self._width_at(at) * (self.classes[at] & kinds != 0)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _lower_word_end(self, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Any capitals, then at least one small letter; caseless letters and marks count as either."""
        end: cython.Py_ssize_t = self._run_end(at, UPPER | CASELESS | MARK)
        if self.classes[end] & LOWER:
            return self._run_end(end, LOWER | CASELESS | MARK)
        while end > at and self.classes[end - 1] & UPPER:
            end -= 1
        return end

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _contraction_end(self, at: cython.Py_ssize_t, any_case: cython.bint) -> cython.Py_ssize_t:
        if at + 1 >= self.size or self.data[at] != ord("'"):
            return at
        first: cython.int = self.data[at + 1]
        second: cython.int = self.data[at + 2] if at + 2 < self.size else 0
        if any_case:
            if first == 0xC5 and second == 0xBF:  # the long s, ſ, folds to s
                return at + 3
            first |= 32
            second |= 32
        if first in (ord("s"), ord("d"), ord("m"), ord("t")):
            return at + 2
        if first == second == ord("l") or (first in (ord("v"), ord("r")) and second == ord("e")):
            return at + 3
        return at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _digits_end(self, at: cython.Py_ssize_t, most: cython.int) -> cython.Py_ssize_t:
        while most and self.classes[at] & NUMBER:
            at += self._width_at(at)
            most -= 1
        return at

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _symbols_end(
        self, at: cython.Py_ssize_t, kinds: cython.int, slashes: cython.bint
    ) -> cython.Py_ssize_t:
        """An optional space, symbols, and the line ends (and perhaps slashes) that follow."""
        body: cython.Py_ssize_t = at + (self.data[at] == 32)
        if not self.classes[body] & kinds:
            return at
        end: cython.Py_ssize_t = self._run_end(self._run_end(body, kinds), NEWLINE)
        while slashes and end < self.size and self.data[end] == ord("/"):
            end = self._run_end(end + 1, NEWLINE)
        return end

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _lines_end(self, at: cython.Py_ssize_t, run_end: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """A run of whitespace up to its last line end, if it has one."""
        end: cython.Py_ssize_t = at
        blanks_end: cython.Py_ssize_t = self._run_end(at, BLANK)
        while blanks_end < run_end:
            end = self._run_end(blanks_end, NEWLINE)
            blanks_end = self._run_end(end, BLANK)
        return end if end > at else self._spaces_end(at, run_end)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _spaces_end(self, at: cython.Py_ssize_t, run_end: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """A run of whitespace, less the last character, which is left to lead the next word."""
        last: cython.Py_ssize_t = run_end - 1
        while self.data[last] & 0xC0 == 0x80:
            last -= 1
        return last + (last == at) * (run_end - last) if run_end < self.size else run_end

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _run_end(self, at: cython.Py_ssize_t, kinds: cython.ulonglong) -> cython.Py_ssize_t:
        while True:
            # Adding 127 to a byte sets its high bit unless it is 0.
            hits: cython.ulonglong = (word_at(self.classes, at) & kinds * EACH_BYTE) + (HIGH_BITS - EACH_BYTE)
            if ~hits & HIGH_BITS:
                return at + (lowest_bit(~hits & HIGH_BITS) >> 3)
            at += 8

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _classify(self, at: cython.Py_ssize_t) -> cython.void:
        data: cython.p_uchar = self.data
        classes: cython.p_uchar = self.classes
        table: cython.p_uchar = self.table
        size: cython.Py_ssize_t = self.size
        part: cython.Py_ssize_t
        while at < size:
            if data[at] >= 0x80:
                code: cython.int = self._code_at(at)
                if not table[code]:
                    with cython.gil:
                        self.known.classify_block_of(code)
                classes[at] = classes[at + 1] = classes[at + 2] = classes[at + 3] = table[code]
                at += _width_of(code)
            elif at + 8 <= size:
                # Any of these that are not ASCII are done again.
                wide: cython.ulonglong = word_at(data, at) & HIGH_BITS
                for part in range(8):
                    classes[at + part] = table[data[at + part]]
                if wide:
                    at += lowest_bit(wide) >> 3
                else:
                    at += 8
            else:
                classes[at] = table[data[at]]
                at += 1
        classes[size] = 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _width_at(self, at: cython.Py_ssize_t) -> cython.int:
        return 1 if self.data[at] < 0x80 else _width_of(self._code_at(at))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _code_at(self, at: cython.Py_ssize_t) -> cython.int:
        """Of a character that is not ASCII. A stray byte reads as NUL, which is "other" too."""
        lead: cython.int = self.data[at]
        if lead < 0xC2 or at + 1 >= self.size or self.data[at + 1] & 0xC0 != 0x80:
            return 0
        code: cython.int = (lead & 0x1F) << 6 | self.data[at + 1] & 0x3F
        if lead < 0xE0:
            return code
        if at + 2 >= self.size or self.data[at + 2] & 0xC0 != 0x80:
            return 0
        code = code << 6 | self.data[at + 2] & 0x3F
        if lead < 0xF0:
            return code if code >= 0x800 and not 0xD800 <= code < 0xE000 else 0
        if at + 3 >= self.size or self.data[at + 3] & 0xC0 != 0x80:
            return 0
        code = (code & 0xFFFF) << 6 | self.data[at + 3] & 0x3F
        return code if 0x10000 <= code <= 0x10FFFF else 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _before(starts: cython.ulonglong, rare: cython.ulonglong) -> cython.ulonglong:
    """Those before the first rare thing, but for that of the piece in hand."""
    return starts & ~rare & (rare - 1) & (ALL_64 - 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _every_third(runs: cython.ulonglong) -> cython.ulonglong:
    """Of each run, from its first."""
    fourths: cython.ulonglong = runs & runs << 1 & runs << 2 & runs << 3
    found: cython.ulonglong = runs & ~(runs << 1)
    latest: cython.ulonglong = found << 3 & fourths
    while latest:
        found |= latest
        latest = latest << 3 & fourths
    return found


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _runs_up_to(lasts: cython.ulonglong, runs: cython.ulonglong) -> cython.ulonglong:
    """The runs that end at one of `lasts`."""
    doubling: cython.int
    for doubling in range(6):
        lasts |= runs & lasts >> (1 << doubling)
        runs &= runs >> (1 << doubling)
    return lasts


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _width_of(code: cython.int) -> cython.int:
    if code < 0x800:
        return 2 if code else 1
    return 3 if code < 0x10000 else 4
