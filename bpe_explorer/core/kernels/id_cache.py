"""Turns a text's pieces into ids, so that the model is run only once on each distinct piece.

`take` writes a *draft* with the ids that are at hand, and leaves a *gap* for each other piece. Now and then
the caller, `core.encoding.text_ids`, runs its model on the `unknown` pieces, has the cache `learn` their ids,
and calls `write_out`, which fills the gaps. The twin is the trace, which runs the model on every piece.
"""

from typing import Any

import cython
import numpy as np

from bpe_explorer.core.kernels.buffers import aligned_zeros, first_bytes_masks, grown, zeros

if cython.compiled:
    from cython.cimports.bpe_explorer.core.kernels import machine
else:
    from bpe_explorer.core.kernels import machine

# A piece's *key* is two words of 8 bytes, its head and its tail. A short piece is its own key: its bytes,
# and in the tail's last byte its length + 1. Another piece's head is a hash, and its tail is HASHED | length.
SHORT = cython.declare(cython.const[cython.int], 15)  # bytes
HASHED = cython.declare(cython.const[cython.ulonglong], 0x8000000000000000)
_HEAD_MASKS, _TAIL_MASKS = first_bytes_masks(SHORT)

# Each distinct piece has an *entry* of 32 bytes, which is read both as four words and as eight ints.
ENTRY_WORDS = cython.declare(cython.const[cython.int], 4)
HEAD = cython.declare(cython.const[cython.int], 0)
TAIL = cython.declare(cython.const[cython.int], 1)
START = cython.declare(cython.const[cython.int], 2)  # of a hashed piece: where in the text it first stood
ENTRY_INTS = cython.declare(cython.const[cython.int], 8)
IDS = cython.declare(cython.const[cython.int], 4)  # of a short piece: its ids, if they are FEW
ID_COUNT = cython.declare(cython.const[cython.int], 7)  # how many those are, or 0 if they are not at hand
FEW = cython.declare(cython.const[cython.int], 3)

GROUP = cython.declare(cython.const[cython.int], 64)  # pieces whose entries come from memory together
AHEAD = cython.declare(cython.const[cython.int], 16)  # gaps; far enough for memory to answer in time
SPARE = cython.declare(cython.const[cython.int], 16)  # ids that may be copied past the last
SCATTER = cython.declare(cython.const[cython.ulonglong], 0x9E3779B97F4A7C15)  # 2 ** 64 / the golden ratio
ALL_64 = cython.declare(cython.const[cython.ulonglong], 0xFFFFFFFFFFFFFFFF)  # cuts a Python int as C does
_BYTES_PER_NEW_PIECE = 128  # a guess, from which the table's first size follows
_MOST_PIECES_AT_FIRST = 1_000_000
_LEAST_BITS = 8  # the table has at least 2 ** 8 slots
_ENTRY_BYTES = 32


