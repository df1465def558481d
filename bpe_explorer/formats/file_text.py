"""Turns a tokenizer's text file into UTF-8, as Notepad and PowerShell may have saved it otherwise."""

from bpe_explorer.core.base.charset import detect_encoding

# Fewer than the head of a file has, so that a file and its head are judged alike.
_JUDGED_BYTES = 4096

# Only these answers are acted on. One stray byte makes the detector guess a code page, and a vocabulary that
# is read in the wrong one opens well and gives wrong ids. Left as it is, the reader refuses the stray byte.
_UNICODE_ENCODINGS = ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")


def as_utf8(data: bytes) -> bytes:
    """Return Unicode text as UTF-8 without a byte-order mark. Return any other data as it is."""
    encoding = detect_encoding(data, _JUDGED_BYTES).encoding
    if encoding is None or encoding not in _UNICODE_ENCODINGS:
        return data
    return data.decode(encoding, "replace").encode()
