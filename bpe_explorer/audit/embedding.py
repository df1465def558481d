"""Finds a model's token embedding in its safetensors files, and reads its rows and nothing else.

Such a file has 8 bytes that give the length of a JSON header, then that header, and then the tensors' bytes.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.corpus.corpus import open_file

Rows = NDArray[np.float32]

_LENGTH_BYTES = 8
_LONGEST_HEADER = 20_000_000
_NUMBERS_PER_BLOCK = 1 << 20
_GIT_POINTER = b"version "
_STORED_AS = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}  # numpy has no BF16
_EMBEDDING_NAME = regex.compile(
    r"(?:.*\.)?(?:wte|shared|embed_tokens|embed_in|(?:word|tok|token)_embeddings?|embeddings?)\.weight"
)


@dataclass(frozen=True)
class Embedding:
    """Where the embedding is. It has one row for each id."""

    path: Path
    start: int  # the offset of its first byte in the file
    number_type: str
    row_count: int
    width: int

    def blocks(self) -> Iterator[tuple[int, Rows]]:
        """Yield a few rows at a time, each block with the id of its first row."""
        rows_per_block = max(1, _NUMBERS_PER_BLOCK // self.width)
        for first in range(0, self.row_count, rows_per_block):
            yield first, self.rows(first, min(rows_per_block, self.row_count - first))

    def rows(self, first: int, count: int) -> Rows:
        stored_as = np.dtype(_STORED_AS[self.number_type])
        row_bytes = self.width * stored_as.itemsize
        with open_file(self.path) as stream:
            stream.seek(self.start + first * row_bytes)
            data = stream.read(count * row_bytes)
        if len(data) < count * row_bytes:
            raise _damaged(self.path, "it is cut short")
        numbers = np.frombuffer(data, stored_as)
        if self.number_type == "BF16":  # It is the upper half of a float32.
            numbers = (numbers.astype(np.uint32) << 16).view(np.float32)
        if not np.isfinite(numbers).all():
            raise _damaged(self.path, "its embedding holds NaN or infinity")
        return numbers.astype(np.float32).reshape(count, self.width)


def find_embedding(folder: Path) -> Embedding | None:
    """Return the embedding, or None if the folder has no safetensors file. Unusable weights are an error."""
    paths = sorted(folder.glob("*.safetensors"))
    if not paths:
        return None
    errors = []
    for path in paths:
        try:
            if embedding := _embedding_in(path):
                return embedding
        except UserError as error:  # Another of the files may hold the embedding.
            errors.append(error)
    if errors:
        raise errors[0]
    raise UserError("No tensor in the safetensors files has a name that is usual for a token embedding.")


def _embedding_in(path: Path) -> Embedding | None:
    if not path.is_file():
        raise _damaged(path, "it is not a file, or is a link that leads nowhere")
    with open_file(path) as stream:
        head = stream.read(_LENGTH_BYTES)
        if head == _GIT_POINTER:
            raise UserError(f"{path.name!r} is only a Git LFS pointer. Fetch the weights with git lfs pull.")
        header_length = int.from_bytes(head, "little")
        if header_length > _LONGEST_HEADER:
            raise _damaged(path, "it does not start as a safetensors file does")
        try:
            header = json.loads(stream.read(header_length))
        except (ValueError, RecursionError):
            header = None
    if not isinstance(header, dict):
        raise _damaged(path, "its header is not a JSON object")
    # A model that also sees or hears has such tensors deeper inside, under longer names.
    names = sorted(filter(_EMBEDDING_NAME.fullmatch, header), key=len)
    if not names:
        return None
    return _described_by(header[names[0]], path, data_start=_LENGTH_BYTES + header_length)


def _described_by(entry: Any, path: Path, data_start: int) -> Embedding:
    match entry:
        case {"dtype": str(kind), "shape": [int(rows), int(width)], "data_offsets": [int(start), int(end)]}:
            if kind not in _STORED_AS:
                raise UserError(
                    f"The embedding in {path.name!r} has numbers of the type {kind[:20]!r}. "
                    f"Use weights in one of {', '.join(_STORED_AS)}."
                )
            size = rows * width * np.dtype(_STORED_AS[kind]).itemsize
            if min(rows, width) < 1 or start < 0 or end - start != size:
                raise _damaged(path, "its embedding's shape does not fit its size")
            if data_start + end > path.stat().st_size:
                raise _damaged(path, "it is cut short")
            return Embedding(path, data_start + start, kind, rows, width)
    raise _damaged(path, "its header does not describe the embedding as a table")


def _damaged(path: Path, cause: str) -> UserError:
    return UserError(f"{path.name!r} is damaged: {cause}. Download it again.")