@cython.final
@cython.cclass
class IdCache:
    """The ids of one text. A piece that was seen before costs two reads from memory: a slot and an entry.

    Distinct pieces are numbered from 1, as they come. The commonest come early, so their entries lie close.
    """

    text: bytes
    data: cython.p_uchar  # the text's bytes
    head_masks: cython.const[cython.ulonglong][::1]  # by length, the bytes of a word that a short piece has
    tail_masks: cython.const[cython.ulonglong][::1]
    text_size: cython.Py_ssize_t

    slots: cython.int[::1]  # an open-addressed hash table of the numbers, with 0 in an empty slot
    shift: cython.int  # leaves as many bits of a hash as number the slots
    entry_words: cython.ulonglong[::1]
    entry_ints: cython.int[::1]  # the same memory
    next_number: cython.Py_ssize_t

    # For each piece of the group in hand: its key, the slot at which its search starts, and the number there.
    heads: cython.ulonglong[::1]
    tails: cython.ulonglong[::1]
    homes: cython.longlong[::1]
    guesses: cython.longlong[::1]

    # The ids of the learned number i are `known[bounds[i]:bounds[i + 1]]`.
    known: cython.int[::1]
    bounds: cython.longlong[::1]
    first_unknown: cython.Py_ssize_t
    unknown_starts: cython.longlong[::1]  # in the text, of that number and of each later one
    unknown_ends: cython.longlong[::1]

    draft: cython.int[::1]
    drafted: cython.Py_ssize_t
    gap_places: cython.int[::1]  # in the draft
    gap_numbers: cython.int[::1]  # of the pieces that belong there
    gap_count: cython.Py_ssize_t

    ids: Any  # the result, a numpy array
    written: cython.Py_ssize_t

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.data = machine.bytes_of(text)
        self.text_size = len(text)
        self.head_masks = _HEAD_MASKS
        self.tail_masks = _TAIL_MASKS
        self.next_number = 1
        self.entry_words = zeros(ENTRY_WORDS, np.uint64)
        self._make_room(min(len(text) // _BYTES_PER_NEW_PIECE, _MOST_PIECES_AT_FIRST))
        self.heads = zeros(GROUP, np.uint64)
        self.tails = zeros(GROUP, np.uint64)
        self.homes = zeros(GROUP, np.int64)
        self.guesses = zeros(GROUP, np.int64)
        self.known = zeros(len(self.slots) + SPARE, np.int32)
        self.bounds = zeros(len(self.slots), np.int64)
        self.first_unknown = 1
        self.unknown_starts = zeros(1, np.int64)
        self.unknown_ends = zeros(1, np.int64)
        self.draft = zeros(SPARE, np.int32)
        self.drafted = 0
        self.gap_places = zeros(1, np.int32)
        self.gap_numbers = zeros(1, np.int32)
        self.gap_count = 0
        # This is nearly always enough, and only what is written costs memory.
        self.ids = np.empty(len(text) + SPARE, np.int32)
        self.written = 0

    def take(
        self,
        offset: cython.Py_ssize_t,
        starts: cython.const[cython.longlong][::1],
        ends: cython.const[cython.longlong][::1],
        places: cython.const[cython.longlong][::1],
        tokens: cython.const[cython.int][::1],
    ) -> None:
        """Draft the pieces `text[offset:][starts[i]:ends[i]]`, with `tokens[k]` before piece `places[k]`."""
        most_unknown = self.next_number - self.first_unknown + len(starts)
        self.unknown_starts = grown(self.unknown_starts, most_unknown)
        self.unknown_ends = grown(self.unknown_ends, most_unknown)
        self.draft = grown(self.draft, self.drafted + FEW * len(starts) + len(tokens) + SPARE)
        self.gap_places = grown(self.gap_places, self.gap_count + len(starts))
        self.gap_numbers = grown(self.gap_numbers, self.gap_count + len(starts))
        first: cython.Py_ssize_t = 0
        token: cython.Py_ssize_t
        with cython.nogil:
            for token in range(len(tokens) + 1):
                stop: cython.Py_ssize_t = places[token] if token < len(tokens) else len(starts)
                while first < stop:
                    count: cython.Py_ssize_t = min(GROUP, stop - first)
                    if ENTRY_WORDS * (self.next_number + count) > len(self.entry_words):
                        with cython.gil:
                            self._make_room(self.next_number + count)
                    self._make_keys(offset, machine.longs_of(starts), machine.longs_of(ends), first, count)
                    self._draft(offset, machine.longs_of(starts), machine.longs_of(ends), first, count)
                    first += count
                if token < len(tokens):
                    self.draft[self.drafted] = tokens[token]
                    self.drafted += 1

    def unknown(self) -> tuple[Any, Any]:
        """Return the starts and ends of the pieces yet to be learned. Learn all before the next `take`."""
        count = self.next_number - self.first_unknown
        return np.asarray(self.unknown_starts)[:count], np.asarray(self.unknown_ends)[:count]

    def learn(self, ids: cython.const[cython.int][::1], bounds: cython.const[cython.longlong][::1]) -> None:
        """Note the ids of the next few unknown pieces. The i-th has `ids[bounds[i]:bounds[i + 1]]`."""
        used: cython.Py_ssize_t = self.bounds[self.first_unknown]
        count: cython.Py_ssize_t = len(bounds) - 1
        self.known = grown(self.known, used + len(ids) + SPARE)
        self.bounds = grown(self.bounds, self.first_unknown + count + 1)
        known: cython.p_int = machine.ints_of(self.known)
        entry_ints: cython.p_int = machine.ints_of(self.entry_ints)
        piece: cython.Py_ssize_t
        with cython.nogil:
            machine.copy(known, used, machine.ints_of(ids), 0, len(ids))
            for piece in range(count):
                number: cython.Py_ssize_t = self.first_unknown + piece
                id_count: cython.Py_ssize_t = bounds[piece + 1] - bounds[piece]
                self.bounds[number + 1] = used + bounds[piece + 1]
                if not self.entry_words[ENTRY_WORDS * number + TAIL] & HASHED:
                    machine.copy(entry_ints, ENTRY_INTS * number + IDS, known, used + bounds[piece], FEW)
                    entry_ints[ENTRY_INTS * number + ID_COUNT] = id_count if id_count <= FEW else 0
        self.first_unknown += count

    def write_out(self) -> None:
        """Add the draft to the result, with its gaps filled, and empty it. Every piece must be learned."""
        bounds: cython.p_longlong = machine.longs_of(self.bounds)
        known: cython.p_int = machine.ints_of(self.known)
        draft: cython.p_int = machine.ints_of(self.draft)
        places: cython.p_int = machine.ints_of(self.gap_places)
        numbers: cython.p_int = machine.ints_of(self.gap_numbers)
        gap_count: cython.Py_ssize_t = self.gap_count
        written: cython.Py_ssize_t = self.written
        gap: cython.Py_ssize_t
        number: cython.Py_ssize_t

        needed: cython.Py_ssize_t = written + self.drafted + SPARE
        for gap in range(gap_count):
            number = numbers[gap]
            needed += bounds[number + 1] - bounds[number]
        if needed > len(self.ids):
            self.ids = np.concatenate([self.ids[:written], np.empty(needed, np.int32)])
        ids_view: cython.int[::1] = self.ids.data
        ids: cython.p_int = machine.ints_of(ids_view)

        done: cython.Py_ssize_t = 0  # of the draft
        with cython.nogil:
            for gap in range(gap_count):
                if gap + AHEAD < gap_count:
                    machine.prefetch(known[bounds[numbers[gap + AHEAD]]])
                number = numbers[gap]
                place: cython.Py_ssize_t = places[gap]
                written = _append(ids, written, draft, done, place)
                written = _append(ids, written, known, bounds[number], bounds[number + 1])
                done = place
            self.written = _append(ids, written, draft, done, self.drafted)
        self.drafted = 0
        self.gap_count = 0

    def result(self) -> Any:
        """Return all the ids that were written out. The cache cannot be used afterwards."""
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
        """Make `count` pieces from `first` on the group in hand, and start fetching their entries."""
        data: cython.p_uchar = self.data
        slots: cython.p_int = machine.ints_of(self.slots)
        last_safe_start: cython.Py_ssize_t = self.text_size - 16  # two words can be read from there
        shift: cython.int = self.shift
        item: cython.Py_ssize_t
        for item in range(count):
            start: cython.Py_ssize_t = offset + starts[first + item]
            length: cython.Py_ssize_t = ends[first + item] - starts[first + item]
            head: cython.ulonglong
            tail: cython.ulonglong
            if length <= SHORT and start <= last_safe_start:
                head = machine.word_at(data, start) & self.head_masks[length]
                tail = (machine.word_at(data, start + 8) & self.tail_masks[length]) | ((length + 1) << 56)
            else:  # a short piece at the text's very end gets another key, and so is run a second time
                head = _digest(data, start, length)
                tail = HASHED | length
            home: cython.Py_ssize_t = _home(head, tail, shift)
            self.heads[item] = head
            self.tails[item] = tail
            self.homes[item] = home
            machine.prefetch(slots[home])
        for item in range(count):
            guess: cython.Py_ssize_t = slots[self.homes[item]]
            self.guesses[item] = guess
            machine.prefetch(self.entry_words[ENTRY_WORDS * guess])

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
        """Add the ids of each piece of the group in hand to the draft, or else a gap for them."""
        entry_words: cython.p_ulonglong = machine.words_of(self.entry_words)
        entry_ints: cython.p_int = machine.ints_of(self.entry_ints)
        draft: cython.p_int = machine.ints_of(self.draft)
        gap_places: cython.p_int = machine.ints_of(self.gap_places)
        gap_numbers: cython.p_int = machine.ints_of(self.gap_numbers)
        heads: cython.p_ulonglong = machine.words_of(self.heads)
        tails: cython.p_ulonglong = machine.words_of(self.tails)
        guesses: cython.p_longlong = machine.longs_of(self.guesses)
        drafted: cython.Py_ssize_t = self.drafted
        gap_count: cython.Py_ssize_t = self.gap_count
        item: cython.Py_ssize_t
        for item in range(count):
            number: cython.Py_ssize_t = guesses[item]
            # The guess is nearly always right. One branch tests whether it is wrong or may be.
            head_differs: cython.ulonglong = entry_words[ENTRY_WORDS * number + HEAD] ^ heads[item]
            tail_differs: cython.ulonglong = entry_words[ENTRY_WORDS * number + TAIL] ^ tails[item]
            if head_differs | tail_differs | (tails[item] & HASHED):
                number = self._seek(item, offset + starts[first + item], offset + ends[first + item])
            # Both the ids and a gap are written, and only one is kept: a branch could not be predicted.
            at_hand: cython.int = entry_ints[ENTRY_INTS * number + ID_COUNT]
            gap_places[gap_count] = drafted
            gap_numbers[gap_count] = number
            machine.copy(draft, drafted, entry_ints, ENTRY_INTS * number + IDS, FEW + 1)  # four go as one
            drafted += at_hand
            gap_count += 1 if at_hand == 0 else 0
        self.drafted = drafted
        self.gap_count = gap_count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _seek(
        self, item: cython.Py_ssize_t, start: cython.Py_ssize_t, end: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """Return the number of this piece of the group, `text[start:end]`. A new piece gets the next one."""
        words: cython.p_ulonglong = machine.words_of(self.entry_words)
        head: cython.ulonglong = self.heads[item]
        tail: cython.ulonglong = self.tails[item]
        slot: cython.Py_ssize_t = self.homes[item]
        entry: cython.Py_ssize_t
        while self.slots[slot]:
            entry = ENTRY_WORDS * self.slots[slot]
            if words[entry + HEAD] == head and words[entry + TAIL] == tail:
                if not tail & HASHED:
                    return self.slots[slot]
                # Two long pieces may have the same hash, so their bytes decide.
                if machine.same_bytes(self.data, start, words[entry + START], end - start):
                    return self.slots[slot]
            slot = (slot + 1) & (len(self.slots) - 1)

        number: cython.Py_ssize_t = self.next_number
        self.next_number += 1
        self.slots[slot] = number
        entry = ENTRY_WORDS * number
        words[entry + HEAD] = head
        words[entry + TAIL] = tail
        words[entry + START] = start
        self.unknown_starts[number - self.first_unknown] = start
        self.unknown_ends[number - self.first_unknown] = end
        return number

    def _make_room(self, pieces: int) -> None:
        """Move to a larger table, with entries for at least this many pieces and twice as many slots."""
        bits = max(_LEAST_BITS, (2 * pieces).bit_length())
        slot_count = 1 << bits
        old_view: cython.ulonglong[::1] = self.entry_words
        old: cython.p_ulonglong = machine.words_of(old_view)
        entries = aligned_zeros(slot_count // 2 * _ENTRY_BYTES)
        self.entry_words = entries.view(np.uint64).data
        self.entry_ints = entries.view(np.int32).data
        self.slots = zeros(slot_count, np.int32)
        self.shift = 64 - bits
        number: cython.Py_ssize_t
        with cython.nogil:
            machine.copy(machine.words_of(self.entry_words), 0, old, 0, ENTRY_WORDS * self.next_number)
            for number in range(1, self.next_number):
                entry: cython.Py_ssize_t = ENTRY_WORDS * number
                slot: cython.Py_ssize_t = _home(old[entry + HEAD], old[entry + TAIL], self.shift)
                while self.slots[slot]:
                    slot = (slot + 1) & (len(self.slots) - 1)
                self.slots[slot] = number


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _home(head: cython.ulonglong, tail: cython.ulonglong, shift: cython.int) -> cython.Py_ssize_t:
    """Return the slot at which the search for this key starts. Any thorough mixing of its bits would do."""
    mixed: cython.ulonglong = head + (tail ^ (tail >> 29)) * 0x2545F491
    return ((mixed * SCATTER) & ALL_64) >> shift


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _digest(data: cython.p_uchar, start: cython.Py_ssize_t, length: cython.Py_ssize_t) -> cython.ulonglong:
    """Return a hash of these bytes, which are read a word at a time. Fewer than a word all give 0."""
    if length < 8:
        return 0
    last: cython.Py_ssize_t = start + length - 8
    digest: cython.ulonglong = (machine.word_at(data, last) * SCATTER) & ALL_64
    while start < last:
        digest = ((digest ^ (digest >> 31) ^ machine.word_at(data, start)) * SCATTER) & ALL_64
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
    """Copy `source[first:stop]` to `target[to]` and on, and return where the copy ends."""
    # Copying too many costs less than a loop whose end cannot be predicted.
    machine.copy(target, to, source, first, SPARE)
    if stop - first > SPARE:
        machine.copy(target, to + SPARE, source, first + SPARE, stop - first - SPARE)
    return to + stop - first
