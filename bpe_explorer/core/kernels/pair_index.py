"""The corpus during training: its tokens, and the count and the places of each pair of neighbours.

With this index, a merge visits only the places of its own pair. `merge_loop.py` chooses the pairs, and is the
only caller. The twin is `plain_bpe.learn_merges`, which counts anew. `pair_index.pxd` has the C types.

Two facts keep it short. A merge always makes a new token, because equal stretches of text are merged alike
wherever they stand. So a pair can only gain places in the step that makes the newer of its tokens. During
that step the pair is *fresh*. Afterwards its list of places is complete, and its count can only fall.

A third makes it fast. A new pair stands only where one older pair stood, so it is no more frequent than
that was. A pair that is too rare to win is forgotten, and so are all that would have come of it.
"""

import cython
import numpy as np

from bpe_explorer.core.kernels.buffers import grown, table_size, zeros

if cython.compiled:
    from cython.cimports.bpe_explorer.core.kernels.machine import prefetch
else:
    from bpe_explorer.core.kernels.machine import prefetch

# Pairs are known by their numbers. The first two numbers are not real pairs.
NO_PAIR = cython.declare(cython.const[cython.int], 0)  # so that zeroed memory means "none"
RARE = cython.declare(cython.const[cython.int], 1)  # stands for every forgotten pair
FIRST_REAL_PAIR = cython.declare(cython.const[cython.int], 2)

# The columns of `cells`. In a token's first cell, LINK is the pair that it forms with the next token.
# In the last cell of a longer token, LINK is the way back to the first cell, which is negative.
# If a piece's count is too large for a cell, WEIGHT is ~number, where `number` is its index in `weights`.
LINK = cython.declare(cython.const[cython.int], 0)
WEIGHT = cython.declare(cython.const[cython.int], 1)  # how often the cell's piece occurs
CELL_COLUMNS = 2
LARGEST_WEIGHT = cython.declare(cython.const[cython.int], 0x7FFFFFFF)  # that a cell can hold

# The columns of `pairs`. A pair of the tokens LEFT and RIGHT was seen at the cells `places[FIRST:END]`.
LEFT = cython.declare(cython.const[cython.int], 0)
RIGHT = cython.declare(cython.const[cython.int], 1)
FIRST = cython.declare(cython.const[cython.int], 2)
END = cython.declare(cython.const[cython.int], 3)  # while the pair is fresh: how many places it has
# During a merge, column HEIR + LEFT is the fresh pair that has the new token in place of this pair's left,
# and HEIR + RIGHT likewise. A fresh pair's PARENT is the pair whose heir it is.
HEIR = cython.declare(cython.const[cython.int], 4)
PARENT = cython.declare(cython.const[cython.int], 6)
PAIR_COLUMNS = 7
MOST_SPARE_PAIRS = 1 << 21  # rows that are set aside at the start for the pairs that merges will make

AHEAD = cython.declare(cython.const[cython.int], 12)  # places; far enough for memory to answer in time
LOOK_BACK = cython.declare(cython.const[cython.int], 6)  # cells; the token before is seldom longer
# Any large odd numbers would do to scatter pairs over a hash table.
LEFT_FACTOR = cython.declare(cython.const[cython.longlong], 0x3779B1)
RIGHT_FACTOR = cython.declare(cython.const[cython.longlong], 0x6BCA77)


