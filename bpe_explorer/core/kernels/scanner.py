"""The named patterns as scanners over UTF-8. Their twin is `regex` running the pattern itself.

Each `_…_end(at)` returns where the thing that starts at `at` ends, or `at` if there is none.
A byte that is not UTF-8 is one character of class "other", as its surrogate escape is to `regex`.
"""

import cython

from bpe_explorer.core.kernels import character_classes

COMPILED = cython.compiled
SCANNERS = ("gpt2", "gpt4", "gpt4o", "whitespace", "spaces", "sentencepiece", "llama3", "qwen2", "tekken")

UPPER = cython.declare(cython.int, 1)
LOWER = cython.declare(cython.int, 2)
CASELESS = cython.declare(cython.int, 4)
MARK = cython.declare(cython.int, 8)
NUMBER = cython.declare(cython.int, 16)
BLANK = cython.declare(cython.int, 32)
NEWLINE = cython.declare(cython.int, 64)
OTHER = cython.declare(cython.int, 128)
LETTER = cython.declare(cython.int, UPPER | LOWER | CASELESS)
SPACE = cython.declare(cython.int, BLANK | NEWLINE)
SYMBOL = cython.declare(cython.int, MARK | OTHER)


@cython.final
@cython.cclass
class Scanner:
    data: cython.const[cython.uchar][::1]
    classes: cython.uchar[::1]
    size: cython.Py_ssize_t  # where the text in hand ends
    width: cython.Py_ssize_t  # in bytes, of the character that `_class_at` read last

    def __init__(self, data: object) -> None:
        self.data = data
        self.classes = character_classes.TABLE.data

    def scan(
        self,
        name: str,
        starts: cython.const[cython.longlong][::1],
        stops: cython.const[cython.longlong][::1],
        ends: cython.longlong[::1],
        bounds: cython.longlong[::1],
    ) -> None:
        """Cut each `data[start:stop]` as a text. Text i's pieces end at `ends[bounds[i]:bounds[i + 1]]`."""
        pattern: cython.int = SCANNERS.index(name)
        found: cython.Py_ssize_t = 0
        text: cython.Py_ssize_t
        with cython.nogil:
            for text in range(len(starts)):
                at: cython.Py_ssize_t = starts[text]
                self.size = stops[text]
                while at < self.size:
                    at = self._piece_end(pattern, at)
                    ends[found] = at
                    found += 1
                bounds[text + 1] = found

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _piece_end(self, pattern: cython.int, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
        if pattern == 0:
            return self._gpt2_end(at)
        if pattern in (1, 6, 7):
            return self._gpt4_end(at, 1 if pattern == 7 else 3, pattern == 1)
        if pattern in (2, 8):
            return self._gpt4o_end(at, 3 if pattern == 2 else 1, pattern == 2)
        if pattern == 3:
            return self._run_end(at, SPACE if self._class_at(at) & SPACE else ~SPACE)
        if pattern == 5:
            return self._sentencepiece_end(at)
        separates: cython.bint = self.data[at] in (32, 10, 13)
        while at < self.size and (self.data[at] in (32, 10, 13)) == separates:
            at += 1
        return at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _gpt2_end(self, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
        end: cython.Py_ssize_t = self._contraction_end(at, False)
        if end > at:
            return end
        body: cython.Py_ssize_t = at + (self.data[at] == 32)
        kind: cython.int = self._class_at(body)
        if kind & LETTER:
            return self._run_end(body + self.width, LETTER)
        if kind & SYMBOL:
            return self._run_end(body + self.width, SYMBOL)
        if kind & NUMBER:
            return self._run_end(body + self.width, NUMBER)
        return self._spaces_end(at, self._run_end(at, SPACE))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _gpt4_end(
        self, at: cython.Py_ssize_t, digits: cython.int, keeps_last_spaces: cython.bint
    ) -> cython.Py_ssize_t:
        end: cython.Py_ssize_t = self._contraction_end(at, True)
        if end > at:
            return end
        kind: cython.int = self._class_at(at)
        if kind & NUMBER:
            return self._digits_end(at, digits)
        body: cython.Py_ssize_t = at + self.width if kind & (BLANK | SYMBOL) else at
        end = self._run_end(body, LETTER)
        if end > body:
            return end
        end = self._symbols_end(at, False)
        if end > at:
            return end
        end = self._run_end(at, SPACE)
        return end if keeps_last_spaces and end == self.size else self._lines_end(at, end)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _gpt4o_end(
        self, at: cython.Py_ssize_t, digits: cython.int, takes_endings: cython.bint
    ) -> cython.Py_ssize_t:
        kind: cython.int = self._class_at(at)
        if kind & NUMBER:
            return self._digits_end(at, digits)
        body: cython.Py_ssize_t = at + self.width if kind & (BLANK | SYMBOL) else at
        end: cython.Py_ssize_t = self._lower_word_end(body)
        # A mark that leads no such word is itself one, before a word in capitals is tried.
        if end > body or kind & MARK:
            return self._contraction_end(end, True) if takes_endings else end
        end = self._run_end(body, UPPER)
        if end > body:
            return self._contraction_end(end, True) if takes_endings else end
        end = self._symbols_end(at, True)
        return end if end > at else self._lines_end(at, self._run_end(at, SPACE))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _sentencepiece_end(self, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
        body: cython.Py_ssize_t = at + (self.data[at] == 32)
        end: cython.Py_ssize_t = self._run_end(body, LETTER | SYMBOL)
        if end > body:
            return end
        self._class_at(at)
        return at + self.width

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _lower_word_end(self, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Any capitals, then at least one small letter; caseless letters and marks count as either."""
        end: cython.Py_ssize_t = at
        kind: cython.int = self._class_at(at)
        while kind & (UPPER | CASELESS | MARK):
            at += self.width
            if not kind & UPPER:
                end = at
            kind = self._class_at(at)
        return self._run_end(at, LOWER | CASELESS | MARK) if kind & LOWER else end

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
        while most and self._class_at(at) & NUMBER:
            at += self.width
            most -= 1
        return at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _symbols_end(self, at: cython.Py_ssize_t, slashes: cython.bint) -> cython.Py_ssize_t:
        """An optional space, symbols, and the line ends (and perhaps slashes) that follow."""
        body: cython.Py_ssize_t = at + (self.data[at] == 32)
        end: cython.Py_ssize_t = self._run_end(body, SYMBOL)
        if end == body:
            return at
        while self._class_at(end) & NEWLINE or (slashes and end < self.size and self.data[end] == ord("/")):
            end += 1
        return end

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _lines_end(self, at: cython.Py_ssize_t, run_end: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """A run of whitespace up to its last line end, if it has one."""
        end: cython.Py_ssize_t = run_end
        while end > at and self.data[end - 1] != 10 and self.data[end - 1] != 13:
            end -= 1
        return end if end > at else self._spaces_end(at, run_end)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _spaces_end(self, at: cython.Py_ssize_t, run_end: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """A run of whitespace, less the last character, which is left to lead the next word."""
        last: cython.Py_ssize_t = run_end - 1
        while self.data[last] & 0xC0 == 0x80:
            last -= 1
        return last if last > at and run_end < self.size else run_end

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _run_end(self, at: cython.Py_ssize_t, kinds: cython.int) -> cython.Py_ssize_t:
        while at < self.size:
            if self.data[at] < 0x80:
                if not self.classes[self.data[at]] & kinds:
                    break
                at += 1
            elif self._wide_class_at(at) & kinds:
                at += self.width
            else:
                break
        return at

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _class_at(self, at: cython.Py_ssize_t) -> cython.int:
        if at >= self.size:
            return 0
        if self.data[at] >= 0x80:
            return self._wide_class_at(at)
        self.width = 1
        return self.classes[self.data[at]]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _wide_class_at(self, at: cython.Py_ssize_t) -> cython.int:
        lead: cython.int = self.data[at]
        width: cython.int = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
        self.width = 1
        if lead < 0xC2 or lead > 0xF4 or at + width > self.size:
            return OTHER
        code: cython.int = lead & (0x7F >> width)
        following: cython.Py_ssize_t
        for following in range(at + 1, at + width):
            if self.data[following] & 0xC0 != 0x80:
                return OTHER
            code = code << 6 | self.data[following] & 0x3F
        overlong: cython.bint = (width == 3 and code < 0x800) or (width == 4 and code < 0x10000)
        if overlong or 0xD800 <= code < 0xE000 or code > 0x10FFFF:
            return OTHER
        if not self.classes[code]:
            with cython.gil:
                character_classes.classify_block_of(code)
        self.width = width
        return self.classes[code]
