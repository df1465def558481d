"""Finds the commas at which a long JSON list or object can be cut, so that `json` may read it in batches.

It follows only brackets and strings, and checks nothing. `formats/long_json.py` uses it, and says why.
"""

import cython


def next_comma(data: cython.const[cython.uchar][::1], at: cython.Py_ssize_t, least: cython.Py_ssize_t) -> int:
    """Return the offset of the first comma of a list or object that is at or after the offset `least`.

    `at` is the start of one of its items. Commas inside strings and inner brackets do not count. If no comma
    is left, return the offset of the closing bracket, or `len(data)` if that is missing too.
    """
    depth: cython.Py_ssize_t = 0  # the number of inner brackets that are open
    size: cython.Py_ssize_t = len(data)
    with cython.nogil:
        while at < size:
            byte: cython.int = data[at]
            if byte == ord('"'):
                # Go to the closing quote. The byte after a backslash cannot be it.
                at += 1
                while at < size and data[at] != ord('"'):
                    at += 2 if data[at] == ord("\\") else 1
            elif byte in (ord("["), ord("{")):
                depth += 1
            elif byte in (ord("]"), ord("}")):
                if depth == 0:
                    break
                depth -= 1
            elif byte == ord(",") and depth == 0 and at >= least:
                break
            at += 1
    return min(at, size)
