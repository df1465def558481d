"""Checks on what a caller passes, which type hints do not enforce."""

from operator import index

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError


def as_bytes(text: str | bytes) -> bytes:
    # `bytes()` would take a number or a list of ids too, and quietly make nonsense of it.
    if not isinstance(text, str | bytes | bytearray | memoryview):
        raise TypeError(f"A text is a str or bytes, not {type(text).__name__}.")
    return utf8.to_bytes(text)


def whole_number(name: str, value: int) -> int:
    try:
        return index(value)
    except TypeError:
        raise UserError(f"{name} must be a whole number, not {value!r}.") from None
