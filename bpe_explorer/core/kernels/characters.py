"""The loops that read pieces of UTF-8 text a character at a time. Their twin is Python's own decoder.

They spell pieces in a tokenizer's alphabet (for `core.tokens.speller`), flag characters (for
`core.pipeline.finders`), and cut long pieces where no token can span the cut (for `core.models.model`).

A byte that is not UTF-8 is a character of its own, with the code of its surrogate escape.
"""

from collections.abc import Callable

import cython

NEIGHBOURS = 1 << 22  # the size of the table that `mark_neighbours` fills
KNOWN = 128  # in a table for `classify`, the bit that says that a character has been asked about
INSIDE = 64  # in the flags that `classify` writes, the bit of every byte but a character's first

NONE = cython.declare(cython.const[cython.int], -1)  # in place of a token or of a character
ESCAPES = cython.declare(cython.const[cython.int], 0xDC00)  # a stray byte's code is this plus its value
# The columns of `places`.
START = cython.declare(cython.const[cython.int], 0)
END = cython.declare(cython.const[cython.int], 1)


@cython.final
@cython.cclass
class SymbolWriter:
    """Collects the symbols of `Reader.spell`, and their places in the text if `places` has room for them."""

    symbols: cython.int[::1]
    places: cython.longlong[:, ::1]
    has_places: cython.bint
    count: cython.Py_ssize_t
    ends_in_unknown: cython.bint  # whether the piece in hand so far ends in the unknown token

    def __init__(self, symbols: object, places: object) -> None:
        self.symbols = symbols
        self.places = places
        self.has_places = len(self.places) > 1
        self.count = 0
        self.ends_in_unknown = False

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add(self, symbol: cython.int, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.void:
        self.symbols[self.count] = symbol
        if self.has_places:
            self.places[self.count, START] = start
            self.places[self.count, END] = end
        self.count += 1
        self.ends_in_unknown = False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_byte(self, symbol: cython.int, at: cython.Py_ssize_t) -> cython.void:
        """Add a byte's token. As in Hugging Face, an unknown token just before it is moved after it."""
        if not self.ends_in_unknown:
            self.add(symbol, at, at + 1)
            return
        unknown: cython.int = self.symbols[self.count - 1]
        self.symbols[self.count - 1] = symbol
        self.add(unknown, at, at + 1)
        self.ends_in_unknown = True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_unknown(
        self, unknown: cython.int, start: cython.Py_ssize_t, end: cython.Py_ssize_t, fuses: cython.bint
    ) -> cython.void:
        """Add the unknown token. If it `fuses`, one that is just before it is made longer instead."""
        if not (fuses and self.ends_in_unknown):
            self.add(unknown, start, end)
        elif self.has_places:
            self.places[self.count - 1, END] = end
        self.ends_in_unknown = True


@cython.final
@cython.cclass
class Reader:
    """Reads the pieces `data[starts[i]:ends[i]]`. With `by_bytes`, every byte counts as a character."""

    data: cython.const[cython.uchar][::1]
    starts: cython.const[cython.longlong][::1]
    ends: cython.const[cython.longlong][::1]
    by_bytes: cython.bint
    width: cython.Py_ssize_t  # the bytes of the character that `_code_at` read last

    def __init__(self, data: object, starts: object, ends: object, by_bytes: bool) -> None:
        self.data = data
        self.starts = starts
        self.ends = ends
        self.by_bytes = by_bytes

    def spell(
        self,
        ids: cython.const[cython.int][:, :, ::1],
        byte_ids: cython.const[cython.int][::1],
        unknown: cython.int,
        fuses: cython.bint,
        marker: cython.int,
        symbols: cython.int[::1],
        bounds: cython.longlong[::1],
        places: cython.longlong[:, ::1],
    ) -> None:
        """Spell piece i as `symbols[bounds[i]:bounds[i + 1]]`, the tokens that it has before any merge.

        A character's token is `ids[start_form, end_form, code]`. The start form is 1 if the character follows
        another in its piece, and the end form is 1 if it ends the piece. Otherwise they are 0. Where a form
        makes no difference, its axis has length 1.

        A character without a token becomes its bytes' `byte_ids`, or else the `unknown` token, or else
        nothing. With `fuses`, a run of unknown characters is one token. `marker` is put after each piece.
        Any of these tokens is negative if there is none.

        Each symbol's start and end go to `places`, unless that has only one row.
        """
        writer: SymbolWriter = SymbolWriter(symbols, places)
        later_differs: cython.bint = ids.shape[0] > 1
        last_differs: cython.bint = ids.shape[1] > 1
        codes: cython.Py_ssize_t = ids.shape[2]
        # Most often a byte is a symbol, wherever it stands, and a quicker loop will do.
        is_plain: cython.bint = (
            self.by_bytes and codes >= 256 and not (later_differs or last_differs or writer.has_places)
        )
        data: cython.const[cython.uchar][::1] = self.data
        piece: cython.Py_ssize_t
        byte: cython.Py_ssize_t
        with cython.nogil:
            for piece in range(len(self.starts)):
                at: cython.Py_ssize_t = self.starts[piece]
                end: cython.Py_ssize_t = self.ends[piece]
                writer.ends_in_unknown = False
                if is_plain:
                    count: cython.Py_ssize_t = writer.count
                    while at < end and ids[0, 0, data[at]] >= 0:
                        symbols[count] = ids[0, 0, data[at]]
                        count += 1
                        at += 1
                    writer.count = count
                while at < end:
                    code: cython.int = self._code_at(at, end)
                    stop: cython.Py_ssize_t = at + self.width
                    start_form: cython.int = 1 if later_differs and at > self.starts[piece] else 0
                    end_form: cython.int = 1 if last_differs and stop == end else 0
                    symbol: cython.int = ids[start_form, end_form, code] if code < codes else NONE
                    if symbol >= 0:
                        writer.add(symbol, at, stop)
                    elif self._has_byte_ids(byte_ids, at, stop):
                        for byte in range(at, stop):
                            writer.add_byte(byte_ids[data[byte]], byte)
                    elif unknown >= 0:
                        writer.add_unknown(unknown, at, stop, fuses)
                    at = stop
                if marker >= 0:
                    writer.add(marker, end, end)
                bounds[piece + 1] = writer.count

    def classify(self, table: cython.uchar[::1], ask: Callable[[int], int], flags: cython.uchar[::1]) -> None:
        """Write to `flags`, for each byte, the flags of its character.

        `ask(code)` is called once for each distinct character, and `table` keeps its answers.
        """
        known: cython.int = KNOWN  # Python's constants cannot be read without the GIL
        inside: cython.int = INSIDE
        piece: cython.Py_ssize_t
        offset: cython.Py_ssize_t
        with cython.nogil:
            for piece in range(len(self.starts)):
                at: cython.Py_ssize_t = self.starts[piece]
                while at < self.ends[piece]:
                    code: cython.int = self._code_at(at, self.ends[piece])
                    if not table[code]:
                        with cython.gil:
                            table[code] = ask(code) | known
                    flags[at] = table[code]
                    for offset in range(1, self.width):
                        flags[at + offset] = table[code] | inside
                    at += self.width

    def mark_neighbours(self, seen: cython.uchar[::1]) -> None:
        """Mark in `seen`, by a hash, every two characters that stand side by side in a piece.

        The pieces are a vocabulary's tokens. If two hashes collide, a text only gets fewer cuts.
        """
        piece: cython.Py_ssize_t
        with cython.nogil:
            for piece in range(len(self.starts)):
                at: cython.Py_ssize_t = self.starts[piece]
                before: cython.int = NONE
                while at < self.ends[piece]:
                    code: cython.int = self._code_at(at, self.ends[piece])
                    if before >= 0:
                        seen[_hash(before, code, len(seen))] = 1
                    before = code
                    at += self.width

    def cut_between_strangers(
        self, seen: cython.const[cython.uchar][::1], starts: cython.longlong[::1], ends: cython.longlong[::1]
    ) -> int:
        """Cut the pieces between any two characters that `mark_neighbours` has not marked in `seen`.

        The parts go to `starts` and `ends`. Return how many there are.
        """
        count: cython.Py_ssize_t = 0
        piece: cython.Py_ssize_t
        with cython.nogil:
            for piece in range(len(self.starts)):
                at: cython.Py_ssize_t = self.starts[piece]
                before: cython.int = NONE
                starts[count] = at
                while at < self.ends[piece]:
                    code: cython.int = self._code_at(at, self.ends[piece])
                    if before >= 0 and not seen[_hash(before, code, len(seen))]:
                        ends[count] = at
                        count += 1
                        starts[count] = at
                    before = code
                    at += self.width
                ends[count] = at
                count += 1
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _has_byte_ids(
        self, byte_ids: cython.const[cython.int][::1], at: cython.Py_ssize_t, stop: cython.Py_ssize_t
    ) -> cython.bint:
        """Return whether every byte of `data[at:stop]` has a token."""
        while at < stop and byte_ids[self.data[at]] >= 0:
            at += 1
        return at == stop

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _code_at(self, at: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.int:
        """Return the code point of the character at `at`, and set `width` to its number of bytes.

        In UTF-8, a lead byte of the form 110xxxxx, 1110xxxx or 11110xxx begins a character of 2, 3 or 4
        bytes. The others are 10xxxxxx. The x's, in order, are the code point.
        """
        lead: cython.int = self.data[at]
        self.width = 1
        if lead < 0x80 or self.by_bytes:
            return lead
        width: cython.int
        if lead < 0xE0:
            width = 2
        elif lead < 0xF0:
            width = 3
        else:
            width = 4
        if lead < 0xC2 or lead > 0xF4 or at + width > end:  # valid leads are from 0xC2 to 0xF4
            return ESCAPES + lead
        code: cython.int = lead & (0x7F >> width)
        following: cython.Py_ssize_t
        for following in range(at + 1, at + width):
            if self.data[following] & 0xC0 != 0x80:
                return ESCAPES + lead
            code = (code << 6) | (self.data[following] & 0x3F)
        is_overlong: cython.bint = (width == 3 and code < 0x800) or (width == 4 and code < 0x10000)
        is_surrogate: cython.bint = 0xD800 <= code < 0xE000
        if is_overlong or is_surrogate or code > 0x10FFFF:
            return ESCAPES + lead
        self.width = width
        return code


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _hash(before: cython.longlong, after: cython.longlong, size: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Return the place of two code points in a table whose size is a power of two."""
    return (before * 2053 + after) & (size - 1)  # a prime above the codes of one or two bytes
