"""Unpacks a tokenizer's file that was published with gzip, as CLIP's is."""

import gzip
import io
import zlib

from bpe_explorer.core.base.errors import UserError

_MAGIC = b"\x1f\x8b"
_BLOCK_BYTES = 1 << 20
_GZIP_HEADER = 16 + zlib.MAX_WBITS  # tells zlib to expect one


def is_gzip(data: bytes) -> bool:
    return data.startswith(_MAGIC)


def unpacked_start(start: bytes, most_bytes: int) -> bytes:
    """Return what the start of a gzip file unpacks to. If it is damaged, return it as it is."""
    try:
        return zlib.decompressobj(_GZIP_HEADER).decompress(start, most_bytes)
    except zlib.error:
        return start


def unpacked(data: bytes, most_bytes: int) -> bytes:
    """Return the content of a whole gzip file, or its first `most_bytes`."""
    content = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            while block := stream.read(min(_BLOCK_BYTES, most_bytes - content.tell())):
                content.write(block)
    except (OSError, EOFError, zlib.error):
        raise UserError("its gzip data is cut short or damaged. Download it again") from None
    return content.getvalue()
