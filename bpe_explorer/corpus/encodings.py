"""Settles which encoding a corpus file is read in, from what the detector says and what the user chose."""

import codecs
from dataclasses import dataclass
from typing import NamedTuple

from bpe_explorer.core.base.charset import Detection, detect_encoding
from bpe_explorer.corpus.corpus import NotText
from bpe_explorer.corpus.unpacking import Stream

# This is a little less than a stream's head, so the detector can see whether the file goes on.
_JUDGED_BYTES = 64_000
# Python's codecs for a file that begins with a byte-order mark. They take the mark off.
_MARKED_CODECS = ("utf-8-sig", "utf-16", "utf-32")
_UNKNOWN_BINARY = "application/octet-stream"
# What to call a binary file, by the detector's name for its type.
_BINARY_NAMES = {
    "application/pdf": "a PDF, not plain text. Save its text first",
    "image/png": "a PNG image, not plain text",
    "image/jpeg": "a JPEG image, not plain text",
    "application/x-7z-compressed": "a 7z archive, not plain text",
    "application/vnd.rar": "a RAR archive, not plain text",
    "application/vnd.apache.arrow.file": "an Arrow file, not plain text",
    "application/x-sqlite3": "an SQLite database, not plain text",
    _UNKNOWN_BINARY: "a binary file, not text: it is full of control bytes",
}


class CodePage(NamedTuple):
    """What people call an encoding, and the languages that it is used for."""

    name: str
    languages: str


# The encodings older than Unicode that the Sources dialog offers, by the names of Python's codecs.
CODE_PAGES = {
    "cp1252": CodePage("Windows-1252", "Western European"),
    "cp1250": CodePage("Windows-1250", "Central European"),
    "iso8859_2": CodePage("ISO-8859-2", "Central European"),
    "cp1251": CodePage("Windows-1251", "Cyrillic"),
    "koi8_r": CodePage("KOI8-R", "Russian"),
    "cp866": CodePage("CP866", "Russian DOS"),
    "cp1253": CodePage("Windows-1253", "Greek"),
    "cp1254": CodePage("Windows-1254", "Turkish"),
    "cp1255": CodePage("Windows-1255", "Hebrew"),
    "cp1256": CodePage("Windows-1256", "Arabic"),
    "cp1257": CodePage("Windows-1257", "Baltic"),
    "cp874": CodePage("CP874", "Thai"),
    "cp932": CodePage("CP932", "Japanese Shift JIS"),
    "euc_jp": CodePage("EUC-JP", "Japanese"),
    "iso2022_jp": CodePage("ISO-2022-JP", "Japanese mail"),
    "gb18030": CodePage("GB18030", "Simplified Chinese"),
    "big5": CodePage("Big5", "Traditional Chinese"),
    "cp949": CodePage("CP949", "Korean"),
    "mac_roman": CodePage("MacRoman", "Western Mac"),
    "cp850": CodePage("CP850", "Western DOS"),
}


@dataclass(frozen=True)
class FileEncoding:
    """The encoding that a file is read in, and how that was settled."""

    codec: str
    is_chosen: bool = False  # it was given, and not detected
    guess_confidence: float | None = None  # from 0 to 1, or None if the encoding is no guess
    overruled_choice: str | None = None  # what the user chose, if the file proved to be UTF-8 instead

    @property
    def name(self) -> str:
        """Return the name that people know it by, such as "Windows-1252" for cp1252."""
        code_page = CODE_PAGES.get(self.codec.replace("-", "_"))
        if code_page:
            return code_page.name
        return self.codec.upper().removesuffix("-SIG")


# Text that was pasted or bundled needs no detecting.
KNOWN_UTF8 = FileEncoding("utf-8", is_chosen=True)


def encoding_of(stream: Stream, chosen: str | None) -> FileEncoding:
    """Return the encoding to read the file in, or raise `NotText` if it is binary.

    One choice covers all the files of a folder, and may be meant for only some of them. So a
    byte-order mark outranks the choice, and UTF-8 outranks a chosen code page.
    """
    found = detect_encoding(stream.head, _JUDGED_BYTES)
    if found.encoding is None:
        return _chosen_for_binary(stream, found, chosen)
    if found.encoding in _MARKED_CODECS:
        return FileEncoding(found.encoding)
    if chosen is None:
        if found.encoding == "utf-8" or _is_just_ascii(stream.head[:_JUDGED_BYTES], found.encoding):
            return FileEncoding("utf-8")
        return FileEncoding(found.encoding, guess_confidence=found.confidence)

    chosen_codec = codecs.lookup(chosen).name
    if found.encoding in (f"{chosen_codec}-le", f"{chosen_codec}-be"):
        # A choice of "utf-16" or "utf-32" leaves the order of the bytes open.
        return FileEncoding(found.encoding, is_chosen=True)
    # A head of ASCII fits any code page, so it is no reason to overrule one.
    proves_utf8 = found.encoding == "utf-8" and not stream.head[:_JUDGED_BYTES].isascii()
    if proves_utf8 and not chosen_codec.startswith("utf"):
        return FileEncoding("utf-8", overruled_choice=chosen)
    return FileEncoding(chosen, is_chosen=True)


def _is_just_ascii(head: bytes, guess: str) -> bool:
    """Say whether the guess finds only ASCII here. Then a control character, such as ESC, led to it."""
    if not head.isascii() or guess.startswith(("utf-16", "utf-32")):
        return False
    if guess.startswith("iso2022_jp") and b"\x1b(" not in head:  # Real Japanese mail shifts back to ASCII.
        return True
    return head.decode(guess, "ignore").isascii()


def _chosen_for_binary(stream: Stream, found: Detection, chosen: str | None) -> FileEncoding:
    """Raise `NotText` for a file that the detector calls binary, unless the user's choice says it is text.

    A file of no known type may be text after all, such as a log full of colour codes. Inside a folder
    or an archive it is more likely a true binary, and only a choice such as "utf-16-le" is believed.
    """
    what = _BINARY_NAMES.get(found.mime_type or "", f"a binary file ({found.mime_type}), not text")
    if found.mime_type != _UNKNOWN_BINARY:
        raise NotText(stream.name, what)
    if chosen is None:
        if stream.stands_alone:
            what += ". If it is text, choose its encoding in Sources, or with --encoding"
        raise NotText(stream.name, what)

    codec = codecs.lookup(chosen).name
    if not stream.stands_alone and not codec.endswith(("-le", "-be")):
        raise NotText(stream.name, what)
    if codec in ("utf-16", "utf-32"):
        codec += "-le"  # the order that Windows writes
    return FileEncoding(codec, is_chosen=True)
