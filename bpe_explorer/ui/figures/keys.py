"""The keys that mean the same in every chart and diagram."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent


def is_pick(event: QKeyEvent) -> bool:
    """Return whether the key does what a click would do."""
    return event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


def place_after(event: QKeyEvent, current: int, first: int, last: int, stride: int = 1) -> int | None:
    """Return the place from `first` to `last` to which the key moves, or None for any other key.

    Left and Right move by `stride`. Page Up doubles the distance from `first`, and Page Down halves it.
    """
    leap = max(stride, current - first)
    match event.key():
        case Qt.Key.Key_Left:
            place = current - stride
        case Qt.Key.Key_Right:
            place = current + stride
        case Qt.Key.Key_PageDown:
            place = current - (leap + 1) // 2
        case Qt.Key.Key_PageUp:
            place = current + leap
        case Qt.Key.Key_Home:
            place = first
        case Qt.Key.Key_End:
            place = last
        case _:
            return None
    return max(first, min(place, last))
