"""Chooses WordPiece's next pair to merge: the one with the highest count(ab) / (count(a) · count(b)).

That score can rise as well as fall, so it is not enough to mend a pair when it gets to the top, as BPE does.
But a merge changes only the scores of the pairs that hold one of its two tokens, and of the new pairs. Those
pairs are *stale*. After each merge, `core.training.wordpiece` calls `list_stale`, has the merge loop describe
those pairs, and calls `rescore`. Pairs are known by the numbers that the merge loop gives them.

The twin is `plain_other_models.learn_wordpiece`.
"""

import cython
import numpy as np

from bpe_explorer.core.kernels.buffers import grown, zeros

# The columns of a row of facts, as `MergeLoop.describe` writes it.
LEFT = cython.declare(cython.const[cython.int], 0)  # the pair's left token
RIGHT = cython.declare(cython.const[cython.int], 1)  # its right token
COUNT = cython.declare(cython.const[cython.int], 2)  # how often it occurs
TIE_KEY = cython.declare(cython.const[cython.int], 3)  # of pairs with equal scores, the lowest key wins

NO_PAIR = cython.declare(cython.const[cython.int], 0)
FIRST_REAL_PAIR = cython.declare(cython.const[cython.int], 2)  # the merge loop keeps 0 and 1 for itself
TOP = cython.declare(cython.const[cython.int], 1)  # the heap's first place
NOWHERE = cython.declare(cython.const[cython.int], 0)  # the place of a pair that is not in the heap
NO_LINK = cython.declare(cython.const[cython.int], 0)


