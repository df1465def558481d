"""Reads the lines of a `.tiktoken` file. Each has a token in base64 and its rank, as in `aGk= 6151`.

`formats.tiktoken_ranks` calls it. Its twins are `bytes.split`, `base64.b64decode` and `int`.
"""

from string import ascii_lowercase, ascii_uppercase, digits

import cython

NOT_A_DIGIT = cython.declare(cython.const[cython.int], 64)
_BASE64_DIGITS = (ascii_uppercase + ascii_lowercase + digits + "+/").encode()
_DIGIT_VALUES = bytes(
    _BASE64_DIGITS.index(byte) if byte in _BASE64_DIGITS else NOT_A_DIGIT for byte in range(256)
)

# Ten times this still fits in 64 bits, so a rank below it can take another digit.
HUGE_RANK = cython.declare(cython.const[cython.longlong], 100_000_000_000_000_000)
BAD_TEXT = cython.declare(cython.const[cython.int], -1)


def read_ranks(
    text: cython.const[cython.uchar][::1],
    tokens: cython.uchar[::1],
    bounds: cython.longlong[::1],
    ranks: cython.longlong[::1],
) -> int:
    """Read token i as `tokens[bounds[i]:bounds[i + 1]]`, and its rank as `ranks[i]`.

    Return the number of tokens, or -1 if the text is anything but tokens and ranks with whitespace between.
    The text must end in whitespace, which is what stops the inner loops.
    """
    values: cython.const[cython.uchar][::1] = _DIGIT_VALUES
    at: cython.Py_ssize_t = 0
    count: cython.Py_ssize_t = 0
    written: cython.Py_ssize_t = 0
    while True:
        at = _after_whitespace(text, at)
        if at == len(text):
            return count

        # Four digits of six bits make three bytes, so every digit but the first of four completes a byte.
        start: cython.Py_ssize_t = at
        bits: cython.int = 0
        while values[text[at]] != NOT_A_DIGIT:
            bits = ((bits & 0xFF) << 6) | values[text[at]]
            place: cython.int = (at - start) & 3  # among the four
            if place > 0:
                tokens[written] = (bits >> (6 - 2 * place)) & 0xFF
                written += 1
            at += 1
        while (at - start) % 4 >= 2 and text[at] == ord("="):  # these fill up the last four
            at += 1
        if (at - start) % 4 != 0 or not _is_whitespace(text[at]):
            return BAD_TEXT

        at = _after_whitespace(text, at)
        if at == len(text):
            return BAD_TEXT
        rank: cython.longlong = 0
        while ord("0") <= text[at] <= ord("9") and rank < HUGE_RANK:
            rank = 10 * rank + text[at] - ord("0")
            at += 1
        if not _is_whitespace(text[at]):
            return BAD_TEXT

        ranks[count] = rank
        count += 1
        bounds[count] = written


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _after_whitespace(text: cython.const[cython.uchar][::1], at: cython.Py_ssize_t) -> cython.Py_ssize_t:
    while at < len(text) and _is_whitespace(text[at]):
        at += 1
    return at


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_whitespace(byte: cython.int) -> cython.bint:
    """Return whether `bytes.split` would split at this byte."""
    return byte == ord(" ") or ord("\t") <= byte <= ord("\r")