class PairIndex:
    """Call `add_pieces` until every piece is in, `list_places` until it is done, and then `merge`.

    cells    A row for each base symbol of each distinct piece, end to end. A token covers a run of cells.
    weights  How often each piece occurs in the corpus.
    spans    How many cells each token covers.
    pairs    A row for each pair. The pairs from `first_fresh` to `pair_count` are fresh.
             The pairs are in the order of their newer tokens, and those of token t end at `pair_ends[t]`.
             The pairs of two base tokens come first, all together.
    counts   How often each pair occurs in the corpus. A pair that starts below `floor` is forgotten.
    places   The pairs' lists of cells, each ascending. A place is stale if its cell has lost the pair.
    total    The number of tokens in the whole corpus.
    """

    def __init__(
        self, symbol_count: int, weights: object, base_tokens: int, max_merges: int, floor: int
    ) -> None:
        most_tokens = base_tokens + max_merges
        most_base_pairs = min(symbol_count, base_tokens * base_tokens)
        # This is generous, because growing would need room for two copies.
        likely_pairs = FIRST_REAL_PAIR + most_base_pairs + min(symbol_count // 2, MOST_SPARE_PAIRS)
        self.cells = zeros((symbol_count + 1, CELL_COLUMNS), np.int32)
        self.weights: cython.const[cython.longlong][::1] = weights
        self.spans: cython.int[::1] = np.ones(most_tokens, np.int32).data
        self.pairs = zeros((likely_pairs, PAIR_COLUMNS), np.int32)
        self.pair_ends = zeros(most_tokens, np.int32)
        self.counts = zeros(likely_pairs, np.int64)
        # Each symbol starts with one place. Every join removes a token and makes at most two new places.
        self.places = zeros(3 * symbol_count + 1 + AHEAD, np.int32)
        self.place_count = 1  # `_list` keeps `places[0]` for the rare pairs
        self.base_pairs = zeros(table_size(most_base_pairs), np.int32)  # see `_base_pair`
        self.touched = zeros(symbol_count + 1, np.int32)  # the cells that got a fresh pair in this merge
        self.touched_count = 0
        self.renumbered = zeros(max(most_base_pairs, 2 * most_tokens), np.int32)  # see `_open_lists`
        self.cell_count = 0
        self.listed_cells = 0
        self.piece_count = 0
        self.base_tokens = base_tokens
        self.token_count = base_tokens
        self.pair_count = FIRST_REAL_PAIR
        self.first_fresh = FIRST_REAL_PAIR
        self.floor = floor
        self.total = 0

    def add_pieces(
        self,
        symbols: cython.const[cython.int][::1],
        bounds: cython.const[cython.longlong][::1],
        joinable: cython.const[cython.uchar][::1],
        first: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
    ) -> None:
        """Take in `symbols[first:stop]`, and count their pairs. `MergeLoop.add_pieces` has the details."""
        piece: cython.Py_ssize_t = np.searchsorted(bounds, first, "right") - 1
        cell: cython.int = self.cell_count
        at: cython.Py_ssize_t
        with cython.nogil:
            while first < stop:
                number: cython.Py_ssize_t = self.piece_count + piece
                weight: cython.longlong = self.weights[number]
                cell_weight: cython.int = weight if weight <= LARGEST_WEIGHT else ~number
                end: cython.Py_ssize_t = bounds[piece + 1]
                for at in range(first, min(stop, end)):
                    self.cells[cell, WEIGHT] = cell_weight
                    if at + 1 < end and joinable[symbols[at]] & joinable[symbols[at + 1]]:
                        self._count(self._base_pair(symbols[at], symbols[at + 1]), cell, weight)
                    cell += 1
                self.total += weight * (min(stop, end) - first)
                first = end
                piece += 1
        self.cell_count = cell
        if stop == len(symbols):
            self.piece_count += len(bounds) - 1

    def list_places(self, effort: cython.Py_ssize_t) -> bool:
        """Put `effort` more cells into their pairs' lists of places. Return True once all are listed."""
        stop: cython.Py_ssize_t = min(self.cell_count, self.listed_cells + effort)
        cell: cython.int
        with cython.nogil:
            if self.listed_cells == 0:
                self._open_lists(0, 0)
            for cell in range(self.listed_cells, stop):
                if self.cells[cell, LINK] != NO_PAIR:
                    self._list(cell)
        self.listed_cells = stop
        return stop == self.cell_count

    def has_forgotten_pair(self) -> bool:
        """Return whether a pair that was too rare to keep still stands somewhere in the corpus."""
        links = np.asarray(self.cells)[:, LINK]
        return RARE in links

    def left_of(self, pair: cython.int) -> cython.int:
        return self.pairs[pair, LEFT]

    def right_of(self, pair: cython.int) -> cython.int:
        return self.pairs[pair, RIGHT]

    def both_of(self, pair: cython.int) -> cython.longlong:
        """Return the pair's two tokens as one number, which sorts by the left and then by the right."""
        left: cython.longlong = self.pairs[pair, LEFT]
        return (left << 32) | self.pairs[pair, RIGHT]

    def find(self, left: cython.int, right: cython.int) -> cython.int:
        """Return the pair of these two tokens, or NO_PAIR. It costs O(pairs of the newer token)."""
        newer: cython.int = max(left, right)
        first: cython.int = FIRST_REAL_PAIR
        end: cython.int = self.pair_ends[self.base_tokens - 1]
        if newer >= self.base_tokens:
            first = self.pair_ends[newer - 1]
            end = self.pair_ends[newer]
        pair: cython.int
        for pair in range(first, end):
            if self.pairs[pair, LEFT] == left and self.pairs[pair, RIGHT] == right:
                return pair
        return NO_PAIR

    def first_place(self, pair: cython.int) -> cython.int:
        """Return the first cell that still holds this pair, which must have one. Stale ones are dropped."""
        while self.cells[self.places[self.pairs[pair, FIRST]], LINK] != pair:
            self.pairs[pair, FIRST] += 1
        return self.places[self.pairs[pair, FIRST]]

    def count_places(self, pair: cython.int) -> cython.int:
        """Return how many places a merge of this pair would visit, the stale ones included."""
        return self.pairs[pair, END] - self.pairs[pair, FIRST]

    def prefetch_places(self, pair: cython.int) -> cython.void:
        """Start fetching this pair's places from memory, as it is about to be merged."""
        prefetch(self.places[self.pairs[pair, FIRST]])

    def merge(self, pair: cython.int, left: cython.int, right: cython.int) -> cython.int:
        """Join `left` and `right` wherever they stand, and return the new token. It costs O(their places).

        `pair` is their pair, or NO_PAIR if they are never neighbours.
        """
        token: cython.int = self.token_count
        self.token_count += 1
        self.spans[token] = self.spans[left] + self.spans[right]
        self.first_fresh = self.pair_count
        self.touched_count = 0
        # The new token can form a pair with each token, on either side.
        most_pairs: cython.Py_ssize_t = self.pair_count + 2 * self.token_count
        if most_pairs > len(self.counts):
            with cython.gil:
                self.pairs = grown(self.pairs, most_pairs)
                self.counts = grown(self.counts, most_pairs)

        first: cython.int = self.pairs[pair, FIRST]
        end: cython.int = self.pairs[pair, END]
        to_second: cython.int = self.spans[left]
        at: cython.Py_ssize_t
        for at in range(first, min(end, first + AHEAD)):
            self._prefetch_around(self.places[at], to_second)
        for at in range(first, end):
            self._prefetch_around(self.places[at + AHEAD], to_second)
            cell: cython.int = self.places[at]
            if self.cells[cell, LINK] != pair:  # the place is stale
                continue
            weight: cython.longlong = self.cells[cell, WEIGHT]
            if weight < 0:
                weight = self.weights[~weight]
            self.total -= weight
            self.counts[pair] -= weight
            self._join(cell, token, to_second, weight)

        # The merged pair has no places left, so the fresh pairs can use its part of `places`.
        self.pairs[pair, END] = first
        self._open_lists(first, end)
        for at in range(self.touched_count):
            self._list(self.touched[at])
        return token

    def _prefetch_around(self, cell: cython.int, to_second: cython.int) -> cython.void:
        """Start fetching the cells that a join at `cell` reads. They may lie in three lines of the cache."""
        prefetch(self.cells[max(0, cell - LOOK_BACK), LINK])
        prefetch(self.cells[cell, LINK])
        prefetch(self.cells[min(self.cell_count, cell + to_second), LINK])

    def _join(
        self, cell: cython.int, token: cython.int, to_second: cython.int, weight: cython.longlong
    ) -> cython.void:
        """Make `token` of the two tokens at `cell` and `cell + to_second`, and mend the pairs around it.

        If "a b c d" becomes "a bc d", then (a, b) gives way to its heir (a, bc), and (c, d) to (bc, d).
        """
        if cell > 0:
            # The token before ends at `cell - 1`. If it is longer than that cell, a negative LINK leads back.
            way_back: cython.int = min(0, self.cells[cell - 1, LINK])
            previous: cython.int = cell - 1 + way_back
            pair_before: cython.int = self.cells[previous, LINK]
            if pair_before > RARE:
                self.counts[pair_before] -= weight
                self._count(self._heir(pair_before, RIGHT, token), previous, weight)
                if pair_before < self.first_fresh:  # else the join before this one has noted the cell
                    self.touched[self.touched_count] = previous
                    self.touched_count += 1

        second: cython.int = cell + to_second
        pair_after: cython.int = self.cells[second, LINK]
        self.cells[cell, LINK] = pair_after  # this stays if it is NO_PAIR or RARE
        if pair_after > RARE:
            self.counts[pair_after] -= weight
            self._count(self._heir(pair_after, LEFT, token), cell, weight)
            self.touched[self.touched_count] = cell
            self.touched_count += 1

        to_last: cython.int = self.spans[token] - 1
        self.cells[second, LINK] = NO_PAIR
        self.cells[cell + to_last, LINK] = -to_last

    def _heir(self, parent: cython.int, side: cython.int, token: cython.int) -> cython.int:
        """Return the pair that is like `parent`, but has the new token on this `side`: LEFT or RIGHT.

        That pair is made if it is new.
        """
        if self.pairs[parent, HEIR + side] == NO_PAIR:
            heir: cython.int = self._new_pair(self.pairs[parent, LEFT], self.pairs[parent, RIGHT])
            self.pairs[heir, side] = token
            self.pairs[heir, PARENT] = parent
            self.pairs[parent, HEIR + side] = heir
        return self.pairs[parent, HEIR + side]

    def _count(self, pair: cython.int, cell: cython.int, weight: cython.longlong) -> cython.void:
        """Note that a fresh pair stands at this cell."""
        self.cells[cell, LINK] = pair
        self.counts[pair] += weight
        self.pairs[pair, END] += 1

    def _new_pair(self, left: cython.int, right: cython.int) -> cython.int:
        pair: cython.int = self.pair_count
        self.pair_count += 1
        self.pairs[pair, LEFT] = left
        self.pairs[pair, RIGHT] = right
        self.pairs[pair, END] = 0
        self.counts[pair] = 0
        return pair

    def _base_pair(self, left: cython.longlong, right: cython.longlong) -> cython.int:
        """Return the pair of two base symbols, which is made if new. `base_pairs` is their hash table."""
        slot_mask: cython.Py_ssize_t = len(self.base_pairs) - 1
        slot: cython.Py_ssize_t = ((left * LEFT_FACTOR + right * RIGHT_FACTOR) >> 3) & slot_mask
        while self.base_pairs[slot] != NO_PAIR:
            pair: cython.int = self.base_pairs[slot]
            if self.pairs[pair, LEFT] == left and self.pairs[pair, RIGHT] == right:
                return pair
            slot = (slot + 1) & slot_mask
        self.base_pairs[slot] = self._new_pair(left, right)
        return self.base_pairs[slot]

    def _open_lists(self, free: cython.int, free_end: cython.int) -> cython.void:
        """Forget the fresh pairs that are too rare, and give each of the others an empty list of places.

        The lists go into `places[free:free_end]` while that lasts, and then after all other lists. The kept
        pairs move up into the rows of the forgotten ones, and `renumbered` says what became of each.
        """
        kept: cython.int = self.first_fresh
        pair: cython.int
        for pair in range(self.first_fresh, self.pair_count):
            parent: cython.int = self.pairs[pair, PARENT]
            self.pairs[parent, HEIR + LEFT] = NO_PAIR
            self.pairs[parent, HEIR + RIGHT] = NO_PAIR
            if self.counts[pair] < self.floor:
                self.renumbered[pair - self.first_fresh] = RARE
                continue
            size: cython.int = self.pairs[pair, END]
            start: cython.int
            if free + size <= free_end:
                start = free
                free += size
            else:
                start = self.place_count
                self.place_count += size
            self.pairs[kept, LEFT] = self.pairs[pair, LEFT]
            self.pairs[kept, RIGHT] = self.pairs[pair, RIGHT]
            self.pairs[kept, FIRST] = start
            self.pairs[kept, END] = start
            self.counts[kept] = self.counts[pair]
            self.renumbered[pair - self.first_fresh] = kept
            kept += 1
        self.pair_count = kept
        self.pair_ends[self.token_count - 1] = kept

    def _list(self, cell: cython.int) -> cython.void:
        """Give the fresh pair at this cell its new number, and add the cell to that pair's places."""
        pair: cython.int = self.renumbered[self.cells[cell, LINK] - self.first_fresh]
        self.cells[cell, LINK] = pair
        # To skip the rare pairs would take a branch that the processor cannot predict. So their places
        # are written too, all to `places[0]`.
        self.places[self.pairs[pair, END]] = cell
        self.pairs[pair, END] += 0 if pair == RARE else 1
