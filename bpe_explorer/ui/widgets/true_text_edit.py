"""A text editor that gives back exactly the text it was given.

Qt changes or hides some characters. Each of those stands in the document as one visible glyph, whose
format carries the real code point; so positions agree, and undo restores the truth with the glyph.
"""

import regex
from PySide6.QtCore import QMimeData, QTimer, Signal
from PySide6.QtGui import (
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
    QTextOption,
)
from PySide6.QtWidgets import QPlainTextEdit

from bpe_explorer.core.base import utf8
from bpe_explorer.ui.error_guard import guarded, guarded_returning

MAX_CHARACTERS = 2_000_000
_LONGEST_WORD = 10_000  # that is wrapped as a word, which takes Qt a time that is quadratic in its length

_REAL_CODE_POINT = QTextFormat.Property.UserProperty.value
_STAND_INS = {
    **{chr(code): chr(0x2400 + code) for code in range(32) if chr(code) not in "\t\n"},
    **dict.fromkeys(map(chr, [*range(0x80, 0xA0), 0xFDD0, 0xFDD1, 0xFFFC, 0xFFFE, 0xFFFF]), "▯"),
    **dict.fromkeys(map(chr, range(0xDC80, 0xDD00)), "\ufffd"),
    **dict.fromkeys("\u200b\u2060\ufeff", "¦"),
    **{"\x7f": "␡", "\xad": "¬", "\u2028": "↲", "\u2029": "¶"},
}
_HIDDEN = regex.compile(f"([{regex.escape(''.join(_STAND_INS))}])")
_GLYPHS = regex.compile(f"[{''.join(set(_STAND_INS.values()))}]")


def utf16_length(text: str) -> int:
    return len(_units_of(text)) // 2


class _Copied(QMimeData):
    pass


def release_clipboard() -> None:
    """Call before Python ends: Qt would delete data made in Python only afterwards, and crash."""
    clipboard = QGuiApplication.clipboard()
    for mode in (clipboard.Mode.Clipboard, *[clipboard.Mode.Selection] * clipboard.supportsSelection()):
        if isinstance(clipboard.mimeData(mode), _Copied):
            clipboard.setText(clipboard.text(mode), mode)


class TrueTextEdit(QPlainTextEdit):
    true_text_changed = Signal()
    refused = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._units = b""  # the true text in UTF-16, which is what Qt's positions count
        self._landmark = 0, 0  # the last position asked for, and its offset; the next is usually near
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.document().contentsChange.connect(self._follow_edit)

    def true_text(self, start: int = 0, end: int | None = None) -> str:
        return self._units[2 * start : None if end is None else 2 * end].decode("utf-16-le", "surrogatepass")

    def offset_of(self, position: int) -> int:
        """The byte offset of one of Qt's positions."""
        known, offset = self._landmark
        between = len(utf8.to_bytes(self.true_text(min(known, position), max(known, position))))
        self._landmark = position, offset + (between if position > known else -between)
        return self._landmark[1]

    def place_cursor(self, offset: int) -> None:
        """At the start of the character that holds this byte."""
        text = self.true_text()
        widths = utf8.byte_widths(utf8.code_points(text))
        cursor = self.textCursor()
        cursor.setPosition(utf16_length(text[: int((widths.cumsum(dtype=int) <= offset).sum())]))
        self.setTextCursor(cursor)

    def replace_all(self, text: str) -> None:
        """As an edit, so that what was there is one Undo away."""
        cursor = self.textCursor()
        cursor.select(QTextCursor.SelectionType.Document)
        self._insert(cursor, text)

    def insert(self, text: str) -> None:
        cursor = self.textCursor()
        self._insert(cursor, text)
        self.setTextCursor(cursor)
        # Later, as Qt wraps the new lines only when it comes to paint them.
        QTimer.singleShot(0, self, self.ensureCursorVisible)

    @guarded_returning(False)
    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        # A dropped file is the window's to open.
        return source.hasText() and not any(url.isLocalFile() for url in source.urls())

    @guarded
    def insertFromMimeData(self, source: QMimeData) -> None:
        self.insert(source.text())

    @guarded_returning(None)
    def createMimeDataFromSelection(self) -> QMimeData:
        cursor, data = self.textCursor(), _Copied()
        data.setText(self.true_text(cursor.selectionStart(), cursor.selectionEnd()))
        return data

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.InsertLineSeparator):
            self.insert("\n")
        elif _HIDDEN.search(event.text()) and not event.text().isascii():
            self.insert(event.text())
        else:
            super().keyPressEvent(event)

    def _insert(self, cursor: QTextCursor, text: str) -> None:
        kept = len(self._units) // 2 - (cursor.selectionEnd() - cursor.selectionStart())
        if kept + len(text) > MAX_CHARACTERS:
            self.refused.emit(
                f"The editor holds up to {MAX_CHARACTERS:,} characters. Open longer text as a corpus."
            )
            return
        cursor.beginEditBlock()
        cursor.removeSelectedText()
        for at, part in enumerate(_HIDDEN.split(utf8.without_half_characters(text))):
            format_ = QTextCharFormat()
            if at % 2:
                format_.setProperty(_REAL_CODE_POINT, ord(part))
            cursor.insertText(_STAND_INS[part] if at % 2 else part, format_)
        cursor.endEditBlock()

    def _follow_edit(self, start: int, removed: int, added: int) -> None:
        # Qt may count the document's closing paragraph mark in both figures, so they are clamped.
        if self._landmark[0] > start:
            self.offset_of(start)
        units = memoryview(self._units)
        tail = units[2 * (start + removed) :]
        end = self.document().characterCount() - 1 - len(tail) // 2
        self._units = b"".join([units[: 2 * start], _units_of(self._read(start, end)), tail])
        if max(removed, added) > _LONGEST_WORD:
            self._choose_wrapping()
        self.true_text_changed.emit()

    def _choose_wrapping(self) -> None:
        modes, longest = QTextOption.WrapMode, max(map(len, self.true_text().split()), default=0)
        self.setWordWrapMode(
            modes.WrapAnywhere if longest > _LONGEST_WORD else modes.WrapAtWordBoundaryOrAnywhere
        )

    def _read(self, start: int, end: int) -> str:
        cursor = QTextCursor(self.document())
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        shown = cursor.selectedText().replace("\u2029", "\n")
        position, scanned = start, 0

        def real(glyph: regex.Match[str]) -> str:
            nonlocal position, scanned
            position += utf16_length(shown[scanned : glyph.end()])
            scanned = glyph.end()
            cursor.setPosition(position)
            character = chr(cursor.charFormat().intProperty(_REAL_CODE_POINT))
            carried = cursor.charFormat().hasProperty(_REAL_CODE_POINT)
            return character if carried and _STAND_INS.get(character) == glyph[0] else glyph[0]

        return _GLYPHS.sub(real, shown)


def _units_of(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")
