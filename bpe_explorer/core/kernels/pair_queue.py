"""The priority queue from which BPE's training takes the most frequent pair of tokens.

`core.training.loop_setup` makes one, and gives it to the `MergeLoop` of `merge_loop.py`, which alone uses it.
Its twin is the choice of the best pair in `plain_bpe.learn_merges`. `pair_queue.pxd` has the C types.
"""

import cython
import numpy as np

from bpe_explorer.core.kernels.buffers import grown, zeros

# The columns of `PairQueue.rows`.
COUNT = cython.declare(cython.const[cython.int], 0)  # how often the pair occurred when it was pushed
PAIR = cython.declare(cython.const[cython.int], 1)  # the number by which the merge loop knows the pair
KEY = cython.declare(cython.const[cython.int], 2)  # decides between pairs of equal count
COLUMNS = cython.declare(cython.const[cython.int], 3)

LOW_31 = cython.declare(cython.const[cython.longlong], 0x7FFFFFFF)


class PairQueue:
    """A binary heap of pairs: the highest count comes first, and of equal counts the lowest key.

    The first `size` rows of `rows` are the heap. The children of row i are rows 2i + 1 and 2i + 2, and
    neither precedes it. A push or a pop costs O(log size) comparisons.

    With `by_spelling`, ties are broken as subword-nmt breaks them. A key is then `left << 32 | right`, the
    ids of the pair's two tokens, and the pair whose tokens are later in the alphabet comes first.
    Token t is spelled `letters[bounds[t]:bounds[t + 1]]`.
    """

    def __init__(self, by_spelling: bool, letters: object, bounds: object) -> None:
        self.rows = zeros((1, COLUMNS), np.int64)
        self.size = 0
        self.by_spelling = by_spelling
        # These are copies, since `spell` adds to them.
        self.letters: cython.uchar[::1] = np.array(letters).data
        self.bounds: cython.longlong[::1] = np.array(bounds).data

    def reserve(self, pairs: cython.Py_ssize_t) -> cython.int:
        """Make room for this many pairs in all, which `push` does not do. Return 0, as -1 means an error."""
        if pairs > len(self.rows):
            with cython.gil:
                self.rows = grown(self.rows, pairs)
        return 0

    def spell(self, token: cython.int, left: cython.int, right: cython.int) -> cython.int:
        """Note that the newest token is spelled as `left` and then `right`. Return 0, as `reserve` does."""
        end: cython.Py_ssize_t = self.bounds[token]
        left_length: cython.Py_ssize_t = self.bounds[left + 1] - self.bounds[left]
        right_length: cython.Py_ssize_t = self.bounds[right + 1] - self.bounds[right]
        needed: cython.Py_ssize_t = end + left_length + right_length
        if needed > len(self.letters) or token + 2 > len(self.bounds):
            with cython.gil:
                self.letters = grown(self.letters, needed)
                self.bounds = grown(self.bounds, token + 2)
        at: cython.Py_ssize_t
        for at in range(self.bounds[left], self.bounds[left + 1]):
            self.letters[end] = self.letters[at]
            end += 1
        for at in range(self.bounds[right], self.bounds[right + 1]):
            self.letters[end] = self.letters[at]
            end += 1
        self.bounds[token + 1] = end
        return 0

    def top_pair(self) -> cython.int:
        """Return the pair that comes first. The queue must not be empty."""
        return self.rows[0, PAIR]

    def top_count(self) -> cython.longlong:
        """Return the count with which the first pair was pushed."""
        return self.rows[0, COUNT]

    def push(self, count: cython.longlong, pair: cython.longlong, key: cython.longlong) -> cython.void:
        """Add a pair: open a hole at the end, and move it up past each parent that the pair precedes."""
        hole: cython.Py_ssize_t = self.size
        self.size += 1
        while hole > 0:
            parent: cython.Py_ssize_t = (hole - 1) >> 1
            if not self._precedes(count, key, parent):
                break
            self._move(parent, hole)
            hole = parent
        self.rows[hole, COUNT] = count
        self.rows[hole, PAIR] = pair
        self.rows[hole, KEY] = key

    def pop(self) -> cython.void:
        """Remove the first pair: the hole that it leaves moves down until the last row can fill it."""
        self.size -= 1
        last: cython.Py_ssize_t = self.size
        hole: cython.Py_ssize_t = 0
        child: cython.Py_ssize_t = 1
        while child < last:
            sibling: cython.Py_ssize_t = child + 1
            if sibling < last and self._precedes(self.rows[sibling, COUNT], self.rows[sibling, KEY], child):
                child = sibling
            if self._precedes(self.rows[last, COUNT], self.rows[last, KEY], child):
                break
            self._move(child, hole)
            hole = child
            child = 2 * hole + 1
        self._move(last, hole)

    def _move(self, source: cython.Py_ssize_t, target: cython.Py_ssize_t) -> cython.void:
        column: cython.int
        for column in range(COLUMNS):
            self.rows[target, column] = self.rows[source, column]

    def _precedes(self, count: cython.longlong, key: cython.longlong, row: cython.Py_ssize_t) -> cython.bint:
        """Return whether a pair with this count and key comes before the pair in `row`."""
        if count != self.rows[row, COUNT]:
            return count > self.rows[row, COUNT]
        other_key: cython.longlong = self.rows[row, KEY]
        if self.by_spelling:
            # The left tokens decide, and if they are spelled alike, the right tokens do.
            order: cython.longlong = self._compare_spellings(key >> 32, other_key >> 32)
            if order == 0:
                order = self._compare_spellings(key & LOW_31, other_key & LOW_31)
            if order != 0:
                return order > 0
        return key < other_key

    def _compare_spellings(self, one: cython.longlong, other: cython.longlong) -> cython.longlong:
        """Return a number that is above 0 if token `one` is later in the alphabet, and below 0 if earlier."""
        if one == other:
            return 0
        mine: cython.Py_ssize_t = self.bounds[one]
        theirs: cython.Py_ssize_t = self.bounds[other]
        while mine < self.bounds[one + 1] and theirs < self.bounds[other + 1]:
            if self.letters[mine] != self.letters[theirs]:
                return 1 if self.letters[mine] > self.letters[theirs] else -1
            mine += 1
            theirs += 1
        # One spelling starts with the other, so the longer is the later.
        return (self.bounds[one + 1] - mine) - (self.bounds[other + 1] - theirs)
