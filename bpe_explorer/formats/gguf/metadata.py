"""Reads the metadata of a GGUF file: the typed keys and values that come before the model's weights.

The tokenizer is in the metadata, so the gigabytes of weights are never read.
"""

import io
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, finish
from bpe_explorer.formats.file_head import HEAD_BYTES, FileHead

_MAGIC = b"GGUF"
_TOKENS_KEY = "tokenizer.ggml.tokens"
_VERSIONS = (2, 3)
_BIG_ENDIAN_VERSIONS = (0x02000000, 0x03000000)  # those versions, with their bytes in the other order
_MOST_METADATA_BYTES = 256 * 1024 * 1024
_MOST_KEYS = 100_000
_MOST_STRINGS = 8_000_000
_SHORTEST_STRING = 8  # the bytes that give its length
_STRINGS_BETWEEN_PAUSES = 5000

# A number before each value says what type it has. The types of numbers are given here as numpy names them.
_STRING_TYPE = 8
_ARRAY_TYPE = 9
_NUMBER_TYPES = {
    0: "uint8",
    1: "int8",
    2: "uint16",
    3: "int16",
    4: "uint32",
    5: "int32",
    6: "float32",
    7: "bool",
    10: "uint64",
    11: "int64",
    12: "float64",
}


def is_gguf(head: FileHead) -> bool:
    # A text may start with the same four letters, but it has no zero byte where the version is.
    version = head.data[len(_MAGIC) : len(_MAGIC) + 4]
    return head.data.startswith(_MAGIC) and b"\0" in version


def metadata_length(stream: BinaryIO) -> Job[int]:
    """Return the offset at which the metadata ends."""
    yield from read_metadata(stream)
    return stream.tell()


def holds_tokenizer(path: Path) -> bool:
    """Return whether a GGUF file has a tokenizer. A projector, an adapter or a later shard has none.

    Only the few keys before the tokenizer are read. A file that cannot be read has none either.
    """
    try:
        with path.open("rb") as stream:
            if not is_gguf(FileHead(stream.read(HEAD_BYTES))):
                return False
            return _TOKENS_KEY in finish(read_metadata(stream, stop_at=_TOKENS_KEY))
    except (OSError, UserError):
        return False


def read_metadata(stream: BinaryIO, stop_at: str | None = None) -> Job[dict[str, Any]]:
    """Return the value of each key. A string is bytes, and an array is a list of bytes or a numpy array.

    Reading ends at the key `stop_at`, which is given the value None.
    """
    reader = _Reader(stream)
    reader.take(len(_MAGIC))
    version = reader.uint32()
    if version not in _VERSIONS:
        problem = "is big-endian" if version in _BIG_ENDIAN_VERSIONS else f"is GGUF version {version}"
        raise UserError(f"it {problem}, and only little-endian versions 2 and 3 are read")
    reader.uint64()  # the number of tensors
    key_count = reader.uint64()
    if key_count > _MOST_KEYS:
        raise UserError(f"it claims {key_count:,} keys")

    values: dict[str, Any] = {}
    for _ in range(key_count):
        key = reader.string().decode(errors="replace")
        if key == stop_at:
            return values | {key: None}
        value_type = reader.uint32()
        if value_type == _ARRAY_TYPE:
            values[key] = yield from _read_array(reader, key)
        elif value_type == _STRING_TYPE:
            values[key] = reader.string()
        else:
            values[key] = reader.numbers(value_type, count=1).item()
    return values


def _read_array(reader: "_Reader", key: str) -> Job[list[bytes] | NDArray[Any]]:
    item_type = reader.uint32()
    length = reader.uint64()
    if item_type != _STRING_TYPE:
        return reader.numbers(item_type, length)
    if length > min(_MOST_STRINGS, reader.bytes_left // _SHORTEST_STRING):
        raise UserError(f"it is cut short or damaged: it claims {length:,} strings for {key[:60]!r}")
    strings = []
    for index in range(length):
        strings.append(reader.string())
        if index % _STRINGS_BETWEEN_PAUSES == 0:
            yield None
    return strings


class _Reader:
    """Reads little-endian values from the start of a file on, and checks each length before trusting it."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._file_size = stream.seek(0, io.SEEK_END)
        self.bytes_left = min(self._file_size, _MOST_METADATA_BYTES)
        stream.seek(0)

    def take(self, length: int) -> bytes:
        if length > self.bytes_left:
            is_small_file = self._file_size <= _MOST_METADATA_BYTES
            why = "past its end" if is_small_file else "more than any metadata needs"
            raise UserError(
                f"it is cut short or damaged: byte {self._stream.tell():,} "
                f"claims a length of {length:,}, {why}"
            )
        self.bytes_left -= length
        return self._stream.read(length)

    def uint32(self) -> int:
        return int.from_bytes(self.take(4), "little")

    def uint64(self) -> int:
        return int.from_bytes(self.take(8), "little")

    def string(self) -> bytes:
        length = self.uint64()
        return self.take(length)

    def numbers(self, number_type: int, count: int) -> NDArray[Any]:
        if number_type not in _NUMBER_TYPES:
            raise UserError(f"it is damaged: a value has the unknown type {number_type}")
        dtype = np.dtype(_NUMBER_TYPES[number_type]).newbyteorder("little")
        return np.frombuffer(self.take(count * dtype.itemsize), dtype)
