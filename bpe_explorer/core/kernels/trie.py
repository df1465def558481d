"""Keeps tokens in a trie, and walks over it to find them in text without a merge list.

A trie is a tree with a byte on each edge, so that the path from the root to a node spells a string. A walk
from one place in a text meets every token that starts there, and costs the length of the longest.

`core.base.lexicon` builds it. Added tokens, WordPiece and Unigram use the walks. Their twins are the
libraries `tokenizers` and `sentencepiece`.
"""

from typing import Any

import cython
import numpy as np

from bpe_explorer.core.kernels.buffers import grown, table_size, zeros

UNKNOWN = -2  # what a walk writes where nothing in the trie fits

ROOT = cython.declare(cython.const[cython.int], 0)
EMPTY = cython.declare(cython.const[cython.int], 0)  # a slot without a node, since the root is in none
DEAD_END = cython.declare(cython.const[cython.int], -1)  # stands for any string that is not in the trie
NO_TOKEN = cython.declare(cython.const[cython.int], -1)
UNREACHED = cython.declare(cython.const[cython.int], 0)  # in place of a length, where no split ends yet
LARGEST_SUM = cython.declare(cython.const[cython.double], 1e5)  # beyond it, SentencePiece shifts its sums

# The rows of the result of `find`, which has a column for each token.
FOUND_PIECE = cython.declare(cython.const[cython.int], 0)
FOUND_START = cython.declare(cython.const[cython.int], 1)
FOUND_END = cython.declare(cython.const[cython.int], 2)
FOUND_TOKEN = cython.declare(cython.const[cython.int], 3)
# The rows of the result of `find_all`.
START = cython.declare(cython.const[cython.int], 0)
END = cython.declare(cython.const[cython.int], 1)
TOKEN = cython.declare(cython.const[cython.int], 2)
FIELD_COUNT = 3


