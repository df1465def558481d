"""Reads a text file as people save it, and hands on UTF-8."""

import codecs
from collections.abc import Iterator
from itertools import chain

import numpy as np
import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.corpus import encodings
from bpe_explorer.corpus.unpacking import NotText, Stream

MAX_LINE_BYTES = 100_000_000  # in a table
_LOOK_AHEAD = 1 << 20
_ENOUGH_EVIDENCE = 20_000  # bytes beyond ASCII
_FEW_ZEROS = 20
_ASCII = bytes(range(128))


class TextReader:
    """A byte-order mark, or plain UTF-8, outranks a chosen encoding, which may be meant for other files."""

    def __init__(self, stream: Stream, encoding: str | None, keeps_line_ends: bool) -> None:
        self.name = stream.name
        self._stream = stream
        self._keeps_line_ends = keeps_line_ends
        self.has_changed_line_ends = False
        self._stray_bytes = self._first_stray_line = self._lines = self._zeros = 0
        encodings.refuse_if_known_binary(stream.head, self.name)
        self.encoding, self._mark = encodings.marked_encoding(stream.head) or (encoding, b"")
        # "utf-16" leaves the order of the bytes open, so that is still to be found out.
        if not self._mark and not (encoding and regex.search("[lb]e$", codecs.lookup(encoding).name)):
            self.encoding = encodings.wide_encoding(stream.head, self.name) or encoding
        if len(stream.head) == len(self._mark):
            raise NotText(self.name, "empty")
        self.is_guess = self.encoding is None and encodings.JAPANESE_ESCAPE in stream.head
        chosen = codecs.lookup(encoding).name if encoding and not self._mark else "utf-8"
        self._overruled = (
            encoding if not chosen.startswith("utf") and encodings.is_surely_utf8(stream.head) else None
        )
        if self.is_guess or self._overruled:
            self.encoding = "iso2022_jp" if self.is_guess else "utf-8"

    @property
    def encoding_name(self) -> str:
        encoding = self.encoding or "utf-8"
        return encodings.LEGACY[encoding][0] if encoding in encodings.LEGACY else encoding.upper()

    @property
    def notes(self) -> list[str]:
        """Each is to follow the file's name."""
        notes = [f"is not UTF-8, and was read as {self.encoding_name}, which is a guess."] * self.is_guess
        notes += [f"is valid UTF-8, so it was not read as {self._overruled}."] * bool(self._overruled)
        notes += [f"has {self._zeros:,} NUL bytes. A part of it may be UTF-16."] * (self._zeros > _FEW_ZEROS)
        if self._stray_bytes:
            many = f"{self._stray_bytes:,} bytes that are not {self.encoding_name}, the first"
            some = f"one byte that is not {self.encoding_name}," if self._stray_bytes == 1 else many
            notes.append(f"has {some} on line {self._first_stray_line:,}.")
        return notes

    def chunks(self) -> Iterator[bytes]:
        after_return = False
        for chunk in self._as_utf8():
            self._zeros += chunk.count(0) if 0 in chunk else 0
            if chunk and not self._keeps_line_ends:
                self.has_changed_line_ends = self.has_changed_line_ends or b"\r" in chunk
                chunk, after_return = chunk.removeprefix(b"\n" * after_return), chunk.endswith(b"\r")
                chunk = with_line_feeds(chunk)
            yield chunk

    def _as_utf8(self) -> Iterator[bytes]:
        raw, size = self._stream.chunks(), 0
        raw = chain([next(raw)[len(self._mark) :]], raw)
        # ASCII is the same in all that a guess can be, so the guess waits for the first byte that is not.
        while self.encoding is None and (chunk := next(raw, None)) is not None:
            size += len(chunk)
            if chunk.isascii():
                self._lines += _lines_in(chunk)
                yield chunk
            else:
                raw = chain(self._settle_encoding(chunk, raw, size), raw)
        try:
            decoder = codecs.getincrementaldecoder(self.encoding or "utf-8")("surrogateescape")
            is_utf8 = codecs.lookup(self.encoding or "utf-8").name == "utf-8"
            for chunk in raw:
                if is_utf8 and (valid := _valid_part(decoder, chunk)) is not None:
                    self._lines += _lines_in(valid)
                    yield valid
                else:
                    yield self._encoded(decoder.decode(chunk))
            yield self._encoded(decoder.decode(b"", final=True))
        except UnicodeError as error:
            reason = getattr(error, "reason", error)
            raise UserError(f"{self.name} is not valid {self.encoding_name}: {reason}.") from None

    def _settle_encoding(self, first: bytes, raw: Iterator[bytes], size: int) -> list[bytes]:
        """Gives the chunks that it read for that."""
        ahead, evidence, more = [first], len(first.translate(None, _ASCII)), 0
        while evidence < _ENOUGH_EVIDENCE and more < _LOOK_AHEAD and (chunk := next(raw, b"")):
            ahead.append(chunk)
            evidence, more = evidence + len(chunk.translate(None, _ASCII)), more + len(chunk)
        self.is_guess = not encodings.is_utf8(data := b"".join(ahead), size + more)
        self.encoding = encodings.guess_legacy(data) if self.is_guess else "utf-8"
        return ahead

    def _encoded(self, text: str) -> bytes:
        try:
            data = text.encode()
        except UnicodeEncodeError as error:
            data = utf8.to_bytes(text)
            if not self._stray_bytes:
                self._first_stray_line = self._lines + text.count("\n", 0, error.start) + 1
            self._stray_bytes += len(data) - len(text.encode(errors="ignore"))
        self._lines += 0 if self._stray_bytes else _lines_in(data)
        return data


def _valid_part(decoder: codecs.IncrementalDecoder, chunk: bytes) -> bytes | None:
    """What decoding it and encoding it again would give, for less work. None if it has stray bytes."""
    data = decoder.getstate()[0] + chunk
    try:
        size = len(data) if data.isascii() else codecs.utf_8_decode(data, "strict", False)[1]
    except UnicodeDecodeError:
        return None
    decoder.setstate((data[size:], 0))
    return data[:size]


def _lines_in(data: bytes) -> int:
    return int(
        np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    )  # several times `bytes.count`'s speed


def with_line_feeds(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def lines_of(chunks: Iterator[bytes], name: str) -> Iterator[str]:
    """With their line ends."""
    held: list[bytes] = []
    size = 0
    for chunk in chunks:
        cut = chunk.rfind(b"\n") + 1
        if cut:
            yield from map(utf8.to_text, b"".join([*held, chunk[:cut]]).splitlines(keepends=True))
            held, size = [], 0
        held.append(chunk[cut:])
        if (size := size + len(held[-1])) > MAX_LINE_BYTES:
            raise UserError(f"{name} has a line of over {MAX_LINE_BYTES // 10**6} MB, too long for a table.")
    yield from map(utf8.to_text, b"".join(held).splitlines(keepends=True))
