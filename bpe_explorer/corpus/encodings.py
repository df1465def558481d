"""Tells what encoding a file is in, or that it is not text."""

import codecs
from contextlib import suppress

import regex

from bpe_explorer.corpus.unpacking import NotText

# The encodings that people have, each with its usual name and its languages. A guess is among these.
LEGACY = {
    "cp1252": ("Windows-1252", "Western European"),
    "cp1250": ("Windows-1250", "Central European"),
    "iso8859_2": ("ISO-8859-2", "Central European"),
    "cp1251": ("Windows-1251", "Cyrillic"),
    "koi8_r": ("KOI8-R", "Russian"),
    "cp866": ("CP866", "Russian DOS"),
    "cp1253": ("Windows-1253", "Greek"),
    "cp1254": ("Windows-1254", "Turkish"),
    "cp1255": ("Windows-1255", "Hebrew"),
    "cp1256": ("Windows-1256", "Arabic"),
    "cp1257": ("Windows-1257", "Baltic"),
    "cp874": ("CP874", "Thai"),
    "cp932": ("CP932", "Japanese Shift JIS"),
    "euc_jp": ("EUC-JP", "Japanese"),
    "iso2022_jp": ("ISO-2022-JP", "Japanese mail"),
    "gb18030": ("GB18030", "Simplified Chinese"),
    "big5": ("Big5", "Traditional Chinese"),
    "cp949": ("CP949", "Korean"),
    "mac_roman": ("MacRoman", "Western Mac"),
    "cp850": ("CP850", "Western DOS"),
}
JAPANESE_ESCAPE = b"\x1b$B"  # ISO-2022-JP has no byte beyond ASCII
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
    b"{\\rtf": "an RTF document",
    b"\xd0\xcf\x11\xe0": "a Word or Excel file",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a RAR archive",
    b"ARROW1": "an Arrow file",
    b"SQLite format 3\0": "an SQLite database",
    b"version https://git-lfs": "a Git LFS pointer",
}
_DOCUMENTS = list(_SIGNATURES)[:3]
_CONTROLS = bytes(set(range(32)) - set(b"\b\t\n\v\f\r\x1b"))
_AROUND_HIGH_BYTES = regex.compile(rb"[^\n\x80-\xff]{0,60}+[\x80-\xff][^\n]{0,2000}+")
# With a few accents and little else to go on, charset-normalizer takes these for other code pages.
_WESTERN = [
    (letters + letters.upper() + "‘’‚“”„«»‹›–—…•·©®™°§€£×\xa0\xad").encode("cp1252")
    for letters in ("äöüßé", "àâæçéèêëîïôœùûü", "áéíóúñü¿¡", "áàâãçéêíóôõú")
]
_WIDE_ASCII, _MIXED_BYTES = regex.compile(rb"(?:[ -~]\0){20}"), 60
_GUESSED_BYTES = 20_000
# So few bytes that are not UTF-8, in so much text, are damage and not an encoding.
_FEW, _BYTES_FOR_EACH = 20, 5000


def marked_encoding(head: bytes) -> tuple[str, bytes] | None:
    """And its byte-order mark."""
    return next(((name, mark) for mark, name in _BYTE_ORDER_MARKS.items() if head.startswith(mark)), None)


def refuse_if_known_binary(head: bytes, name: str) -> None:
    for signature, kind in _SIGNATURES.items():
        if head.startswith(signature):
            raise NotText(
                name, f"{kind}, not plain text" + ". Save its text first" * (signature in _DOCUMENTS)
            )


def wide_encoding(head: bytes, name: str) -> str | None:
    """Without a mark, UTF-16 and UTF-32 show by the zeros in their spaces and line ends."""
    if _looks_like_text(head):
        return None
    before_zeros = head.partition(b"\0")[0]
    if len(before_zeros) > _MIXED_BYTES and is_utf8(before_zeros, 0) and _WIDE_ASCII.search(head):
        raise NotText(
            name, "a mix of UTF-8 and UTF-16, as PowerShell's >> makes. Save its parts in one encoding"
        )
    even, odd = head[::2].count(0), head[1::2].count(0)
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-be" if even > odd else "utf-16-le"):
        with suppress(UnicodeDecodeError):
            text = codecs.getincrementaldecoder(encoding)().decode(head)
            is_lopsided = "32" in encoding or max(even, odd) > 4 * min(even, odd)
            if is_lopsided and _looks_like_text(text.encode()) and (" " in text or "\n" in text):
                return encoding
    raise NotText(name, "a binary file, not text: it is full of control bytes")


def is_surely_utf8(head: bytes) -> bool:
    """Text in another encoding is hardly ever valid UTF-8 for more than a character or two."""
    with suppress(UnicodeDecodeError):
        text = codecs.getincrementaldecoder("utf-8")().decode(head)
        return len(text) - len(text.encode("ascii", "ignore")) > 4
    return False


def is_utf8(data: bytes, size: int) -> bool:
    """`data` is where a file's bytes beyond ASCII begin, and ends `size` bytes into it."""
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(data, final=size < _BYTES_FOR_EACH)
    good = text.encode(errors="ignore").decode()
    strays, characters = len(text) - len(good), len(good) - len(good.encode("ascii", "ignore"))
    return strays <= max(characters, min(_FEW, size // _BYTES_FOR_EACH))


def guess_legacy(data: bytes) -> str:
    from charset_normalizer import from_bytes

    lines, size = [], 0
    for line in _AROUND_HIGH_BYTES.finditer(data):
        lines.append(line[0])
        if (size := size + len(line[0])) > _GUESSED_BYTES:
            break
    # The last line may end inside a character.
    sample = b"\n".join(lines[: -1 if len(lines) > 20 else None])
    is_sparse = 3 * len(high := sample.translate(None, bytes(range(128)))) < len(sample)
    if is_sparse and any(not high.translate(None, alphabet) for alphabet in _WESTERN):
        return "cp1252"
    matches = from_bytes(sample, cp_isolation=list(LEGACY), preemptive_behaviour=False, steps=10)
    best = matches.best()
    western = next((match for match in matches if "cp1252" in match.could_be_from_charset), None)
    # Latin code pages read most text nearly alike, and this one is by far the commonest.
    if not best or (western and western.chaos <= best.chaos and western.coherence >= best.coherence - 0.05):
        return "cp1252"
    return next(name for name in LEGACY if name in best.could_be_from_charset)


def _looks_like_text(data: bytes) -> bool:
    return len(data) - len(data.translate(None, _CONTROLS)) <= max(1, len(data) // 50)