@cython.final
@cython.cclass
class BestSplits:
    """Viterbi's table keeps, for each byte of a text, the split with the best score that ends there.

    A whole text can be one piece, so the table is kept small. No score is needed for longer than the search
    takes to pass the longest token, so the scores lie in a ring, where the new ones overwrite the old.
    """

    scores: cython.double[::1]  # the score at the offset `at` is `scores[at & ring_mask]`
    ring_mask: cython.Py_ssize_t
    # These two are indexed by the split's last byte.
    last_token: cython.int[::1]
    last_length: cython.int[::1]  # of that token, or UNREACHED
    frontier: cython.Py_ssize_t  # the furthest offset that a split reaches
    single_precision: cython.bint  # whether sums are rounded to 32 bits
    rounded: cython.float[::1]  # to store a number here rounds it, even in interpreted code

    def __init__(self, last_token: cython.int[::1], longest_token: int, single_precision: bool) -> None:
        self.scores = zeros(table_size(longest_token), np.float64)
        self.ring_mask = len(self.scores) - 1
        self.last_token = last_token
        self.last_length = zeros(len(last_token), np.int32)
        self.frontier = 0
        self.single_precision = single_precision
        self.rounded = zeros(1, np.float32)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def offer(
        self, start: cython.Py_ssize_t, end: cython.Py_ssize_t, token: cython.int, token_score: cython.double
    ) -> cython.void:
        """Extend the best split at `start` by a token, and keep that if it is the best at `end`."""
        score: cython.double = self.scores[start & self.ring_mask] + token_score
        if self.single_precision:
            self.rounded[0] = score
            score = self.rounded[0]
        if self.last_length[end - 1] == UNREACHED or score > self.scores[end & self.ring_mask]:
            self.scores[end & self.ring_mask] = score
            self.last_token[end - 1] = token
            self.last_length[end - 1] = end - start
        self.frontier = max(self.frontier, end)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def keep_sums_small(self, at: cython.Py_ssize_t) -> cython.void:
        """Subtract the score at `at` from all scores from there on, if it is too large for 32 bits."""
        end: cython.Py_ssize_t
        score: cython.double = self.scores[at & self.ring_mask]
        if self.single_precision and not -LARGEST_SUM <= score <= LARGEST_SUM:
            for end in range(at, self.frontier + 1):
                self.rounded[0] = self.scores[end & self.ring_mask] - score
                self.scores[end & self.ring_mask] = self.rounded[0]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def read_back(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.void:
        """Leave only a finished piece's best split in `last_token`, with each token at its first byte."""
        at: cython.Py_ssize_t
        while end > start:
            token: cython.int = self.last_token[end - 1]
            token_start: cython.Py_ssize_t = end - self.last_length[end - 1]
            self.last_token[token_start] = token
            for at in range(token_start + 1, end):
                self.last_token[at] = NO_TOKEN
            end = token_start


@cython.final
@cython.cclass
class Trie:
    """Holds each string `data[bounds[i]:bounds[i + 1]]` as the token `ids[i]`. Empty ones are left out.

    Nodes are numbers. A node has no list of children: one hash table finds a node by its parent and its byte.
    """

    slots: cython.int[::1]  # that table of nodes, which is open-addressed
    edges: cython.longlong[::1]  # by node: `256 * parent + byte`
    tokens_plus_1: cython.int[::1]  # by node: 1 + the token that ends there, so that zeroed memory has none
    starts_token: cython.uchar[::1]  # by byte: whether some token starts with it
    longest_token: cython.Py_ssize_t  # its length in bytes

    def __init__(
        self,
        data: cython.const[cython.uchar][::1],
        bounds: cython.const[cython.longlong][::1],
        ids: cython.const[cython.int][::1],
    ) -> None:
        # There is at most one node for each byte, and mostly far fewer, so a smaller table will do.
        self.slots = zeros(table_size(3 * len(data) // 4), np.int32)
        self.edges = zeros(len(data) + 1, np.int64)
        self.tokens_plus_1 = zeros(len(data) + 1, np.int32)
        self.starts_token = zeros(256, np.uint8)
        self.longest_token = 0
        node_count: cython.int = 1
        item: cython.Py_ssize_t
        at: cython.Py_ssize_t
        with cython.nogil:
            for item in range(len(ids)):
                node: cython.longlong = ROOT
                for at in range(bounds[item], bounds[item + 1]):
                    slot: cython.Py_ssize_t = self._slot_of(node, data[at])
                    if self.slots[slot] == EMPTY:
                        self.slots[slot] = node_count
                        self.edges[node_count] = 256 * node + data[at]
                        node_count += 1
                    node = self.slots[slot]
                if node != ROOT:
                    self.tokens_plus_1[node] = ids[item] + 1
                    self.starts_token[data[bounds[item]]] = 1
                    self.longest_token = max(self.longest_token, bounds[item + 1] - bounds[item])

    def find(
        self,
        data: cython.const[cython.uchar][::1],
        starts: cython.const[cython.longlong][::1],
        ends: cython.const[cython.longlong][::1],
        found: cython.longlong[:, ::1],
    ) -> int:
        """Write the tokens in each piece `data[starts[i]:ends[i]]` to `found`, and return how many there are.

        They are taken from left to right and do not overlap. At each place the longest is taken.
        """
        count: cython.Py_ssize_t = 0
        piece: cython.Py_ssize_t
        reach: cython.Py_ssize_t
        with cython.nogil:
            for piece in range(len(starts)):
                at: cython.Py_ssize_t = starts[piece]
                while at < ends[piece]:
                    if not self.starts_token[data[at]]:  # this spares most bytes the hash table
                        at += 1
                        continue
                    token: cython.int = NO_TOKEN
                    end: cython.Py_ssize_t = at + 1
                    node: cython.int = ROOT
                    for reach in range(at, ends[piece]):
                        node = self.slots[self._slot_of(node, data[reach])]
                        if node == EMPTY:
                            break
                        if self.tokens_plus_1[node]:
                            token = self.tokens_plus_1[node] - 1
                            end = reach + 1
                    if token != NO_TOKEN:
                        found[FOUND_PIECE, count] = piece
                        found[FOUND_START, count] = at
                        found[FOUND_END, count] = end
                        found[FOUND_TOKEN, count] = token
                        count += 1
                    at = end
        return count

    def find_all(
        self, data: cython.const[cython.uchar][::1], bounds: cython.const[cython.longlong][::1]
    ) -> Any:
        """Return every token at every place of each piece, as a table with the rows START, END and TOKEN."""
        # Until the end it has a row for each token, since a table grows by rows.
        found: cython.int[:, ::1] = zeros((len(data) + 1, FIELD_COUNT), np.int32)
        count: cython.Py_ssize_t = 0
        piece: cython.Py_ssize_t
        at: cython.Py_ssize_t
        reach: cython.Py_ssize_t
        with cython.nogil:
            for piece in range(len(bounds) - 1):
                for at in range(bounds[piece], bounds[piece + 1]):
                    node: cython.int = ROOT
                    for reach in range(at, bounds[piece + 1]):
                        node = self.slots[self._slot_of(node, data[reach])]
                        if node == EMPTY:
                            break
                        if not self.tokens_plus_1[node]:
                            continue
                        if count == len(found):
                            with cython.gil:
                                found = grown(found, count + 1)
                        found[count, START] = at
                        found[count, END] = reach + 1
                        found[count, TOKEN] = self.tokens_plus_1[node] - 1
                        count += 1
        return np.asarray(found)[:count].T.copy()

    def take_longest(
        self,
        data: cython.const[cython.uchar][::1],
        bounds: cython.const[cython.longlong][::1],
        prefix: bytes,
        id_limits: cython.const[cython.int][::1],
        chosen: cython.int[::1],
    ) -> None:
        """Split each piece as WordPiece does: take the longest token that fits, and go on from its end.

        Each token goes to `chosen` at its first byte. Where none fits, UNKNOWN does, and the piece is left.
        A token that does not start its piece must have the `prefix`, such as ##. In piece i, only the ids
        below `id_limits[i]` count.
        """
        unknown: cython.int = UNKNOWN  # Python's constants cannot be read without the GIL
        after_prefix: cython.int = ROOT
        for byte in prefix:
            after_prefix = self._child(after_prefix, byte)
        piece: cython.Py_ssize_t
        reach: cython.Py_ssize_t
        with cython.nogil:
            for piece in range(len(bounds) - 1):
                at: cython.Py_ssize_t = bounds[piece]
                while at < bounds[piece + 1]:
                    node: cython.int = after_prefix if at > bounds[piece] else ROOT
                    end: cython.Py_ssize_t = at
                    for reach in range(at, bounds[piece + 1]):
                        node = self.slots[self._slot_of(node, data[reach])]
                        if node == EMPTY:
                            break
                        token: cython.int = self.tokens_plus_1[node] - 1
                        if 0 <= token < id_limits[piece]:
                            chosen[at] = token
                            end = reach + 1
                    if end == at:
                        chosen[at] = unknown
                        break
                    at = end

    def take_best(
        self,
        data: cython.const[cython.uchar][::1],
        bounds: cython.const[cython.longlong][::1],
        scores: cython.const[cython.double][::1],
        unknown_score: cython.double,
        by_bytes: cython.bint,
        single_precision: cython.bint,
        chosen: cython.int[::1],
    ) -> None:
        """Split each piece as Unigram does: into the tokens whose `scores` have the highest sum.

        Each token goes to `chosen` at its first byte, and NO_TOKEN to its other bytes. A character that is no
        token can be taken as UNKNOWN. With `single_precision`, sums are rounded as SentencePiece rounds them,
        which decides near ties.
        """
        unknown: cython.int = UNKNOWN
        best: BestSplits = BestSplits(chosen, self.longest_token, single_precision)
        piece: cython.Py_ssize_t
        reach: cython.Py_ssize_t
        with cython.nogil:
            for piece in range(len(bounds) - 1):
                at: cython.Py_ssize_t = bounds[piece]
                end: cython.Py_ssize_t = bounds[piece + 1]
                best.scores[at & best.ring_mask] = 0
                while at < end:
                    best.keep_sums_small(at)
                    character_end: cython.Py_ssize_t = at + 1
                    while not by_bytes and character_end < end and data[character_end] & 0xC0 == 0x80:
                        character_end += 1  # in UTF-8, such a byte continues a character
                    node: cython.int = ROOT
                    for reach in range(at + 1, end + 1):
                        node = self._child(node, data[reach - 1])
                        token: cython.int = NO_TOKEN if node == DEAD_END else self.tokens_plus_1[node] - 1
                        if token != NO_TOKEN:
                            best.offer(at, reach, token, scores[token])
                        elif reach == character_end:
                            best.offer(at, reach, unknown, unknown_score)
                        if node == DEAD_END and reach >= character_end:
                            break
                    at = character_end
                best.read_back(bounds[piece], end)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _child(self, parent: cython.int, byte: cython.int) -> cython.int:
        """Return the node that this byte leads to, or DEAD_END. From DEAD_END, every byte leads there."""
        node: cython.int = self.slots[self._slot_of(parent, byte)]
        return DEAD_END if node == EMPTY else node

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _slot_of(self, parent: cython.longlong, byte: cython.int) -> cython.Py_ssize_t:
        """Return the slot that holds this child of `parent`, or the empty slot where it belongs."""
        edge: cython.longlong = 256 * parent + byte
        slot_mask: cython.Py_ssize_t = len(self.slots) - 1
        slot: cython.Py_ssize_t = ((edge * 0x9E3779) >> 7) & slot_mask  # a large odd factor scatters them
        while self.slots[slot] != EMPTY and self.edges[self.slots[slot]] != edge:
            slot = (slot + 1) & slot_mask
        return slot
