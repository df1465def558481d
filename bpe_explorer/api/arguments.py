"""This file checks what a user passes to the library, as Python does not enforce type hints."""

from operator import index

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError


def as_bytes(text: str | bytes) -> bytes:
    """Return a text as UTF-8, and refuse anything that is not a text."""
    # `bytes()` would take a number or a list of ids too, and quietly make nonsense of it.
    if not isinstance(text, str | bytes | bytearray | memoryview):
        raise TypeError(f"A text is a str or bytes, not {type(text).__name__}.")
    return utf8.to_bytes(text)


def whole_number(name: str, value: int) -> int:
    """Return the value of the argument `name` as an int. A numpy integer will do, but a float will not."""
    try:
        return index(value)
    except TypeError:
        raise UserError(f"{name} must be a whole number, not {value!r}.") from None
