"""Works out every token's bytes from a merge list, in which each merge makes the next token.

`measure_tokens` finds where each token's bytes will lie, and `concatenate` copies them there.
`core.tokens.vocabulary` calls both, and `core.base.packed` the second. The twin is `plain_bpe.vocabulary`.
"""

import cython


def measure_tokens(
    merges: cython.const[cython.int][::1],
    bounds: cython.longlong[::1],
    ends_word: cython.uchar[::1],
    continues_word: cython.uchar[::1],
    most_bytes: cython.longlong,
) -> bool:
    """Fill in the three arrays for the merged tokens, from what they hold for the base tokens.

    `merges` has each merge's left and right token. Token t has the bytes from `bounds[t]` to `bounds[t + 1]`.
    It ends a word if its right part does, and continues one if its left part does.
    Return False, and stop early, if the tokens hold more than `most_bytes` in all.
    """
    merge_count: cython.Py_ssize_t = len(merges) // 2
    token: cython.Py_ssize_t = len(ends_word) - merge_count
    merge: cython.Py_ssize_t
    with cython.nogil:
        for merge in range(merge_count):
            if bounds[token] > most_bytes:
                break
            left: cython.int = merges[2 * merge]
            right: cython.int = merges[2 * merge + 1]
            left_length: cython.longlong = bounds[left + 1] - bounds[left]
            right_length: cython.longlong = bounds[right + 1] - bounds[right]
            bounds[token + 1] = bounds[token] + left_length + right_length
            ends_word[token] = ends_word[right]
            continues_word[token] = continues_word[left]
            token += 1
    return bounds[token] <= most_bytes


def concatenate(
    data: cython.const[cython.uchar][::1],
    starts: cython.const[cython.longlong][::1],
    ends: cython.const[cython.longlong][::1],
    target: cython.uchar[::1],
) -> None:
    """Copy each `data[starts[i]:ends[i]]` to `target` in turn.

    `target` may be a later part of `data` itself, so that a token is copied from tokens just written.
    """
    written: cython.Py_ssize_t = 0
    item: cython.Py_ssize_t
    at: cython.Py_ssize_t
    with cython.nogil:
        for item in range(len(starts)):
            for at in range(starts[item], ends[item]):
                target[written] = data[at]
                written += 1
