"""Reads a text file as people save it, and hands on clean UTF-8 with LF line ends."""

import bz2
import codecs
import gzip
import lzma
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, BinaryIO

from bpe_explorer.core import utf8
from bpe_explorer.core.errors import UserError
from bpe_explorer.core.job import STRIDE

_HEAD = 1 << 16
_COMPRESSED: dict[bytes | tuple[bytes, ...], Any] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
}
# UTF-32 comes first, as its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"PK\3\4": "a zip archive (as Word files and projects are)",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"\x28\xb5\x2f\xfd": "a zstd archive",
}
_CONTROLS = bytes(set(range(32)) - set(b"\b\t\n\v\f\r\x1b"))


class TextReader:
    def __init__(self, stream: BinaryIO, name: str) -> None:
        self._stream = stream
        self.name = name
        self._stray_bytes = 0
        self._first_stray_line = 0
        self._lines = 0
        self.size = 0  # of the text handed on so far

    def chunks(self) -> Iterator[bytes]:
        try:
            yield from self._cleaned()
        except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile):
            raise UserError(f"{self.name} is a compressed file that is damaged or cut short.") from None
        except UnicodeDecodeError as error:
            raise UserError(f"{self.name} is not valid {error.encoding.upper()}: {error.reason}.") from None
        except OSError as error:
            raise UserError(f"Cannot read {self.name}: {error.strerror or error}.") from None
        if not self.size:
            raise UserError(f"{self.name} is empty.")

    @property
    def notes(self) -> list[str]:
        if not self._stray_bytes:
            return []
        many = f"{self._stray_bytes:,} bytes that are not UTF-8, the first"
        return [
            f"{self.name} has {'one byte that is not UTF-8,' if self._stray_bytes == 1 else many} "
            f"on line {self._first_stray_line:,}. If it is in another encoding, save it as UTF-8."
        ]

    def _cleaned(self) -> Iterator[bytes]:
        stream = self._decompressed()
        head = stream.read(_HEAD)
        encoding, mark = _encoding_of(head, self.name)
        decoder = codecs.getincrementaldecoder(encoding)(
            "surrogateescape" if encoding == "utf-8" else "strict"
        )
        after_return = False
        for raw in chain([head[len(mark) :]], iter(lambda: stream.read(STRIDE), b""), [b""]):
            if not (text := decoder.decode(raw, final=not raw)):
                continue
            chunk = self._encoded(text)
            if after_return:
                chunk = chunk.removeprefix(b"\n")
            after_return = chunk.endswith(b"\r")
            if b"\r" in chunk:
                chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            self.size += len(chunk)
            if not self._stray_bytes:
                self._lines += chunk.count(b"\n")
            yield chunk

    def _encoded(self, text: str) -> bytes:
        try:
            return text.encode()
        except UnicodeEncodeError as error:
            data = utf8.to_bytes(text)
            if not self._stray_bytes:
                self._first_stray_line = self._lines + text.count("\n", 0, error.start) + 1
            self._stray_bytes += len(data) - len(text.encode(errors="ignore"))
            return data

    def _decompressed(self) -> Any:
        # Peeking leaves a pipe whole; text held in memory is never compressed, and cannot peek.
        head = self._stream.peek(16) if hasattr(self._stream, "peek") else b""
        opener = next((opener for magic, opener in _COMPRESSED.items() if head.startswith(magic)), None)
        return opener(self._stream) if opener else self._stream


def _encoding_of(head: bytes, name: str) -> tuple[str, bytes]:
    """The encoding, and the byte-order mark to skip."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding, mark
    for signature, kind in _SIGNATURES.items():
        if head.startswith(signature):
            raise UserError(f"{name} is {kind}, a binary file and not plain text.")
    if _looks_like_text(head):
        return "utf-8", b""
    # Without a mark, UTF-16 shows by the zero half of its spaces and Latin letters.
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > 4 * min(even, odd):
        encoding = "utf-16-be" if even > odd else "utf-16-le"
        with suppress(UnicodeDecodeError):
            text = codecs.getincrementaldecoder(encoding)().decode(head)
            if _looks_like_text(text.encode()) and (" " in text or "\n" in text):
                return encoding, b""
    raise UserError(f"{name} is a binary file, not text: it is full of control bytes.")


def _looks_like_text(data: bytes) -> bool:
    return len(data) - len(data.translate(None, _CONTROLS)) <= max(1, len(data) // 50)
