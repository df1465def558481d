"""Runs a whole merge list on pieces of text, and keeps only the ids of the tokens that come out.

This is the fast way to encode; `encoder.py` is the way that records each join. Short pieces go to `lanes.py`,
which runs many side by side, and long ones to `windows.py`. Both look the merges up in a `PairTable`.

`core.models.merge_list` calls it. Its twin is `plain_bpe.encode`.
"""

from typing import Any

import cython
import numpy as np

from bpe_explorer.core.kernels.buffers import view

if cython.compiled:
    from cython.cimports.bpe_explorer.core.kernels.lanes import Lanes
    from cython.cimports.bpe_explorer.core.kernels.machine import copy, ints_of, longs_of
    from cython.cimports.bpe_explorer.core.kernels.pair_table import PairTable
    from cython.cimports.bpe_explorer.core.kernels.windows import WindowEncoder
else:
    from bpe_explorer.core.kernels.lanes import Lanes
    from bpe_explorer.core.kernels.machine import copy, ints_of, longs_of
    from bpe_explorer.core.kernels.pair_table import PairTable
    from bpe_explorer.core.kernels.windows import WindowEncoder


@cython.final
@cython.cclass
class IdEncoder:
    """Encodes pieces of up to `longest` symbols with the merges in `table`."""

    lanes: Lanes
    windows: WindowEncoder

    def __init__(self, table: PairTable, longest: int) -> None:
        self.lanes = Lanes(table, longest)
        self.windows = WindowEncoder(table, longest)

    def encode(
        self,
        symbols: cython.const[cython.int][::1],
        bounds: cython.const[cython.longlong][::1],
        wholes: cython.const[cython.int][::1],
        ids: cython.int[::1],
        id_bounds: cython.longlong[::1],
    ) -> None:
        """Encode each piece `symbols[bounds[i]:bounds[i + 1]]` as `ids[id_bounds[i]:id_bounds[i + 1]]`.

        If `wholes[i]` is not negative, piece i is that one token, and no merge is run. `wholes` may be empty.
        """
        order: cython.longlong[::1] = _short_pieces_first(bounds)
        # The pieces are done out of order. Until all are, each one's ids lie where its symbols do.
        spaced_ids: cython.int[::1] = np.empty(len(symbols) + 1, np.int32).data
        spaced: cython.p_int = ints_of(spaced_ids)
        counts: cython.longlong[::1] = np.empty(len(bounds), np.int64).data  # of each piece's ids
        item: cython.Py_ssize_t
        piece: cython.Py_ssize_t
        with cython.nogil:
            for item in range(len(order)):
                piece = order[item]
                first: cython.Py_ssize_t = bounds[piece]
                length: cython.Py_ssize_t = bounds[piece + 1] - first
                if length == 0:
                    counts[piece] = 0
                elif len(wholes) > 0 and wholes[piece] >= 0:
                    spaced[first] = wholes[piece]
                    counts[piece] = 1
                elif length <= self.lanes.longest:
                    if not self.lanes.has_room_for(length):
                        self._empty_lanes(longs_of(bounds), spaced, longs_of(counts))
                    self.lanes.add(piece, ints_of(symbols), first, length)
                else:
                    counts[piece] = self.windows.encode(ints_of(symbols), first, first + length, spaced)
            self._empty_lanes(longs_of(bounds), spaced, longs_of(counts))

            for piece in range(len(order)):
                copy(ints_of(ids), id_bounds[piece], spaced, bounds[piece], counts[piece])
                id_bounds[piece + 1] = id_bounds[piece] + counts[piece]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _empty_lanes(
        self, bounds: cython.p_longlong, spaced: cython.p_int, counts: cython.p_longlong
    ) -> cython.void:
        """Run the pieces that wait in the lanes, and write their ids to `spaced` and `counts`."""
        self.lanes.run()
        lane: cython.int
        for lane in range(self.lanes.count):
            piece: cython.Py_ssize_t = self.lanes.pieces[lane]
            counts[piece] = self.lanes.read(lane, spaced, bounds[piece])
        self.lanes.count = 0


def _short_pieces_first(bounds: Any) -> Any:
    """Return the pieces' numbers, sorted by length.

    Pieces of one length fill lanes of one width, and make each loop end where the last one did.
    """
    lengths = np.diff(np.asarray(bounds))
    # numpy sorts single bytes in linear time, and the order of the long pieces does not matter.
    return view(np.argsort(lengths.clip(0, 255).astype(np.uint8), kind="stable"), np.int64)
