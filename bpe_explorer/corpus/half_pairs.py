r"""Replaces the halves of characters that JSON can spell, such as "\ud83d", before the JSON is parsed.

Afterwards would be too late. In a `str`, the half "\udc80" looks just like the stray byte 0x80.
"""

from collections.abc import Callable

import regex

_NOTE = "has half of a surrogate pair, which was read as U+FFFD."
_SURROGATE_ESCAPE = regex.compile(rb"\\u[dD][89a-fA-F]")
_HALF_PAIR = regex.compile(
    rb"""
    (?: \\\\ | \\ud[89ab]..\\ud[c-f].. ) (*SKIP)(*FAIL)  # pass over an escaped backslash, or a whole pair
    | \\ud[89a-f][0-9a-f]{2}
    """,
    regex.VERBOSE | regex.IGNORECASE,
)


def without_half_pairs(json_text: bytes, note: Callable[[str], None]) -> bytes:
    """Return the JSON with U+FFFD for each lone half. `note` takes a sentence to follow the file's name."""
    if _SURROGATE_ESCAPE.search(json_text):
        json_text, replaced = _HALF_PAIR.subn("\ufffd".encode(), json_text)
        if replaced:
            note(_NOTE)
    return json_text
