"""Turns a text's pieces into ids, asking for each distinct piece's only once. Its twin is the trace.

`take` drafts the ids that are at hand, and leaves a gap for the others. Now and then the caller runs its
model on the `unknown` pieces, has them `learn`ed, and calls `write_out`, which fills the gaps.
"""

from typing import Any

import cython
import numpy as np

from bpe_explorer.core.kernels.buffers import aligned_zeros, grown, zeros

if cython.compiled:
    from cython.cimports.bpe_explorer.core.kernels.machine import (
        bytes_of,
        copy,
        ints_of,
        longs_of,
        prefetch,
        same_bytes,
        word_at,
        words_of,
    )
else:
    from bpe_explorer.core.kernels.machine import (
        bytes_of,
        copy,
        ints_of,
        longs_of,
        prefetch,
        same_bytes,
        word_at,
        words_of,
    )

ALL_64 = cython.declare(cython.const[cython.ulonglong], 0xFFFFFFFFFFFFFFFF)
SCATTER = cython.declare(cython.const[cython.ulonglong], 0x9E3779B97F4A7C15)
HASHED = cython.declare(cython.const[cython.ulonglong], 0x8000000000000000)
SHORT = cython.declare(cython.const[cython.int], 15)  # bytes; such a piece is its own key
FEW = cython.declare(cython.const[cython.int], 3)  # ids; so many fit in an entry
SPARE = cython.declare(cython.const[cython.int], 16)  # ids that may be copied past the last
GROUP = cython.declare(cython.const[cython.int], 64)

# For each short length, the bytes of two words that a piece has, and the last byte of its key.
_SHAPES = np.array(
    [
        [256 ** min(8, length) - 1, 256 ** max(0, length - 8) - 1, (length + 1) << 56, 0]
        for length in range(16)
    ],
    np.uint64,
)


