"""Decodes a text file as it streams by, and hands it on as chunks of UTF-8.

A stray byte is one that is not valid in the file's encoding. Such bytes are kept as they are, and
are counted for a note, so that a wrong encoding does not pass in silence.
"""

import codecs
from collections.abc import Iterator
from itertools import chain

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.corpus.corpus import NotText
from bpe_explorer.corpus.encodings import FileEncoding
from bpe_explorer.corpus.lines import count_line_feeds, with_line_feeds
from bpe_explorer.corpus.unpacking import Stream

_MOST_NULS_WITHOUT_A_NOTE = 20
_LONGEST_MARK = len(codecs.BOM_UTF32)
_HOW_TO_CHOOSE = "choose its encoding in Sources, or with --encoding."


class TextReader:
    """Reads one file. Its notes are complete once its chunks have been used up."""

    def __init__(self, stream: Stream, encoding: FileEncoding, keeps_line_ends: bool) -> None:
        if _is_empty(stream.head, encoding.codec):
            raise NotText(stream.name, "empty")
        self.encoding = encoding
        self.has_changed_line_ends = False
        self._stream = stream
        self._keeps_line_ends = keeps_line_ends
        self._is_all_ascii = True
        self._nul_bytes = 0
        self._lines_read = 0
        self._stray_bytes = 0
        self._first_stray_line = 0

    @property
    def is_guess(self) -> bool:
        """Say whether the text so far rests on a guess. A guess that gave only ASCII has changed nothing."""
        return self.encoding.guess_confidence is not None and not self._is_all_ascii

    @property
    def notes(self) -> list[str]:
        """Return what the user should be told. Each note is a sentence that lacks the file's name."""
        notes = []
        if self.is_guess:
            notes.append(self._note_on_guess())
        if self.encoding.overruled_choice:
            notes.append(f"is valid UTF-8, so it was not read as {self.encoding.overruled_choice}.")
        if self._nul_bytes > _MOST_NULS_WITHOUT_A_NOTE:
            notes.append(f"has {self._nul_bytes:,} NUL bytes. A part of it may be UTF-16.")
        if self._stray_bytes:
            notes.append(self._note_on_stray_bytes())
        return notes

    def chunks(self) -> Iterator[bytes]:
        """Yield the text as UTF-8, in chunks that end between characters."""
        last_ended_in_return = False
        for chunk in self._decoded_chunks():
            self._lines_read += count_line_feeds(chunk)
            self._is_all_ascii = self._is_all_ascii and chunk.isascii()
            if b"\0" in chunk:  # searching is much faster than counting
                self._nul_bytes += chunk.count(b"\0")
            if chunk and not self._keeps_line_ends:
                self.has_changed_line_ends = self.has_changed_line_ends or b"\r" in chunk
                if last_ended_in_return:
                    # A CRLF may lie across two chunks, and its CR has become a line feed already.
                    chunk = chunk.removeprefix(b"\n")
                last_ended_in_return = chunk.endswith(b"\r")
                chunk = with_line_feeds(chunk)
            yield chunk

    def _decoded_chunks(self) -> Iterator[bytes]:
        """Yield the file as UTF-8, with its line ends as they are."""
        raw_chunks = self._stream.chunks()
        codec = codecs.lookup(self.encoding.codec).name
        if codec in ("utf-8", "utf-8-sig"):
            # With its byte-order mark off, any UTF-8 can take the short way below.
            codec = "utf-8"
            raw_chunks = chain([next(raw_chunks).removeprefix(codecs.BOM_UTF8)], raw_chunks)
        try:
            decoder = codecs.getincrementaldecoder(codec)("surrogateescape")
            for raw in raw_chunks:
                valid = _valid_utf8(decoder, raw) if codec == "utf-8" else None
                if valid is None:
                    yield self._encode_counting_strays(decoder.decode(raw))
                else:
                    yield valid
            yield self._encode_counting_strays(decoder.decode(b"", final=True))
        except UnicodeError as error:
            reason = error.reason if isinstance(error, UnicodeDecodeError) else str(error)
            message = f"{self._stream.name} is not valid {self.encoding.name}: {reason}."
            if self.encoding.guess_confidence is not None:
                message += f" That was a guess, so {_HOW_TO_CHOOSE}"
            raise UserError(message) from None

    def _encode_counting_strays(self, text: str) -> bytes:
        """Return the text as UTF-8. The decoder has left each stray byte in it as a lone surrogate."""
        try:
            return text.encode()
        except UnicodeEncodeError as error:
            if not self._stray_bytes:
                self._first_stray_line = self._lines_read + text.count("\n", 0, error.start) + 1
        with_strays = utf8.to_bytes(text)
        without_strays = text.encode(errors="ignore")
        self._stray_bytes += len(with_strays) - len(without_strays)
        return with_strays

    def _note_on_guess(self) -> str:
        # Files share a note only if its words are the same, so the figure goes in steps of ten.
        confidence = self.encoding.guess_confidence or 0.0
        whole_tenths = int(confidence * 10)
        how_sure = "at least 90%" if whole_tenths >= 9 else f"less than {(whole_tenths + 1) * 10}%"
        return (
            f"was read as {self.encoding.name}, which is a guess, and {how_sure} sure. "
            f"If that is wrong, {_HOW_TO_CHOOSE}"
        )

    def _note_on_stray_bytes(self) -> str:
        name = self.encoding.name
        line = f"line {self._first_stray_line:,}"
        if self._stray_bytes == 1:
            note = f"has one byte that is not {name}, on {line}."
        else:
            note = f"has {self._stray_bytes:,} bytes that are not {name}, the first on {line}."
        if self.encoding.is_chosen or self.is_guess:
            return note  # the user knows of the option, or the note on the guess names it
        return f"{note} If the file is not {name}, {_HOW_TO_CHOOSE}"


def _is_empty(head: bytes, codec: str) -> bool:
    """Say whether the file holds nothing, or nothing but a byte-order mark."""
    return len(head) <= _LONGEST_MARK and head.decode(codec, "replace") in ("", "\ufeff")


def _valid_utf8(decoder: codecs.IncrementalDecoder, chunk: bytes) -> bytes | None:
    """Return what decoding the chunk and encoding it again would give, for less work.

    The bytes of an unfinished last character wait in the decoder for the next chunk. If the chunk has
    stray bytes, return None and leave the decoder as it was.
    """
    unfinished, flags = decoder.getstate()
    data = unfinished + chunk
    if data.isascii():
        return data
    try:
        _, finished_size = codecs.utf_8_decode(data)
    except UnicodeDecodeError:
        return None
    decoder.setstate((data[finished_size:], flags))
    return data[:finished_size]
