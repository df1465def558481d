"""The loops that read UTF-8 a character at a time. Their twin is Python's own decoder.

A byte that is not UTF-8 is a character of its own, with the code of its surrogate escape.
"""

from collections.abc import Callable

import cython

NEIGHBOURS = 1 << 22  # the size of the table that `mark_neighbours` fills
KNOWN = 128  # in a table for `classify`, the bit that says that a character has been asked about
INSIDE = 64  # in its result, the bit of every byte but a character's first


@cython.final
@cython.cclass
class Reader:
    """Reads the pieces `data[starts[i]:ends[i]]`, in characters or else in bytes."""

    data: cython.const[cython.uchar][::1]
    starts: cython.const[cython.longlong][::1]
    ends: cython.const[cython.longlong][::1]
    by_bytes: cython.bint
    width: cython.Py_ssize_t  # of what `_code_at` read last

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
        """See `Speller` for the first five. Each symbol's start and end go to `places`, if it has room."""
        count: cython.Py_ssize_t = 0
        placed: cython.bint = places.shape[0] > 1
        # Most often a byte is a symbol, wherever it stands.
        is_plain: cython.bint = (
            self.by_bytes and not placed and ids.shape[0] == ids.shape[1] == 1 and ids.shape[2] >= 256
        )
        data: cython.const[cython.uchar][::1] = self.data
        piece: cython.Py_ssize_t
        with cython.nogil:
            for piece in range(len(self.starts)):
                at: cython.Py_ssize_t = self.starts[piece]
                end: cython.Py_ssize_t = self.ends[piece]
                if is_plain:
                    while at < end and ids[0, 0, data[at]] >= 0:
                        symbols[count] = ids[0, 0, data[at]]
                        count += 1
                        at += 1
                bytes_until: cython.Py_ssize_t = at
                waiting: cython.Py_ssize_t = -1  # an unknown token that later ones may fuse with
                while at < end:
                    stop: cython.Py_ssize_t = at + 1
                    symbol: cython.int = -1
                    if at >= bytes_until:
                        code: cython.int = self._code_at(at, end)
                        stop = at + self.width
                        if code < ids.shape[2]:
                            later: cython.int = ids.shape[0] > 1 and at > self.starts[piece]
                            last: cython.int = ids.shape[1] > 1 and stop == end
                            symbol = ids[later, last, code]
                        if symbol >= 0:
                            waiting = -1
                        elif self._has_bytes(byte_ids, at, stop):
                            bytes_until = stop
                    if at < bytes_until:
                        symbol, stop = byte_ids[self.data[at]], at + 1
                    elif symbol < 0 and unknown >= 0:
                        if fuses and waiting >= 0:
                            count -= 1
                            if placed:
                                at = places[count, 0]
                        symbol, waiting = unknown, count
                    if symbol >= 0:
                        symbols[count] = symbol
                        if waiting >= 0 and waiting < count:
                            # Hugging Face holds an unknown token back until the bytes after it are out.
                            symbols[waiting], symbols[count], waiting = symbol, unknown, count
                        if placed:
                            places[count, 0], places[count, 1] = at, stop
                        count += 1
                    at = stop
                if marker >= 0:
                    symbols[count] = marker
                    if placed:
                        places[count, 0], places[count, 1] = end, end
                    count += 1
                bounds[piece + 1] = count

    def classify(self, table: cython.uchar[::1], ask: Callable[[int], int], flags: cython.uchar[::1]) -> None:
        """Give each byte the flags of its character, which `ask` supplies once and `table` remembers."""
        known: cython.int = KNOWN
        inside: cython.int = INSIDE
        piece: cython.Py_ssize_t
        part: cython.Py_ssize_t
        with cython.nogil:
            for piece in range(len(self.starts)):
                at: cython.Py_ssize_t = self.starts[piece]
                while at < self.ends[piece]:
                    code: cython.int = self._code_at(at, self.ends[piece])
                    if not table[code]:
                        with cython.gil:
                            table[code] = ask(code) | known
                    flags[at] = table[code]
                    for part in range(1, self.width):
                        flags[at + part] = table[code] | inside
                    at += self.width

    def mark_neighbours(self, seen: cython.uchar[::1]) -> None:
        """Mark a hash of every two characters that stand side by side."""
        piece: cython.Py_ssize_t
        with cython.nogil:
            for piece in range(len(self.starts)):
                at: cython.Py_ssize_t = self.starts[piece]
                before: cython.int = -1
                while at < self.ends[piece]:
                    code: cython.int = self._code_at(at, self.ends[piece])
                    if before >= 0:
                        seen[_hash(before, code) & (len(seen) - 1)] = 1
                    before = code
                    at += self.width

    def cut_between_strangers(
        self, seen: cython.const[cython.uchar][::1], starts: cython.longlong[::1], ends: cython.longlong[::1]
    ) -> int:
        """Cut the pieces wherever two characters were never marked. Returns the number of parts."""
        count: cython.Py_ssize_t = 0
        piece: cython.Py_ssize_t
        with cython.nogil:
            for piece in range(len(self.starts)):
                at: cython.Py_ssize_t = self.starts[piece]
                before: cython.int = -1
                starts[count] = at
                while at < self.ends[piece]:
                    code: cython.int = self._code_at(at, self.ends[piece])
                    if before >= 0 and not seen[_hash(before, code) & (len(seen) - 1)]:
                        ends[count] = starts[count + 1] = at
                        count += 1
                    before = code
                    at += self.width
                ends[count] = at
                count += 1
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _has_bytes(
        self, byte_ids: cython.const[cython.int][::1], at: cython.Py_ssize_t, stop: cython.Py_ssize_t
    ) -> cython.bint:
        while at < stop and byte_ids[self.data[at]] >= 0:
            at += 1
        return at == stop

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _code_at(self, at: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.int:
        lead: cython.int = self.data[at]
        self.width = 1
        if lead < 0x80 or self.by_bytes:
            return lead
        width: cython.int = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
        if lead < 0xC2 or lead > 0xF4 or at + width > end:
            return 0xDC00 + lead
        code: cython.int = lead & (0x7F >> width)
        following: cython.Py_ssize_t
        for following in range(at + 1, at + width):
            if self.data[following] & 0xC0 != 0x80:
                return 0xDC00 + lead
            code = code << 6 | self.data[following] & 0x3F
        overlong: cython.bint = (width == 3 and code < 0x800) or (width == 4 and code < 0x10000)
        if overlong or 0xD800 <= code < 0xE000 or code > 0x10FFFF:
            return 0xDC00 + lead
        self.width = width
        return code


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _hash(before: cython.longlong, after: cython.longlong) -> cython.longlong:
    return before * 2053 + after
