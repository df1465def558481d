"""Text is bytes here. A byte that is not UTF-8 travels through `str` as a surrogate escape."""

import codecs
from collections.abc import Iterator

import numpy as np
import regex
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError

_SLICE = 1 << 18
_HALF_CHARACTERS = regex.compile("[\ud800-\udc7f\udd00-\udfff]")


def to_bytes(text: str | bytes) -> bytes:
    if not isinstance(text, str):
        return bytes(text)
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        half = ord(text[error.start])
        raise UserError(
            f"The text holds U+{half:04X}, half of a surrogate pair, which is no character."
        ) from None


def to_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def is_valid(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def character_start(data: bytes, offset: int) -> int:
    """Of the character that holds this byte."""
    earlier = range(min(offset, len(data) - 1), max(-1, offset - 4), -1)
    return next((at for at in earlier if data[at] & 0xC0 != 0x80), offset) if offset < len(data) else offset


def without_half_characters(text: str) -> str:
    """Each surrogate that stands for no stray byte becomes U+FFFD."""
    return _HALF_CHARACTERS.sub("\ufffd", text)


def code_points(text: str) -> NDArray[np.int32]:
    return np.array([text]).view(np.int32)[: len(text)]


def decode_code_points(data: NDArray[np.uint8]) -> NDArray[np.int32]:
    return np.concatenate([np.zeros(0, np.int32), *code_points_in_slices(data)])


def code_points_in_slices(data: NDArray[np.uint8]) -> Iterator[NDArray[np.int32]]:
    """Decoding holds the GIL, and one piece can be a whole corpus."""
    slices = (data[at : at + _SLICE].tobytes() for at in range(0, len(data), _SLICE))
    return map(code_points, codecs.iterdecode(slices, "utf-8", "surrogateescape"))


def is_stray_byte(codes: NDArray[np.int32]) -> NDArray[np.bool_]:
    return (codes >= 0xDC80) & (codes <= 0xDCFF)


def byte_widths(codes: NDArray[np.int32]) -> NDArray[np.uint8]:
    widths = np.ones(len(codes), np.uint8)
    for first_wider in (0x80, 0x800, 0x10000):
        widths += codes >= first_wider
    widths[is_stray_byte(codes)] = 1
    return widths
