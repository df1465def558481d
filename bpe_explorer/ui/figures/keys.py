"""The keys that mean the same in every figure."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

_KEY = Qt.Key


def is_pick(event: QKeyEvent) -> bool:
    return event.key() in (_KEY.Key_Return, _KEY.Key_Enter, _KEY.Key_Space)


def place_after(event: QKeyEvent, current: int, first: int, last: int, stride: int = 1) -> int | None:
    """Where a key moves along a range, or None for any other key. Page Up doubles how far along that is."""
    leap = max(stride, current - first)
    moved = {
        _KEY.Key_Left.value: current - stride,
        _KEY.Key_Right.value: current + stride,
        _KEY.Key_PageDown.value: current - (leap + 1) // 2,
        _KEY.Key_PageUp.value: current + leap,
        _KEY.Key_Home.value: first,
        _KEY.Key_End.value: last,
    }.get(event.key())
    return None if moved is None else max(first, min(moved, last))
