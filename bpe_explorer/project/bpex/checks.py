"""Checks on the values that are read from a project file, which may be damaged in any way.

Each error's message is a cause, which will follow the words "… is a damaged project:".
"""

from typing import Any, TypeVar

from bpe_explorer.core.base.errors import UserError

Value = TypeVar("Value")
Fields = dict[str, Any]  # an object in one of the file's JSON members

_LONGEST_QUOTE = 40  # characters


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise UserError(otherwise)


def typed(value: Any, kind: type[Value]) -> Value:
    """Return the value, which must be of this type."""
    if not isinstance(value, kind):
        raise UserError(f"its manifest has {str(value)[:_LONGEST_QUOTE]!r} where a {kind.__name__} belongs")
    return value


def optional(value: Any, kind: type[Value]) -> Value | None:
    """Return the value, which must be of this type or else None."""
    return None if value is None else typed(value, kind)


def strings(values: Any) -> tuple[str, ...]:
    """Return the values, which must be a list of strings."""
    return tuple(typed(value, str) for value in typed(values, list))
