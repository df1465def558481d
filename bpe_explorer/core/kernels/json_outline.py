"""Finds where long JSON can be cut, so that `json` may read it in parts. It checks nothing else."""

import cython


def next_comma(data: cython.const[cython.uchar][::1], at: cython.Py_ssize_t, least: cython.Py_ssize_t) -> int:
    """From inside a list or object: its first comma from `least` on, or else its closing bracket."""
    depth: cython.Py_ssize_t = 0
    size: cython.Py_ssize_t = len(data)
    with cython.nogil:
        while at < size:
            byte: cython.int = data[at]
            if byte == ord('"'):
                at += 1
                while at < size and data[at] != ord('"'):
                    at += 2 if data[at] == ord("\\") else 1
            elif byte in (ord("["), ord("{")):
                depth += 1
            elif byte in (ord("]"), ord("}")):
                if not depth:
                    break
                depth -= 1
            elif byte == ord(",") and not depth and at >= least:
                break
            at += 1
    return min(at, size)
