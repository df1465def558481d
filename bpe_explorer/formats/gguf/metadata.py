"""The typed keys and values that come before a GGUF file's weights."""

from typing import Any, BinaryIO

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job

MAGIC = b"GGUF"
MAX_METADATA_BYTES = 256 << 20
_MOST_KEYS = 100_000
_MOST_STRINGS = 8_000_000
_STRING, _ARRAY = 8, 9
_NUMBERS = {
    0: "u1",
    1: "i1",
    2: "u2",
    3: "i2",
    4: "u4",
    5: "i4",
    6: "f4",
    7: "?",
    10: "u8",
    11: "i8",
    12: "f8",
}


def read_metadata(stream: BinaryIO) -> Job[dict[str, Any]]:
    """Leaves the stream just after it. A string is bytes, and an array is a list of them or of numpy."""
    reader = _Reader(stream)
    reader.take(len(MAGIC))
    if (version := reader.number(4)) not in (2, 3):
        problem = "is big-endian" if version in (2 << 24, 3 << 24) else f"is GGUF version {version}"
        raise UserError(f"it {problem}, and only little-endian versions 2 and 3 are read")
    reader.number(8)  # tensors
    if (count := reader.number(8)) > _MOST_KEYS:
        raise UserError(f"it claims {count:,} keys")
    values: dict[str, Any] = {}
    for _ in range(count):
        key, kind = reader.string().decode(errors="replace"), reader.number(4)
        if kind != _ARRAY:
            values[key] = reader.string() if kind == _STRING else reader.numbers(kind, 1)[0].item()
            continue
        kind, length = reader.number(4), reader.number(8)
        if kind != _STRING:
            values[key] = reader.numbers(kind, length)
            continue
        if length > min(_MOST_STRINGS, reader.left // 8):
            raise UserError(f"it is cut short or damaged: it claims {length:,} strings for {key[:60]}")
        values[key] = []
        for done in range(0, length, 5000):
            values[key] += [reader.string() for _ in range(min(5000, length - done))]
            yield None
    return values


class _Reader:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._size = stream.seek(0, 2)
        self.left = min(self._size, MAX_METADATA_BYTES)
        stream.seek(0)

    def take(self, length: int) -> bytes:
        if length > self.left:
            raise UserError(
                f"it is cut short or damaged: byte {self._stream.tell():,} claims a length of {length:,}, "
                + ("past its end" if self._size <= MAX_METADATA_BYTES else "more than any metadata needs")
            )
        self.left -= length
        return self._stream.read(length)

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def string(self) -> bytes:
        return self.take(self.number(8))

    def numbers(self, kind: int, count: int) -> Any:
        if kind not in _NUMBERS:
            raise UserError(f"it is damaged: a value has the unknown type {kind}")
        dtype = np.dtype("<" + _NUMBERS[kind])
        return np.frombuffer(self.take(count * dtype.itemsize), dtype)
