"""A very long line is given to Qt as several paragraphs, with a *fold* between each and the next.

Qt lays out a whole paragraph at each key, and goes through all of it at each blink of the cursor. For a line
of 1 MB, that takes a second. A fold takes one of Qt's positions, like a line end, but is no part of the text.
"""

import regex
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QTextBlock, QTextCharFormat, QTextCursor, QTextFormat

# In a str, this stands for a fold. It is half of a character, so no text in the editor can hold it.
FOLD = "\udc00"

LONGEST_LINE_KEPT_WHOLE = 10_000  # characters
_PART_LENGTH = 2_000  # A part has about this many characters.
_REACH = 200  # A fold is moved by up to this many characters, to find a good place.

_CLUSTER = regex.compile(r"\X")  # This is what looks like one character, such as a letter with its accents.
# Whatever is typed beside a fold inherits its format, but for the object type. So that is what marks a fold.
_OBJECT_TYPE = QTextFormat.ObjectTypes.UserObject.value


def parts_between_folds(text: str) -> list[str]:
    """Cut the text wherever it needs a fold. If it has no long line, it is the only part."""
    parts = []
    part_start = 0
    line_start = 0
    for line in text.split("\n"):
        if len(line) > LONGEST_LINE_KEPT_WHOLE:
            for aim in range(_PART_LENGTH, len(line) - _PART_LENGTH // 2, _PART_LENGTH):
                fold = line_start + _good_place(line, aim)
                parts.append(text[part_start:fold])
                part_start = fold
        line_start += len(line) + 1
    parts.append(text[part_start:])
    return parts


def insert_fold(cursor: QTextCursor) -> None:
    mark = QTextCharFormat()
    mark.setObjectType(_OBJECT_TYPE)
    cursor.insertText("\n", mark)


def follows_fold(block: QTextBlock) -> bool:
    """Return whether this paragraph goes on with the line of the one before it."""
    return block.charFormat().objectType() == _OBJECT_TYPE  # That is the format of the line end before it.


def past_folds(cursor: QTextCursor, key: QKeyEvent) -> QTextCursor:
    """Return the cursor, moved over any folds that this key would meet before it meets a character."""
    moved = QTextCursor(cursor)
    if cursor.hasSelection():
        return moved
    if key.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Left):
        while moved.atBlockStart() and follows_fold(moved.block()):
            moved.setPosition(moved.position() - 1)
    elif key.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Right):
        while moved.atBlockEnd() and follows_fold(moved.block().next()):
            moved.setPosition(moved.position() + 1)
    return moved


def _good_place(line: str, aim: int) -> int:
    """Return an index near `aim`: that of a space, where most tokens start, or else a cluster's end."""
    space = line.find(" ", aim, aim + _REACH)
    if space != -1:
        return space
    cluster = _CLUSTER.match(line, aim, aim + _REACH)
    assert cluster
    return cluster.end()