@cython.final
@cython.cclass
class ScoreQueue:
    """The pairs that occur at least `min_count` times, by score. To rescore one costs O(log pairs)."""

    token_counts: cython.const[cython.longlong][::1]
    min_count: cython.longlong
    first_new: cython.int  # the pairs below this number have been seen

    # A binary heap of pairs, from `heap[TOP]` to `heap[size]`. The children of place i are 2i and 2i + 1.
    heap: cython.int[::1]
    size: cython.Py_ssize_t
    places: cython.int[::1]  # by pair, as are the next two
    scores: cython.double[::1]
    tie_keys: cython.longlong[::1]

    # Each token has a linked list of its pairs. A pair is in two lists, so it has two links: `2 * pair` in
    # its left token's list, and `2 * pair + 1` in its right token's.
    first_link: cython.int[::1]  # by token
    next_link: cython.int[::1]  # by link

    def __init__(self, token_counts: object, min_count: int) -> None:
        """`token_counts` says how often each token occurs. The caller keeps it up to date."""
        self.token_counts = token_counts
        self.min_count = min_count
        self.first_new = FIRST_REAL_PAIR
        self.heap = zeros(1, np.int32)
        self.size = 0
        self.places = zeros(1, np.int32)
        self.scores = zeros(1, np.float64)
        self.tie_keys = zeros(1, np.int64)
        self.first_link = zeros(len(self.token_counts), np.int32)
        self.next_link = zeros(2, np.int32)

    def best(self) -> int:
        """Return the pair to merge next, or 0 if no pair is frequent enough."""
        return self.heap[TOP] if self.size > 0 else NO_PAIR

    def is_tied(self) -> bool:
        """Return whether another pair has the best score too. If one has, a child of the top has."""
        child: cython.Py_ssize_t
        for child in range(2 * TOP, 2 * TOP + 2):
            if child <= self.size and self.scores[self.heap[child]] == self.scores[self.heap[TOP]]:
                return True
        return False

    def list_stale(
        self, left: cython.int, right: cython.int, pair_count: cython.int, stale: cython.int[::1]
    ) -> int:
        """Write to `stale` the pairs that hold `left` or `right`, then the new ones, and return how many.

        Every pair's number is below `pair_count`, and `stale` needs room for twice as many.
        """
        if pair_count > len(self.places):
            self.heap = grown(self.heap, pair_count)
            self.places = grown(self.places, pair_count)
            self.scores = grown(self.scores, pair_count)
            self.tie_keys = grown(self.tie_keys, pair_count)
            self.next_link = grown(self.next_link, 2 * pair_count)
        found: cython.Py_ssize_t = 0
        pair: cython.int
        with cython.nogil:
            found = self._list_pairs_of(left, stale, found)
            if right != left:
                found = self._list_pairs_of(right, stale, found)
            for pair in range(self.first_new, pair_count):
                stale[found] = pair
                found += 1
        return found

    def rescore(
        self, stale: cython.const[cython.int][::1], facts: cython.const[cython.longlong][:, ::1]
    ) -> None:
        """Move each stale pair to its new place, or out of the queue. `facts` has a row for each."""
        row: cython.Py_ssize_t
        with cython.nogil:
            for row in range(len(stale)):
                pair: cython.int = stale[row]
                is_frequent: cython.bint = facts[row, COUNT] >= self.min_count
                if pair >= self.first_new:
                    self.first_new = pair + 1
                    if is_frequent:
                        self._add(pair, facts[row, LEFT], facts[row, RIGHT])
                if self.places[pair] == NOWHERE:
                    continue
                if is_frequent:
                    left_count: cython.double = self.token_counts[facts[row, LEFT]]
                    right_count: cython.double = self.token_counts[facts[row, RIGHT]]
                    self.scores[pair] = facts[row, COUNT] / (left_count * right_count)
                    self.tie_keys[pair] = facts[row, TIE_KEY]
                    self._settle(pair, self.places[pair])
                else:
                    self._remove(pair)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _list_pairs_of(
        self, token: cython.int, stale: cython.int[::1], found: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """Write this token's pairs from `stale[found]` on, and return the new `found`.

        On the way, the pairs that have left the heap are taken out of the token's list.
        """
        last_kept: cython.int = NO_LINK
        link: cython.int = self.first_link[token]
        while link != NO_LINK:
            pair: cython.int = link >> 1
            if self.places[pair] != NOWHERE:
                stale[found] = pair
                found += 1
                last_kept = link
            elif last_kept != NO_LINK:
                self.next_link[last_kept] = self.next_link[link]
            else:
                self.first_link[token] = self.next_link[link]
            link = self.next_link[link]
        return found

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _add(self, pair: cython.int, left: cython.int, right: cython.int) -> cython.void:
        """Put a new pair into its tokens' lists, and give it the heap's last place until it is settled."""
        self.size += 1
        self.places[pair] = self.size
        self.next_link[2 * pair] = self.first_link[left]
        self.first_link[left] = 2 * pair
        if right != left:
            self.next_link[2 * pair + 1] = self.first_link[right]
            self.first_link[right] = 2 * pair + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _remove(self, pair: cython.int) -> cython.void:
        """Take a pair out of the heap. The last pair fills its place."""
        place: cython.Py_ssize_t = self.places[pair]
        last_pair: cython.int = self.heap[self.size]
        self.places[pair] = NOWHERE
        self.size -= 1
        if place <= self.size:
            self._settle(last_pair, place)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _settle(self, pair: cython.int, place: cython.Py_ssize_t) -> cython.void:
        """Move a pair up or down from this place, until the heap is in order."""
        while place > TOP:
            parent: cython.Py_ssize_t = place >> 1
            if not self._precedes(pair, self.heap[parent]):
                break
            self._put(self.heap[parent], place)
            place = parent
        while 2 * place <= self.size:
            child: cython.Py_ssize_t = 2 * place
            if child < self.size and self._precedes(self.heap[child + 1], self.heap[child]):
                child += 1
            if self._precedes(pair, self.heap[child]):
                break
            self._put(self.heap[child], place)
            place = child
        self._put(pair, place)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _put(self, pair: cython.int, place: cython.Py_ssize_t) -> cython.void:
        self.heap[place] = pair
        self.places[pair] = place

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _precedes(self, pair: cython.int, other: cython.int) -> cython.bint:
        if self.scores[pair] != self.scores[other]:
            return self.scores[pair] > self.scores[other]
        return self.tie_keys[pair] < self.tie_keys[other]
