"""Keeps the window alive after an error that is the program's own fault, and says that there was one."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from PySide6.QtCore import QObject, QTimer

from bpe_explorer.project.error_log import log_unexpected
from bpe_explorer.ui.widgets.banner import Banner

_CALLED_BY_QT = ("Event", "event", "eventFilter", "drawForeground", "data")


def guard_event_handlers() -> None:
    """An exception that leaves a slot goes to `sys.excepthook`, but one that leaves these crashes PySide."""
    _guard(QObject)
    # Dialogs and hidden panels are imported later, on first use.
    QObject.__init_subclass__ = classmethod(_guard)  # type: ignore[assignment, method-assign]


def _guard(kind: type[QObject]) -> None:
    for name, method in vars(kind).items() if kind.__module__.startswith("bpe_explorer.") else ():
        if name.endswith(_CALLED_BY_QT) and callable(method) and not hasattr(method, "__wrapped__"):
            setattr(kind, name, _guarded(method))
    for subclass in kind.__subclasses__():
        _guard(subclass)


def show_unexpected_errors(banner: Callable[[], Banner]) -> None:
    last = ""

    def hook(kind: type[BaseException], error: BaseException, traceback: object) -> None:
        nonlocal last
        # One in a paint would come again with the repaint that showing it causes.
        if repr(error) != last:
            last, message = repr(error), log_unexpected(error)
            QTimer.singleShot(0, banner(), lambda: banner().show_error(message))

    sys.excepthook = hook


def _guarded(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def guarded(*arguments: Any) -> Any:
        try:
            return method(*arguments)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            return False  # to those that are asked whether they took the event

    return guarded
