"""Tells which character encoding a file is in, by one call to chardet.

Corpora and tokenizer files both come through here. The standard library does the decoding.
"""

from dataclasses import dataclass

from bpe_explorer.core.base import utf8

# Windows-1252 has the letters of these two, and also the curly quotes and dashes that may come
# later in a file than chardet looks.
_NEVER_GUESSED = ("iso8859-1", "iso8859-15")


@dataclass(frozen=True)
class Detection:
    """What chardet says of a file."""

    encoding: str | None  # the name of a Python codec, or None if the file is not text
    confidence: float  # from 0 to 1
    mime_type: str | None  # such as "application/pdf"


def detect_encoding(data: bytes, most_bytes: int) -> Detection:
    """Judge a file by the first `most_bytes` of `data`. ASCII is reported as UTF-8, of which it is a part.

    If `data` is only the start of a file, it must be longer than `most_bytes`. That is how chardet
    knows that the file goes on, and it lets the cut be moved to the start of a character.
    """
    # The import takes 20 ms, and a launch reads only text that is known to be UTF-8.
    import chardet

    # chardet takes ASCII that ends in half a UTF-8 character for Windows-1252.
    cut = utf8.character_start(data, most_bytes)
    found = chardet.detect(
        data,
        max_bytes=max(1, cut),
        exclude_encodings=_NEVER_GUESSED,
        prefer_superset=False,  # or ASCII would be reported as Windows-1252
        compat_names=False,  # gives the names of Python's codecs
    )
    encoding = found["encoding"]
    if encoding == "ascii":
        encoding = "utf-8"
    return Detection(encoding, found["confidence"], found["mime_type"])
