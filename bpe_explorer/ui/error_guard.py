"""Keeps the window alive after an error that is the program's own fault, and tells the user about it.

An exception that leaves a slot goes to `sys.excepthook`, and does no harm. An exception that leaves an
override of one of Qt's virtual methods, such as `paintEvent` or `rowCount`, can crash PySide. It nearly
always does if other Python code is further up the stack. So every override has one of these decorators:

    @guarded
    def paintEvent(self, event): ...

    @guarded_returning(0)
    def rowCount(self, parent): ...

tests/ui/test_error_guard.py finds any override that has neither.
"""

import sys
from collections.abc import Callable
from functools import wraps
from time import monotonic
from types import TracebackType
from typing import Any, TypeVar, cast

from PySide6.QtCore import QCoreApplication, QTimer

from bpe_explorer.project.error_log import log_unexpected

Method = TypeVar("Method", bound=Callable[..., Any])
_ECHO_SECONDS = 0.5  # An error that comes again this soon is taken for an echo of the last.


def guarded_returning(fallback: object) -> Callable[[Method], Method]:
    """Return a decorator for an override from which Qt expects a value.

    If the override raises an exception, that goes to `sys.excepthook`, and Qt gets `fallback`.
    """

    def decorate(method: Method) -> Method:
        @wraps(method)
        def guarded_method(*arguments: Any) -> Any:
            try:
                return method(*arguments)
            except Exception as error:
                sys.excepthook(type(error), error, error.__traceback__)
                return fallback

        return cast(Method, guarded_method)

    return decorate


def guarded(method: Method) -> Method:
    """Decorate an override that returns nothing, so that its exceptions go to `sys.excepthook`."""
    return guarded_returning(None)(method)


def show_unexpected_errors(show: Callable[[str], None]) -> None:
    """Set `sys.excepthook` to log each error, and to call `show` with a message for the user."""
    reported_at: dict[str, float] = {}

    def show_now(key: str, message: str) -> None:
        show(message)
        reported_at[key] = monotonic()

    def hook(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        key = repr(error)
        # Showing the message repaints the window, so an error in a paint would come again without end.
        if key in reported_at and monotonic() - reported_at[key] < _ECHO_SECONDS:
            return
        message = log_unexpected(error)
        reported_at[key] = monotonic()
        # The message waits for the event loop, as the error may be in a paint or on another thread.
        if application := QCoreApplication.instance():
            QTimer.singleShot(0, application, lambda: show_now(key, message))

    sys.excepthook = hook
