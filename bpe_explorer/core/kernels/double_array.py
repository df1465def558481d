"""Finds the keys of a SentencePiece character map in text. The map says which strings to rewrite, and how.

A model's file holds the keys as a trie in the form of the darts-clone library: one array of 32-bit *units*.
Each node has a base, and its child for a byte is the unit at `base ^ byte`. That unit has the byte as its
label, and the offset from its own index to its own base. If a key ends there, the unit at that base has the
key's value.

`core.pipeline.character_map` calls this. Its twin is SentencePiece's normaliser.
"""

import cython

# The parts of a unit. One that holds a value has its highest bit set, so its label equals no byte.
LABEL = cython.declare(cython.const[cython.longlong], 0x800000FF)
ENDS_KEY = cython.declare(cython.const[cython.longlong], 0x100)
OFFSET_IS_SCALED = cython.declare(cython.const[cython.longlong], 0x200)  # by 256
OFFSET_SHIFT = cython.declare(cython.const[cython.int], 10)  # the offset is the bits from this one up
VALUE_BITS = cython.declare(cython.const[cython.longlong], 0x7FFFFFFF)

# The rows of `found`, which has a column for each key that is found.
PIECE = cython.declare(cython.const[cython.int], 0)
START = cython.declare(cython.const[cython.int], 1)
END = cython.declare(cython.const[cython.int], 2)
VALUE = cython.declare(cython.const[cython.int], 3)

LONGEST_KEY = cython.declare(cython.const[cython.int], 256)  # bytes
NO_KEY = cython.declare(cython.const[cython.int], -1)


def find_keys(
    units: cython.const[cython.uint][::1],
    data: cython.const[cython.uchar][::1],
    starts: cython.const[cython.longlong][::1],
    ends: cython.const[cython.longlong][::1],
    shortest: cython.bint,
    found: cython.longlong[:, ::1],
) -> int:
    """Write the keys in each piece `data[starts[i]:ends[i]]` to `found`, and return how many there are.

    They are taken from left to right and do not overlap. Of those that start at one place, the longest is
    taken, or else the `shortest`.

    The units come from a file, so each index is checked, and a walk is cut short in case they form a loop.
    """
    count: cython.Py_ssize_t = 0
    piece: cython.Py_ssize_t
    with cython.nogil:
        for piece in range(len(starts)):
            at: cython.Py_ssize_t = starts[piece]
            while at < ends[piece]:
                value: cython.longlong = NO_KEY
                end: cython.Py_ssize_t = at + 1
                base: cython.longlong = _offset(units[0])
                reach: cython.Py_ssize_t = at
                limit: cython.Py_ssize_t = min(ends[piece], at + LONGEST_KEY)
                while reach < limit and data[reach] != 0:  # no key holds a NUL
                    child: cython.longlong = base ^ data[reach]
                    if child >= len(units) or units[child] & LABEL != data[reach]:
                        break
                    base = child ^ _offset(units[child])
                    reach += 1
                    if units[child] & ENDS_KEY and base < len(units):
                        value = units[base] & VALUE_BITS
                        end = reach
                        if shortest:
                            break
                if value != NO_KEY:
                    found[PIECE, count] = piece
                    found[START, count] = at
                    found[END, count] = end
                    found[VALUE, count] = value
                    count += 1
                at = end
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _offset(unit: cython.longlong) -> cython.longlong:
    offset: cython.longlong = unit >> OFFSET_SHIFT
    return offset * 256 if unit & OFFSET_IS_SCALED else offset