@cython.final
@cython.cclass
class IdCache:
    """Distinct pieces are numbered from 1. The ids of number i are `known[bounds[i]:bounds[i + 1]]`.

    `slots` is an open-addressed table of numbers. Each number has an entry of two words of key, and four
    ints: the piece's ids and, last, their count, or 0 if they are not at hand. The commonest pieces come
    early, so their entries lie together. A key is a short piece's bytes and length, or else a hash and
    `HASHED` with the length; the third word then says where in the text the piece first stood.
    """

    text: bytes
    data: cython.p_uchar
    text_size: cython.Py_ssize_t
    shapes: cython.const[cython.ulonglong][::1]
    slots: cython.int[::1]
    shift: cython.int  # leaves as many bits of a hash as number the slots
    words: cython.ulonglong[::1]  # the entries
    ints: cython.int[::1]  # the same
    size: cython.Py_ssize_t  # the next number
    group: cython.ulonglong[::1]  # for each piece in hand: its key, its home, and the number there
    known: cython.int[::1]
    bounds: cython.longlong[::1]
    learned: cython.Py_ssize_t  # the first number that is not
    news: cython.longlong[::1]  # the start and the end of that piece, and of each later one
    draft: cython.int[::1]
    drafted: cython.Py_ssize_t
    gaps: cython.int[::1]  # for each, its place in the draft and its piece's number
    gap_count: cython.Py_ssize_t
    ids: Any
    written: cython.Py_ssize_t

    def __init__(self, text: bytes) -> None:
        self.text, self.data, self.text_size = text, bytes_of(text), len(text)
        self.shapes, self.group = _SHAPES.ravel().data, zeros(4 * GROUP, np.uint64)
        self.size = self.learned = 1
        self.drafted = self.gap_count = self.written = 0
        self.words = zeros(4, np.uint64)
        self._make_room(min(len(text) >> 7, 1_000_000))
        self.known, self.bounds = zeros(len(self.slots) + SPARE, np.int32), zeros(len(self.slots), np.int64)
        self.news, self.draft, self.gaps = zeros(1, np.int64), zeros(SPARE, np.int32), zeros(1, np.int32)
        self.ids = np.empty(
            len(text) + SPARE, np.int32
        )  # nearly always enough, and costs only what is written

    def take(
        self,
        offset: cython.Py_ssize_t,
        starts: cython.const[cython.longlong][::1],
        ends: cython.const[cython.longlong][::1],
        places: cython.const[cython.longlong][::1],
        tokens: cython.const[cython.int][::1],
    ) -> None:
        """The pieces `text[offset:][start:end]`, with each of the `tokens` before the piece at its place."""
        self.news = grown(self.news, 2 * (self.size - self.learned + len(starts)))
        self.draft = grown(self.draft, self.drafted + FEW * len(starts) + len(tokens) + SPARE)
        self.gaps = grown(self.gaps, 2 * (self.gap_count + len(starts)))
        first: cython.Py_ssize_t = 0
        token: cython.Py_ssize_t
        with cython.nogil:
            for token in range(len(tokens) + 1):
                stop: cython.Py_ssize_t = places[token] if token < len(tokens) else len(starts)
                while first < stop:
                    count: cython.Py_ssize_t = min(GROUP, stop - first)
                    if 4 * (self.size + count) > len(self.words):
                        with cython.gil:
                            self._make_room(self.size + count)
                    self._make_keys(offset, longs_of(starts), longs_of(ends), first, count)
                    self._draft(offset, longs_of(starts), longs_of(ends), first, count)
                    first += count
                if token < len(tokens):
                    self.draft[self.drafted] = tokens[token]
                    self.drafted += 1

    def unknown(self) -> tuple[Any, Any]:
        """The starts and ends of the pieces yet to be learned. Learn all before the next `take`."""
        news = np.asarray(self.news)[: 2 * (self.size - self.learned)]
        return news[0::2], news[1::2]

    def learn(self, ids: cython.const[cython.int][::1], bounds: cython.const[cython.longlong][::1]) -> None:
        """The ids of the next few unknown pieces."""
        used: cython.Py_ssize_t = self.bounds[self.learned]
        count: cython.Py_ssize_t = len(bounds) - 1
        self.known = grown(self.known, used + len(ids) + SPARE)
        self.bounds = grown(self.bounds, self.learned + count + 1)
        piece: cython.Py_ssize_t
        with cython.nogil:
            copy(ints_of(self.known), used, ints_of(ids), 0, len(ids))
            for piece in range(count):
                number: cython.Py_ssize_t = self.learned + piece
                length: cython.Py_ssize_t = bounds[piece + 1] - bounds[piece]
                self.bounds[number + 1] = used + bounds[piece + 1]
                if not self.words[4 * number + 1] & HASHED:
                    copy(ints_of(self.ints), 8 * number + 4, ints_of(self.known), used + bounds[piece], FEW)
                    self.ints[8 * number + 7] = length * (length <= FEW)
        self.learned += count

    def write_out(self) -> None:
        """Once every piece is learned."""
        bounds: cython.p_longlong = longs_of(self.bounds)
        known: cython.p_int = ints_of(self.known)
        draft: cython.p_int = ints_of(self.draft)
        gaps: cython.p_int = ints_of(self.gaps)
        written: cython.Py_ssize_t = self.written
        needed: cython.Py_ssize_t = written + self.drafted + SPARE
        gap: cython.Py_ssize_t
        for gap in range(self.gap_count):
            needed += bounds[gaps[2 * gap + 1] + 1] - bounds[gaps[2 * gap + 1]]
        if needed > len(self.ids):
            self.ids = np.concatenate([self.ids[:written], np.empty(needed, np.int32)])
        room: cython.int[::1] = self.ids.data
        ids: cython.p_int = ints_of(room)
        done: cython.Py_ssize_t = 0
        with cython.nogil:
            for gap in range(self.gap_count):
                if gap + 16 < self.gap_count:
                    prefetch(known[bounds[gaps[2 * gap + 33]]])
                number: cython.Py_ssize_t = gaps[2 * gap + 1]
                written = _append(ids, written, draft, done, gaps[2 * gap])
                written = _append(ids, written, known, bounds[number], bounds[number + 1])
                done = gaps[2 * gap]
            self.written = _append(ids, written, draft, done, self.drafted)
        self.drafted = self.gap_count = 0

    def result(self) -> Any:
        self.ids.resize(self.written, refcheck=False)
        return self.ids

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _make_keys(
        self,
        offset: cython.Py_ssize_t,
        starts: cython.p_longlong,
        ends: cython.p_longlong,
        first: cython.Py_ssize_t,
        count: cython.Py_ssize_t,
    ) -> cython.void:
        """A group at a time, so that their slots, and then their entries, come from memory together."""
        data: cython.p_uchar = self.data
        shapes: cython.p_ulonglong = words_of(self.shapes)
        group: cython.p_ulonglong = words_of(self.group)
        slots: cython.p_int = ints_of(self.slots)
        words: cython.p_ulonglong = words_of(self.words)
        last: cython.Py_ssize_t = self.text_size - 16
        shift: cython.int = self.shift
        item: cython.Py_ssize_t
        for item in range(count):
            start: cython.Py_ssize_t = offset + starts[first + item]
            length: cython.Py_ssize_t = ends[first + item] - starts[first + item]
            head: cython.ulonglong
            tail: cython.ulonglong
            if length <= SHORT and start <= last:
                head = word_at(data, start) & shapes[4 * length]
                tail = word_at(data, start + 8) & shapes[4 * length + 1] | shapes[4 * length + 2]
            else:  # a short piece at the text's very end is thus run a second time
                head, tail = _digest(data, start, length), HASHED | length
            slot: cython.Py_ssize_t = _home(head, tail, shift)
            group[4 * item], group[4 * item + 1], group[4 * item + 2] = head, tail, slot
            prefetch(slots[slot])
        for item in range(count):
            group[4 * item + 3] = slots[group[4 * item + 2]]
            prefetch(words[4 * group[4 * item + 3]])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _draft(
        self,
        offset: cython.Py_ssize_t,
        starts: cython.p_longlong,
        ends: cython.p_longlong,
        first: cython.Py_ssize_t,
        count: cython.Py_ssize_t,
    ) -> cython.void:
        group: cython.p_ulonglong = words_of(self.group)
        words: cython.p_ulonglong = words_of(self.words)
        ints: cython.p_int = ints_of(self.ints)
        draft: cython.p_int = ints_of(self.draft)
        gaps: cython.p_int = ints_of(self.gaps)
        drafted: cython.Py_ssize_t = self.drafted
        gap_count: cython.Py_ssize_t = self.gap_count
        item: cython.Py_ssize_t
        for item in range(count):
            number: cython.Py_ssize_t = group[4 * item + 3]
            tail: cython.ulonglong = group[4 * item + 1]
            if (words[4 * number] ^ group[4 * item]) | (words[4 * number + 1] ^ tail) | tail & HASHED:
                number = self._seek(item, offset + starts[first + item], offset + ends[first + item])
            # Both the ids and a gap are written, and only one is kept: a branch could not be foreseen.
            at_hand: cython.int = ints[8 * number + 7]
            gaps[2 * gap_count], gaps[2 * gap_count + 1] = drafted, number
            copy(draft, drafted, ints, 8 * number + 4, 4)
            drafted += at_hand
            gap_count += at_hand == 0
        self.drafted, self.gap_count = drafted, gap_count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _seek(
        self, item: cython.Py_ssize_t, start: cython.Py_ssize_t, end: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """The number of this piece of the group, which it gets now if it is new."""
        words: cython.p_ulonglong = words_of(self.words)
        head: cython.ulonglong = self.group[4 * item]
        tail: cython.ulonglong = self.group[4 * item + 1]
        slot: cython.Py_ssize_t = self.group[4 * item + 2]
        number: cython.Py_ssize_t
        while self.slots[slot]:
            number = self.slots[slot]
            is_alike: cython.bint = not (words[4 * number] ^ head) | (words[4 * number + 1] ^ tail)
            if is_alike and (
                not tail & HASHED or same_bytes(self.data, start, words[4 * number + 2], end - start)
            ):
                return number
            slot = (slot + 1) & (len(self.slots) - 1)
        number = self.size
        self.slots[slot], self.size = number, number + 1
        words[4 * number], words[4 * number + 1], words[4 * number + 2] = head, tail, start
        self.news[2 * (number - self.learned)], self.news[2 * (number - self.learned) + 1] = start, end
        return number

    def _make_room(self, pieces: int) -> None:
        bits = (2 * pieces | 255).bit_length()
        old: cython.ulonglong[::1] = self.words
        entries = aligned_zeros(16 << bits)
        self.words, self.ints = entries.view(np.uint64).data, entries.view(np.int32).data
        self.slots, self.shift = zeros(1 << bits, np.int32), 64 - bits
        number: cython.Py_ssize_t
        with cython.nogil:
            copy(words_of(self.words), 0, words_of(old), 0, 4 * self.size)
            for number in range(1, self.size):
                slot: cython.Py_ssize_t = _home(old[4 * number], old[4 * number + 1], self.shift)
                while self.slots[slot]:
                    slot = (slot + 1) & (len(self.slots) - 1)
                self.slots[slot] = number


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _home(head: cython.ulonglong, tail: cython.ulonglong, shift: cython.int) -> cython.Py_ssize_t:
    return ((head + (tail ^ tail >> 29) * 0x2545F491) * SCATTER & ALL_64) >> shift


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _digest(data: cython.p_uchar, start: cython.Py_ssize_t, length: cython.Py_ssize_t) -> cython.ulonglong:
    if length < 8:
        return 0
    last: cython.Py_ssize_t = start + length - 8
    digest: cython.ulonglong = word_at(data, last) * SCATTER & ALL_64
    while start < last:
        digest = (digest ^ digest >> 31 ^ word_at(data, start)) * SCATTER & ALL_64
        start += 8
    return digest


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _append(
    target: cython.p_int,
    to: cython.Py_ssize_t,
    source: cython.p_int,
    first: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
) -> cython.Py_ssize_t:
    """Copying too many costs less than a loop whose end cannot be foreseen."""
    copy(target, to, source, first, SPARE)
    if stop - first > SPARE:
        copy(target, to + SPARE, source, first + SPARE, stop - first - SPARE)
    return to + stop - first
