"""Walks the double-array trie of a SentencePiece character map. Its twin is SentencePiece's normaliser."""

import cython


def find_keys(
    units: cython.const[cython.uint][::1],
    data: cython.const[cython.uchar][::1],
    starts: cython.const[cython.longlong][::1],
    ends: cython.const[cython.longlong][::1],
    shortest: cython.bint,
    found: cython.longlong[:, ::1],
) -> int:
    """The leftmost keys in each piece, as columns of piece, start, end and value.

    The units come from a file, so each index is checked, and a walk is cut short in case they form a loop.
    """
    count: cython.Py_ssize_t = 0
    piece: cython.Py_ssize_t
    with cython.nogil:
        for piece in range(len(starts)):
            at: cython.Py_ssize_t = starts[piece]
            while at < ends[piece]:
                end: cython.Py_ssize_t = at + 1
                value: cython.longlong = -1
                node: cython.longlong = _offset(units[0])
                reach: cython.Py_ssize_t = at
                while reach < min(ends[piece], at + 256) and data[reach]:
                    node ^= data[reach]
                    if node >= len(units) or units[node] >> 31 or units[node] & 0xFF != data[reach]:
                        break
                    has_leaf: cython.bint = units[node] >> 8 & 1
                    node ^= _offset(units[node])
                    reach += 1
                    if has_leaf and node < len(units):
                        value, end = units[node] & 0x7FFFFFFF, reach
                        if shortest:
                            break
                if value >= 0:
                    found[0, count], found[1, count], found[2, count], found[3, count] = piece, at, end, value
                    count += 1
                at = end
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _offset(unit: cython.longlong) -> cython.longlong:
    return (unit >> 10) << ((unit & 512) >> 6)
